"""The full-size films that the demo puts on its share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import cv2

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import encode_jpeg
from weldwatch.records.simulated import NAME_MARK
from weldwatch.shifts import Period
from weldwatch.simulator import TrueFlaw, photograph, simulate_film

LINE = "L-300"
FAULTY_FILES = 2
# One seed for every shot stands for a fixed camera, and so gives one scale.
_CAMERA_SEED = 18
_FLAWS: tuple[tuple[Kind, ...], ...] = (
    (Kind.CRACK, Kind.PORE),
    (),
    (Kind.LACK_OF_PENETRATION, Kind.TUNGSTEN),
    (Kind.BURN_THROUGH, Kind.PORE),
    (Kind.SLAG, Kind.ROOT_CONCAVITY),
    (Kind.UNDERFILL, Kind.UNDERCUT),
    (Kind.LACK_OF_FUSION, Kind.PORE),
    (Kind.OTHER,),
)


@dataclass(frozen=True, kw_only=True)
class DemoFile:
    number: int
    digitized_at: datetime
    kinds: tuple[Kind, ...] = ()
    flaws: tuple[TrueFlaw, ...] = ()
    """Known, with the scale, once the film is simulated."""
    mm_per_px: float | None = None
    fault: str | None = None
    """What is wrong with the file itself."""

    @property
    def joint(self) -> str:
        return joint_name(self.number)

    @property
    def name(self) -> str:
        return f"{LINE}/{self.joint}_{NAME_MARK}.jpg"


def joint_name(number: int) -> str:
    return f"J-{900 + number}"


def plan_films(count: int, day: Period) -> list[DemoFile]:
    """Spread over the day, but for the last: that is dated the day before, and so arrives late."""
    films = [
        DemoFile(number=number, kinds=kinds, digitized_at=day.start + (day.end - day.start) * (number - 0.8) / count)
        for number, kinds in enumerate(islice(cycle(_FLAWS), count), start=1)
    ]
    return [*films[:-1], replace(films[-1], digitized_at=day.start - timedelta(hours=11))]


def shoot(film: DemoFile, share: Path) -> DemoFile:
    shot = photograph(simulate_film(film.number, film.kinds, joint=film.joint), _CAMERA_SEED)
    _save(film, encode_jpeg(cv2.cvtColor(shot.pixels, cv2.COLOR_RGB2BGR), 90), share)
    return replace(film, flaws=shot.flaws, mm_per_px=shot.mm_per_px)


def add_faulty_files(films: Sequence[DemoFile], share: Path, day: Period) -> list[DemoFile]:
    sound = next(film for film in films if not film.kinds)
    content = (share / sound.name).read_bytes()
    damaged = DemoFile(number=len(films) + 1, digitized_at=day.end - timedelta(hours=5), fault="file cut short")
    copy = DemoFile(number=len(films) + 2, digitized_at=day.end - timedelta(hours=2), fault=f"copy of {sound.joint}")
    _save(damaged, content[: len(content) // 2], share)
    _save(copy, content, share)
    return [damaged, copy]


def _save(film: DemoFile, content: bytes, share: Path) -> None:
    path = share / film.name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (film.digitized_at.timestamp(),) * 2)
