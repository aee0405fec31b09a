"""Finds files on a share and reads them. Nothing here writes, and any call may block on a hung mount."""
