"""Named shapes for the study of features: from the records, from files, or from the simulator."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from weldwatch.domain import ISO_PORE_CLUSTER, ISO_PORE_LINE, SHAPE_FEATURES, Kind, Shape
from weldwatch.errors import InputError
from weldwatch.welds.sheets import read_sheets

# As Carvalho et al. write them.
SYMBOLS = dict(zip(SHAPE_FEATURES, ("As", "AB", "X/Y", "Ang", "R/r", "R", "F", "D"), strict=True))
CLASSES = {Kind.UNDERCUT: "UC", Kind.LACK_OF_PENETRATION: "LP", Kind.PORE: "PO", Kind.SLAG: "SI"}

_COLUMNS = {symbol.casefold(): name for name, symbol in SYMBOLS.items()} | {"class": "kind"}
_KINDS = {kind.value: kind for kind in Kind} | {symbol.casefold(): kind for kind, symbol in CLASSES.items()}
_KINDS["porosity"] = Kind.PORE
_LARGEST_FEATURE = 1e9

Record = Mapping[str, Any]


class NamedBy(StrEnum):
    INSPECTOR = "inspector"
    MACHINE = "machine"
    FILE = "file"
    SIMULATOR = "simulator"


@dataclass(frozen=True, slots=True)
class Sample:
    kind: Kind
    shape: Shape
    film: str
    named_by: NamedBy


@dataclass
class Samples:
    confirmed_only: bool = False
    kept: list[Sample] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """By reason."""

    def add(self, sample: Sample) -> None:
        if sample.kind not in CLASSES:
            self.left_out[sample.kind.label] += 1
        elif self.confirmed_only and sample.named_by is not NamedBy.INSPECTOR:
            self.left_out["not confirmed"] += 1
        else:
            self.kept.append(sample)

    def add_records(self, records: Iterable[Record]) -> None:
        """Adds records. With the fields of `query`. Only `kind` and the features are needed."""
        for number, record in enumerate(records, 1):
            if record.get("review") == "dismissed":
                self.left_out["dismissed"] += 1
            elif str(record.get("iso_6520")) in (ISO_PORE_CLUSTER, ISO_PORE_LINE):
                self.left_out["group of pores"] += 1
            elif all(record.get(name) in (None, "") for name in SHAPE_FEATURES):
                self.left_out["no shape"] += 1
            else:
                # A row that names no film is taken for a film of its own.
                film = str(record.get("path") or len(self.kept))
                shape = Shape(**{name: _feature(record, name, number) for name in SHAPE_FEATURES})
                self.add(Sample(_kind(record, number), shape, film, _named_by(record)))

    def add_file(self, path: Path) -> None:
        """Adds JSON as `query`, `inspect` or the API give it, or a CSV or XLSX table."""
        data = path.read_bytes()
        is_json = re.match(rb"(\xef\xbb\xbf)?\s*[\[{]", data)
        try:
            self.add_records(_json_records(data) if is_json else _table_records(data))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _json_records(data: bytes) -> Iterator[Record]:
    try:
        try:
            values = json.loads(data)
        except json.JSONDecodeError:
            values = [json.loads(line) for line in data.splitlines() if line.strip()]
    except (ValueError, RecursionError):
        raise InputError("it is neither JSON nor JSON lines") from None
    for each in _objects(values.get("items", [values]) if isinstance(values, dict) else values):
        for indication in _objects(each.get("indications", [each])):
            (shape,) = _objects([indication.get("shape") or {}])
            yield {"path": each.get("path")} | {_column(name): value for name, value in (indication | shape).items()}


def _objects(values: object) -> list[dict[str, Any]]:
    if not isinstance(values, list) or not all(isinstance(each, dict) for each in values):
        raise InputError("it does not list indications: give what `weldwatch query` or `inspect --json` writes")
    return values


def _table_records(data: bytes) -> Iterator[Record]:
    for sheet in read_sheets(data, None, lambda row: len(set(map(_column, row)) & set(SHAPE_FEATURES))):
        rows = filter(any, sheet.rows)
        if columns := [_column(heading) for heading in next(rows, [])]:
            if missing := [name for name in ("kind", *SHAPE_FEATURES) if name not in columns]:
                raise InputError(f"its first row names no column {', '.join(missing)}")
            yield from (dict(zip(columns, row, strict=False)) for row in rows)


def _word(text: object) -> str:
    return re.sub(r"[\s-]+", "_", str(text).strip().casefold())


def _column(heading: str) -> str:
    return _COLUMNS.get(_word(heading), _word(heading))


def _kind(record: Record, number: int) -> Kind:
    if kind := _KINDS.get(_word(record.get("kind"))):
        return kind
    raise InputError(f"indication {number}: {record.get('kind')!r} is not a kind of flaw; use one of {', '.join(Kind)}")


def _feature(record: Record, name: str, number: int) -> float:
    try:
        value = float(str(record.get(name)).replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < _LARGEST_FEATURE:
        raise InputError(f"indication {number}: {name} must be a number from 0 up, not {record.get(name)!r}")
    return value


def _named_by(record: Record) -> NamedBy:
    if record.get("review") == "confirmed":
        return NamedBy.INSPECTOR
    return NamedBy.MACHINE if "review" in record or "confidence" in record else NamedBy.FILE
