"""People and their decisions."""
