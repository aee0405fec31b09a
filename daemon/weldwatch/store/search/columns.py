"""Loads indications a column at a time, for exports of millions. To build an `IndicationRow` takes far longer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Dialect, Engine, Text, bindparam, case, cast, select

from weldwatch.domain import SHAPE_FEATURES, Box
from weldwatch.reasons import in_words, read_reasons
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.database import batches
from weldwatch.store.search.conditions import finding_tests
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.search.paging import Place, film_places
from weldwatch.store.search.rows import in_mm, machine_length_mm
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts
from weldwatch.store.tables.welds import assessments, findings

Columns = dict[str, Sequence[Any]]
"""Values by the names that exports use. Enumerations are text, and times are in UTC."""


class Shared(NamedTuple):
    """Values that indications may have in common. They are held once, so that they are converted and written once."""

    columns: Columns
    places: list[int]
    """Each indication's place in the columns."""


class IndicationBatch(NamedTuple):
    """Some films' indications."""

    numbers: Columns
    """A box is there as its four fields."""
    shared: tuple[Shared, ...]


_FILMS_PER_BATCH = 250
_IDS = bindparam("ids", expanding=True, type_=films.c.id.type)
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
_OWN = (
    *findings.c["film_id", "number", "confidence", "mm_per_px", "length_mm", "measured", "belt_from", "belt_to"],
    findings.c.allowed.label("limit"),
    *indications.c["id", "page", "length_px", "width_px", "area_px", "largest_pore_px", "along_px", "across_px"],
    *indications.c[Box._fields],
    indications.c.drawing.is_not(None).label("has_drawing"),
    cast(indications.c.shape, Text).label("shape"),
)
_NAMING = (
    *findings.c["kind", "iso_6520", "relevant", "review", "disputed"],
    *indications.c["first_kind", "second_kind"],
    case((~findings.c.drawn, indications.c.kind)).label("machine_kind"),
)
_REVIEW = (verdicts.c.decided_by.label("reviewed_by"), verdicts.c.decided_at.label("reviewed_at"))
_RULING = (*findings.c["advice", "rule", "unit", "note"], cast(findings.c.note_reasons, Text).label("note_reasons"))
_INDICATIONS = (
    select(*_OWN, *_NAMING, *_REVIEW, *_RULING)
    .join_from(findings, indications, indications.c.id == findings.c.indication_id)
    .outerjoin(verdicts, verdicts.c.indication_id == findings.c.indication_id)
    .where(findings.c.film_id.in_(_IDS))
)
_NAMES = _INDICATIONS.selected_columns.keys()
_DRAWINGS = select(*indications.c["id", "drawing"]).where(indications.c.id.in_(_IDS))
_NO_SHAPE = dict.fromkeys(SHAPE_FEATURES)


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
    by_film: dict[int, list[Sequence[Any]]] = {film_id: [] for film_id in film_ids}
    with connection.execute(_INDICATIONS.where(*finding_tests(where)), {"ids": film_ids}) as found:
        # As the driver gives them. Only what is shared needs converting.
        for row in sorted(found.cursor.fetchall(), key=itemgetter(1)):
            by_film[row[0]].append(row)
    if not (rows := list(chain.from_iterable(by_film.values()))):
        return None
    own = _columns(_NAMES[: len(_OWN)], rows)
    naming, review, ruling = (_shared(connection.dialect, part, rows) for part in (_NAMING, _REVIEW, _RULING))
    ruling.columns["note"] = _worded(ruling.columns.pop("note_reasons"), ruling.columns["note"])
    shared = (naming, review, ruling, _films(connection, own), _drawings(connection, own))
    return IndicationBatch(_derived(own) | own, shared)


def _columns(names: Iterable[str], rows: Iterable[Sequence[Any]]) -> Columns:
    return dict(zip(names, zip(*rows, strict=True), strict=False))


def _shared(dialect: Dialect, part: Sequence[ColumnElement[Any]], rows: list[Sequence[Any]]) -> Shared:
    """Takes some neighbouring columns of the rows, and converts each set of values once."""
    start = _NAMES.index(part[0].name)
    numbering: defaultdict[Sequence[Any], int] = defaultdict(count().__next__)
    places = list(map(numbering.__getitem__, map(itemgetter(slice(start, start + len(part))), rows)))
    columns = _columns(_NAMES[start:], numbering)
    for column in part:
        if convert := column.type.dialect_impl(dialect).result_processor(dialect, None):
            columns[column.name] = list(map(convert, columns[column.name]))
    return Shared(columns, places)


def _films(connection: Connection, own: Columns) -> Shared:
    found = connection.execute(_FILMS, {"ids": list(set(own["film_id"]))})
    columns = _columns(found.keys(), found.all())
    columns["welders"] = list(map(tuple, _parsed(columns["welders"])))
    columns["no_advice"] = _worded(columns.pop("no_advice_reasons"), columns["no_advice"])
    places = {film_id: place for place, film_id in enumerate(columns.pop("id"))}
    return Shared(columns, list(map(places.__getitem__, own["film_id"])))


def _drawings(connection: Connection, own: Columns) -> Shared:
    """They are slow to convert, even where they are null, so they are loaded only for those that have them."""
    scales = dict(compress(zip(own["id"], own["mm_per_px"], strict=True), own.pop("has_drawing")))
    drawn = {key: drawing for ids in batches(scales) for key, drawing in connection.execute(_DRAWINGS, {"ids": ids})}
    rows = [(drawing.form, machine_length_mm(drawing, scales[key])) for key, drawing in drawn.items()]
    columns = _columns(("drawn_as", "machine_length_mm"), [(None, None), *rows])
    places = {key: place for place, key in enumerate(drawn, 1)}
    return Shared(columns, list(map(places.get, own["id"], repeat(0))))


def _derived(own: Columns) -> Columns:
    scales = own["mm_per_px"]
    shapes = map(itemgetter(*SHAPE_FEATURES), [shape or _NO_SHAPE for shape in _parsed(own.pop("shape"))])
    return {
        **{f"{name}_mm": in_mm(own[f"{name}_px"], scales) for name in ("width", "largest_pore", "along", "across")},
        "area_mm2": in_mm(own["area_px"], [scale and scale**2 for scale in scales]),
        **_columns(SHAPE_FEATURES, shapes),
    }


def _parsed(texts: Sequence[str | None]) -> list[Any]:
    values: list[Any] = orjson.loads(f"[{','.join([text or 'null' for text in texts])}]")
    return values


def _worded(codes: Sequence[str | None], sentences: Sequence[str | None]) -> list[str | None]:
    pairs = list(zip(codes, sentences, strict=True))
    words = {pair: in_words(read_reasons(orjson.loads(pair[0] or "null"), pair[1]), ", ") for pair in set(pairs)}
    return list(map(words.__getitem__, pairs))
