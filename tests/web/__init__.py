"""A package, so that the browser can last from its first test to its last."""
