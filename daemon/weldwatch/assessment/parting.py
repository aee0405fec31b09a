"""Parts the result of a file that holds several films into one result for each film."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from weldwatch.domain import Indication, Inspection, Lettering, Page, Pictures, Polygon, Status
from weldwatch.reasons import Why
from weldwatch.welds.lead_lines import Line
from weldwatch.welds.lettering import JointIndex, Lead

Place = tuple[int, tuple[Polygon, ...]]
"""A page's number, and the corners of a film on it."""


class Parts(NamedTuple):
    known: dict[int, Inspection]
    """By the ID of the film that lay in that place before."""
    new: list[Inspection]


def is_to_be_parted(inspection: Inspection, logged: Callable[[], JointIndex]) -> bool:
    """Whether a picture holds several films, or the file's pages spell several logged joints."""
    if _has_a_shared_picture(inspection):
        return True
    leads = (Lead(tuple(Line.all_on(page)), logged()) for page in _lettered_pages(inspection))
    return len({lead.joints[0] for lead in leads if len(lead.joints) == 1}) > 1


def part(inspection: Inspection, earlier: Mapping[int, Page]) -> Parts:
    """Gives each film of the file its own result. `earlier` has the page of each film that it was parted into before.

    A film keeps its place in the picture from one inspection to the next, since people's decisions hang on it.
    """
    parts = Parts({}, [])
    for page in inspection.pages:
        here = {film_id: before for film_id, before in earlier.items() if before.number == page.number}
        owned: dict[int, list[int]] = {film_id: [] for film_id in here}
        for strip, corners in enumerate(page.strips, 1):
            centre = _middle(corners)
            owner = next((key for key, before in here.items() if before.is_on_a_film(centre)), None)
            if owner is None:
                parts.new.append(_only(inspection, page, [strip]))
            else:
                owned[owner].append(strip)
        if not (page.strips or here):
            parts.new.append(_only(inspection, page, []))
        for film_id, strips in owned.items():
            parts.known[film_id] = _only(inspection, page, strips) if strips else _lost(inspection, page, here[film_id])
    return parts


def pictures_by_place(inspection: Inspection, pictures: Pictures) -> dict[Place, Pictures]:
    """Each film's own overlay and crops. The overlay is also its first, which is the one that lists show."""
    parted: dict[Place, Pictures] = {}
    for page in inspection.pages if _has_a_shared_picture(inspection) or _lettered_pages(inspection) else ():
        for strip, corners in enumerate(page.strips, 1):
            overlay = pictures.strips.get((page.number, strip)) or pictures.overlays[page.number]
            numbers = {each.number for each in _only(inspection, page, [strip]).indications}
            crops = {number: crop for number, crop in pictures.crops.items() if number in numbers}
            parted[page.number, (corners,)] = Pictures(overlays={1: overlay, page.number: overlay}, crops=crops)
    return parted


def place_of(result: Inspection) -> Place | None:
    return (result.pages[0].number, result.pages[0].strips) if len(result.pages) == 1 else None


def _has_a_shared_picture(inspection: Inspection) -> bool:
    return any(len(page.strips) > 1 for page in inspection.pages)


def _lettered_pages(inspection: Inspection) -> list[Page]:
    """Those with lead letters, if there are several."""
    pages = [page for page in inspection.pages if page.lettering]
    return pages if pages[1:] else []


def _lettering_beside(inspection: Inspection, own: Page, strips: Sequence[int]) -> Iterator[Lettering]:
    """That of the file's other films, which are numbered on from page to page."""
    before = 0
    for page in inspection.pages:
        for each in page.lettering:
            if page is not own or each.strip not in strips:
                yield replace(each, strip=before + each.strip)
        before += max(len(page.strips), 1)


def _only(inspection: Inspection, page: Page, strips: Sequence[int]) -> Inspection:
    """The result for these strips alone. Indications keep their numbers, by which their pictures are stored."""
    renumbered = {strip: number for number, strip in enumerate(strips, 1)}
    seams = sorted({page.strip_at(_middle(outline)) for outline in page.inspected})
    spans = dict(zip(seams, pairwise((0, *page.strip_breaks_px, page.seam_length_px)), strict=False))
    lengths = {strip: stop - start for strip, (start, stop) in spans.items() if strip in strips}
    ends = [round(end, 1) for end in accumulate(lengths.values(), initial=0.0)]
    moves = {strip: start - spans[strip][0] for strip, start in zip(lengths, ends, strict=False)}

    indications: list[Indication] = []
    for each in inspection.indications:
        if each.page == page.number and (strip := page.strip_at(each.box.centre)) in strips:
            indications.append(replace(each, along_px=round(each.along_px + moves.get(strip, 0), 1)))
    reasons = tuple(replace(each, strip=None) for each in page.reasons if each.strip in (None, *strips))
    own = replace(
        page,
        status=Status.of(indications, reasons),
        reasons=reasons,
        inspected=tuple(outline for outline in page.inspected if page.strip_at(_middle(outline)) in strips),
        seam_length_px=ends[-1],
        strip_breaks_px=tuple(ends[1:-1]),
        strips=tuple(page.strips[strip - 1] for strip in strips),
        fingerprints=tuple(each for strip, each in enumerate(page.fingerprints, 1) if strip in strips),
        lettering=tuple(replace(each, strip=renumbered[each.strip]) for each in page.lettering if each.strip in strips),
        lettering_beside=tuple(_lettering_beside(inspection, page, strips)),
        belts=tuple(replace(each, strip=renumbered[each.strip]) for each in page.belts if each.strip in strips),
        iqis=tuple(replace(each, strip=renumbered[each.strip]) for each in page.iqis if each.strip in strips),
    )
    return replace(inspection, status=own.status, reasons=reasons, pages=(own,), indications=tuple(indications))


def _lost(inspection: Inspection, page: Page, before: Page) -> Inspection:
    """The result for a film that this inspection did not find. It keeps its place and what was read from it."""
    reasons = (Why.NO_WELD(),)
    own = replace(
        before,
        status=Status.NOT_EVALUABLE,
        reasons=reasons,
        scale=page.scale,
        inspected=(),
        seam_length_px=0.0,
        strip_breaks_px=(),
    )
    return replace(inspection, status=own.status, reasons=reasons, pages=(own,), indications=())


def _middle(outline: Polygon) -> tuple[float, float]:
    return fmean(x for x, _ in outline), fmean(y for _, y in outline)
