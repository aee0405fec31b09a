"""Which model is in use, and changing it."""
