"""A file's way from the share into the ledger. Nothing here writes to a share, and any call may block on one.

`watcher` finds the file, with `tree` and `events`. `copying` waits for it to settle and for its turn.
`admission` copies and enters it, with `renames` for one that is known and `uncopied` for one that cannot be
copied yet.
"""
