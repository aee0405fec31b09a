"""What the settings say of every film."""

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Scale, ScaleSource


def film_hints(settings: InspectionSettings, source: ScaleSource = ScaleSource.SETTINGS) -> FilmHints:
    """The hints that the settings give. `source` is where `mm_per_px` came from."""
    given = (settings.mm_per_px, source), (settings.calibrated_mm_per_px, ScaleSource.CALIBRATION)
    scale = next((Scale(mm_per_px=value, source=origin) for value, origin in given if value), None)
    belt_unit_mm = settings.belt_unit.mm if settings.belt_unit else None
    return FilmHints(
        scale=scale, film_width_mm=settings.film_width_mm, belt_unit_mm=belt_unit_mm, polarity=settings.polarity
    )
