"""What `backup` and `restore` say when they end."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from weldwatch.admin.backup import Copied

_NAMES_SHOWN = 10


def report_copied(verb: str, copied: "Copied", archive: Path) -> None:
    """`archive` is the copy. Exits with 1 if it lacks an original or a model, so that a nightly job shows as failed."""
    from weldwatch.admin.switching.catalogue import installed_models

    print(f"{verb} {copied.rows} records as of {copied.made_at:%Y-%m-%d %H:%M} UTC, and {copied.files} new files.")
    if copied.missing:
        print(
            f"weldwatch: {len(copied.missing)} of the films' archived originals are missing or damaged, "
            "and were not copied. Check that the archive is mounted:",
            *copied.missing[:_NAMES_SHOWN],
            sep="\n  ",
            file=sys.stderr,
        )
    damaged = [entry.problem for entry in installed_models(archive) if entry.problem]
    for problem in damaged:
        print(f"weldwatch: a copied model is damaged: {problem}", file=sys.stderr)
    if copied.missing or damaged:
        raise typer.Exit(1)
