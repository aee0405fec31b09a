"""Rows as flat records, for JSON, CSV, XLSX and tables."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from datetime import datetime, tzinfo
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from weldwatch.background import forked_map
from weldwatch.domain import SHAPE_FEATURES
from weldwatch.machine import reuse_freed_memory
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.database import Database
from weldwatch.store.search.columns import IndicationBatch, indication_batch, iter_film_ids
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.search.paging import iter_indications
from weldwatch.store.search.rows import FilmRow, GroupRow, IndicationRow
from weldwatch.store.welds import weld_values
from weldwatch.welds.weld import Weld

if TYPE_CHECKING:
    from weldwatch.assessment.decisions import Decision
    from weldwatch.store.joint_lists import JointRow

Record = dict[str, Any]

_WELD = ("project", "line", "joint", "segment", "exposure", "welders", "welded_on", "thickness_mm")
_CODE = ("code", "code_version", "code_verified", "no_advice")
FILM_COLUMNS = (
    *("id", "path", "digitized_at", "state", "status", "reason", *_WELD, "unmatched"),
    *("indications", "unreviewed", "disputed", "confirmed", "exceeding"),
    *("worst_kind", "worst_kind_advice", "advice", "advice_kind", *_CODE),
    *("disposition", "disposition_by", "disposition_at", "machine_status", "mm_per_px", "scale_source"),
    *("seam_length_mm", "identified_by", "source", "relative_path", "sha256", "duplicate_of", "backlog"),
    *("first_seen_at", "inspected_at", "model_name", "decided", "proposed_by"),
    *("part", "part_of", "lettering", "identity_conflict", "belt_from", "belt_to", "same_weld_as", "rescan_of"),
)
DECISION_COLUMNS = (
    *("id", "decided_at", "decided_by", "film_id", "path", "line", "joint", "exposure", "segment"),
    *("action", "summary", "reason"),
)
GROUP_COLUMNS = tuple(field.name for field in fields(GroupRow))
WELD_COLUMNS = tuple(field.name for field in fields(Weld) if field.name != "repaired_on")
VERDICT_COLUMNS = ("verdict", "owed", "films", "covered_percent", "coverage_by")

_PLAIN_SOURCES = {
    "id": "id",
    **{name: f"film.{name}" for name in ("path", "digitized_at", *_WELD)},
    **{name: name for name in ("number", "kind", "iso_6520", "confidence", "relevant")},
    **{name: name for name in ("length_mm", "width_mm", "area_mm2", "largest_pore_mm", "along_mm", "across_mm")},
    **{name: name for name in ("review", "reviewed_by", "reviewed_at", "machine_kind")},
    **{name: name for name in ("disputed", "first_kind", "second_kind")},
}
_RULING = ("advice", "rule", "measured", "limit", "unit", "note")
_LATER_SOURCES = {
    **{name: f"film.{name}" for name in (*_CODE, "disposition", "status", "sha256", "model_name")},
    "film_id": "film.id",
    **{name: name for name in ("page", "box", "length_px", "width_px", "mm_per_px")},
    **{name: name for name in ("drawn_as", "machine_length_mm")},
}
INDICATION_COLUMNS = (*_PLAIN_SOURCES, *_RULING, *_LATER_SOURCES, *SHAPE_FEATURES, "belt_from", "belt_to")
_INDICATION_TIMES = ("digitized_at", "reviewed_at")

_film_values = attrgetter(*FILM_COLUMNS)
_plain_values = attrgetter(*_PLAIN_SOURCES.values())
_ruling_values = attrgetter(*_RULING)
_later_values = attrgetter(*_LATER_SOURCES.values())
_shape_values = attrgetter(*SHAPE_FEATURES)


def film_record(row: FilmRow, zone: tzinfo) -> Record:
    record = dict(zip(FILM_COLUMNS, _film_values(row), strict=True))
    return _in_zone(record, zone, "digitized_at", "disposition_at", "first_seen_at", "inspected_at")


def indication_record(row: IndicationRow, zone: tzinfo) -> Record:
    values = (
        *_plain_values(row),
        *(_ruling_values(row.ruling) if row.ruling else [None] * len(_RULING)),
        *_later_values(row),
        *(_shape_values(row.shape) if row.shape else [None] * len(SHAPE_FEATURES)),
        row.belt_from,
        row.belt_to,
    )
    return _in_zone(dict(zip(INDICATION_COLUMNS, values, strict=True)), zone, *_INDICATION_TIMES)


@dataclass(frozen=True)
class IndicationRecords:
    """The records of all indications that match, one by one or, far faster, in batches of columns."""

    database: Database
    where: HistoryFilter
    calendar: ShiftCalendar

    def __iter__(self) -> Iterator[Record]:
        rows = iter_indications(self.database, self.where, self.calendar)
        return (indication_record(row, self.calendar.zone) for row in rows)

    def map_batches(self, write: Callable[[IndicationBatch], bytes], processes: int) -> Iterator[bytes]:
        """Yields what `write` makes of each batch, in order. Several batches are shared among forked processes."""
        work = partial(self._write_batch, write)
        remaining = iter_film_ids(self.database, self.where, self.calendar)
        first = list(islice(remaining, 2))
        if processes == 1 or len(first) < 2:
            return map(work, chain(first, remaining))
        # A connection must not cross a fork.
        self.database.dispose()
        reuse_freed_memory()
        return forked_map(work, chain(first, remaining), processes)

    def _write_batch(self, write: Callable[[IndicationBatch], bytes], film_ids: list[int]) -> bytes:
        with self.database.snapshot() as connection:
            batch = indication_batch(connection, film_ids, self.where)
        if not batch:
            return b""
        for columns, _ in batch.shared:
            for name in columns.keys() & _INDICATION_TIMES:
                columns[name] = [moment and self.calendar.local(moment) for moment in columns[name]]
        return write(batch)


def decision_record(decision: "Decision", film: FilmRow, zone: tzinfo) -> Record:
    """The weld is the one that the film shows now."""
    of_film = ("path", "line", "joint", "exposure", "segment")
    record = {name: getattr(film if name in of_film else decision, name) for name in DECISION_COLUMNS}
    return _in_zone(record, zone, "decided_at")


def group_record(row: GroupRow) -> Record:
    return asdict(row)


def weld_record(weld: Weld) -> Record:
    values = weld_values(weld)
    days = values.pop("repaired_on")
    repairs = (filter(None, (suffix, *welders, days.get(suffix))) for suffix, welders in weld.repairs.items())
    return values | {"repairs": tuple(map(" ".join, repairs))}


def verdict_record(row: "JointRow") -> Record:
    return {name: getattr(row, name) for name in VERDICT_COLUMNS}


def joint_record(row: "JointRow", zone: tzinfo) -> Record:
    return _in_zone({field.name: getattr(row, field.name) for field in fields(row)}, zone, "dated_at")


def _in_zone(record: Record, zone: tzinfo, *names: str) -> Record:
    for name in names:
        moment: datetime | None = record[name]
        record[name] = moment and moment.astimezone(zone)
    return record
