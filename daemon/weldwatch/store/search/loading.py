"""Loads whole rows for films that have been chosen."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, bindparam, select

from weldwatch.assessment.advice import Advice, Ruling
from weldwatch.domain import Box, Disposition, FileState, Kind, ReviewState, Shape, Status
from weldwatch.reasons import in_words, read_reasons
from weldwatch.store.database import batches
from weldwatch.store.search.rows import DRAWN_CROP_NUMBER, Crop, FilmRow, IndicationRow, in_mm
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import decisions, film_reviews, verdicts
from weldwatch.store.tables.welds import assessments, findings

_KeptCrops = dict[tuple[int, int | Box], Crop | None]

_FROM_ELSEWHERE: dict[str, ColumnElement[Any]] = {
    "machine_status": inspections.c.status,
    "reason": films.c.reason,
    "decided": assessments.c.settled,
    "inspected_at": inspections.c.inspected_at,
    "model_name": inspections.c.model_name,
    "pictures_key": inspections.c.pictures_key,
    "disposition": film_reviews.c.disposition,
    "disposition_by": film_reviews.c.decided_by,
    "disposition_at": film_reviews.c.decided_at,
}
_FILM_FIELDS = [field.name for field in fields(FilmRow)]
_FILMS = (
    select(
        *(
            _FROM_ELSEWHERE.get(name, films.c.get(name, assessments.c.get(name))).label(name)  # type: ignore[union-attr]
            for name in _FILM_FIELDS
        ),
        assessments.c.reason.label("worded_reasons"),
        assessments.c.no_advice_reasons,
        assessments.c.unmatched_reasons,
        films.c.reason_codes,
    )
    .select_from(films)
    .outerjoin(assessments, assessments.c.film_id == films.c.id)
    .outerjoin(inspections, inspections.c.id == assessments.c.inspection_id)
    .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
    .where(films.c.id.in_(bindparam("ids", expanding=True)))
)
_FILM_ENUMS = {
    "state": FileState,
    "status": Status,
    "machine_status": Status,
    "advice": Advice,
    "advice_kind": Kind,
    "worst_kind": Kind,
    "worst_kind_advice": Advice,
    "disposition": Disposition,
}
_SIZES_PX = itemgetter("width_px", "largest_pore_px", "along_px", "across_px", "area_px")
_INDICATIONS = (
    select(
        findings,
        indications.c.kind.label("machine_kind"),
        *indications.c["page", "x", "y", "width", "height", "length_px", "width_px", "area_px"],
        *indications.c["largest_pore_px", "along_px", "across_px", "shape", "first_kind", "second_kind", "drawing"],
        *verdicts.c["flaw", "decided_by", "decided_at"],
    )
    .join(indications, indications.c.id == findings.c.indication_id)
    .outerjoin(verdicts, verdicts.c.indication_id == findings.c.indication_id)
    .where(findings.c.film_id.in_(bindparam("ids", expanding=True)))
)


def films_by_id(connection: Connection, ids: Iterable[int]) -> list[FilmRow]:
    """Loads films in the order given. IDs that do not exist are left out."""
    rows = []
    for batch in batches(ids):
        found = {row.id: row for row in map(_film, connection.execute(_FILMS, {"ids": batch}))}
        rows += [found[film_id] for film_id in batch if film_id in found]
    return rows


def indications_of(
    connection: Connection, film_rows: Iterable[FilmRow], tests: Sequence[ColumnElement[bool]] = ()
) -> list[IndicationRow]:
    """Loads the films' indications, in the order of the films and then by number."""
    query = _INDICATIONS.where(*tests) if tests else _INDICATIONS
    rows = []
    for batch in batches(film for film in film_rows if film.indications):
        by_film: dict[int, list[RowMapping]] = {film.id: [] for film in batch}
        for row in connection.execute(query, {"ids": list(by_film)}).mappings():
            by_film[row["film_id"]].append(row)
        drawn_on = [key for key, own in by_film.items() if any(row["drawn"] or row["drawing"] for row in own)]
        kept = _kept_crops(connection, drawn_on)
        for film in batch:
            rows += sorted((_indication(film, row, kept) for row in by_film[film.id]), key=lambda each: each.number)
    return rows


