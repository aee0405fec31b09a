"""Screens weld radiographs and reports what it finds."""

__version__ = "0.2.0"
