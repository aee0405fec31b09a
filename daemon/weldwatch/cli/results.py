"""An inspection as `inspect` prints it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from weldwatch.domain import Indication, Inspection


def result_record(path: Path, inspection: Inspection) -> dict[str, Any]:
    scale = inspection.scale
    return {
        "path": str(path),
        "status": inspection.status,
        "reason": inspection.reason,
        "reasons": [asdict(reason) for reason in inspection.reasons],
        "mm_per_px": scale and scale.mm_per_px,
        "scale_source": scale and scale.source,
        "indications": [_indication_record(indication) for indication in inspection.indications],
        "pages": [asdict(page) for page in inspection.pages],
        "tags": asdict(inspection.tags),
        "model": inspection.model.name,
        "model_sha256": inspection.model.sha256,
        "seconds": inspection.seconds,
    }


def result_text(path: Path, inspection: Inspection) -> str:
    name = str(path) if str(path).isprintable() else ascii(str(path))
    heading = f"{name}: {inspection.status.label}" + (f" ({inspection.reason})" if inspection.reason else "")
    return "\n".join([heading, *(_indication_text(each, len(inspection.pages) > 1) for each in inspection.indications)])


def _indication_record(indication: Indication) -> dict[str, Any]:
    sizes = {
        "length_mm": indication.length_mm,
        "width_mm": indication.width_mm,
        "area_mm2": indication.area_mm2,
        "largest_pore_mm": indication.in_mm(indication.largest_pore_px),
        "along_mm": indication.in_mm(indication.along_px),
        "across_mm": indication.in_mm(indication.across_px),
    }
    fields = asdict(indication)
    outlines = fields.pop("outlines")
    return fields | sizes | {"disputed": indication.disputed, "outlines": outlines}


def _indication_text(indication: Indication, with_page: bool) -> str:
    unit, factor = ("mm", indication.mm_per_px) if indication.mm_per_px else ("px", 1)
    size = f"{indication.length_px * factor:.1f} x {indication.width_px * factor:.1f} {unit}"
    place = f"{indication.along_px * factor:.0f} {unit} along" + f", page {indication.page}" * with_page
    name = f"{indication.kind.label} ({indication.iso_6520})"
    notes = "" if indication.relevant else "  minor"
    if indication.first_kind and indication.second_kind:
        notes += f"  opinions differ: {indication.first_kind.label}, by shape {indication.second_kind.label}"
    return f"{indication.number:4}  {name:26}{size:>18}  at {place:16}  confidence {indication.confidence:.2f}{notes}"
