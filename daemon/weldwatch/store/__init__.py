"""The records and the archive. All SQL lives here."""
