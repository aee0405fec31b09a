"""The film viewer."""

from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter, BackgroundTasks, Request, Response

from weldwatch.assessment.geometry import film_box, inspected_box
from weldwatch.assessment.sensitivity import NO_WIRE, sensitivity
from weldwatch.assessment.wires import ASTM_WIRES, ISO_WIRES
from weldwatch.domain import Form, Kind
from weldwatch.store.review_queue import queue_size
from weldwatch.web.access import Anyone
from weldwatch.web.films import FilmDetails, read_film
from weldwatch.web.rendering import render
from weldwatch.web.site import RowId, Site, ThisSite

router = APIRouter()


@router.get("/films/{film_id}")
def viewer(request: Request, site: ThisSite, user: Anyone, tasks: BackgroundTasks, film_id: RowId) -> Response:
    file = read_film(site, film_id)
    if user.may_decide:
        site.open_films.open(user.name, film_id)
    if file.film.sha256 and len(file.pages) == 1:
        # Decoding runs while the browser is still loading its scripts.
        tasks.add_task(site.pyramids.warm, file.film.sha256, file.pages[0])
    with site.database.connect() as connection:
        waiting = queue_size(connection, site.settings.spot_check_share).total
    return _render(request, site, "viewer.html", file, waiting=waiting)


@router.get("/films/{film_id}/panel")
def panel(request: Request, site: ThisSite, film_id: RowId) -> Response:
    return _render(request, site, "viewer_panel.html", read_film(site, film_id))


def _render(request: Request, site: Site, template: str, file: FilmDetails, **more: object) -> Response:
    open_with = site.open_films.others(request.state.user.name).get(file.film.id)
    shown = {"file": file, "film": file.film, "data": _script_data(site, file), "wires": _wires_to_offer(file)}
    return render(request, template, open_with=open_with, **shown, **more)


def _wires_to_offer(file: FilmDetails) -> list[tuple[str, str, bool]]:
    """Each wire's name, its words and whether it is thin enough. The required wire's own series comes first."""
    asked = sensitivity(file.evidence)
    series = (ASTM_WIRES | ISO_WIRES) if asked.required in ASTM_WIRES else (ISO_WIRES | ASTM_WIRES)
    words = {NO_WIRE: "no wire"} | {name: f"{name}, {mm:g} mm" for name, mm in series.items()}
    return [(name, each, bool(replace(asked, seen=name).is_met)) for name, each in words.items()]


def _script_data(site: Site, file: FilmDetails) -> dict[str, Any]:
    film, quality = file.film, file.quality
    return {
        "id": film.id,
        "name": film.relative_path,
        "inspection": film.inspection_id,
        "revision": file.revision,
        "queued": file.lane is not None,
        "proposed_by": film.proposed_by,
        "has_original": bool(film.sha256 and file.pages and site.pyramids.is_kept(film.sha256)),
        "last_decision": next((each.summary for each in file.decisions), None),
        "missing": quality.missing(file.evidence.technique),
        "shows_lead": quality.identification and quality.position_marks,
        "line": film.line,
        "joint": film.joint,
        "segment": film.segment,
        "pages": [
            {
                "number": page.number,
                "width": page.width,
                "height": page.height,
                "mm_per_px": file.evidence.film.scale_of(page),
                "inspected": page.inspected,
                "seam": inspected_box(page),
                "film": film_box(page),
                "belt": [asdict(mark) for belt in page.belts for mark in belt.marks],
                "iqis": [asdict(iqi) for iqi in page.iqis],
                "url": f"/films/{film.id}/pages/{page.number}",
                "overlay": film.pictures_key and f"/pictures/{film.pictures_key}/overlays/{page.number}",
            }
            for page in file.pages
        ],
        "indications": [
            {
                "number": row.number,
                "page": row.page,
                "kind": row.kind,
                "label": row.label,
                "relevant": row.relevant,
                "review": row.review,
                "in_dispute": row.other_kind is not None,
                "box": row.box,
                "length": row.length_px,
                "width": row.width_px,
                "is_round": row.drawn_as is Form.CIRCLE or row.label == Kind.PORE.label,
                "outlines": file.outlines[row.id],
            }
            for row in file.indications
        ],
    }
