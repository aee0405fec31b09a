"""Classifies tiles that someone else has cut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import Status
from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.decode import read_pages
from weldwatch.imaging.tiles import as_tile
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks

_FILES_AT_ONCE = 256
_SIDES_PX = (16, 1024)


@dataclass(frozen=True, kw_only=True)
class TileResult:
    path: Path
    label: str | None = None
    probabilities: dict[str, float] | None = None
    status: Status
    reason: str | None = None


def classify_files(paths: Sequence[Path], settings: InspectionSettings) -> Iterator[TileResult]:
    """Classifies ready-cut tiles. In the order given. A file that is not a readable tile gets a reason and no label."""
    networks = Networks.of(read_model(settings.model), runtime=settings.runtime, require_gpu=settings.require_gpu)
    for start in range(0, len(paths), _FILES_AT_ONCE):
        chunk = paths[start : start + _FILES_AT_ONCE]
        tiles = [_tile_or_reason(path) for path in chunk]
        answers = iter(networks.classify([tile for tile in tiles if not isinstance(tile, str)]))
        for path, tile in zip(chunk, tiles, strict=True):
            if isinstance(tile, str):
                yield TileResult(path=path, status=Status.NOT_EVALUABLE, reason=tile)
                continue
            answer = next(answers)
            label = TILE_LABELS[answer.argmax()]
            yield TileResult(
                path=path,
                label=label,
                probabilities={name: round(p, 5) for name, p in zip(TILE_LABELS, answer.tolist(), strict=True)},
                status=Status.CLEAR if label == "no_defect" else Status.SUSPECT,
            )


def _tile_or_reason(path: Path) -> Floats | str:
    try:
        pages = [page.pixels for page in read_pages(path)]
    except UnreadableFilmError as error:
        return str(error)
    (height, width), (least, most) = pages[0].shape, _SIDES_PX
    if len(pages) > 1 or not least <= min(height, width) <= max(height, width) <= min(most, 2 * min(height, width)):
        return f"a tile is one roughly square picture of {least} to {most} px a side; use `inspect` for a film"
    return as_tile(pages[0]) if pages[0].min() < pages[0].max() else "the tile is blank"
