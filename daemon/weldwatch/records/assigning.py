"""Offers a person the logged joints that a film is likeliest to show."""

from dataclasses import dataclass
from enum import StrEnum
from string import ascii_uppercase, digits

from weldwatch.errors import InputError
from weldwatch.reasons import some_of
from weldwatch.records.rules import rules_in_force
from weldwatch.store.assignment import joints_containing
from weldwatch.store.database import Connection
from weldwatch.store.evidence import read_recorded_films
from weldwatch.store.fingerprints import filed_films, twins_of
from weldwatch.store.lettering import joint_index
from weldwatch.store.welds import welds_by_joint
from weldwatch.welds.identity import Identity
from weldwatch.welds.names import name_key, split_joint

MOST_OFFERS = 6
_MOST_BY_LETTERING = 4


class NotLoggedError(InputError):
    """The joint that a person typed is not in the weld log, and so may be a slip."""


class SeveralJointsError(InputError):
    """The joint that a person typed is logged on several lines."""


class Ground(StrEnum):
    """Why a joint is offered, the strongest first. A slip in the file's name must not get the first key."""

    LEAD = "its lead letters"
    FILING = "as it is filed"
    FILE_NAME = "its file's name"
    BEAD = "a film of it shows this bead"
    NUMBER = "a number on the film"
    LIKENESS = "like its lead letters"
    NEIGHBOUR = "the film next to it"


@dataclass(frozen=True, kw_only=True)
class Offer:
    joint: str
    line: str | None
    why: Ground | None = None
    is_logged: bool = True


def likeliest_joints(connection: Connection, film_id: int) -> list[Offer]:
    """The strongest evidence first. What its name or its lead letters say is offered even if it is not logged."""
    [film] = read_recorded_films(connection, [film_id])
    clues = film.clues(rules_in_force(connection), logged := joint_index(connection))
    log = welds_by_joint(connection, clues.joint_keys)
    identity, lead = clues.identify(log), clues.lead

    offers = []
    if identity.joint and identity.conflict and name_key(identity.conflict) not in logged.keys:
        # Where only the line differs, it stands before the joint.
        line = identity.conflict.removesuffix(f" {identity.joint}")
        joint, line = (line, identity.line or "") if line == identity.conflict else (identity.joint, line)
        offers.append(Offer(joint=joint, line=line or None, why=Ground.LEAD, is_logged=False))
    if identity.joint and not identity.weld:
        offers.append(Offer(joint=identity.joint, line=identity.line, why=Ground.FILING, is_logged=False))
    twins = [twin.film for twin in twins_of(connection, [film_id]).get(film_id, ())]
    numbered = [weld for welds in welds_by_joint(connection, set(lead.numbers)).values() for weld in welds]
    # A bare number may be the belt's or the IQI's, so only a person can say that it is the joint's.
    numbered.sort(key=lambda weld: (not lead.spells(weld.key[1]), int(weld.key[2]) % 5 == 0))
    reasons = [
        *((key, None, Ground.LEAD) for key in (name_key(identity.conflict), *lead.joints)),
        (identity.joint_key, identity.line, Ground.FILING),
        *((key, None, Ground.FILE_NAME) for key in sorted(clues.named_keys)),
        *((name_key(each.joint), each.line, Ground.BEAD) for each in twins),
        *((weld.key[2], weld.line, Ground.NUMBER) for weld in numbered[:_MOST_BY_LETTERING]),
        *((key, None, Ground.LIKENESS) for key in logged.most_like(lead.lines, _MOST_BY_LETTERING)),
        *(
            (name_key(each.joint), each.line, Ground.NEIGHBOUR)
            for each in filed_films(connection, [film_id - 1, film_id + 1])
        ),
    ]
    log = welds_by_joint(connection, {key for key, _, _ in reasons})
    by_weld: dict[object, Offer] = {}
    for key, on_line, why in reasons:
        for weld in log.get(key, ()):
            if not (on_line and weld.line) or name_key(on_line) == name_key(weld.line):
                by_weld.setdefault(weld.key, Offer(joint=weld.joint, line=weld.line, why=why))
    offers += by_weld.values()
    return [offer for ground in Ground for offer in offers if offer.why is ground][:MOST_OFFERS]


def require_logged(connection: Connection, identity: Identity) -> None:
    """Raises if the joint that a person has just given is not one of the log's. With no log, any name will do."""
    if identity.weld or not (logged := joint_index(connection).keys):
        return
    if not identity.joint:
        raise SeveralJointsError(f"{identity.unmatched and identity.unmatched.text}. Choose one with its line")
    # The records are locked meanwhile, so the work must not grow with the log.
    near = {identity.joint_key} & logged or _one_slip_from(identity.joint) & logged
    labels = [weld.label for welds in welds_by_joint(connection, near).values() for weld in welds]
    name = " ".join(filter(None, (identity.line, identity.joint)))
    raise NotLoggedError(f"{name} is not in the weld log" + (f", which has {some_of(labels)}" if labels else "") + ".")


def _one_slip_from(typed: str) -> set[str]:
    """The keys of the names that have one character more, less or changed, or two neighbours swapped."""
    names = set()
    for place in range(len(typed) + 1):
        head, tail = typed[:place], typed[place:]
        names.add(head + tail[:2][::-1] + tail[2:])
        names |= {head + each + rest for each in ("", *ascii_uppercase, *digits, *"+-") for rest in (tail, tail[1:])}
    return set(map(name_key, names))


def joints_like(connection: Connection, typed: str) -> list[Offer]:
    """The logged joints that hold what has been typed so far. A suffix such as R1 stays on each."""
    name, suffix = split_joint(typed)
    keys = joints_containing(connection, name_key(name), MOST_OFFERS) if name_key(name) else ()
    log = welds_by_joint(connection, keys)
    offers = (Offer(joint=f"{weld.joint} {suffix or ''}".strip(), line=weld.line) for key in keys for weld in log[key])
    return list(offers)[: 2 * MOST_OFFERS]