def _kept_crops(connection: Connection, film_ids: Sequence[int]) -> _KeptCrops:
    """A flaw that the current inspection did not find keeps the crop from when it was first judged.

    A person's drawing has a crop of its own, which is found by its box.
    """
    if not film_ids:
        return {}
    query = (
        select(*decisions.c["film_id", "flaw", "pictures_key"], *indications.c["number", *Box._fields])
        .add_columns(inspections.c.pictures_key.label("inspection_key"))
        .join_from(decisions, indications, indications.c.id == decisions.c.indication_id)
        .join(inspections, inspections.c.id == decisions.c.inspection_id)
        .where(decisions.c.film_id.in_(film_ids))
        .order_by(decisions.c.id.desc())
    )
    kept: _KeptCrops = {}
    for row in connection.execute(query):
        own = _crop(row.pictures_key, DRAWN_CROP_NUMBER)
        kept[row.film_id, row.flaw] = own or _crop(row.inspection_key, row.number)
        if own:
            kept[row.film_id, Box(row.x, row.y, row.width, row.height)] = own
    return kept


def _crop(key: str | None, number: int) -> Crop | None:
    return Crop(key, number) if key else None


def _film(row: Sequence[Any]) -> FilmRow:
    *own, worded_reasons, no_advice_reasons, unmatched_reasons, ledger_reasons = row
    values = dict(zip(_FILM_FIELDS, own, strict=True))
    values["reasons"] = read_reasons(values["reasons"], worded_reasons)
    values["reason"] = in_words(read_reasons(ledger_reasons, values["reason"]) or values["reasons"])
    values["no_advice"] = in_words(read_reasons(no_advice_reasons, values["no_advice"]), ", ")
    values["unmatched"] = in_words(read_reasons(unmatched_reasons, values["unmatched"]))
    for name, enum in _FILM_ENUMS.items():
        values[name] = values[name] and enum(values[name])
    for name in ("welders", "lettering", "same_weld_as"):
        values[name] = tuple(values[name] or ())
    if values["indications"] is None:
        values.update(indications=0, unreviewed=0, disputed=0, confirmed=0, exceeding=0)
        values.update(is_repair=False, is_reshoot=False, worst_kind_confirmed=False, decided=False)
    return FilmRow(**values)


def _indication(film: FilmRow, row: RowMapping, kept: _KeptCrops) -> IndicationRow:
    scale, box = row["mm_per_px"], Box(row["x"], row["y"], row["width"], row["height"])
    is_kept = row["drawn"] or row["drawing"]
    width, pore, along, across, area = in_mm(_SIZES_PX(row), (scale, scale, scale, scale, scale and scale**2))
    return IndicationRow(
        id=row["indication_id"],
        film=film,
        number=row["number"],
        page=row["page"],
        kind=Kind(row["kind"]),
        machine_kind=None if row["drawn"] else Kind(row["machine_kind"]),
        other_kind=row["other_kind"] and Kind(row["other_kind"]),
        disputed=row["disputed"],
        first_kind=row["first_kind"] and Kind(row["first_kind"]),
        second_kind=row["second_kind"] and Kind(row["second_kind"]),
        iso_6520=row["iso_6520"],
        confidence=row["confidence"],
        relevant=row["relevant"],
        box=box,
        drawing=row["drawing"],
        crop=kept.get((film.id, box if row["drawing"] else row["flaw"]))
        if is_kept
        else _crop(film.pictures_key, row["number"]),
        length_px=row["length_px"],
        width_px=row["width_px"],
        along_px=row["along_px"],
        mm_per_px=scale,
        length_mm=row["length_mm"],
        width_mm=width,
        area_mm2=area,
        largest_pore_mm=pore,
        along_mm=along,
        across_mm=across,
        belt_from=row["belt_from"],
        belt_to=row["belt_to"],
        shape=Shape(**row["shape"]) if row["shape"] else None,
        ruling=_ruling(row) if row["advice"] else None,
        review=ReviewState(row["review"]),
        reviewed_by=row["decided_by"],
        reviewed_at=row["decided_at"],
    )


def _ruling(row: RowMapping) -> Ruling:
    return Ruling(
        advice=Advice(row["advice"]),
        rule=row["rule"],
        measured=row["measured"],
        limit=row["allowed"],
        unit=row["unit"],
        why=next(iter(read_reasons(row["note_reasons"], row["note"])), None),
    )
