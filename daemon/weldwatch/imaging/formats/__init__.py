"""Reads picture files. Each format's `open_pages(file)` checks the headers and returns a reader for each page."""
