"""An indication as it stands: with a person's name and scale, its advice, and whether it counts."""

from dataclasses import dataclass
from typing import Self

from weldwatch.assessment.advice import Advice, Ruling
from weldwatch.assessment.evidence import Evidence, RecordedIndication
from weldwatch.assessment.seriousness import Seriousness, seriousness
from weldwatch.domain import FlawName, Kind, ReviewState, gravest


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    recorded: RecordedIndication
    name: FlawName
    other_kind: Kind | None
    """Its second name, while that is in dispute."""
    review: ReviewState
    relevant: bool
    mm_per_px: float | None
    ruling: Ruling | None

    @classmethod
    def of(cls, recorded: RecordedIndication, evidence: Evidence, ruling: Ruling | None) -> Self:
        # A pore too small to flag by itself still counts once its joint's limit turns out to be smaller.
        is_over = ruling is not None and ruling.is_over_limit
        return cls(
            recorded=recorded,
            name=recorded.name,
            other_kind=recorded.other_kind,
            review=recorded.review,
            relevant=_is_flagged(recorded, evidence) or is_over or recorded.review is ReviewState.CONFIRMED,
            mm_per_px=evidence.film.scale_of(recorded),
            ruling=ruling,
        )

    @property
    def number(self) -> int:
        return self.recorded.indication.number

    @property
    def length_mm(self) -> float | None:
        return round(self.recorded.indication.length_px * self.mm_per_px, 2) if self.mm_per_px else None

    @property
    def advice(self) -> Advice | None:
        return self.ruling.advice if self.ruling else None

    @property
    def stands(self) -> bool:
        """It is relevant, and nobody has dismissed it."""
        return self.relevant and self.review is not ReviewState.DISMISSED

    @property
    def is_rejectable(self) -> bool:
        return self.stands and is_rejectable(self.name.kind, self.advice, self.ruling.measured if self.ruling else None)

    @property
    def is_undecided(self) -> bool:
        return self.relevant and self.review is ReviewState.UNREVIEWED

    @property
    def gravest_kind(self) -> Kind:
        return gravest(self.name.kind, self.other_kind)

    @property
    def seriousness(self) -> Seriousness:
        return seriousness(self.name.kind, self.other_kind, self.advice)


def is_rejectable(kind: Kind, advice: Advice | None, measured: float | None) -> bool:
    """Whether a flaw is over its limit. A planar flaw that no limit was applied to is presumed so."""
    return advice == Advice.EXCEEDS or (kind.is_planar and measured is None)


def _is_flagged(recorded: RecordedIndication, evidence: Evidence) -> bool:
    """A lone pore is flagged by its size, which a later scale changes. What has no name is always flagged."""
    own, scale = recorded.indication, evidence.film.scale_of(recorded)
    if own.kind is Kind.OTHER:
        return True
    is_lone = own.kind.is_minor_when_small and not FlawName(own.kind, own.iso_6520).is_group
    if not (is_lone and scale) or scale == own.mm_per_px:
        return own.relevant
    return round((own.largest_pore_px or own.length_px) * scale, 2) >= evidence.relevant_pore_mm
