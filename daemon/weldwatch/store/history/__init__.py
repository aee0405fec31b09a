"""The history queries that the command line, the web pages and the reports share."""
