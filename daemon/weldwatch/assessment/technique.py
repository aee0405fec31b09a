"""A job's technique sheet: how its radiographs are made, and what each of them must show."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from weldwatch.assessment.wires import Wire
from weldwatch.welds.names import name_key

_Text = Annotated[str, Field(max_length=200)]
_Density = Annotated[float, Field(gt=0, le=6), BeforeValidator(lambda value: str(value).replace(",", "."))]


class IqiStandard(StrEnum):
    """The table that says which wire a film must show."""

    ISO_A = "iso_17636_a"
    ISO_B = "iso_17636_b"
    ASME = "asme_v"

    @property
    def label(self) -> str:
        return "ASME V, T-276" if self is IqiStandard.ASME else f"ISO 17636-1 class {self[-1].upper()}"


class IqiSide(StrEnum):
    SOURCE = "source"
    FILM = "film"

    @property
    def label(self) -> str:
        return f"{self} side"


class Walls(StrEnum):
    """How many walls the beam passes, and how many of them are read."""

    SINGLE = "swsi"
    DOUBLE_SINGLE_IMAGE = "dwsi"
    DOUBLE_DOUBLE_IMAGE = "dwdi"

    @property
    def label(self) -> str:
        if self is Walls.SINGLE:
            return "single wall"
        return f"double wall, {'single' if self is Walls.DOUBLE_SINGLE_IMAGE else 'double'} image"


class Technique(BaseModel):
    """A technique sheet. It is for a project, a line, both, or with neither for the whole lab."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    project: _Text = ""
    line: _Text = ""
    client: _Text = Field("", title="Client")
    procedure: _Text = Field("", title="RT procedure")
    source: _Text = Field("", title="Source or kV")
    source_size: _Text = Field("", title="Source size")
    source_to_object: _Text = Field("", title="Source to object")
    object_to_film: _Text = Field("", title="Object to film")
    exposure: _Text = Field("", title="Exposure")
    film: _Text = Field("", title="Film")
    screens: _Text = Field("", title="Screens")
    walls: Walls | None = None
    iqi_standard: IqiStandard | None = None
    """With none, the joint's code may bring a table."""
    iqi_side: IqiSide = IqiSide.SOURCE
    wire: Wire | None = None
    """The one that the procedure requires where no table gives one."""
    density_min: _Density | None = None
    density_max: _Density | None = None

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.density_min and self.density_max and self.density_min >= self.density_max:
            raise ValueError("the lowest density must be below the highest")
        return self

    @property
    def asks_for_density(self) -> bool:
        return bool(self.density_min or self.density_max)

    @property
    def density_range(self) -> str:
        """In words. Empty where the job asks for none."""
        ends = (("from", self.density_min), ("to" if self.density_min else "up to", self.density_max))
        return " ".join(f"{word} {value:g}" for word, value in ends if value)

    @property
    def job_key(self) -> tuple[str, str]:
        return name_key(self.project), name_key(self.line)


def technique_for(sheets: Iterable[Technique], project: str | None, line: str | None) -> Technique | None:
    """The sheet that applies: a line's wins over its project's, and that over the lab's."""
    by_job = {sheet.job_key: sheet for sheet in sheets}
    project, line = name_key(project), name_key(line)
    return next(filter(None, map(by_job.get, ((project, line), ("", line), (project, ""), ("", "")))), None)
