"""Sets the thresholds of a model that has learnt from a lab, on that lab's accepted films.

A lesson makes the outliner keener on flaws and on sound metal alike, so the old thresholds would give more false calls.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from weldwatch.domain import Box, Indication, Kind
from weldwatch.imaging.arrays import Mask
from weldwatch.inspection.judging import Flaw, flaws_among, least_confidence
from weldwatch.inspection.measuring import measure
from weldwatch.inspection.outlining import outline
from weldwatch.inspection.proposals import propose
from weldwatch.inspection.seam import Seam
from weldwatch.models.manifest import Manifest, Thresholds, threshold_name
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.training.kept import kept_bytes
from weldwatch.training.lab_seams import LabSeam, lab_seams
from weldwatch.training.reviews import ReviewedPage
from weldwatch.training.stages import Stage

# Thresholds that move together, since a flaw may well pass from one of their names to another.
_GROUPS = {
    "planar": ("crack", "lack"),
    "pore": ("pore",),
    "tungsten": ("tungsten",),
    "other": ("other", "other_agreed"),
}
_SHIFTS = np.arange(-1, 2.01, 0.125).tolist()
"""The moves that are tried, in log odds."""
_FEWEST_FLAWS = 8
_SMALLEST_COUNTED_MM = 0.8
_SOUND_SHARE = 0.5
_SUREST = 0.999


@dataclass(frozen=True)
class Candidate:
    """A model's networks, with the manifest by which their answers are judged."""

    networks: Networks
    manifest: Manifest


class Margins(BaseModel):
    """Each find and each false call of one model: its group, and the greatest shift of thresholds that it survives."""

    found: list[tuple[str, float]] = []
    false: list[tuple[str, float]] = []


class _Tried(BaseModel):
    old: Margins = Margins()
    new: Margins = Margins()


def fit_thresholds(old: Candidate, new: Candidate, pages: Sequence[ReviewedPage], stage: Stage) -> Thresholds:
    """Tries both models on as many pages as the stage has steps, as they are and with fresh virtual flaws."""
    reader, pages = Reader(), [page for page in pages if page.original.is_file()][: stage.steps]

    def try_page(page: ReviewedPage) -> bytes:
        tried, rng = _Tried(), page.generator(stage.seed)
        for lab in lab_seams(page, old.networks, reader):
            seam, planted = lab.with_virtual_flaws(rng)
            for model, margins in (old, tried.old), (new, tried.new):
                _add_real(margins, model, lab)
                margins.found += _finds(list(_calls(model, seam, lab)), [(each.kind, each.box) for each in planted])
        return tried.model_dump_json().encode()

    tried = []
    for done, page in enumerate(pages, start=1):
        path = stage.folder / stage.name / f"{page.sha256}-{page.number}.json"
        tried.append(_Tried.model_validate_json(kept_bytes(path, partial(try_page, page))))
        stage.report(stage.name, done, len(pages), None)
    before, after = (_pooled([getattr(each, which) for each in tried]) for which in ("old", "new"))
    return _shifted(new.manifest.thresholds, {group: best_shift(group, before, after) for group in _GROUPS})


def best_shift(group: str, old: Margins, new: Margins) -> float:
    """Shares what the lesson has gained between fewer misses and fewer false calls.

    That is halfway from the lowest shift that halves the false calls to the highest that finds as much as before. The
    networks have seen these films, so the first alone would be too low for others. No shift may lose flaws.
    """

    def count(margins: list[tuple[str, float]], shift: float) -> int:
        return sum(each == group and margin >= shift for each, margin in margins)

    found, false = count(old.found, 0), count(old.false, 0)
    if found < _FEWEST_FLAWS:
        return 0
    highest = max((shift for shift in _SHIFTS if count(new.found, shift) >= found), default=_SHIFTS[0])
    lowest = min((shift for shift in _SHIFTS if shift >= 0 and count(new.false, shift) <= false / 2), default=highest)
    return float(min((lowest + highest) / 2, highest))


def _pooled(margins: Sequence[Margins]) -> Margins:
    return Margins(found=[row for e in margins for row in e.found], false=[row for e in margins for row in e.false])


def _shifted(thresholds: Thresholds, shifts: dict[str, float]) -> Thresholds:
    moves = {name: shift for group, shift in shifts.items() for name in _GROUPS[group] if shift}
    moved = {name: float(expit(logit(getattr(thresholds, name)) + shift)) for name, shift in moves.items()}
    return thresholds.model_copy(
        update={name: min(max(round(at, 3), 1 - _SUREST), _SUREST) for name, at in moved.items()}
    )


def _group_of(kind: Kind) -> str:
    return next(group for group, names in _GROUPS.items() if threshold_name(kind) in names)


@dataclass(frozen=True)
class _Call:
    indication: Indication
    flaw: Flaw
    margin: float

    def touches(self, box: Box) -> bool:
        own = self.indication.box
        return -own.width < own.x - box.x < box.width and -own.height < own.y - box.y < box.height

    def lies_in(self, mask: Mask) -> bool:
        x, y = self.flaw.proposal.points.T
        return bool(mask[y, x].mean() > _SOUND_SHARE)


def _calls(model: Candidate, seam: Seam, lab: LabSeam) -> Iterator[_Call]:
    """Whatever the model would call at the lowest shift."""
    thresholds = model.manifest.thresholds
    eager = model.manifest.model_copy(update={"thresholds": _shifted(thresholds, dict.fromkeys(_GROUPS, _SHIFTS[0]))})
    for flaw in flaws_among(seam, propose(outline(seam, model.networks), thresholds), model.networks, eager):
        least = max(least_confidence(flaw.proposal, thresholds), thresholds.crack * (flaw.kind is Kind.CRACK))
        (indication,) = measure(seam, [flaw], lab.host.mm_per_px, _SMALLEST_COUNTED_MM)
        if indication.relevant:
            yield _Call(indication, flaw, float(logit(min(flaw.confidence, _SUREST)) - logit(least)))


def _finds(calls: Sequence[_Call], flaws: Sequence[tuple[Kind, Box]]) -> Iterator[tuple[str, float]]:
    for kind, box in flaws:
        group = _group_of(kind)
        if margins := [call.margin for call in calls if _group_of(call.flaw.kind) == group and call.touches(box)]:
            yield group, max(margins)


def _add_real(margins: Margins, model: Candidate, lab: LabSeam) -> None:
    calls = list(_calls(model, lab.host.seam, lab))
    confirmed = [(each.kind, each.box) for each in lab.indications if each.kind]
    dismissed = [each.box for each in lab.indications if not each.kind]
    margins.found += _finds(calls, confirmed)
    for call in calls:
        is_sound = call.lies_in(lab.sound) or any(map(call.touches, dismissed))
        if is_sound and not any(call.touches(box) for _, box in confirmed):
            margins.false.append((_group_of(call.flaw.kind), call.margin))
