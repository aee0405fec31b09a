"""Wire tables: the IQI wire that a film must show, for each thickness."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from weldwatch.assessment.technique import IqiSide, IqiStandard, Walls

_ISO_MM = (3.2, 2.5, 2, 1.6, 1.25, 1, 0.8, 0.63, 0.5, 0.4, 0.32, 0.25, 0.2, 0.16, 0.125, 0.1, 0.08, 0.063, 0.05)
_ASTM_MM = (
    *(0.08, 0.1, 0.13, 0.16, 0.2, 0.25, 0.33, 0.41, 0.51, 0.64, 0.81),
    *(1.02, 1.27, 1.6, 2.03, 2.54, 3.2, 4.06, 5.08, 6.35, 8.13),
)
ISO_WIRES = {f"W{number}": mm for number, mm in enumerate(_ISO_MM, 1)}
ASTM_WIRES = {str(number): mm for number, mm in reversed(list(enumerate(_ASTM_MM, 1)))}
"""Each wire's diameter in mm, the thickest first."""
WIRES = ISO_WIRES | ASTM_WIRES


def _known_wire(name: str) -> str:
    if name not in WIRES:
        raise ValueError(f'there is no wire {name!r}: write "W1" to "W19", or "1" to "21" for ASTM')
    return name


class Column(BaseModel):
    """The wires for one way of shooting."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    iqi_side: IqiSide
    walls: tuple[Walls, ...] = Field(min_length=1)
    wires: tuple[tuple[Annotated[float, Field(gt=0)], Annotated[str, AfterValidator(_known_wire)]], ...]
    """The greatest thickness in mm that each applies to, and its name."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if any(a >= b or WIRES[thin] > WIRES[thick] for (a, thin), (b, thick) in pairwise(self.wires)):
            raise ValueError("list the wires from the thinnest wall and wire up")
        return self


class WireTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    standard: IqiStandard
    version: str = Field(min_length=1)
    signed_off_by: str = ""
    for_codes: tuple[str, ...] = ()
    """The acceptance tables that bring it with them, on a job that has no technique sheet."""
    columns: tuple[Column, ...] = Field(alias="column", min_length=1)

    @property
    def verified(self) -> bool:
        return bool(self.signed_off_by.strip())

    def required(self, thickness_mm: float, side: IqiSide, walls: Walls) -> str | None:
        """None where the table does not reach."""
        rows = next((each.wires for each in self.columns if each.iqi_side is side and walls in each.walls), ())
        return next((wire for up_to, wire in rows if thickness_mm <= up_to), None)
