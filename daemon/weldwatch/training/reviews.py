"""The reviews to train on, page by page, and which joints are kept out to compare models on."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.domain import Box, FilmHints, Page, Polygon, Scale, ScaleSource
from weldwatch.errors import InputError
from weldwatch.inspection.hints import film_hints
from weldwatch.store.database import Connection, opened
from weldwatch.store.results import current_inspection, read_indications, read_original
from weldwatch.store.reviewed_films import ReviewedFilm, ReviewedIndication, reviewed_films, reviewed_indications
from weldwatch.store.shares import share_settings

_MOST_ACCEPTED = 60


@dataclass(frozen=True, kw_only=True)
class ReviewedPage:
    sha256: str
    number: int
    original: Path
    hints: FilmHints
    held_out: bool
    indications: list[ReviewedIndication] = field(default_factory=list)
    accepted: list[Polygon] = field(default_factory=list)
    """What was inspected of the films on it that a person has accepted."""
    flags: list[Box] = field(default_factory=list)
    """Every call on those. One with no verdict may be a flaw that is within its limit."""

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, int(self.sha256[:8], 16), self.number])


@dataclass(frozen=True)
class Reviews:
    archive: Path
    hold_out_percent: int
    pages: list[ReviewedPage]
    """The newest first."""


def read_reviews(settings: Settings, hold_out_percent: int) -> Reviews:
    """Reads every page with a verdict, and the latest accepted ones."""
    archive, pages = Archive(settings.archive_folder.resolve()), dict[tuple[str, int], ReviewedPage]()
    with opened(settings, create=False) as database, database.snapshot() as connection:
        films = reviewed_films(connection)
        held_out = {film.sha256 for film in films if is_held_out(_lot_of(film), hold_out_percent)}
        hints_of = cache(lambda source: film_hints(share_settings(connection, source, settings)))

        def page_of(sha256: str, number: int, source: str, mm_per_px: float | None) -> ReviewedPage:
            hints = hints_of(source)
            if mm_per_px:
                hints = replace(hints, scale=Scale(mm_per_px=mm_per_px, source=ScaleSource.OPTION))
            file = archive.original(sha256)
            new = ReviewedPage(sha256=sha256, number=number, original=file, hints=hints, held_out=sha256 in held_out)
            return pages.setdefault((sha256, number), new)

        for each in reviewed_indications(connection):
            page_of(each.sha256, each.page, each.source, each.mm_per_px).indications.append(each)
        accepted = [film for film in films if film.accepted]
        for film in accepted[:_MOST_ACCEPTED] + [f for f in accepted[_MOST_ACCEPTED:] if f.confirmed or f.dismissed]:
            for shown, flags in _as_accepted(connection, film):
                scale = film.scale or shown.scale
                page = page_of(film.sha256, shown.number, film.source, scale.mm_per_px if scale else None)
                page.accepted.extend(shown.inspected)
                page.flags.extend(flags)
    if not pages:
        raise InputError(f"no indication in {settings.data} has been judged or drawn yet, and no film accepted")
    age = {film.sha256: place for place, film in enumerate(films)}
    return Reviews(archive.root, hold_out_percent, sorted(pages.values(), key=lambda page: age.get(page.sha256, 0)))


def is_held_out(sha256: str, percent: int) -> bool:
    """Whether a lot of films is kept out of training.

    A checksum decides, so it is kept out of every later model too, however many reviews are added.
    """
    return int(sha256[:8], 16) % 100 < percent


def _lot_of(film: ReviewedFilm) -> str:
    """Films of one joint overlap and share a welder's hand, so they stay together."""
    return hashlib.sha256(film.joint.encode()).hexdigest() if film.joint else film.sha256


def _as_accepted(connection: Connection, film: ReviewedFilm) -> list[tuple[Page, list[Box]]]:
    original, inspection_id = read_original(connection, film.id), current_inspection(connection, film.id)
    if not original or not inspection_id:
        return []
    flags = read_indications(connection, inspection_id).values()
    return [(page, [each.box for each in flags if each.page == page.number]) for page in original.pages]
