"""The reviews to train on, page by page, and which films are kept out to compare models on."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.domain import FilmHints, Scale, ScaleSource
from weldwatch.errors import InputError
from weldwatch.inspection.hints import film_hints
from weldwatch.store.database import opened
from weldwatch.store.reviewed_films import ReviewedIndication, reviewed_indications
from weldwatch.store.shares import share_settings


@dataclass(frozen=True, kw_only=True)
class ReviewedPage:
    sha256: str
    number: int
    original: Path
    hints: FilmHints
    held_out: bool
    indications: list[ReviewedIndication]


@dataclass(frozen=True)
class Reviews:
    archive: Path
    hold_out_percent: int
    pages: list[ReviewedPage]


def read_reviews(settings: Settings, hold_out_percent: int) -> Reviews:
    by_page: defaultdict[tuple[str, int], list[ReviewedIndication]] = defaultdict(list)
    archive, pages = Archive(settings.archive_folder.resolve()), []
    with opened(settings, create=False) as database, database.snapshot() as connection:
        for each in reviewed_indications(connection):
            by_page[each.sha256, each.page].append(each)
        hints_of = cache(lambda source: film_hints(share_settings(connection, source, settings)))
        for (sha256, number), indications in by_page.items():
            hints = hints_of(indications[0].source)
            if mm_per_px := indications[0].mm_per_px:
                hints = replace(hints, scale=Scale(mm_per_px=mm_per_px, source=ScaleSource.OPTION))
            pages.append(
                ReviewedPage(
                    sha256=sha256,
                    number=number,
                    original=archive.original(sha256),
                    hints=hints,
                    held_out=is_held_out(sha256, hold_out_percent),
                    indications=indications,
                )
            )
    if not pages:
        raise InputError(f"no indication in {settings.data} has been confirmed, dismissed or drawn yet")
    return Reviews(archive.root, hold_out_percent, pages)


def is_held_out(sha256: str, percent: int) -> bool:
    """Whether a film is kept out of training.

    The film's content decides, so it is kept out of every later model too, however many reviews are added.
    """
    return int(sha256[:8], 16) % 100 < percent
