"""Takes one file through every stage."""

import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from weldwatch.assessment.seriousness import Seriousness, seriousness
from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import (
    FilmHints,
    FilmTags,
    Indication,
    Inspection,
    Page,
    Pictures,
    Polygon,
    Status,
    Tone,
)
from weldwatch.errors import ModelError, UnreadableFilmError
from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.decode import DecodedPage, read_pages
from weldwatch.inspection import pictures, quality
from weldwatch.inspection.coverage import unseen_stretches
from weldwatch.inspection.fingerprint import fingerprint
from weldwatch.inspection.judging import flaws_among
from weldwatch.inspection.measuring import measure, polygons
from weldwatch.inspection.outlining import outline
from weldwatch.inspection.preparing import PreparedPage, prepare
from weldwatch.inspection.proposals import propose
from weldwatch.inspection.strip import Strip
from weldwatch.inspection.tone import tone_of
from weldwatch.inspection.unexplained import unexplained
from weldwatch.machine import reuse_freed_memory
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.reasons import Reason, Why


@dataclass
class _Findings:
    """What the strips of one page add up to."""

    faults: list[Reason] = field(default_factory=list)
    inspected: list[Polygon] = field(default_factory=list)
    indications: list[tuple[Indication, bytes]] = field(default_factory=list)
    strip_ends_px: list[float] = field(default_factory=list)
    tone: Tone | None = None

    @property
    def seam_length_px(self) -> float:
        return self.strip_ends_px[-1] if self.strip_ends_px else 0.0


