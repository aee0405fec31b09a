"""What `backup` and `restore` say when they end."""

import sys
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from weldwatch.store.backup import Copied

_NAMES_SHOWN = 10


def report_copied(verb: str, copied: "Copied") -> None:
    """Exits with 1 if originals are missing, so that a nightly job shows as failed."""
    print(f"{verb} {copied.rows} records as of {copied.made_at:%Y-%m-%d %H:%M} UTC, and {copied.files} new files.")
    if copied.missing:
        print(
            f"weldwatch: {len(copied.missing)} of the films' archived originals are missing or damaged, "
            "and were not copied. Check that the archive is mounted:",
            *copied.missing[:_NAMES_SHOWN],
            sep="\n  ",
            file=sys.stderr,
        )
        raise typer.Exit(1)
