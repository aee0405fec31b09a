"""The films of a file whose picture holds several. The first is the file's row of the ledger, and the rest copy it."""

from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from weldwatch.store.tables.ledger import films

_SHARED = ("source", "path", "relative_path", "size", "sha256", "state", "backlog", "digitized_at", "first_seen_at")


def further_films(connection: Connection, film_id: int) -> list[int]:
    """The other films of the file that this is the first of."""
    return list(connection.scalars(select(films.c.id).where(films.c.part_of == film_id).order_by(films.c.id)))


def add_further_film(connection: Connection, film_id: int, at: datetime) -> int:
    file = connection.execute(select(*films.c[(*_SHARED, "copied_at", "displaced")]).where(films.c.id == film_id))
    row = dict(file.mappings().one())
    count = connection.execute(select(func.count()).where(films.c.part_of == film_id)).scalar_one()
    connection.execute(update(films).where(films.c.id == film_id).values(part=1))
    added = insert(films).returning(films.c.id)
    return int(connection.execute(added, row | {"part": count + 2, "part_of": film_id, "changed_at": at}).scalar_one())


def mark_further_films_changed(connection: Connection, film_id: int, at: datetime) -> None:
    connection.execute(update(films).where(films.c.part_of == film_id).values(changed_at=at))
