"""Reads weld logs, and tells which weld a film shows. It uses no database."""
