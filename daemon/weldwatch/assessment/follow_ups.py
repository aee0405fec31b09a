"""Which of a joint's repairs and reshoots are still open, and which flaws they have left unsettled."""

from collections.abc import Iterable, Sequence

from weldwatch.assessment.joint_films import JointFilm
from weldwatch.domain import Disposition
from weldwatch.welds.intervals import Span, interval_in
from weldwatch.welds.names import name_key, shows_reshoot


def open_repairs(films: Sequence[JointFilm]) -> list[JointFilm]:
    """The rejected films whose stretch has no later state that a person accepted on every usable film of it.

    Films are digitized in any order, and some twice, so suffixes give the order and times do not.
    """
    still_open = []
    stages = sorted({film.stage for film in films})
    for stage in stages:
        rejected = [film for film in films if film.stage == stage and film.standing.is_rejected]
        done: set[int] = set()
        for later in (each for each in stages if each > stage) if rejected else ():
            sequels = _pair(rejected, [film for film in films if film.stage == later and film.is_usable])
            done |= {film.id for film in rejected if _is_repaired(film, sequels[film.id])}
        still_open += [film for film in rejected if film.id not in done]
    return still_open


def open_reshoots(films: Sequence[JointFilm]) -> list[JointFilm]:
    """The films that need a reshoot, and whose stretch has no usable one yet. A second scan may be one too."""
    wanted = [film for film in films if film.needs_reshoot]
    usable = [film for film in films if not film.standing.needs_reshoot]
    still_open = []
    for stage in {film.stage for film in wanted}:
        own = [film for film in wanted if film.stage == stage]
        sequels = [film for film in usable if film.stage == stage and any(_replaces(film, each) for each in own)]
        paired = _pair(own, sequels)
        still_open += [film for film in own if not any(_replaces(each, film) for each in paired[film.id])]
    return sorted(still_open, key=lambda film: film.id)


def with_unsettled_flaws(films: Sequence[JointFilm]) -> list[JointFilm]:
    """The films with an unsettled flaw whose place is on no accepted film of a later repair."""
    found = []
    for film in films:
        repairs = [each for each in films if each.stage > film.stage and each.is_accepted]
        if not all(any(_shows_flaw(each, film, flaw) for each in repairs) for flaw in film.unsettled):
            found.append(film)
    return found


def _shows_flaw(new: JointFilm, old: JointFilm, flaw: Span | None) -> bool:
    """Without belts, only a film of the old one's whole stretch is sure to."""
    if new.belt and flaw:
        return new.belt.holds(flaw.middle)
    shown, before = interval_in(new.segment), interval_in(old.segment)
    return shown.span.holds(before.span) if shown and before else _shows_again(new, old) is not False


def _is_repaired(rejected: JointFilm, sequels: Sequence[JointFilm]) -> bool:
    belts = [film.belt for film in sequels if film.belt]
    is_placed = len(belts) == len(sequels)
    shows_all = not is_placed or all(any(belt.holds(spot) for belt in belts) for spot in _spots(rejected))
    return bool(sequels) and shows_all and all(film.is_accepted for film in sequels)


def _spots(film: JointFilm) -> list[Span]:
    """The middle of each flaw on the belt. Not its ends, since a belt is never laid twice quite alike."""
    return [flaw.belt.middle for flaw in film.causes if flaw.belt]


def _replaces(new: JointFilm, old: JointFilm) -> bool:
    if shows_reshoot(new.exposure) and new.exposure != old.exposure:
        return (new.exposure or "") > (old.exposure or "") or new.digitized_at > old.digitized_at
    is_ordered = old.standing.in_force == Disposition.RESHOOT
    # Without the suffix it may be the same film scanned again, so only a person can say that it meets an order.
    if is_ordered and not new.standing.in_force:
        return False
    if _stem(new) == _stem(old) or (new.segment and name_key(new.segment) == name_key(old.segment)):
        return new.digitized_at >= old.digitized_at
    return is_ordered and old.decided_at is not None and new.digitized_at > old.decided_at


def _stem(film: JointFilm) -> str:
    return film.name.rpartition("/")[2].rsplit(".", 1)[0].casefold()


def _pair(earlier: Sequence[JointFilm], later: Sequence[JointFilm]) -> dict[int, list[JointFilm]]:
    """For each earlier film, the later ones that show its stretch again.

    Later films that do not say where they lie count only if there is one for each stretch that is left.
    """
    paired = {old.id: [new for new in later if _shows_again(new, old)] for old in earlier}
    left = [old for old in earlier if not paired[old.id]]
    used = {new.id for own in paired.values() for new in own}
    unplaced = [new for new in later if new.id not in used and all(_shows_again(new, old) is None for old in left)]
    if len(_stretch_names(unplaced)) >= len(_stretch_names(left)):
        paired |= {old.id: unplaced for old in left}
    return paired


def _shows_again(new: JointFilm, old: JointFilm) -> bool | None:
    """None where nothing tells."""
    if new.belt and (spots := _spots(old)):
        return any(map(new.belt.holds, spots))
    if new.belt and old.belt and not new.belt.meets(old.belt):
        return False
    if new.segment and old.segment:
        inner, outer = interval_in(new.segment), interval_in(old.segment)
        is_nested = inner and outer and (outer.span.holds(inner.span) or inner.span.holds(outer.span))
        return name_key(new.segment) == name_key(old.segment) or bool(is_nested and old.standing.is_rejected)
    return new.name == old.name or None


def _stretch_names(films: Iterable[JointFilm]) -> set[str]:
    own = list(films)
    ids = {film.id for film in own}
    return {name_key(film.segment) or film.name for film in own if film.rescan_of not in ids}
