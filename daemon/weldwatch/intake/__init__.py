"""A file's way from the share into the ledger. Nothing here writes to a share, and any call may block on one.

`watcher` drives it: `tree` and `events` find the file, `settling` waits for it, and `admission` copies and enters it.
"""
