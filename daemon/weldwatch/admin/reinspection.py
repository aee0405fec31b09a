"""Chooses films to inspect again, and fetches from the share any whose archived copy is gone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from weldwatch.archive.films import Archive
from weldwatch.archive.models import read_choice
from weldwatch.config import Settings
from weldwatch.config.installed import command_for
from weldwatch.history import FilmRow
from weldwatch.intake.files import FileBusyError, FileChangedError, read_chunks, stat_of
from weldwatch.intake.names import text_as_path
from weldwatch.store.database import Database, batches, connected, database_url, read_revision
from weldwatch.store.jobs import add_reinspections
from weldwatch.store.results import films_of_other_models
from weldwatch.store.schema import known_revisions
from weldwatch.store.shares import films_of_other_scales, save_shares

_NAMES_SHOWN = 3


@dataclass(kw_only=True)
class Request:
    films: int = 0
    without_copy: int = 0


def ask_for_reinspection(settings: Settings, database: Database, films: Iterable[FilmRow]) -> Request:
    archive = Archive(settings.archive_folder)
    with database.begin() as connection:
        save_shares(connection, settings)
    request = Request()
    for some in batches(films):
        ids = [film.id for film in some if _has_copy(archive, film)]
        request.films += len(ids)
        request.without_copy += len(some) - len(ids)
        with database.begin() as connection:
            add_reinspections(connection, ids)
    return request


def only_of_other_models(settings: Settings, database: Database, films: Iterable[FilmRow]) -> Iterator[FilmRow]:
    from weldwatch.models.manifest import read_model

    in_use = read_model(read_choice(settings).folder).stamp
    with database.connect() as connection:
        outdated = films_of_other_models(connection, in_use.sha256)
    return (film for film in films if film.id in outdated)


def only_of_other_scales(settings: Settings, database: Database, films: Iterable[FilmRow]) -> Iterator[FilmRow]:
    with database.connect() as connection:
        outdated = films_of_other_scales(connection, settings)
    return (film for film in films if film.id in outdated)


def rescaling_advice(settings: Settings, config: Path | None) -> str | None:
    """Tells of the films that a new scale has not reached, if any. It makes no database, and upgrades none."""
    if not (settings.database_url or settings.sqlite_file.exists()):
        return None
    with connected(database_url(settings)) as database:
        if read_revision(database) != known_revisions()[-1]:
            return None
        with database.connect() as connection:
            paths = list(films_of_other_scales(connection, settings).values())
    if not paths:
        return None
    names = ", ".join(paths[:_NAMES_SHOWN]) + (", ..." if len(paths) > _NAMES_SHOWN else "")
    command = command_for("reinspect --other-scale", config, settings.data)
    return (
        f"films inspected with no scale or another one: {len(paths)} ({names}). "
        f"If they were taken with the present set-up, run `{command}`; --since limits it to the later ones"
    )


def _has_copy(archive: Archive, film: FilmRow) -> bool:
    if not film.sha256:
        return False
    if archive.original(film.sha256).exists():
        return True
    path = text_as_path(film.path)
    stat = stat_of(path)
    try:
        if not stat or not stat.is_regular:
            return False
        return archive.keep(read_chunks(path, stat), stat.size, only=film.sha256) == film.sha256
    except (FileBusyError, FileChangedError):
        return False
