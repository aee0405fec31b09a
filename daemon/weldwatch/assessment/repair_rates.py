"""Repair rates. Only films of original welds count, and only a person's order to repair is a reject."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from weldwatch.assessment.joint_films import JointFilm, stretches_of
from weldwatch.domain import Kind
from weldwatch.welds.names import name_key, repair_of

ROOT_FLAWS = frozenset({Kind.LACK_OF_PENETRATION, Kind.BURN_THROUGH, Kind.ROOT_CONCAVITY, Kind.EXCESS_PENETRATION})


@dataclass(frozen=True, kw_only=True)
class RepairRate:
    joints: int
    rejected_joints: int
    open_joints: int
    """Flagged and not decided, so they may yet be rejected."""
    length_mm: float
    rejected_length_mm: float

    @property
    def by_joint(self) -> float | None:
        """The share of joints that were rejected, in percent, as is `by_length`."""
        return 100 * self.rejected_joints / self.joints if self.joints else None

    @property
    def by_length(self) -> float | None:
        return 100 * self.rejected_length_mm / self.length_mm if self.length_mm else None


@dataclass(frozen=True, kw_only=True)
class RepairRates:
    overall: RepairRate
    by_welder: dict[str, RepairRate]
    """The highest rate by joint first. A joint is shot for each of its welders, and rejected for those charged."""
    films_without_joint: int
    films_without_scale: int


class Charge(NamedTuple):
    """What a joint adds to the rejects of one welder, or of the lab."""

    is_rejected: bool = False
    is_open: bool = False
    rejected_length_mm: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Rating:
    """What one joint adds to the rates."""

    dated_at: datetime
    """It belongs to one period only: that of its first rejected film, or else of its first usable one."""
    rejected_at: datetime | None
    """When a person first ordered a repair."""
    length_mm: float
    films_without_scale: int
    overall: Charge
    by_welder: dict[str, Charge]


def rate_joint(films: Sequence[JointFilm], root_welders: Collection[str] = ()) -> Rating | None:
    """None for a joint that has no usable film of its original weld."""
    # A film that may show another weld must not fill a welder's sample.
    own = [film for film in films if film.standing.is_rejected or not film.is_in_conflict]
    originals = [film for film in own if not repair_of(film.exposure)]
    usable = [film for film in originals if film.is_usable]
    if not usable:
        return None
    rejected = [film for film in usable if film.standing.is_rejected]
    is_open = any(film.standing.is_open for film in usable)
    # A stretch that was filmed twice counts once, by its film with the longest reject.
    counted = [
        max(stretch, key=lambda film: (bool(film.length_mm), film.rejected_length_mm, film.id))
        for stretch in stretches_of(originals)
    ]

    def charge(exempt: Collection[Kind]) -> Charge:
        is_rejected = any(not film.causes or any(f.kind not in exempt for f in film.causes) for film in rejected)
        length = sum(film.length_taken_by(f for f in film.causes if f.kind not in exempt) for film in counted)
        return Charge(is_rejected, is_open and not is_rejected, length)

    welders = {name_key(each): each for film in reversed(usable) for each in film.welders if name_key(each)}
    roots = welders.keys() & set(map(name_key, root_welders))
    overall = charge(())
    return Rating(
        dated_at=min(film.digitized_at for film in rejected or usable),
        rejected_at=min((film.decided_at for film in rejected if film.decided_at), default=None),
        length_mm=sum(film.length_mm or 0 for film in counted),
        films_without_scale=sum(not film.length_mm for film in usable),
        overall=overall,
        by_welder={
            name: charge(ROOT_FLAWS) if roots and key not in roots else overall for key, name in welders.items()
        },
    )
