"""What every recipe is given."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from weldwatch.errors import InputError
from weldwatch.models.manifest import MANIFEST_FILE
from weldwatch.models.on_keras import device_name, precision
from weldwatch.models.weights import Weights
from weldwatch.training.imagenet import IMAGENET_MODEL, download_imagenet, read_imagenet
from weldwatch.training.stages import Report, Stage
from weldwatch.training.tile_set import TileSet

WORK_FOLDERS = "checkpoints-" + "[0-9a-f]" * 12


@dataclass(frozen=True, kw_only=True)
class Run:
    out: Path
    start_from: Path | None = None
    imagenet: Path | None = None
    seed: int = 0
    bfloat16: bool = False
    require_gpu: bool = False
    report: Report
    say: Callable[[str], None]
    """Takes what the user should know, a sentence at a time."""

    def begin(self) -> None:
        if (self.out / MANIFEST_FILE).exists():
            raise InputError(f"{self.out} already holds a model: give --out a new folder")
        self.say(f"Device: {device_name(require_gpu=self.require_gpu)}")

    def work_folder(self, tiles: TileSet, *choices: object) -> Path:
        """The folder for this run's checkpoints.

        Named after all that decides its contents, so that nothing of another run is resumed.
        """
        described = repr((self.imagenet, self.seed, self.bfloat16, choices)).encode()
        digest = hashlib.sha256(described + tiles.tiles.tobytes() + tiles.labels.tobytes())
        folder = self.out / f"checkpoints-{digest.hexdigest()[:12]}"
        if folder.exists():
            self.say(f"Resuming from {folder}")
        return folder

    def stage(self, name: str, steps: int, learning_rate: float, folder: Path) -> Stage:
        seed = zlib.crc32(f"{name} {self.seed}".encode())
        return Stage(name=name, steps=steps, learning_rate=learning_rate, seed=seed, folder=folder, report=self.report)

    @property
    def imagenet_name(self) -> str:
        return self.imagenet.name if self.imagenet else IMAGENET_MODEL

    def imagenet_weights(self) -> Weights:
        return read_imagenet(self.imagenet or download_imagenet())

    def precision(self) -> AbstractContextManager[None]:
        return precision(bfloat16=self.bfloat16)
