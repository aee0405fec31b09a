"""Whether a film shows the IQI wire that its thickness and standard require."""

from dataclasses import dataclass

from weldwatch.assessment.codes import code_key
from weldwatch.assessment.evidence import Evidence, RecordedFilm
from weldwatch.assessment.technique import Technique, Walls
from weldwatch.assessment.wire_tables import WireTable
from weldwatch.assessment.wires import WIRES
from weldwatch.reasons import Reason, Why

NO_WIRE = "none"
"""What a person says of a film on which no wire can be seen."""
# An ISO wire and its ASTM twin differ only by the rounding from inches.
_SAME_WIRE = 1.05


@dataclass(frozen=True, kw_only=True, slots=True)
class Sensitivity:
    seen: str | None
    """The thinnest wire, or NO_WIRE. A person's count wins over the machine's."""
    required: str | None
    table: WireTable | None
    """That gives the required wire. None if the technique sheet does, or nothing."""

    @property
    def is_met(self) -> bool | None:
        """None while it cannot be told."""
        if self.seen == NO_WIRE:
            return False
        return WIRES[self.seen] <= _SAME_WIRE * WIRES[self.required] if self.seen and self.required else None

    @property
    def shortfall(self) -> tuple[Reason, ...]:
        if self.is_met is not False:
            return ()
        if self.seen == NO_WIRE or not (self.seen and self.required):
            return (Why.NO_WIRE_SEEN(),)
        table = "the technique sheet"
        if self.table:
            table = self.table.standard.label + " (unverified table)" * (not self.table.verified)
        return (Why.WIRE_NOT_SEEN(seen=self.seen, required=self.required, table=table),)


def sensitivity(evidence: Evidence) -> Sensitivity:
    table, technique, required = _table_for(evidence), evidence.technique or Technique(), None
    if table and evidence.thickness_mm:
        required = table.required(evidence.thickness_mm, technique.iqi_side, technique.walls or Walls.SINGLE)
    seen = evidence.film.review.answers.wire or _wire_read(evidence.film)
    return Sensitivity(seen=seen, required=required or technique.wire, table=table if required else None)


def _table_for(evidence: Evidence) -> WireTable | None:
    tables = evidence.wire_tables
    if evidence.technique and evidence.technique.iqi_standard:
        return next((table for table in tables if table.standard is evidence.technique.iqi_standard), None)
    code = code_key(evidence.code.name) if evidence.code else ""
    return next((table for table in tables if code in map(code_key, table.for_codes)), None)


def _wire_read(film: RecordedFilm) -> str | None:
    """The worst of its IQIs. Every strip needs one whose wires have names."""
    wires = {(page.number, iqi.strip, iqi.thinnest_wire) for page in film.pages for iqi in page.iqis}
    named = {(page, strip) for page, strip, wire in wires if wire}
    if len(named) < sum(max(len(page.strips), 1) for page in film.pages):
        return None
    return max((wire for *_, wire in wires if wire), key=WIRES.__getitem__, default=None)
