"""The rules on acceptance, review and repair rates, as pure functions of typed values. Each rule stands once."""
