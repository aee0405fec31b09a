"""Chooses the films that two models are compared on, and says why each other one is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from weldwatch.archive.files import sha256_of
from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.domain import Kind
from weldwatch.errors import InputError
from weldwatch.evaluation.comparison import LeftOut, nothing_to_try
from weldwatch.evaluation.film_comparison import HeldOut, LabelledFilm
from weldwatch.evaluation.film_labels import LabelledFlaw, read_labels
from weldwatch.inspection.hints import film_hints
from weldwatch.records.assessing import pore_limit_mm
from weldwatch.store.database import Connection, opened
from weldwatch.store.reviewed_films import ReviewedFilm, Spot, reviewed_films
from weldwatch.store.shares import share_settings


def from_table(table: Path, settings: Settings, seen: Mapping[str, str], limit: int | None = None) -> HeldOut:
    cases, left_out = [], []
    for path, flaws in read_labels(table).items():
        if why := made_a_model(seen, path, sha256_of(path)):
            left_out.append(LeftOut(str(path), why))
        else:
            cases.append(LabelledFilm(path=path, file=path, hints=film_hints(settings), flaws=flaws))
    return _held_out(cases, left_out, limit, reviewed=False)


def from_reviews(settings: Settings, seen: Mapping[str, str], limit: int | None = None) -> HeldOut:
    archive = Archive(settings.archive_folder)
    cases, left_out = [], []
    with opened(settings, create=False) as database, database.snapshot() as connection:
        for film in reviewed_films(connection):
            path, file = Path(film.path), archive.original(film.sha256)
            if why := made_a_model(seen, path, film.sha256):
                left_out.append(LeftOut(film.path, why))
            elif not (film.confirmed or film.accepted):
                left_out.append(LeftOut(film.path, "it is not accepted and has no confirmed flaw"))
            elif not file.is_file():
                left_out.append(LeftOut(film.path, "its original is not in the archive"))
            else:
                cases.append(labelled_film(connection, film, settings))
    if not cases and not left_out:
        raise InputError("no film has been reviewed yet. Give labelled films or tiles with --on")
    return _held_out(cases, left_out, limit, reviewed=True)


def labelled_film(connection: Connection, film: ReviewedFilm, settings: Settings) -> LabelledFilm:
    """A film of the records, with the hints that the daemon would give it."""
    hints = film_hints(share_settings(connection, film.source, settings))
    return LabelledFilm(
        path=Path(film.path),
        file=Archive(settings.archive_folder).original(film.sha256),
        hints=replace(hints, scale=film.scale or hints.scale, pore_limit_mm=pore_limit_mm(connection, film.id)),
        flaws=_labels(film.confirmed),
        dismissed=_labels(film.dismissed),
    )


def made_a_model(seen: Mapping[str, str], path: Path, sha256: str) -> str | None:
    """Says which model was made with this film, if any. Films that came as tiles are known only by name."""
    return seen.get(sha256) or seen.get(path.stem)


def _held_out(cases: list[LabelledFilm], left_out: list[LeftOut], limit: int | None, *, reviewed: bool) -> HeldOut:
    """Applies the limit, only to films without a crack."""
    cracked = [case for case in cases if any(flaw.kind is Kind.CRACK for flaw in case.flaws)]
    others = [case for case in cases if not any(flaw.kind is Kind.CRACK for flaw in case.flaws)]
    kept = others[:limit]
    left_out += [LeftOut(str(case.path), "it is beyond --limit") for case in others[len(kept) :]]
    if not cracked and not kept:
        raise nothing_to_try(left_out)
    return HeldOut(cracked + kept, left_out, reviewed)


def _labels(spots: Sequence[Spot]) -> list[LabelledFlaw]:
    return [LabelledFlaw(spot.kind, spot.box, spot.page) for spot in spots]
