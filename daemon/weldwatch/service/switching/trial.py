"""What a model must show before it may screen films."""

from pathlib import Path
from tempfile import TemporaryDirectory

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Kind, Scale, ScaleSource
from weldwatch.errors import ModelError
from weldwatch.models.manifest import Model

_SEEDS = (4, 5, 6)
_LEAST_FOUND = 2


def refuse_unless_calibrated(model: Model) -> None:
    if model.manifest.tile_std is not None:
        raise ModelError(
            f"{model.stamp.name} was made by the paper's recipe, which is for measuring tiles: its confidences on "
            "films were fitted for another classifier, so it may not screen them. Train with another --recipe"
        )


def try_out(folder: Path, name: str) -> None:
    """Right checksums show neither that the weights fit this version's networks, nor that they see anything."""
    try:
        found = _plain_cracks_found(folder)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{name} does not run, and was not put in use: {cause}") from None
    if found < _LEAST_FOUND:
        raise ModelError(
            f"{name} calls only {found} of {len(_SEEDS)} plain simulated cracks a crack, and was not put in use. "
            "Measure it with `weldwatch models compare`"
        )


def _plain_cracks_found(folder: Path) -> int:
    import cv2

    from weldwatch.inspection.inspector import Inspector
    from weldwatch.training.film_labels import LabelledFlaw
    from weldwatch.training.film_scores import FilmScores
    from weldwatch.training.simulator import simulate_film

    inspector, scores = Inspector(InspectionSettings(model=folder)), FilmScores()
    inspector.warm_up()
    with TemporaryDirectory() as scratch:
        for seed in _SEEDS:
            film, file = simulate_film(seed, [Kind.CRACK], length_mm=50), Path(scratch, "trial.bmp")
            cv2.imwrite(str(file), film.pixels)
            hints = FilmHints(scale=Scale(mm_per_px=film.mm_per_px, source=ScaleSource.OPTION))
            scores.add(file, [LabelledFlaw(Kind.CRACK, film.flaws[0].box)], inspector.inspect(file, hints)[0])
    return sum(outcome.named for outcome in scores.outcomes)
