"""One module a file format. Its `open_pages(file)` checks the headers and returns a reader for each page."""
