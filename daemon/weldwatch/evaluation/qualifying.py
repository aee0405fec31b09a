"""Plants virtual flaws in a lab's films, and has one or more models inspect the same pictures."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from weldwatch.archive.files import sha256_of
from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Indication, Kind, Page
from weldwatch.errors import InputError, UnreadableFilmError
from weldwatch.evaluation.comparison import LeftOut, reasons
from weldwatch.evaluation.film_comparison import HeldOut, LabelledFilm
from weldwatch.evaluation.film_labels import LabelledFlaw
from weldwatch.evaluation.film_scores import meets
from weldwatch.evaluation.qualification import CONTRASTS, Call, FilmTrial, Qualification, Trial
from weldwatch.imaging.arrays import Floats, Pixels
from weldwatch.imaging.decode import DecodedPage, read_pages
from weldwatch.imaging.relief import tame_burnt_in_text
from weldwatch.inspection.inspector import Inspector
from weldwatch.inspection.pictures import crop, crop_box
from weldwatch.models.manifest import Model
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.training.gauging import gauge_of
from weldwatch.training.planting import RANGES, Gauge, Host, Planted, hosts_in, orders, plant
from weldwatch.training.stages import Report

_LONGEST_CALL_TIMES, _LONGEST_CALL_MORE_MM = 3, 8
_COPIES_IN_ALL, _COPIES_A_FILM = 120, (2, 16)


@dataclass(frozen=True, kw_only=True)
class Plan:
    kinds: tuple[Kind, ...] = tuple(RANGES)
    copies: int | None = None
    """Of each film, each with other flaws. None goes by the number of films."""
    grains: float | None = None
    """Takes the place of each film's wire."""
    seed: int = 0


def kinds_named(names: Sequence[str]) -> tuple[Kind, ...]:
    """The kinds to plant. With no names, all of them."""
    if unknown := [name for name in names if name not in RANGES]:
        raise InputError(f"there is no virtual flaw {unknown[0]!r}: the kinds are {', '.join(RANGES)}")
    return tuple(kind for kind in RANGES if kind in names or not names)


