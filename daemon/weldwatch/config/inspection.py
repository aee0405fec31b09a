"""How films are inspected."""

from pathlib import Path

from pydantic import BaseModel, Field

from weldwatch.domain import Polarity


class InspectionSettings(BaseModel):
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
