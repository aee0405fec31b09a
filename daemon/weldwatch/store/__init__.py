"""Tables and queries. All SQL lives here, and no rule, no wording and no file but the database."""
