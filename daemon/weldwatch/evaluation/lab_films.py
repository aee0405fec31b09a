"""Chooses the films that a model is qualified on. One that made the model is no test of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from weldwatch.archive.files import files_under, sha256_of
from weldwatch.config import Settings
from weldwatch.domain import FilmHints, Kind
from weldwatch.errors import InputError
from weldwatch.evaluation.comparison import LeftOut
from weldwatch.evaluation.film_comparison import HeldOut, LabelledFilm
from weldwatch.evaluation.held_out import labelled_film, made_a_model
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.store.database import opened
from weldwatch.store.recent import latest_films_with_a_weld
from weldwatch.store.reviewed_films import reviewed_films

ADVISED_FILMS, _AMONG_THE_LATEST = 20, 200


def films_in_files(paths: Sequence[Path], hints: FilmHints, seen: Mapping[str, str]) -> HeldOut:
    files = [
        file
        for path in paths
        for file in (files_under(path) if path.is_dir() else [path])
        if file == path or file.suffix.lower() in FILM_SUFFIXES
    ]
    if not files:
        raise InputError(f"there is no film in {paths[0]}")
    return _each_once((LabelledFilm(path=file, file=file, hints=hints, flaws=()) for file in files), seen)


def films_in_records(settings: Settings, seen: Mapping[str, str], only: Collection[str] | None = None) -> HeldOut:
    """Takes the latest films, accepted ones first, or else `only` those of some checksums, cracked ones first."""
    with opened(settings, create=False) as database, database.snapshot() as connection:
        if only is None:
            latest = reviewed_films(connection, latest_films_with_a_weld(connection, _AMONG_THE_LATEST))
            films = sorted((film for film in latest if film.sha256 not in seen), key=lambda film: not film.accepted)
        else:
            films = [film for film in reviewed_films(connection) if film.sha256 in only]
            films.sort(key=lambda film: all(spot.kind is not Kind.CRACK for spot in film.confirmed))
        if not films:
            raise InputError(f"{settings.data} holds no film with a weld that is new to the model: name some files")
        return _each_once((labelled_film(connection, film, settings) for film in films[:ADVISED_FILMS]), seen)


def _each_once(films: Iterable[LabelledFilm], seen: Mapping[str, str]) -> HeldOut:
    """A copy would get the same flaws, and count them twice. Films in one picture pool what was confirmed on them."""
    cases: dict[str, LabelledFilm] = {}
    left_out = []
    for film in films:
        sha256 = str(film.file)
        # Why a file cannot be read is said when it is decoded.
        with suppress(OSError):
            sha256 = sha256_of(film.file) if film.file.is_file() else sha256
        if why := made_a_model(seen, film.path, sha256):
            left_out.append(LeftOut(str(film.path), why))
        else:
            first = cases.get(sha256)
            cases[sha256] = replace(first, flaws=[*first.flaws, *film.flaws]) if first else film
    return HeldOut(list(cases.values()), left_out, reviewed=False)