class Inspector:
    """Inspects films with one model. Several threads may inspect at once."""

    def __init__(self, settings: InspectionSettings) -> None:
        reuse_freed_memory()
        # Each core has a film of its own, so OpenCV's threads would only spin in the way.
        cv2.setNumThreads(0)
        model = read_model(settings.model)
        self._manifest = model.manifest
        self._relevant_pore_mm = settings.relevant_pore_mm
        self._networks = Networks.of(model, runtime=settings.runtime, require_gpu=settings.require_gpu)
        self._reader = Reader()
        self._threads = settings.parallel_films
        self.stamp = model.stamp
        self.device = self._networks.device

    def warm_up(self) -> None:
        """Loads and runs every network, so that a faulty model or device shows before the first film."""
        self._networks.warm_up()
        self._reader.warm_up()

    def inspect(self, path: Path, hints: FilmHints) -> tuple[Inspection, Pictures]:
        """Inspects one file. A file that cannot be read in full is not evaluable, and has no pages."""
        started = time.perf_counter()
        pages: list[Page] = []
        indications: list[Indication] = []
        made, tags = Pictures(), FilmTags()
        try:
            for decoded in read_pages(path):
                tags = tags if pages else decoded.tags
                pages.append(self._inspect_page(decoded, hints, indications, made))
        except UnreadableFilmError as error:
            return Inspection.unread(Why.UNREADABLE(cause=str(error)), self.stamp), Pictures()
        reasons = [
            replace(each, page=page.number) if len(pages) > 1 else each for page in pages for each in page.reasons
        ]
        inspection = Inspection(
            status=Status.of(indications, reasons),
            reasons=tuple(reasons),
            pages=tuple(pages),
            indications=tuple(indications),
            tags=tags,
            model=self.stamp,
            seconds=round(time.perf_counter() - started, 3),
        )
        return inspection, made

    def inspect_each(self, paths: Iterable[Path], hints: FilmHints) -> Iterator[tuple[Path, Inspection, Pictures]]:
        """Inspects files side by side, and answers in their order. A failure on one does not stop the next."""
        with ThreadPoolExecutor(self._threads) as pool:
            coming: deque[Future[tuple[Path, Inspection, Pictures]]] = deque()
            for path in paths:
                coming.append(pool.submit(self._inspect_or_explain, path, hints))
                if len(coming) > self._threads:
                    yield coming.popleft().result()
            yield from (each.result() for each in coming)

    def inspect_page(self, decoded: DecodedPage, hints: FilmHints) -> tuple[Page, list[Indication]]:
        """Inspects a picture that is in memory."""
        found: list[Indication] = []
        return self._inspect_page(decoded, hints, found, Pictures()), found

    def _inspect_or_explain(self, path: Path, hints: FilmHints) -> tuple[Path, Inspection, Pictures]:
        try:
            return path, *self.inspect(path, hints)
        except ModelError:
            raise
        except Exception as error:
            logging.getLogger(__name__).exception("inspecting %r failed", str(path))
            reason = Why.INSPECTION_FAILED(error=type(error).__name__)
            return path, Inspection.unread(reason, self.stamp), Pictures()

    def _inspect_page(self, decoded: DecodedPage, hints: FilmHints, earlier: list[Indication], made: Pictures) -> Page:
        """Adds the page's indications to `earlier`, and its pictures to `made`."""
        page = prepare(decoded, hints, self._networks, self._reader)
        pixels, strips, reading, findings = page.pixels, page.strips, page.reading, _Findings([*page.faults])
        relevant_pore_mm = page.least_relevant_mm(min(self._relevant_pore_mm, hints.pore_limit_mm or np.inf))
        for number, strip in enumerate(strips, 1):
            known = len(findings.faults)
            findings.faults += strip.doubts
            if number in reading.unparted:
                findings.faults.append(Why.FILMS_NOT_PARTED())
            self._inspect_strip(page, strip, relevant_pore_mm, findings)
            if len(strips) > 1:
                findings.faults[known:] = [replace(fault, strip=number) for fault in findings.faults[known:]]

        found: list[Indication] = []
        for indication, crop in sorted(findings.indications, key=lambda each: _numbering_order(each[0])):
            found.append(replace(indication, number=len(earlier) + len(found) + 1, page=decoded.number))
            made.crops[found[-1].number] = crop
        earlier += found
        films: Floats | None = np.concatenate([strip.film_corners for strip in strips]) if strips else None
        made.overlays[decoded.number] = pictures.overlay(pixels, films, findings.inspected, found)
        for number, strip in enumerate(strips, 1) if strips[1:] else ():
            made.strips[decoded.number, number] = pictures.overlay(
                pixels, strip.film_corners, findings.inspected, found
            )
        return Page(
            number=decoded.number,
            width=pixels.shape[1],
            height=pixels.shape[0],
            status=Status.of(found, findings.faults),
            reasons=tuple({(fault.strip, fault.text): fault for fault in findings.faults}.values()),
            scale=page.scale,
            inspected=tuple(findings.inspected),
            seam_length_px=round(findings.seam_length_px, 1),
            strip_breaks_px=tuple(round(end, 1) for end in findings.strip_ends_px[:-1]),
            strips=tuple(tuple(map(tuple, strip.film_corners.round().astype(int).tolist())) for strip in strips),
            fingerprints=tuple(fingerprint(pixels, strip) for strip in strips),
            lettering=reading.lettering,
            belts=reading.belts,
            iqis=reading.iqis,
            tone=findings.tone,
        )

    def _inspect_strip(self, page: PreparedPage, strip: Strip, relevant_pore_mm: float, findings: _Findings) -> None:
        seam, scale = page.seam(strip), page.scale
        if isinstance(seam, Reason):
            findings.faults.append(seam)
            return
        if fault := quality.seam_fault(seam):
            findings.faults.append(fault)
            return
        findings.faults += [*quality.doubts(seam, scale), *unseen_stretches(seam)]
        proposals = propose(outline(seam, self._networks), self._manifest.thresholds)
        flaws = flaws_among(seam, proposals, self._networks, self._manifest)
        flaws += list(unexplained(seam, flaws))
        for indication in measure(seam, flaws, scale.mm_per_px if scale else None, relevant_pore_mm):
            # Positions run on from one strip to the next, so that flaws on two strips never seem to be neighbours.
            placed = replace(indication, along_px=round(indication.along_px + findings.seam_length_px, 1))
            findings.indications.append((placed, pictures.crop(page.pixels, placed, page.working_scale(strip))))
        findings.inspected += polygons(seam, seam.inspected, np.zeros(2), 4)
        findings.tone = findings.tone or tone_of(seam)
        findings.strip_ends_px.append(findings.seam_length_px + seam.view.width * seam.view.step)


def _numbering_order(indication: Indication) -> tuple[bool, Seriousness, float]:
    serious = seriousness(indication.kind, indication.second_kind, None)
    return not indication.relevant, serious, -indication.length_px
