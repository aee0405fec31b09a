"""Which weld a film shows: names, naming patterns and weld logs. No database."""
