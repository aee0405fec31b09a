"""Cuts tiles on reviewed indications from the archived originals, as an inspection would."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, TypeAdapter

from weldwatch.domain import Kind
from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.arrays import Floats, Pixels, blur, to_bytes
from weldwatch.imaging.decode import read_pages
from weldwatch.imaging.relief import tame_burnt_in_text, valleys
from weldwatch.imaging.tiles import TILE_PX
from weldwatch.inspection.evidence import tile_spots
from weldwatch.inspection.locate import locate
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.quality import scale_fault
from weldwatch.inspection.scale import known_scale, working_scale
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.strip import Strip
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.runtime import Networks
from weldwatch.store.reviewed_films import ReviewedIndication
from weldwatch.training.kept import kept_bytes
from weldwatch.training.mixing import NO_TILES, joined
from weldwatch.training.reviews import ReviewedPage
from weldwatch.training.stages import Report
from weldwatch.training.tile_set import TileSet
from weldwatch.training.trial_scenes import TILE_LABEL_OF

# In the pixels of the seam's view.
_WIDEST_FLAW = 41
_PAGES = TypeAdapter(list[ReviewedPage])


@dataclass
class ReviewTiles:
    training: TileSet = NO_TILES
    held_out: TileSet = NO_TILES
    skipped: Counter[str] = field(default_factory=Counter)
    """Indications, by the reason."""


class _Cut(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    tiles: bytes = b""
    labels: list[int] = []
    skipped: list[str] = []


def review_tiles(pages: list[ReviewedPage], networks: Networks, work: Path, report: Report) -> ReviewTiles:
    """Cuts the tiles of every reviewed page.

    A resumed run keeps to the reviews that it started with, or each new one would make it start again.
    """
    pages = _PAGES.validate_json(kept_bytes(work / "reviews.json", lambda: _PAGES.dump_json(pages)))
    skipped: Counter[str] = Counter()
    sides: dict[bool, list[TileSet]] = {False: [], True: []}
    for done, page in enumerate(pages, start=1):
        cut = _kept_cut(page, networks, work) if page.original.is_file() else _none(page, "the original was pruned")
        tiles = np.frombuffer(cut.tiles, np.uint8).reshape(-1, TILE_PX, TILE_PX)
        sides[page.held_out].append(TileSet(tiles, np.array(cut.labels, np.int64), np.full(len(tiles), page.sha256)))
        skipped.update(cut.skipped)
        report("reviews", done, len(pages), None)
    return ReviewTiles(joined(*sides[False]), joined(*sides[True]), skipped)


def _kept_cut(page: ReviewedPage, networks: Networks, work: Path) -> _Cut:
    file = work / "reviews" / f"{page.sha256}-{page.number}.json"
    return _Cut.model_validate_json(kept_bytes(file, lambda: _cut(page, networks).model_dump_json().encode()))


def _none(page: ReviewedPage, why: str) -> _Cut:
    return _Cut(skipped=[why] * len(page.indications))


def _cut(page: ReviewedPage, networks: Networks) -> _Cut:
    try:
        (decoded,) = read_pages(page.original, only=page.number)
    except UnreadableFilmError:
        return _none(page, "the original cannot be read")
    pixels, cut = tame_burnt_in_text(decoded.pixels), _Cut()
    strips = locate(pixels, networks, page.hints.polarity)
    scale = known_scale(page.hints, decoded.mm_per_px, strips)
    left = page.indications
    for strip in strips:
        own, left = (
            [each for each in left if _lies_on(strip, each)],
            [each for each in left if not _lies_on(strip, each)],
        )
        mm_per_px = working_scale(scale, strip)
        if scale_fault(strip, scale, mm_per_px):
            cut.skipped += ["the scale is too coarse or looks wrong"] * len(own)
        elif own:
            _add_tiles(cut, Seam.cut(pixels, strip, mm_per_px), own)
    cut.skipped += ["no weld was found there"] * len(left)
    return cut


def _lies_on(strip: Strip, indication: ReviewedIndication) -> bool:
    x, y, width, height = indication.box
    return cv2.pointPolygonTest(strip.film_corners.astype(np.float32), (x + width / 2, y + height / 2), False) >= 0


def _add_tiles(cut: _Cut, seam: Seam, indications: list[ReviewedIndication]) -> None:
    traced = [(each, _trace(seam, each)) for each in indications]
    for indication, proposal in traced:
        graver = [other.points for each, other in traced if _outweighs(each.kind, indication.kind)]
        spots = [spot for spot in tile_spots(proposal) if not any(_in_tile(seam, spot, points) for points in graver)]
        if indication.kind not in TILE_LABEL_OF:
            cut.skipped.append(f"the classifier has no class for {indication.kind}")
        elif indication.machine_kind is None and not seam.strip.polarity_is_sure:
            cut.skipped.append("drawn on a film of unsure polarity; set polarity")
        elif not spots:
            cut.skipped.append("its tiles would show a graver flaw too")
        else:
            cut.tiles += b"".join(to_bytes(seam.tile(spot)).tobytes() for spot in spots)
            cut.labels += [TILE_LABELS.index(TILE_LABEL_OF[indication.kind])] * len(spots)


def _trace(seam: Seam, indication: ReviewedIndication) -> Proposal:
    """Its pixels in the seam's view. A drawn box is mostly sound metal, so only its darkest part counts."""
    x, y, width, height = indication.box
    box = ((x, y), (x + width, y), (x + width, y + height), (x, y + height))
    outlines = [seam.view.from_source(outline).round().astype(np.int32) for outline in indication.outlines or (box,)]
    corner = np.concatenate(outlines).min(axis=0) - _WIDEST_FLAW
    size = np.concatenate(outlines).max(axis=0) + _WIDEST_FLAW - corner
    picture = seam.strip.levels(seam.view.window(*corner.tolist(), *size.tolist()), seam.original)
    inside: Pixels = np.zeros(picture.shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(inside, [outline - corner], (1,))
    points, depths = np.argwhere(inside)[:, ::-1] + corner, valleys(blur(picture, 1.5), _WIDEST_FLAW)[inside > 0]
    keep = depths >= (0 if indication.machine_kind else (np.median(depths) + depths.max()) / 2)
    return Proposal(Family.PLANAR, points[keep], depths[keep] + 0.01)


def _outweighs(kind: Kind | None, other: Kind | None) -> bool:
    """Above all, a call that was dismissed beside a real flaw must not teach that the flaw is sound."""
    if kind is None or TILE_LABEL_OF.get(kind) == TILE_LABEL_OF.get(other):
        return False
    return other is None or kind.rank < other.rank


def _in_tile(seam: Seam, spot: Floats, points: Floats) -> bool:
    return bool((np.abs(points - spot).max(axis=1) <= seam.tile_span() / 2).any())
