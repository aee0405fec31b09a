"""What it means that two films show the same bead, or do not: a rescan, one weld under two names, or a false repair."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from weldwatch.welds.intervals import Span
from weldwatch.welds.names import name_key, repair_of, repair_stage

_WHOLE = 0.85
"""A film that shares this much of its length with another shows nothing new."""


class Filed(NamedTuple):
    """What a film is filed as."""

    id: int
    project: str | None
    line: str | None
    joint: str | None
    segment: str | None
    exposure: str | None
    belt_from: float | None
    belt_to: float | None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.line, self.joint)))

    def may_share_joint(self, other: "Filed") -> bool:
        """Whether no part of the two joints' names differs. A part that one of them lacks does not."""
        parts = zip((self.project, self.line, self.joint), (other.project, other.line, other.joint), strict=True)
        return all(name_key(own) == name_key(theirs) for own, theirs in parts if own and theirs)


class Twin(NamedTuple):
    """Another film on which some of a film's bead is seen."""

    film: Filed
    own_share: float
    """How much of the film's length the twin shows too."""
    other_share: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Kin:
    same_weld_as: tuple[int, ...] = ()
    """The films that show its bead, and are not known to be of its joint."""
    other_joints: tuple[str, ...] = ()
    """The other joints that those are filed under."""
    rescan_of: int | None = None
    unlike_original: bool = False
    """It is filed as a repair, and shows another bead than the earlier films of its stretch."""
    is_unchanged: bool = False
    """It is filed as a repair or a re-weld, and shows no sign of one."""


def kin_of(film: Filed, twins: Iterable[Twin], like_originals: Mapping[int, bool], is_unchanged: bool) -> Kin:
    """`like_originals` says whether its bead is that of each of `originals_of` it, where that can be told.

    `is_unchanged` says that it shows the bead of one of `twins_to_differ_from` just as it was.
    """
    strangers, other_joints, containing = [], set(), []
    for twin in twins:
        other = twin.film
        if not film.may_share_joint(other) and film.joint and other.joint:
            strangers.append(other.id)
            other_joints.add(other.label)
        elif not (film.joint and other.joint):
            # Until both have a joint, two films that only overlap at their ends are taken for neighbours.
            strangers += [other.id] * (max(twin.own_share, twin.other_share) >= _WHOLE)
        elif _may_repeat(film, other) and twin.own_share >= _WHOLE:
            containing += [other.id] * (other.id < film.id or twin.other_share < _WHOLE)
    return Kin(
        same_weld_as=tuple(sorted(strangers)),
        other_joints=tuple(sorted(other_joints)),
        rescan_of=min(containing, default=None),
        unlike_original=bool(like_originals) and not any(like_originals.values()),
        is_unchanged=is_unchanged,
    )


def twins_to_differ_from(film: Filed, twins: Iterable[Twin], rejected: Collection[int]) -> list[int]:
    """The earlier films of a stretch that must have been welded anew: they were rejected, or the weld was cut out."""
    stage = repair_stage(film.exposure)
    return [
        other.id
        for other, *shares in twins
        if other.joint and film.may_share_joint(other) and max(shares) >= _WHOLE
        if (before := repair_stage(other.exposure)) < stage and (other.id in rejected or before[0] < stage[0])
    ]


def originals_of(film: Filed, others: Iterable[Filed]) -> list[int]:
    """The films of the same stretch before this film's repair. A re-weld leaves nothing of the bead before it."""
    stage = repair_stage(film.exposure)
    return [
        other.id
        for other in others
        if other.joint and film.may_share_joint(other) and (stage[0], 0) <= repair_stage(other.exposure) < stage
        if _is_same_stretch(film, other)
    ]


def _may_repeat(film: Filed, other: Filed) -> bool:
    """A reshoot of a film's own stretch is news. One that is filed as another stretch is not."""
    is_filed_apart = bool(film.segment and other.segment) and name_key(film.segment) != name_key(other.segment)
    return film.exposure == other.exposure or (is_filed_apart and repair_of(film.exposure) == repair_of(other.exposure))


def _is_same_stretch(film: Filed, other: Filed) -> bool:
    is_named_alike = name_key(film.segment) == name_key(other.segment)
    if film.belt_from is None or film.belt_to is None or other.belt_from is None or other.belt_to is None:
        return is_named_alike
    is_abreast = Span(other.belt_from, other.belt_to).holds(Span(film.belt_from, film.belt_to).middle)
    return is_abreast or (is_named_alike and film.segment is not None)
