"""The repair notice: a page for the welder on each film whose repair is open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from zipfile import BadZipFile

import cv2
import numpy as np
from markupsafe import Markup

from weldwatch.archive.films import Archive
from weldwatch.assessment.geometry import inspected_box, overlap
from weldwatch.assessment.joint_films import causes_among
from weldwatch.assessment.repair_rates import ROOT_FLAWS
from weldwatch.config import Settings
from weldwatch.domain import Box, Page
from weldwatch.errors import InputError, UnreadableFilmError
from weldwatch.history import IndicationRow
from weldwatch.imaging.arrays import Pixels, encode_jpeg, stretch, to_bytes
from weldwatch.imaging.decode import read_pages
from weldwatch.reports.joints.content import ExaminedFilm, ExaminedJoint
from weldwatch.reports.joints.templates import document_templates
from weldwatch.reports.pictures import data_address
from weldwatch.store.database import Connection
from weldwatch.store.evidence import read_recorded_films

# So that a notice stays on one page.
_MOST_ROWS, _MOST_CLOSE_VIEWS = 8, 3
_PICTURE_PX = 1600
_RED, _WHITE = (30, 38, 200), (255, 255, 255)


@dataclass(frozen=True, kw_only=True)
class Notice:
    film: ExaminedFilm
    flaws: list[IndicationRow]
    """Those to remove, in their order along the weld."""
    more: list[IndicationRow]
    """The less serious ones that the page has no room to list, in the same order."""
    picture: Markup | None
    close_views: list[tuple[int, Markup]]
    """Each with its flaw's number."""
    next_suffix: str
    is_in_the_root: bool


def render_notices(connection: Connection, settings: Settings, joint: ExaminedJoint) -> str:
    if not joint.to_repair:
        raise InputError(f"{joint.label} has no open repair")
    archive = Archive(settings.archive_folder)
    pages = {each.id: each.pages for each in read_recorded_films(connection, [f.row.id for f in joint.to_repair])}
    notices = [_notice(archive, film, pages[film.row.id]) for film in joint.to_repair]
    template = document_templates(settings).get_template("notice.html")
    return template.render(joint=joint, notices=notices, now=datetime.now(UTC))


def _notice(archive: Archive, film: ExaminedFilm, pages: Sequence[Page]) -> Notice:
    causes = causes_among(film.flaws)
    worst = sorted(causes, key=lambda flaw: flaw.seriousness)
    page = next((each for each in pages if not worst or each.number == worst[0].page), None)
    rewelds = re.match(r"RW\d*", film.row.exposure or "")
    return Notice(
        film=film,
        flaws=sorted(worst[:_MOST_ROWS], key=_along),
        more=sorted(worst[_MOST_ROWS:], key=_along),
        picture=_picture(archive, film, page, worst) if page else None,
        close_views=sorted(
            (each.number, view) for each in worst[:_MOST_CLOSE_VIEWS] if (view := _close_view(archive, each))
        ),
        next_suffix=f"{rewelds[0] if rewelds else ''}R{film.facts.stage[1] + 1}",
        is_in_the_root=bool(causes) and all(flaw.kind in ROOT_FLAWS for flaw in causes),
    )


def _along(flaw: IndicationRow) -> tuple[int, float]:
    return flaw.page, flaw.along_px


def _close_view(archive: Archive, flaw: IndicationRow) -> Markup | None:
    try:
        jpeg = archive.crop(*flaw.crop) if flaw.crop else None
    except (OSError, BadZipFile):
        return None
    return data_address(jpeg) if jpeg else None


def _picture(archive: Archive, film: ExaminedFilm, page: Page, flaws: Sequence[IndicationRow]) -> Markup | None:
    """The film with its belt, and a frame on each flaw. The stored overlay would show dismissed flags as well."""
    try:
        pixels = next(read_pages(archive.original(film.row.sha256 or "-"), only=page.number)).pixels
    except (UnreadableFilmError, StopIteration):
        return None
    shown = [flaw for flaw in flaws if flaw.page == page.number]
    left, top, width, height = _region(page, [flaw.box for flaw in shown])
    zoom = min(1.0, _PICTURE_PX / max(width, height))
    small = cv2.resize(pixels[top : top + height, left : left + width], None, None, zoom, zoom, cv2.INTER_AREA)
    # By the seam, since the lead and the light box would use up the greys.
    seam = inspected_box(page)
    low, high = np.percentile(
        pixels[max(seam.y, 0) : seam.y + seam.height + 1 : 4, max(seam.x, 0) : seam.x + seam.width + 1 : 4], [1, 99]
    )
    low, high = float(low - 0.3 * (high - low)), float(high + 0.3 * (high - low))
    picture = cv2.cvtColor(to_bytes(stretch(small, low, high)), cv2.COLOR_GRAY2BGR)
    boxes = [(np.array(flaw.box) - (left, top, 0, 0)) * zoom for flaw in shown]
    if height > width:
        # Turned to the left, so that the film's start is on the left, as it is on one that lies across.
        boxes = [np.array([y, picture.shape[1] - x - w, h, w]) for x, y, w, h in boxes]
        picture = cv2.rotate(picture, cv2.ROTATE_90_COUNTERCLOCKWISE)
    frames = [Box(*(box + np.array([-8, -8, 16, 16])).round().astype(int).tolist()) for box in boxes]
    for frame in frames:
        cv2.rectangle(picture, frame, _WHITE, 6)
        cv2.rectangle(picture, frame, _RED, 3)
    _number(picture, [(flaw.number, frame) for flaw, frame in zip(shown[:_MOST_ROWS], frames, strict=False)])
    return data_address(encode_jpeg(picture, 85))


def _number(picture: Pixels, frames: Sequence[tuple[int, Box]]) -> None:
    """Sets each number above its frame, or below it if that place is taken. Failing both, it is left out."""
    taken: list[Box] = []
    for number, (x, y, _, height) in frames:
        places = (Box(max(x - 3, 0), top, 16 + 30 * len(str(number)), 46) for top in (max(y - 50, 0), y + height + 4))
        if tag := next((each for each in places if not any(overlap(each, other) for other in taken)), None):
            taken.append(tag)
            cv2.rectangle(picture, tag, _WHITE, cv2.FILLED)
            cv2.putText(
                picture, str(number), (tag.x + 8, tag.y + 37), cv2.FONT_HERSHEY_SIMPLEX, 1.5, _RED, 3, cv2.LINE_AA
            )


def _region(page: Page, flaws: Sequence[Box]) -> Box:
    """The film itself, or where its edges are not known, the seam with room for the lead numbers beside it."""
    seam = inspected_box(page)
    room = 0 if page.strips else 2 * min(seam.width, seam.height)
    wide = seam.width >= seam.height
    corners = [(seam.x - room * (not wide), seam.y - room * wide)]
    corners.append((seam.x + seam.width + room * (not wide), seam.y + seam.height + room * wide))
    corners += [point for box in flaws for point in (box[:2], (box.x + box.width, box.y + box.height))]
    corners += page.strips[page.strip_at(seam.centre) - 1] if page.strips else ()
    (left, top), (right, bottom) = np.clip([np.min(corners, 0), np.max(corners, 0)], 0, (page.width, page.height))
    return Box(int(left), int(top), max(int(right - left), 1), max(int(bottom - top), 1))
