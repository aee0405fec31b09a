"""How films are inspected."""

from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel, Field

from weldwatch.domain import Polarity
from weldwatch.machine import usable_cores


class Runtime(StrEnum):
    AUTO = "auto"
    TENSORFLOW = "tensorflow"
    OPENVINO = "openvino"


class BeltUnit(StrEnum):
    CM = "cm"
    INCH = "inch"

    @property
    def mm(self) -> float:
        return 10.0 if self is BeltUnit.CM else 25.4


class InspectionSettings(BaseModel, defer_build=True):
    mm_per_px: float | None = Field(
        default=None,
        ge=0.002,
        le=2,
        description="Size of a pixel at the weld. Without a scale, sizes stay in pixels.",
        examples=[0.04],
    )
    calibrated_mm_per_px: float | None = Field(
        default=None,
        ge=0.002,
        le=2,
        description="The scale that `weldwatch calibrate` measured. It applies where mm_per_px is not set.",
        examples=[0.0412],
    )
    film_width_mm: float | None = Field(
        default=None,
        ge=20,
        le=500,
        description="The film's width across the seam. It gives the scale when both edges are in the picture.",
        examples=[100],
    )
    belt_unit: BeltUnit | None = Field(
        default=None,
        description="The unit of the lab's number belts. With it, a belt gives the scale on a film that shows no IQI.",
        examples=["cm"],
    )
    polarity: Polarity = Field(
        default=Polarity.AUTO, description="Whether the weld is lighter or darker than the metal beside it."
    )
    relevant_pore_mm: float = Field(
        default=0.8, ge=0, le=10, description="A lone pore below this is recorded but does not make a film suspect."
    )
    model: Path | None = Field(
        default=None,
        description="Holds this machine to one folder made by `weldwatch train`. "
        "Default: the model chosen with `weldwatch models use`, or else the shipped one.",
        examples=["/var/lib/weldwatch/model"],
    )
    require_gpu: bool = Field(default=False, description="Refuse to start when TensorFlow finds no GPU.")
    runtime: Runtime = Field(
        default=Runtime.AUTO, description="What runs the networks. auto: TensorFlow on a GPU, else OpenVINO."
    )
    films_at_once: int | None = Field(
        default=None,
        ge=1,
        le=64,
        description="Films that one process inspects side by side. "
        "Default: one a core, up to 8, and fewer where memory is short.",
        examples=[4],
    )

    @property
    def parallel_films(self) -> int:
        """How many films are inspected side by side."""
        return self.films_at_once or usable_cores()
