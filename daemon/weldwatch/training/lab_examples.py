"""Makes every network's examples from a lab's reviewed films, with virtual flaws planted in them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, TypeAdapter

from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.cells import CELL_PX
from weldwatch.imaging.tiles import TILE_PX
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.training.kept import kept_bytes
from weldwatch.training.lab_crops import FrameCrops, SeamCrops, Spot, Topic, keep_frame, keep_seam
from weldwatch.training.lab_seams import LabSeam, lab_seams
from weldwatch.training.mixing import NO_TILES, joined
from weldwatch.training.review_tiles import Tile, sound_tiles, verdict_tiles, virtual_tiles
from weldwatch.training.review_truth import Traced, seam_truth, trace
from weldwatch.training.reviews import ReviewedPage
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.stages import Report
from weldwatch.training.tile_set import TileSet

_MOST_PAGES, _COPIES_IN_ALL, _MOST_COPIES = 200, 120, 4
_SOUND_SPOTS = 8
_PAGES = TypeAdapter(list[ReviewedPage])


@dataclass(frozen=True, kw_only=True)
class LabExamples:
    training: TileSet = NO_TILES
    held_out: TileSet = NO_TILES
    """Both are cut on verdicts."""
    virtual: TileSet = NO_TILES
    """On virtual flaws and on sound metal."""
    seams: SeamCrops | None = None
    frames: FrameCrops | None = None
    films: frozenset[str] = frozenset()
    """The checksums of those that are trained on."""
    accepted: Sequence[ReviewedPage] = ()
    """The pages among them that are known to be sound, but for what was marked."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Indications, by the reason."""


class _Tiles(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    pixels: bytes = b""
    labels: list[int] = []

    def add(self, tiles: Iterable[Tile]) -> None:
        for pixels, label in tiles:
            self.pixels += pixels.tobytes()
            self.labels.append(label)

    def of(self, film: str) -> TileSet:
        tiles = np.frombuffer(self.pixels, np.uint8).reshape(-1, TILE_PX, TILE_PX)
        return TileSet(tiles, np.array(self.labels, np.int64), np.full(len(tiles), film))


class _Made(BaseModel):
    """What one page gave. Seams and frames are named by their files."""

    verdicts: _Tiles = _Tiles()
    virtual: _Tiles = _Tiles()
    spots: list[tuple[Topic, str, int, int]] = []
    frames: list[str] = []
    skipped: list[str] = []


def lab_examples(pages: list[ReviewedPage], networks: Networks, work: Path, seed: int, report: Report) -> LabExamples:
    """Makes the examples of every reviewed page.

    A resumed run keeps to the reviews that it started with, or each new one would make it start again.
    """
    pages = _PAGES.validate_json(kept_bytes(work / "reviews.json", lambda: _PAGES.dump_json(pages)))
    usable = [page for page in pages if not page.held_out and page.original.is_file()]
    # Every verdict gives tiles, but whole seams take room and time. Those with a confirmed flaw are the rarest.
    whole = sorted(usable, key=lambda page: not any(each.kind for each in page.indications))[:_MOST_PAGES]
    copies = int(np.clip(_COPIES_IN_ALL // max(len(whole), 1), 1, _MOST_COPIES))
    folder, reader, made = work / "reviews", Reader(), []
    for done, page in enumerate(pages, start=1):
        maker = _Maker(page, folder / f"{page.sha256}-{page.number}", copies if page in whole else 0, seed)
        is_there = page.original.is_file()
        made.append((page, maker.kept(networks, reader) if is_there else _none(page, "the original was pruned")))
        report("reviews", done, len(pages), None)
    spots: defaultdict[Topic, list[Spot]] = defaultdict(list)
    for topic, name, row, column in (spot for _, each in made for spot in each.spots):
        spots[topic].append((folder / name, row, column))
    frames = [folder / name for _, each in made for name in each.frames]
    return LabExamples(
        training=joined(*(each.verdicts.of(page.sha256) for page, each in made if not page.held_out)),
        held_out=joined(*(each.verdicts.of(page.sha256) for page, each in made if page.held_out)),
        virtual=joined(*(each.virtual.of(page.sha256) for page, each in made)),
        seams=SeamCrops(dict(spots)) if spots else None,
        frames=FrameCrops(frames) if frames else None,
        films=frozenset(page.sha256 for page, each in made if each.spots),
        accepted=[page for page, each in made if each.spots and page.accepted],
        skipped=Counter(why for _, each in made for why in each.skipped),
    )


def _none(page: ReviewedPage, why: str) -> _Made:
    return _Made(skipped=[why] * len(page.indications))


@dataclass(frozen=True)
class _Maker:
    page: ReviewedPage
    path: Path
    copies: int
    """Of each seam, each with other virtual flaws."""
    seed: int

    def kept(self, networks: Networks, reader: Reader) -> _Made:
        file = self.path.with_suffix(".json")
        return _Made.model_validate_json(
            kept_bytes(file, lambda: self._make(networks, reader).model_dump_json().encode())
        )

    def _make(self, networks: Networks, reader: Reader) -> _Made:
        page, made = self.page, _Made()
        if not (self.copies or page.indications):
            return made
        try:
            seams = lab_seams(page, networks, reader)
        except UnreadableFilmError:
            return _none(page, "the original cannot be read")
        rng = page.generator(self.seed)
        for number, lab in enumerate(seams):
            seam, own = lab.host.seam, lab.indications
            if not seam.strip.polarity_is_sure:
                made.skipped += ["on a film of unsure polarity; set polarity"] * len(own)
                continue
            made.skipped += [
                f"no network knows {each.kind.label}" for each in own if each.kind and each.kind not in SIMULATED_KINDS
            ]
            traced = [trace(seam, each) for each in own]
            made.verdicts.add(verdict_tiles(seam, traced))
            for copy in range(self.copies):
                path = self.path.with_name(f"{self.path.name}-{number}-{copy}")
                self._add_copy(rng, made, path, lab, traced, is_alone=len(seams) == 1)
        lost = [each for each in page.indications if not any(each in lab.indications for lab in seams)]
        made.skipped += ["no weld was found there, or its scale looks wrong"] * len(lost)
        return made

    def _add_copy(
        self, rng: Generator, made: _Made, path: Path, lab: LabSeam, traced: Sequence[Traced], *, is_alone: bool
    ) -> None:
        seam, planted = lab.with_virtual_flaws(rng)
        keep_seam(path, seam, seam_truth(seam, self.page, traced, planted))
        made.virtual.add([*virtual_tiles(rng, seam, planted), *sound_tiles(rng, lab.host.seam, lab.sound, traced)])
        if planted and is_alone:
            made.frames.append(f"{path.name}-frame")
            keep_frame(path.with_name(made.frames[-1]), seam.original, seam.strip)

        spots: list[tuple[Topic, Floats]] = [(Topic.VIRTUAL, seam.view.from_source(e.box.centre)) for e in planted]
        spots += [(Topic.CONFIRMED if e.indication.kind else Topic.DISMISSED, rng.choice(e.points)) for e in traced]
        if lab.sound.any():
            spots += [(Topic.SOUND, point[::-1]) for point in rng.choice(np.argwhere(lab.sound), _SOUND_SPOTS)]
        made.spots += [(topic, path.name, int(y) // CELL_PX, int(x) // CELL_PX) for topic, (x, y) in spots]
