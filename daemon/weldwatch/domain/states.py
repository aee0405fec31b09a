"""Where a file stands, and what the machine and people say of a film."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from weldwatch.domain.indications import Indication
from weldwatch.reasons import Reason


class Status(StrEnum):
    """What the machine says of a film."""

    SUSPECT = "suspect"
    CLEAR = "clear"
    NOT_EVALUABLE = "not_evaluable"

    @classmethod
    def of(cls, indications: Iterable[Indication], faults: Collection[Reason]) -> "Status":
        """A flaw that was seen counts even when another part could not be judged."""
        if any(indication.relevant for indication in indications):
            return cls.SUSPECT
        return cls.NOT_EVALUABLE if faults else cls.CLEAR

    @property
    def label(self) -> str:
        return "nothing found" if self is Status.CLEAR else self.value.replace("_", " ")


class FileState(StrEnum):
    """Where a file seen on a share stands in the ledger."""

    WAITING = "waiting"
    INSPECTED = "inspected"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"
    FAILED = "failed"


class Verdict(StrEnum):
    """What a person says of one indication."""

    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class ReviewState(StrEnum):
    """An indication's verdict, or that it has none yet."""

    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Disposition(StrEnum):
    """What a person says of a film."""

    ACCEPT = "accept"
    REPAIR = "repair"
    RESHOOT = "reshoot"
