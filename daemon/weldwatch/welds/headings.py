"""Recognises the headings of a weld log."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from weldwatch.welds.names import search_name

if TYPE_CHECKING:
    from weldwatch.welds.workbooks import MergedRange


class LogField(StrEnum):
    PROJECT = "project"
    LINE = "line"
    JOINT = "joint"
    REPAIR = "repair"
    WELDER = "welder"
    ROOT_WELDER = "root_welder"
    THICKNESS = "thickness"
    DIAMETER = "diameter"
    LENGTH = "length"
    WIDTH = "width"
    MATERIAL = "material"
    PROCESS = "process"
    WPS = "wps"
    DATE = "date"
    CODE = "code"
    LEVEL = "level"
    PASS = "pass"
    LOT = "lot"
    RT_PERCENT = "rt_percent"
    IGNORE = "ignore"


# Where a log has several headings for one field, the one that comes first here is read.
_HEADINGS = {
    LogField.PROJECT: "project, project name, project code, job, contract",
    LogField.LINE: "line, pipeline, line name, pipe line, isometric, iso, iso drawing, drawing, dwg",
    LogField.JOINT: "weld joint, joint, weld, joint name, jt, seam",
    LogField.REPAIR: "suffix, weld suffix, joint suffix, repair suffix, repair, repair reshoot, exposure",
    LogField.THICKNESS: "weld thickness, thickness, wall thickness, nominal thickness, nominal wall "
    "thickness, material thickness, plate thickness, pipe thickness, wall thk, thk, thick, wt, w t, wall, t",
    LogField.DIAMETER: "od, o d, outside diameter, outer diameter, diameter, pipe diameter, dia, pipe dia, "
    "ø, nps, dn, nominal size, pipe size, size",
    LogField.LENGTH: "weld length",
    LogField.WIDTH: "weld width, cap width",
    LogField.MATERIAL: "material, base material, base metal, material grade, grade",
    LogField.PROCESS: "process, welding process, weld process",
    LogField.WPS: "wps, welding procedure, weld procedure",
    LogField.DATE: "weld date, welding date, date welded, date of weld, date of welding, welded on, date",
    LogField.CODE: "acceptance code, acceptance standard, acceptance std, acceptance criteria, acceptance, code, "
    "standard",
    LogField.LEVEL: "quality level, acceptance level",
    LogField.PASS: "weld pass, pass, layer",
    LogField.LOT: "rt lot, ndt lot, nde lot, inspection lot, examination lot, designated lot, weld lot, lot",
    LogField.RT_PERCENT: "rt percent, percent rt, percent of rt, rt extent, extent of rt, radiography percent, "
    "ndt percent, percent ndt, nde percent, percent nde, ndt extent, extent of ndt, nde extent, extent of nde, "
    "extent of examination, examination percent, inspection percent, sample percent, sampling percent, percent",
}
_KNOWN = {
    name.replace(" ", ""): (field, rank)
    for field, names in _HEADINGS.items()
    for rank, name in enumerate(names.split(", "))
}
_PASS = "root|hot|fill|filler|cap|pass|and|[0-9abs]"
_WELDER = re.compile(rf"(?:{_PASS})*(?:welder|weldedby|stamp|stencil)(?:{_PASS}|stamp|stencil|code|name)*")
_NUMBER_WORD = re.compile(r"(?:(?<![^\W_])(?:no|nr|num|number|id|ids|ref|n°)|number|no|nr|id)\W*$|#")
_UNITS = {"mm": "mm", "cm": "cm", "m": "m", "in": "in", "inch": "in", "inches": "in", '"': "in"}
_UNIT = re.compile(r'(?:(?<=[\W_])(?:in )?(mm|cm|m|inches|inch|in)|(")|(mm))\W*$')
# Stricter than in a heading, since a title may speak of a tie-in or of a 24 inch line.
_UNIT_ABOVE = re.compile(
    r'(?:[(\[](?:in )?|units?: ?)(mm|cm|m|inches|inch|in|")\.?(?:[)\]]|$)|(?<!\d[ -])\b(mm|cm|inches|inch)\b|^(in)\.?$'
)
_OF_ALL_SIZES = re.compile(r"\b(?:dimensions?|dims|sizes|measurements|units?)\b")
SIZE_FIELDS = (LogField.THICKNESS, LogField.DIAMETER, LogField.LENGTH, LogField.WIDTH)


@dataclass(frozen=True, kw_only=True)
class Heading:
    column: int
    text: str
    field: LogField
    unit: str | None
    rank: tuple[int, ...]
    is_root: bool = False
    """It names the welders of the root pass."""


def read_headings(cells: Sequence[str], mapped: Mapping[str, LogField]) -> list[Heading]:
    """Picks out the cells of a row that are known headings, or that the user has mapped to a field."""
    chosen = {_squeezed(text): field for text, field in mapped.items()}
    headings = (_heading(column, text, chosen) for column, text in enumerate(cells) if text)
    return [heading for heading in headings if heading and heading.field is not LogField.IGNORE]


def choose_columns(headings: Sequence[Heading]) -> list[Heading]:
    """Chooses the best column for each field, and all the best for welders. Raises ValueError at a tie."""
    chosen = []
    for field in LogField:
        rivals = [heading for heading in headings if heading.field is field]
        best = [heading for heading in rivals if heading.rank == min(rival.rank for rival in rivals)]
        if field in (LogField.LOT, LogField.PASS) and len(best) > 1:
            # Such as a lot for each consumable. The import names them as not read.
            continue
        if len(best) > 1 and field is not LogField.WELDER:
            raise ValueError(
                f"both {best[0].text!r} and {best[1].text!r} could be the {field}: "
                f'rename one, or choose with --column "{best[0].text}={field}"'
            )
        chosen += best
    return chosen


def with_unit_from_above(heading: Heading, above: Sequence[Sequence[str]], merged: Sequence["MergedRange"]) -> Heading:
    """Gives a size that names no unit the one in the rows above it, such as "Dimensions (in)".

    Raises ValueError where it cannot be told whether that unit reaches this column.
    """
    if heading.unit or heading.field not in SIZE_FIELDS:
        return heading
    for place, row in reversed([*enumerate(above)]):
        start = max((column for column, cell in enumerate(row[: heading.column + 1]) if cell), default=None)
        if start is None or not (found := _UNIT_ABOVE.search(text := search_name(row[start]).replace("”", '"'))):
            continue
        unit = _UNITS[found[found.lastindex or 0]]
        width = next((each.width for each in merged if (each.row, each.column) == (place, start)), None)
        is_next_row = place == len(above) - 1
        is_over_it = heading.column < start + (width or 1)
        # A note at the start of its row is for the whole table. A CSV file does not say how far a cell was merged.
        is_for_others = bool(width and start and not is_over_it)
        if (is_next_row and is_over_it) or (_OF_ALL_SIZES.search(text) and not is_for_others):
            return replace(heading, unit=unit)
        # A title block may give a size of its own, as in "Pipe size (in): 24".
        is_own_size = not is_next_row and read_headings([row[start]], {})
        if unit != "mm" and not is_for_others and not is_own_size:
            raise ValueError(
                f"{row[start]!r} may or may not give the unit of {heading.text!r}: put (in) or (mm) in that heading"
            )
    return heading


def _heading(column: int, text: str, mapped: Mapping[str, LogField]) -> Heading | None:
    name = search_name(text).replace("”", '"').strip()
    name = re.sub(r"(?:in )?(?:%|percentage|per cent|\bpct\b)", " percent ", name).strip()
    unit = None
    if found := _UNIT.search(name):
        name, unit = name[: found.start()], _UNITS[found[found.lastindex or 0]]
    name, numbered = _NUMBER_WORD.subn("", name)
    name = _squeezed(name)
    rank: tuple[int, ...]
    is_root = "root" in name
    if _squeezed(text) in mapped:
        field = mapped[_squeezed(text)]
        if field is LogField.ROOT_WELDER:
            field, is_root = LogField.WELDER, True
        rank = (0,) if field is LogField.WELDER else (-1,)
    elif _WELDER.fullmatch(name):
        field, rank = LogField.WELDER, (int("name" in name),)
    elif name in ("root", "fill", "cap"):
        field, rank = LogField.WELDER, (2,)
    elif known := _KNOWN.get(name) or (name.endswith("extentpercent") and _KNOWN.get(name.removesuffix("percent"))):
        field, place = known
        # Beside "Weld No", a plain "Joint" is often the type of joint; beside each other, either may be meant.
        rank = (int(not numbered), 0) if field is LogField.JOINT else (place, int(unit != "mm"))
    else:
        return None
    if field is LogField.DIAMETER:
        unit = "dn" if name == "dn" else "in" if name == "nps" else unit
    return Heading(
        column=column, text=text, field=field, unit=unit, rank=rank, is_root=is_root and field is LogField.WELDER
    )


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", search_name(text))
