"""The networks, their files, and running them in batches."""
