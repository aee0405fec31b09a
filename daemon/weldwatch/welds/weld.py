"""A joint as the weld log describes it."""

from dataclasses import dataclass, field, fields, replace
from datetime import date

from weldwatch.welds.names import name_key, repair_of

WeldKey = tuple[str, str, str]


def key_text(key: tuple[str, ...]) -> str:
    """A key as one string. No part of a key holds a bar."""
    return "|".join(key)


def weld_key(text: str) -> WeldKey:
    """The reverse of `key_text`. Any other text gives the key of no joint."""
    parts = text.split("|")
    return (parts[0], parts[1], parts[2]) if len(parts) == 3 else ("|", "|", "|")


def is_lot_key(text: str) -> bool:
    """A lot's key has four parts, and a joint's three."""
    return text.count("|") == 3


def lot_title(project: str | None, line: str | None, lot: str | None) -> str:
    word, own = ("Lot", lot) if lot else ("Line", line)
    name = "All joints" if not own else own if own.casefold().startswith(word.casefold()) else f"{word} {own}"
    return f"{name} of {project}" if project else name


@dataclass(frozen=True, kw_only=True, slots=True)
class Weld:
    project: str | None = None
    line: str | None = None
    joint: str
    welders: tuple[str, ...] = ()
    repairs: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The welders of each logged repair or re-weld, by its suffix."""
    thickness_mm: float | None = None
    diameter: str | None = None
    """As it was logged."""
    length_mm: float | None = None
    width_mm: float | None = None
    material: str | None = None
    process: str | None = None
    wps: str | None = None
    welded_on: date | None = None
    repaired_on: dict[str, date] = field(default_factory=dict)
    """By suffix, for the repairs and re-welds whose rows give a date."""
    code: str | None = None
    root_welders: tuple[str, ...] = ()
    """Those of `welders` whom the log names for the root pass."""
    lot: str | None = None
    rt_percent: float | None = None
    """The share of its lot that is to be radiographed."""

    @property
    def key(self) -> WeldKey:
        return name_key(self.project), name_key(self.line), name_key(self.joint)

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.project, self.line, self.joint)))

    @property
    def is_sampled(self) -> bool:
        """Its lot owes films, and it need not have any itself."""
        return self.rt_percent is not None and self.rt_percent < 100

    @property
    def lot_key(self) -> str | None:
        """Where the log gives a share to be radiographed and names no lot, the line is one."""
        if not (self.lot or self.is_sampled):
            return None
        project, line, _ = self.key
        return key_text(("lot", project, "" if self.lot else line, name_key(self.lot)))

    def welders_at(self, exposure: str | None) -> tuple[str, ...]:
        """Returns the welders of the repair that the exposure shows, if it is logged; else those of the weld."""
        return self.repairs.get(repair_of(exposure) or "") or self.welders

    def date_at(self, exposure: str | None) -> date | None:
        """Returns the date of the repair that the exposure shows, if it is logged; else that of the weld."""
        return self.repaired_on.get(repair_of(exposure) or "") or self.welded_on

    def may_be_called(self, key: WeldKey) -> bool:
        """Tells whether a key can name this joint, though one of the two may lack the other's project or line."""
        return all(own == theirs or not (own and theirs) for own, theirs in zip(self.key, key, strict=True))

    def updated_by(self, later: "Weld") -> "Weld":
        """Applies a later log's values. It may hold only a repair or some columns, so what it lacks still stands."""
        given = {each.name: value for each in fields(self) if (value := getattr(later, each.name))}
        if later.welders:
            given["root_welders"] = later.root_welders
        if later.rt_percent is not None:
            given["rt_percent"] = later.rt_percent
        given |= {"repairs": self.repairs | later.repairs, "repaired_on": self.repaired_on | later.repaired_on}
        return replace(self, **given)
