"""The queries behind the history: what can be asked, what comes back, and the SQL between."""
