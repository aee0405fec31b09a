"""Wire tables: the IQI wire that a film must show, for each thickness."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from weldwatch.assessment.technique import IqiSide, IqiStandard, Walls
from weldwatch.assessment.wires import WIRES, Wire


class Column(BaseModel):
    """The wires for one way of shooting."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    iqi_side: IqiSide
    walls: tuple[Walls, ...] = Field(min_length=1)
    wires: tuple[tuple[Annotated[float, Field(gt=0)], Wire], ...]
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
