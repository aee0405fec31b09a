"""Remembers each share's folders as they were last seen."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from weldwatch.store.database import batches
from weldwatch.store.tables.ledger import folders


class KnownFolder(NamedTuple):
    inode: str
    is_mount: bool
    samples: dict[str, int]
    """The sizes of a few of its files, by their paths below it."""


def known_folders(connection: Connection, source: str) -> dict[str, KnownFolder]:
    rows = connection.execute(select(folders).where(folders.c.source == source))
    return {row.path: KnownFolder(row.inode, row.is_mount, row.samples) for row in rows}


def remember_folders(connection: Connection, source: str, seen: Mapping[str, KnownFolder]) -> None:
    for some in batches(seen):
        forget_folders(connection, some)
        connection.execute(insert(folders), [{"source": source, "path": path, **seen[path]._asdict()} for path in some])


def forget_folders(connection: Connection, paths: Collection[str]) -> None:
    for some in batches(paths):
        connection.execute(delete(folders).where(folders.c.path.in_(some)))


def forget_tree(connection: Connection, path: str) -> bool:
    """Forgets a folder and those below it. False if it was not known."""
    known = connection.scalars(select(folders.c.path)).all()
    forget_folders(connection, [each for each in known if f"{each}/".startswith(f"{path}/")])
    return path in known
