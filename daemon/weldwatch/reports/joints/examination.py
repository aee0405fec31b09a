"""The examination report on a joint or a lot: what it holds, and whether an issued one is still true."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from weldwatch.assessment.technique import Technique
from weldwatch.assessment.verdict import NEEDS_AN_INSPECTOR, JointVerdict
from weldwatch.errors import InputError
from weldwatch.history import HistoryFilter, search_caveats
from weldwatch.history.joints import JointFilter, find_joints
from weldwatch.reports.joints.content import ExaminedJoint, digest_of, examine
from weldwatch.store.database import Connection
from weldwatch.store.examinations import IssuedReport, check_code, reports_on
from weldwatch.store.joint_lists import find_joint_keys, lots_called
from weldwatch.store.samples import SampleRow, find_samples
from weldwatch.welds.names import split_joint
from weldwatch.welds.weld import is_lot_key, key_text, lot_title, weld_key

MOST_JOINTS = 250


@dataclass(frozen=True, kw_only=True)
class Examination:
    subject: str
    """The key of its joint or its lot."""
    title: str
    joints: list[ExaminedJoint]
    """Of a lot, only those that have a film."""
    samples: list[SampleRow]
    unshot: int
    """The lot's joints that have no film."""
    unshot_owed: int = 0
    """Those of them that must have one, since they are not sampled."""
    issued: list[IssuedReport]
    """The revisions so far, the newest first."""

    @property
    def is_lot(self) -> bool:
        return is_lot_key(self.subject)

    @property
    def fingerprint(self) -> str:
        samples = [(each.welder, each.joints, each.owed) for each in self.samples]
        return digest_of([[joint.fingerprint for joint in self.joints], samples, self.unshot, self.unshot_owed])

    @property
    def check_code(self) -> str:
        return check_code(self.fingerprint)

    @property
    def seen(self) -> str:
        """Changes with anything that a signer has before them."""
        sheets = [sheet and sheet.model_dump() for sheet, _ in self.techniques]
        return digest_of([self.fingerprint, sheets, self.codes, len(self.issued)])

    @property
    def standing_report(self) -> IssuedReport | None:
        """The newest revision, if the records still say what it does."""
        return next((each for each in self.issued[:1] if each.fingerprint == self.fingerprint), None)

    @property
    def summary(self) -> str:
        if not self.is_lot:
            return self.joints[0].history.verdict.label
        counts = Counter(joint.history.verdict for joint in self.joints)
        counts[JointVerdict.NO_FILM] += self.unshot_owed
        told = [f"{counts[verdict]} {verdict.label}" for verdict in reversed(JointVerdict) if counts[verdict]]
        told += ["sampling not complete"] * any(each.owed for each in self.samples)
        return ", ".join(told) or "no film"

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be signed. A reject and a gap can be reported, but a film that nobody has read cannot."""
        if not any(joint.films for joint in self.joints):
            return "there is no film to report on"
        for joint in self.joints:
            for what in NEEDS_AN_INSPECTOR:
                if words := joint.assessment.owed.get(what):
                    return f"on {joint.label}: {words}"
        return None

    @property
    def techniques(self) -> list[tuple[Technique | None, list[str]]]:
        """Each sheet, with the joints that it applies to."""
        by_sheet: dict[Technique | None, list[str]] = {}
        for joint in self.joints:
            by_sheet.setdefault(joint.technique, []).append(joint.label)
        return list(by_sheet.items())

    @property
    def lacks_required_wire(self) -> bool:
        return any(film.quality.required_wire is None for joint in self.joints for film in joint.films)

    @property
    def codes(self) -> list[tuple[str, str | None, bool | None]]:
        """The acceptance tables that its limits come from: name, version, and whether it is signed off."""
        rows = (film.row for joint in self.joints for film in joint.films if any(flaw.ruling for flaw in film.flaws))
        return sorted({(row.code, row.code_version, row.code_verified) for row in rows if row.code})


def read_examination(connection: Connection, subject: str) -> Examination:
    """Raises InputError if there is no such joint or lot."""
    if not is_lot_key(subject):
        for joint in examine(connection, [weld_key(subject)]):
            return examination_of(joint, reports_on(connection, subject))
        raise InputError("there is no such joint")
    rows = find_joints(connection, JointFilter(lot_key=subject))
    if not rows:
        raise InputError("there is no such lot")
    filmed = [row.key for row in rows if row.films]
    if len(filmed) > MOST_JOINTS:
        raise InputError(f"one report holds {MOST_JOINTS} joints, and this lot has {len(filmed)}: report each joint")
    return Examination(
        subject=subject,
        title=lot_title(rows[0].project, rows[0].line, rows[0].lot),
        joints=examine(connection, filmed),
        samples=sorted(find_samples(connection, lot_keys=[subject]), key=lambda each: each.welder or ""),
        unshot=len(rows) - len(filmed),
        unshot_owed=sum(bool(row.owes) for row in rows if not row.films),
        issued=reports_on(connection, subject),
    )


def examination_of(joint: ExaminedJoint, issued: Sequence[IssuedReport] = ()) -> Examination:
    title = f"Joint {joint.label}"
    return Examination(subject=joint.key, title=title, joints=[joint], samples=[], unshot=0, issued=list(issued))


def joint_subject(connection: Connection, joint: str, line: str | None, project: str | None) -> str:
    """The key of the one joint that these names fit."""
    where = JointFilter(project=project, line=line, joint=split_joint(joint)[0] or "?")
    keys = find_joint_keys(connection, where)
    if len(keys) == 1:
        return key_text(keys[0])
    if keys:
        raise _ambiguous("joint", [row.label for row in find_joints(connection, where, limit=5)])
    asked = HistoryFilter(joints=(joint,), lines=(line,) if line else (), projects=(project,) if project else ())
    raise InputError(" ".join(search_caveats(connection, asked)) or f"there is no joint {joint!r} there")


def lot_subject(connection: Connection, lot: str, project: str | None) -> str:
    """The key of the one lot that these names fit."""
    lots = lots_called(connection, lot, project)
    if len(lots) > 1:
        raise _ambiguous("lot", [lot_title(row.project, row.line, row.lot) for row in lots.values()])
    if not lots:
        raise InputError(f"no weld log has a lot {lot!r}")
    return next(iter(lots))


def _ambiguous(what: str, names: Sequence[str]) -> InputError:
    return InputError(f"more than one {what} fits, such as {', '.join(names[:5])}: name the line or the project too")
