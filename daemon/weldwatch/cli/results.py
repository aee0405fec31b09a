"""An inspection as `inspect` prints it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from weldwatch.domain import Indication, Inspection, Iqi, Page, belt_words


def result_record(path: Path, inspection: Inspection) -> dict[str, Any]:
    scale = inspection.scale
    return {
        "path": str(path),
        "status": inspection.status,
        "reason": inspection.reason,
        "reasons": [asdict(reason) for reason in inspection.reasons],
        "mm_per_px": scale and scale.mm_per_px,
        "scale_source": scale and scale.source,
        "indications": [_indication_record(each, inspection.pages[each.page - 1]) for each in inspection.indications],
        "pages": [_page_record(page) for page in inspection.pages],
        "tags": asdict(inspection.tags),
        "model": inspection.model.name,
        "model_sha256": inspection.model.sha256,
        "seconds": inspection.seconds,
    }


def result_text(path: Path, inspection: Inspection) -> str:
    name = str(path) if str(path).isprintable() else ascii(str(path))
    heading = f"{name}: {inspection.status.label}" + (f" ({inspection.reason})" if inspection.reason else "")
    return "\n".join([heading, *(_indication_text(each, inspection.pages) for each in inspection.indications)])


def _page_record(page: Page) -> dict[str, Any]:
    record = {name: value for name, value in asdict(page).items() if name not in ("fingerprints", "lettering_beside")}
    return record | {
        "lettering": [line.text for line in page.lettering],
        "lettering_lines": [asdict(line) for line in page.lettering],
        "belt": [asdict(mark) for belt in page.belts for mark in belt.marks],
        "belts": [asdict(belt) | {"wraps_at": belt.wraps_at and round(belt.wraps_at, 1)} for belt in page.belts],
        "iqis": [_iqi_record(iqi) for iqi in page.iqis],
    }


def _iqi_record(iqi: Iqi) -> dict[str, Any]:
    record = asdict(iqi)
    return record | {"wires": len(iqi.wires), "thinnest_wire": iqi.thinnest_wire, "each_wire": record["wires"]}


def _indication_record(indication: Indication, page: Page) -> dict[str, Any]:
    belt_from, belt_to = page.belt_span(indication.box)
    sizes = {
        "length_mm": indication.length_mm,
        "width_mm": indication.width_mm,
        "area_mm2": indication.area_mm2,
        "largest_pore_mm": indication.in_mm(indication.largest_pore_px),
        "along_mm": indication.in_mm(indication.along_px),
        "across_mm": indication.in_mm(indication.across_px),
        "belt_from": belt_from,
        "belt_to": belt_to,
    }
    fields = asdict(indication)
    del fields["drawing"]
    outlines = fields.pop("outlines")
    return fields | sizes | {"disputed": indication.disputed, "outlines": outlines}


def _indication_text(indication: Indication, pages: Sequence[Page]) -> str:
    unit, factor = ("mm", indication.mm_per_px) if indication.mm_per_px else ("px", 1)
    size = f"{indication.length_px * factor:.1f} x {indication.width_px * factor:.1f} {unit}"
    belt = belt_words(*pages[indication.page - 1].belt_span(indication.box))
    place = f"belt {belt}" if belt else f"{indication.along_px * factor:.0f} {unit} along"
    place += f", page {indication.page}" * (len(pages) > 1)
    name = f"{indication.kind.label} ({indication.iso_6520})"
    notes = "" if indication.relevant else "  minor"
    if indication.first_kind and indication.second_kind:
        notes += f"  opinions differ: {indication.first_kind.label} or {indication.second_kind.label}"
    return f"{indication.number:4}  {name:26}{size:>18}  at {place:19}  confidence {indication.confidence:.2f}{notes}"
