"""Pixels to an Inspection, with no database."""