def qualify(
    films: HeldOut, models: Sequence[Model], settings: InspectionSettings, plan: Plan, report: Report
) -> list[Qualification]:
    """Qualifies each model. The first says where the seams are."""
    bench = _Bench(
        [Inspector(settings.model_copy(update={"model": model.folder})) for model in models],
        Networks.of(models[0], runtime=settings.runtime),
        Reader(),
        plan,
        plan.copies or int(np.clip(_COPIES_IN_ALL // max(len(films.cases), 1), *_COPIES_A_FILM)),
    )
    tried: list[list[FilmTrial]] = []
    left_out = [*films.left_out]
    report("films", 0, len(films.cases), None)
    pool = ThreadPoolExecutor(settings.parallel_films)
    try:
        for done, pages in enumerate(pool.map(bench.try_film, films.cases), 1):
            tried += [page for page in pages if isinstance(page, list)]
            left_out += [page for page in pages if isinstance(page, LeftOut)]
            report("films", done, len(films.cases), None)
    finally:
        pool.shutdown(cancel_futures=True)
    if not tried:
        raise InputError(f"no film can take virtual flaws ({'; '.join(reasons(left_out))})")
    return [
        Qualification(model=model.stamp, kinds=plan.kinds, seed=plan.seed, films=own, left_out=left_out)
        for model, own in zip(models, zip(*tried, strict=True), strict=True)
    ]


@dataclass(frozen=True)
class _Bench:
    inspectors: list[Inspector]
    networks: Networks
    reader: Reader
    plan: Plan
    copies: int

    def try_film(self, film: LabelledFilm) -> list[list[FilmTrial] | LeftOut]:
        """For each page, each model's trial or why there is none."""
        try:
            return [self._try_page(film, decoded) for decoded in read_pages(film.file)]
        except UnreadableFilmError as error:
            return [LeftOut(str(film.path), str(error))]

    def _try_page(self, film: LabelledFilm, decoded: DecodedPage) -> list[FilmTrial] | LeftOut:
        name = str(film.path) + f", page {decoded.number}" * (decoded.number > 1)
        decoded = replace(decoded, pixels=tame_burnt_in_text(decoded.pixels))
        as_it_is = [each.inspect_page(decoded, film.hints) for each in self.inspectors]
        page = as_it_is[0][0]
        if not page.inspected:
            return LeftOut(name, page.reason or "no weld was found")
        if not page.scale:
            return LeftOut(name, "it has no scale, so no flaw can be given a size")
        hosts = hosts_in(decoded, film.hints, self.networks, self.reader)
        gauges = [gauge_of(each) for each in hosts]
        if self.plan.grains:
            gauges = [replace(each, grains=self.plan.grains, wire=None) for each in gauges]
        known = [flaw for flaw in film.flaws if flaw.page == decoded.number]
        keep_off = [flaw.box for flaw in known] + [call.box for _, calls in as_it_is for call in calls]
        sha256 = sha256_of(film.file)
        rng = np.random.default_rng([self.plan.seed, int(sha256[:8], 16), decoded.number])
        wanted = orders(rng, lambda: float(rng.choice(list(CONTRASTS), p=list(CONTRASTS.values()))), self.plan.kinds)
        trials: list[list[Trial]] = [[] for _ in self.inspectors]
        for _ in range(self.copies):
            copy = replace(decoded, pixels=decoded.pixels.copy())
            planting = partial(plant, rng, copy.pixels, wanted=wanted, keep_off=keep_off)
            planted = [flaw for host, gauge in zip(hosts, gauges, strict=True) for flaw in planting(host, gauge)]
            for inspector, own in zip(self.inspectors, trials, strict=True):
                own += _outcomes(inspector, copy, replace(film.hints, scale=page.scale), planted, page.scale.mm_per_px)
        return [
            _film_trial(film, name, sha256, decoded.pixels, hosts, gauges, *result, own)
            for result, own in zip(as_it_is, trials, strict=True)
        ]


def _outcomes(
    inspector: Inspector, copy: DecodedPage, hints: FilmHints, planted: list[Planted], mm_per_px: float
) -> Iterator[Trial]:
    calls = inspector.inspect_page(copy, hints)[1]
    for flaw in planted:
        there = [call for call in calls if meets(call, LabelledFlaw(flaw.kind, flaw.box, copy.number), mm_per_px)]
        # A long call on something else can take a small flaw in by chance.
        longest_mm = _LONGEST_CALL_TIMES * flaw.size_mm + _LONGEST_CALL_MORE_MM
        hits = [call for call in there if _finds(call, flaw.kind) and call.length_px * mm_per_px <= longest_mm]
        call = max(hits or there, key=lambda each: each.length_px, default=None)
        yield Trial(
            kind=flaw.kind,
            size_mm=flaw.size_mm,
            times=flaw.times,
            found=bool(hits),
            called=call.kind if call else None,
            called_mm=call.length_mm if call else None,
            picture=None if hits or flaw.times != 1 else crop_box(copy.pixels, flaw.box, mm_per_px),
        )


def _finds(call: Indication, kind: Kind) -> bool:
    """A pore on a crack does not mean that the crack was seen, and a call that is only recorded alerts nobody."""
    return call.kind.is_planar if kind.is_planar else call.relevant or kind.is_minor_when_small


def _film_trial(
    film: LabelledFilm,
    name: str,
    sha256: str,
    pixels: Pixels,
    hosts: list[Host],
    gauges: list[Gauge],
    page: Page,
    calls: list[Indication],
    trials: list[Trial],
) -> FilmTrial:
    mm_per_px = hosts[0].mm_per_px
    known = [flaw for flaw in film.flaws if flaw.page == page.number]
    false = [call for call in calls if call.relevant and not any(meets(call, flaw, mm_per_px) for flaw in known)]
    seam_mm = seen_mm = 0.0
    for host in hosts:
        for course in map(host.course, host.seam.strip.tracks):
            length = float(np.hypot(*np.diff(course, axis=0).T).sum()) * mm_per_px
            seam_mm, seen_mm = seam_mm + length, seen_mm + length * _share_seen(page, course)
    return FilmTrial(
        name=name,
        sha256=sha256,
        page=page,
        mm_per_px=mm_per_px,
        gauges=gauges,
        seam_mm=seam_mm,
        seen_mm=seen_mm,
        false_calls=[Call(call.kind, call.length_mm, crop(pixels, call, mm_per_px)) for call in false],
        real_flaws=[
            (flaw.kind, any(meets(call, flaw, mm_per_px) and _finds(call, flaw.kind) for call in calls))
            for flaw in known
        ],
        trials=trials,
    )


def _share_seen(page: Page, course: Floats) -> float:
    """The share of a bead's course that was inspected. An outline inside another is a hole in it."""
    outlines = [np.array(outline, np.float32) for outline in page.inspected]
    inside = [sum(cv2.pointPolygonTest(each, point, False) >= 0 for each in outlines) % 2 for point in course.tolist()]
    return float(np.mean(inside))
