"""Checks that a GPU reports the flaws that the CPU does, and times the classifier on it."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from weldwatch.config.inspection import InspectionSettings, Runtime
from weldwatch.domain import FilmHints, Indication, Inspection, Scale, ScaleSource
from weldwatch.evaluation.film_labels import LabelledFlaw
from weldwatch.evaluation.film_scores import meets
from weldwatch.inspection.inspector import Inspector
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.simulator import simulate_film
from weldwatch.training.scenes import SIMULATED_KINDS

FILMS = 8
BATCH_SIZES = (32, 64, 128, 256, 512)
_MM_PER_PX, _FLAWS_A_FILM = 0.08, 4
# The devices round differently, so a call that only just passes its threshold on one may fail it on the other.
_SURE = 0.95
_REPEATS = 9


@dataclass(frozen=True, kw_only=True)
class GpuCheck:
    device: str
    films: int
    sure_flaws: int
    """That the CPU reports."""
    differences: list[str]
    tiles_a_second: dict[int, int]
    """By batch size. It includes copying to and from the device."""

    def as_text(self) -> str:
        verdict = "It differs from the CPU:" if self.differences else "It reports the same flaws as the CPU."
        return "\n".join(
            [
                f"{self.device}, on {self.films} simulated films with {self.sure_flaws} sure flaws. {verdict}",
                *(f"  {each}" for each in self.differences),
                "",
                "Batch  Tiles a second",
                *(f"{size:>5}  {rate:>14,}" for size, rate in self.tiles_a_second.items()),
            ]
        )


def check_gpu(settings: InspectionSettings) -> GpuCheck:
    on_gpu = Inspector(settings.model_copy(update={"runtime": Runtime.TENSORFLOW, "require_gpu": True}))
    on_cpu = Inspector(settings.model_copy(update={"runtime": Runtime.OPENVINO, "require_gpu": False}))
    hints = FilmHints(scale=Scale(mm_per_px=_MM_PER_PX, source=ScaleSource.OPTION))
    differences, sure_flaws = [], 0
    with TemporaryDirectory() as folder:
        for number in range(FILMS):
            places = range(number * _FLAWS_A_FILM, (number + 1) * _FLAWS_A_FILM)
            kinds = [SIMULATED_KINDS[-1 - place % len(SIMULATED_KINDS)] for place in places]
            file = Path(folder, "film.bmp")
            cv2.imwrite(str(file), simulate_film(number, kinds, 160, mm_per_px=_MM_PER_PX).pixels)
            gpu, cpu = (inspector.inspect(file, hints)[0] for inspector in (on_gpu, on_cpu))
            sure_flaws += len(_sure(cpu))
            differences += [
                f"film {number + 1}: {flaw.kind.label} at x = {flaw.box.x}, only on the {device}"
                for device, own, other in (("CPU", cpu, gpu), ("GPU", gpu, cpu))
                for flaw in _sure(own)
                if not any(
                    each.kind is flaw.kind and meets(each, LabelledFlaw(flaw.kind, flaw.box), _MM_PER_PX)
                    for each in other.indications
                )
            ]
    return GpuCheck(
        device=on_gpu.device,
        films=FILMS,
        sure_flaws=sure_flaws,
        differences=differences if sure_flaws else ["the CPU found none of the flaws, so there is nothing to compare"],
        tiles_a_second=_speeds(settings),
    )


def _sure(inspection: Inspection) -> list[Indication]:
    return [each for each in inspection.indications if each.relevant and each.confidence >= _SURE]


def _speeds(settings: InspectionSettings) -> dict[int, int]:
    model = read_model(settings.model)
    networks, px, speeds = Networks.of(model, runtime=Runtime.TENSORFLOW), model.manifest.tile_px, {}
    for size in BATCH_SIZES:
        batch, times = np.random.default_rng(size).standard_normal((size, px, px, 3), np.float32), []
        for _ in range(_REPEATS):
            started = time.perf_counter()
            networks.classify_batch(batch)
            times.append(time.perf_counter() - started)
        # The median leaves out the first call, which compiles.
        speeds[size] = round(size / statistics.median(times))
    return speeds
