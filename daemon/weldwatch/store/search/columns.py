"""Loads indications a column at a time, for exports of millions. To build an `IndicationRow` takes far longer."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Engine, Text, bindparam, case, cast, select

from weldwatch.domain import SHAPE_FEATURES, Box
from weldwatch.reasons import in_words, read_reasons
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.database import batches
from weldwatch.store.search.conditions import finding_tests
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.search.paging import Place, film_places
from weldwatch.store.search.rows import machine_length_mm
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts
from weldwatch.store.tables.welds import assessments, findings

Columns = dict[str, Sequence[Any]]
"""Values by the names that exports use. Enumerations and boxes are text, and times are in UTC."""


class IndicationBatch(NamedTuple):
    """Some films' indications. What a film's indications share is held once, so that it is written once."""

    own: Columns
    of_films: Columns
    film_of_row: list[int]
    """Each indication's place in `of_films`."""


_FILMS_PER_BATCH = 500
_IDS = bindparam("ids", expanding=True, type_=films.c.id.type)
_X, _Y, _WIDTH, _HEIGHT = (cast(indications.c[name], Text) for name in Box._fields)
_FILMS = (
    select(
        *films.c["id", "path", "digitized_at", "sha256"],
        *assessments.c["project", "line", "joint", "segment", "exposure", "welded_on", "thickness_mm", "status"],
        *assessments.c["code", "code_version", "code_verified", "no_advice"],
        *(cast(assessments.c[name], Text).label(name) for name in ("welders", "no_advice_reasons")),
        film_reviews.c.disposition,
        inspections.c.model_name,
    )
    .join_from(films, assessments, assessments.c.film_id == films.c.id)
    .join(inspections, inspections.c.id == assessments.c.inspection_id)
    .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
    .where(films.c.id.in_(_IDS))
)
_INDICATIONS = (
    select(
        *findings.c["film_id", "number", "kind", "iso_6520", "confidence", "relevant", "review", "disputed"],
        *findings.c["mm_per_px", "length_mm", "advice", "rule", "measured", "unit", "note", "belt_from", "belt_to"],
        findings.c.allowed.label("limit"),
        *indications.c["id", "page", "length_px", "width_px", "area_px"],
        (_X + ", " + _Y + ", " + _WIDTH + ", " + _HEIGHT).label("box"),
        indications.c.drawing.is_not(None).label("has_drawing"),
        *indications.c["largest_pore_px", "along_px", "across_px", "first_kind", "second_kind"],
        case((~findings.c.drawn, indications.c.kind)).label("machine_kind"),
        cast(indications.c.shape, Text).label("shape"),
        cast(findings.c.note_reasons, Text).label("note_reasons"),
    )
    .join_from(findings, indications, indications.c.id == findings.c.indication_id)
    .where(findings.c.film_id.in_(_IDS))
)
# These are slow to convert, even where they are null, so they are loaded only for those that have them.
_VERDICTS = select(*verdicts.c["indication_id", "decided_by", "decided_at"]).where(verdicts.c.film_id.in_(_IDS))
_DRAWINGS = select(*indications.c["id", "drawing"]).where(indications.c.id.in_(_IDS))
_NO_SHAPE = dict.fromkeys(SHAPE_FEATURES)
_AS_TUPLE = itemgetter(slice(None))


def iter_film_ids(database: Engine, where: HistoryFilter, calendar: ShiftCalendar) -> Iterator[list[int]]:
    """Yields the films of `iter_indications`, in batches. No connection is held between them."""
    start: Place | None = None
    while True:
        with database.connect() as connection:
            places = film_places(connection, where, _FILMS_PER_BATCH + 1, start, calendar, with_indications=True)
        yield [place.film_id for place in places[:_FILMS_PER_BATCH]]
        if len(places) <= _FILMS_PER_BATCH:
            return
        start = places[-1]


def indication_batch(connection: Connection, film_ids: list[int], where: HistoryFilter) -> IndicationBatch | None:
    """The films' indications that pass, in the order of the films and then by number. None if there are none."""
    found = connection.execute(_INDICATIONS.where(*finding_tests(where)), {"ids": film_ids})
    by_film: dict[int, list[Sequence[Any]]] = {film_id: [] for film_id in film_ids}
    for row in sorted(map(_AS_TUPLE, found.all()), key=itemgetter(1)):
        by_film[row[0]].append(row)
    if not (rows := list(chain.from_iterable(by_film.values()))):
        return None
    own: Columns = dict(zip(found.keys(), zip(*rows, strict=True), strict=True))
    own |= _reviews(connection, film_ids, own)
    of_films = _of_films(connection, film_ids)
    places = {film_id: place for place, film_id in enumerate(of_films.pop("id"))}
    return IndicationBatch(own | _derived(own), of_films, list(map(places.__getitem__, own["film_id"])))


def _reviews(connection: Connection, film_ids: list[int], own: Columns) -> Columns:
    judged = connection.execute(_VERDICTS, {"ids": film_ids}).all()
    drawn = batches(compress(own["id"], own["has_drawing"]))
    by_indication = {
        "reviewed_by": {key: by for key, by, _ in judged},
        "reviewed_at": {key: at for key, _, at in judged},
        "drawing": {key: drawing for ids in drawn for key, drawing in connection.execute(_DRAWINGS, {"ids": ids})},
    }
    return {name: list(map(values.get, own["id"])) for name, values in by_indication.items()}


def _of_films(connection: Connection, film_ids: list[int]) -> Columns:
    found = connection.execute(_FILMS, {"ids": film_ids})
    own: Columns = dict(zip(found.keys(), zip(*found.all(), strict=True), strict=True))
    own["welders"] = list(map(tuple, _parsed(own["welders"])))
    own["no_advice"] = _worded(own.pop("no_advice_reasons"), own["no_advice"])
    return own


def _derived(own: Columns) -> Columns:
    scales = own["mm_per_px"]

    def in_mm(name: str, power: int = 1) -> list[float | None]:
        pairs = zip(own[name], scales, strict=True)
        return [None if scale is None or px is None else round(px * scale**power, 2) for px, scale in pairs]

    shapes = map(itemgetter(*SHAPE_FEATURES), [shape or _NO_SHAPE for shape in _parsed(own["shape"])])
    return {
        **{f"{name}_mm": in_mm(f"{name}_px") for name in ("width", "largest_pore", "along", "across")},
        **dict(zip(SHAPE_FEATURES, zip(*shapes, strict=True), strict=True)),
        "area_mm2": in_mm("area_px", 2),
        "note": _worded(own["note_reasons"], own["note"]),
        "drawn_as": [drawing and drawing.form for drawing in own["drawing"]],
        "machine_length_mm": list(map(machine_length_mm, own["drawing"], scales)),
    }


def _parsed(texts: Sequence[str | None]) -> list[Any]:
    values: list[Any] = orjson.loads(f"[{','.join([text or 'null' for text in texts])}]")
    return values


def _worded(codes: Sequence[str | None], sentences: Sequence[str | None]) -> list[str | None]:
    pairs = list(zip(codes, sentences, strict=True))
    words = {pair: in_words(read_reasons(orjson.loads(pair[0] or "null"), pair[1]), ", ") for pair in set(pairs)}
    return list(map(words.__getitem__, pairs))
