"""Review pages and the JSON API."""
