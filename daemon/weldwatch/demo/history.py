"""A month of made-up joints, results and reviews. These films have records, but no pictures."""

import csv
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import count
from pathlib import Path

from weldwatch.assessment.technique import IqiStandard, Technique, Walls
from weldwatch.domain import (
    Belt,
    BeltMark,
    Box,
    Disposition,
    Indication,
    Inspection,
    Iqi,
    Kind,
    Lettering,
    ModelStamp,
    Page,
    Scale,
    ScaleSource,
    Status,
    Wire,
)
from weldwatch.records.decisions import Review
from weldwatch.records.simulated import NAME_MARK, add_simulated_film
from weldwatch.shifts import ShiftCalendar, dates
from weldwatch.store.database import Connection

DAYS = 30
# Each welder's chance of a joint that needs repair.
_WELDERS = {"W-01": 0.01, "W-03": 0.02, "W-04": 0.02, "W-07": 0.12, "W-12": 0.03}
_CAUSES = {Kind.LACK_OF_FUSION: 4, Kind.SLAG: 3, Kind.LACK_OF_PENETRATION: 2, Kind.CRACK: 1}
_MM_PER_PX = 0.04
_SEAM_MM = 180
# Shorter than any film's seam, so that one film covers a joint.
_WELD_MM = 170
_PROCEDURE = {"Material": "S355", "Process": "141/111", "WPS": "WPS-1"}
_WAIT_FOR_A_FILM = timedelta(days=3)
_MODEL = ModelStamp(name="none (simulated history)", sha256="0" * 64, thresholds={})
_PX_PER_CM = round(10 / _MM_PER_PX)
_BELT = Belt(marks=tuple(BeltMark(number=cm, at=(_PX_PER_CM * cm, 1300)) for cm in range(0, 20, 5)), unit_mm=10)
_WIRES = tuple(Wire(ends=((3000 + 125 * n, 400), (3000 + 125 * n, 1000)), name=f"W{10 + n}") for n in range(5))
TECHNIQUE = Technique(
    client="Simulated client",
    procedure="RT-1",
    source="X-ray, 200 kV",
    source_size="3 mm",
    source_to_object="700 mm",
    object_to_film="14 mm",
    exposure="8 mA min",
    film="Class C4",
    screens="Lead, 0.1 mm",
    walls=Walls.SINGLE,
    iqi_standard=IqiStandard.ISO_B,
)


@dataclass(frozen=True, kw_only=True)
class PastFilm:
    line: str
    joint: str
    welder: str
    digitized_at: datetime
    exposure: str = ""
    flaw: Kind | None = None
    size_mm: float = 0.0
    is_real_flaw: bool = True
    disposition: Disposition = Disposition.ACCEPT

    @property
    def name(self) -> str:
        return f"{self.line}/{'_'.join(filter(None, (self.joint, self.exposure, NAME_MARK)))}.jpg"


def plan_history(calendar: ShiftCalendar, last_day: date, now: datetime) -> list[PastFilm]:
    """Makes up the films. From `last_day` on none is rejected, so that what needs action there has pictures."""
    rng, numbers, films = random.Random(7), count(1), []
    for day in dates(last_day - timedelta(days=DAYS - 1), calendar.day_at(now)):
        period = calendar.working_days(day)
        for _ in range(rng.randint(3, 6) if day.weekday() >= 5 else rng.randint(9, 15)):
            welder = rng.choice(list(_WELDERS))
            at = period.start + (period.end - period.start) * rng.uniform(0, 0.95)
            film = PastFilm(
                line=f"L-{rng.choice((100, 200))}", joint=f"J-{next(numbers)}", welder=welder, digitized_at=at
            )
            if rng.random() < _WELDERS[welder] and day < last_day - timedelta(days=1):
                films.append(replace(film, exposure="R1", digitized_at=at + timedelta(hours=20)))
                cause = rng.choices(list(_CAUSES), list(_CAUSES.values()))[0]
                film = replace(film, flaw=cause, size_mm=rng.uniform(14, 30), disposition=Disposition.REPAIR)
            elif rng.random() < 0.12:
                film = replace(film, flaw=Kind.PORE, size_mm=rng.uniform(0.9, 1.7), is_real_flaw=rng.random() < 0.7)
            films.append(film)
    return sorted((f for f in films if f.digitized_at < now - timedelta(hours=1)), key=lambda f: f.digitized_at)


def write_weld_log(path: Path, past: Sequence[PastFilm], new_joints: Iterable[tuple[str, str]]) -> None:
    welders = {(film.line, film.joint): film.welder for film in past}
    welders |= {joint: list(_WELDERS)[(3 + index) % len(_WELDERS)] for index, joint in enumerate(new_joints)}
    first_filmed = {(film.line, film.joint): film.digitized_at.date() for film in reversed(past)}
    last_day = max(first_filmed.values())
    with path.open("w", newline="") as file:
        log = csv.writer(file)
        log.writerow(["Line", "Joint", "Welder", "Weld date", "Thickness", "Weld length", "Code", *_PROCEDURE])
        for weld, welder in welders.items():
            welded = first_filmed.get(weld, last_day) - _WAIT_FOR_A_FILM
            log.writerow([*weld, welder, welded, 12, _WELD_MM, "ISO 5817 B", *_PROCEDURE.values()])


def record_history(connection: Connection, films: Iterable[PastFilm]) -> None:
    for film in films:
        film_id = add_simulated_film(connection, film.name, _inspection(film), film.digitized_at)
        review = Review(connection, film_id, by="inspector1", at=film.digitized_at + timedelta(minutes=20))
        if film.flaw:
            (review.confirm if film.is_real_flaw else review.dismiss)(1, reason="Simulated review")
        review.dispose(film.disposition, "Simulated review")


def _inspection(film: PastFilm) -> Inspection:
    status = Status.SUSPECT if film.flaw else Status.CLEAR
    seam_px = round(_SEAM_MM / _MM_PER_PX)
    scale = Scale(mm_per_px=_MM_PER_PX, source=ScaleSource.SETTINGS)
    page = Page(
        width=seam_px,
        height=1400,
        status=status,
        scale=scale,
        seam_length_px=seam_px,
        lettering=(Lettering(text=film.joint, confidences=(1.0,) * len(film.joint), box=Box(150, 50, 900, 200)),),
        belts=(_BELT,),
        iqis=(Iqi(wires=_WIRES, box=Box(2950, 400, 600, 600)),),
    )
    if not film.flaw:
        return Inspection(status=status, pages=(page,), model=_MODEL)
    rng = random.Random(film.joint)
    length = film.size_mm / _MM_PER_PX
    width = length if film.flaw is Kind.PORE else rng.uniform(0.4, 1.4) / _MM_PER_PX
    box = Box(rng.randrange(round(_WELD_MM / _MM_PER_PX - length)), 700, round(length), round(width))
    right, bottom = box.x + box.width, box.y + box.height
    flaw = Indication(
        number=1,
        kind=film.flaw,
        iso_6520=film.flaw.iso_6520,
        confidence=round(rng.uniform(0.8, 0.99) if film.is_real_flaw else rng.uniform(0.55, 0.8), 2),
        box=box,
        outlines=(((box.x, box.y), (right, box.y), (right, bottom), (box.x, bottom)),),
        length_px=length,
        width_px=width,
        area_px=0.78 * length * width,
        largest_pore_px=length if film.flaw is Kind.PORE else None,
        along_px=box.x,
        across_px=0,
        mm_per_px=_MM_PER_PX,
    )
    return Inspection(status=status, pages=(page,), indications=(flaw,), model=_MODEL)
