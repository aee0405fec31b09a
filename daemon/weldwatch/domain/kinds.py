"""The kinds of flaw, and their finer names."""

from enum import StrEnum
from typing import NamedTuple, Self


class Kind(StrEnum):
    """Kinds of flaw, the most serious first, each with its ISO 6520-1 number and its rank.

    A lower rank is more serious. Ranks are stored, so a new kind takes a free one between its neighbours.
    """

    iso_6520: str
    rank: int

    def __new__(cls, value: str, iso_6520: str = "", rank: int = 0) -> Self:
        kind = str.__new__(cls, value)
        kind._value_, kind.iso_6520, kind.rank = value, iso_6520, rank
        return kind

    CRACK = "crack", "100", 0
    LACK_OF_FUSION = "lack_of_fusion", "401", 10
    LACK_OF_PENETRATION = "lack_of_penetration", "402", 20
    BURN_THROUGH = "burn_through", "510", 22
    OTHER = "other", "600", 25
    """It stands out from the rest of its seam, and nothing can name it."""
    UNDERFILL = "underfill", "511", 28
    SLAG = "slag", "301", 30
    UNDERCUT = "undercut", "501", 40
    ROOT_CONCAVITY = "root_concavity", "515", 42
    MISALIGNMENT = "misalignment", "507", 44
    EXCESS_PENETRATION = "excess_penetration", "504", 46
    """Only a person names this and misalignment."""
    TUNGSTEN = "tungsten", "3041", 48
    PORE = "pore", "2011", 50

    @property
    def label(self) -> str:
        return "burn-through" if self is Kind.BURN_THROUGH else self.value.replace("_", " ")

    @property
    def is_planar(self) -> bool:
        return self in (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION)

    @property
    def is_grave(self) -> bool:
        """Whether it is presumed unacceptable until a code or a person shows otherwise."""
        return self.rank <= Kind.OTHER.rank

    @property
    def is_minor_when_small(self) -> bool:
        """Whether a lone one counts only from `relevant_pore_mm` up."""
        return self in (Kind.PORE, Kind.TUNGSTEN)


def gravest(kind: Kind, *others: Kind | None) -> Kind:
    """The most serious of the names that one flaw may have."""
    return min(filter(None, (kind, *others)), key=lambda each: each.rank)


ISO_PORE_CLUSTER = "2013"
ISO_PORE_LINE = "2014"
ISO_ELONGATED_CAVITY = "2015"
PORE_GROUP_GAP_MM = 2.5
"""Pores this close to one another count towards one cluster or line."""


_PORE_FORMS = {ISO_PORE_CLUSTER: "pore_cluster", ISO_PORE_LINE: "pore_line", ISO_ELONGATED_CAVITY: "elongated_cavity"}


class FlawName(NamedTuple):
    """A kind with its ISO 6520-1 number, which tells a lone pore from a cluster, a line and a cavity."""

    kind: Kind
    iso_6520: str

    @classmethod
    def of(cls, kind: Kind) -> Self:
        return cls(kind, kind.iso_6520)

    @property
    def word(self) -> str:
        """As acceptance tables and the API spell it."""
        return _PORE_FORMS.get(self.iso_6520, self.kind.value)

    @property
    def label(self) -> str:
        return self.word.replace("_", " ") if self.iso_6520 in _PORE_FORMS else self.kind.label

    @property
    def is_group(self) -> bool:
        return self.iso_6520 in (ISO_PORE_CLUSTER, ISO_PORE_LINE)


PORE_CLUSTER = FlawName(Kind.PORE, ISO_PORE_CLUSTER)
FLAW_NAMES = {name.word: name for name in (*map(FlawName.of, Kind), *(FlawName(Kind.PORE, iso) for iso in _PORE_FORMS))}
NAMES_TO_GIVE = {name.word: name for name in (*map(FlawName.of, Kind), PORE_CLUSTER)}
"""What a person can call a flaw."""
