"""Screens weld radiographs and reports what it finds."""

__version__ = "0.1.0"
