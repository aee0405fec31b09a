"""What a code is asked about, and what it answers. Sizes are in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from weldwatch.domain import ISO_ELONGATED_CAVITY, FlawName, Kind
from weldwatch.reasons import Reason

ELONGATED_RATIO = 3


class Advice(StrEnum):
    """What a code says of a flaw, the most serious first."""

    EXCEEDS = "exceeds"
    NEEDS_PERSON = "needs_person"
    WITHIN = "within"

    @property
    def label(self) -> str:
        return "needs a person" if self is Advice.NEEDS_PERSON else self.value

    @property
    def rank(self) -> int:
        return list(Advice).index(self)


@dataclass(frozen=True, kw_only=True, slots=True)
class Ruling:
    """One rule applied to one flaw."""

    advice: Advice
    rule: str
    measured: float | None = None
    limit: float | None = None
    """0 where none is permitted; None where the limit is not a number."""
    unit: str = "mm"
    why: Reason | None = None
    """Why it needs a person."""
    note: str | None = field(init=False)
    """The same in words."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "note", self.why.text if self.why else None)

    @property
    def is_over_limit(self) -> bool:
        return self.measured is not None and self.limit is not None and self.measured > self.limit

    @property
    def summary(self) -> str:
        """The ruling in words, as in "Pore diameter: 2.6 mm, limit 2 mm"."""
        facts = []
        if self.measured is not None:
            facts.append(f"{self.measured:g} {self.unit}")
        if self.limit is not None:
            facts.append(f"limit {self.limit:g} {self.unit}" if self.limit else "none permitted")
        text = f"{self.rule}: {', '.join(facts)}" if facts else self.rule
        return f"{text} ({self.note})" if self.note else text


@dataclass(frozen=True, kw_only=True, slots=True)
class Flaw:
    kind: Kind
    iso_6520: str
    length: float
    width: float
    area: float
    largest_pore: float | None = None
    along: float = 0.0
    """Where it starts along the seam."""
    across: float = 0.0
    other_kind: Kind | None = None
    """What else it may be."""
    is_cut_off: bool = False
    """It runs to the end of the picture, so it may be longer than it measures."""
    is_box: bool = False
    """Its length and width are the sides of a box around it."""
    is_repeat: bool = False
    """It is another flaw over again, so it adds nothing to a sum."""

    @property
    def is_elongated(self) -> bool:
        """A group of pores never is."""
        is_long = round(self.length - ELONGATED_RATIO * self.width, 6) > 0
        return is_long and not FlawName(self.kind, self.iso_6520).is_group

    @property
    def name(self) -> FlawName:
        """An elongated pore is a cavity, whoever named it: its length is no diameter."""
        is_cavity = self.kind is Kind.PORE and self.is_elongated
        return FlawName(self.kind, ISO_ELONGATED_CAVITY if is_cavity else self.iso_6520)


@dataclass(frozen=True, kw_only=True, slots=True)
class ShownWeld:
    """The weld as one picture shows it."""

    thickness: float
    pixel: float
    """The size of a pixel: nothing is measured more finely."""
    length_shown: float = 0.0
    weld_length: float | None = None
    """Of the whole weld, which may take several films."""
    weld_width: float | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Picture:
    flaws: Sequence[Flaw]
    weld: ShownWeld
