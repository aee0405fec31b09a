"""What a model must show before it may screen films."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Kind, Scale, ScaleSource
from weldwatch.errors import ModelError

if TYPE_CHECKING:
    from weldwatch.inspection.inspector import Inspector

_SEEDS = (4, 5, 6)
_LEAST_FOUND = 2


def try_out(folder: Path, name: str) -> None:
    """Refuses a model that does not run or misses plain cracks, which right checksums do not rule out."""
    from weldwatch.inspection.inspector import Inspector

    try:
        missed = missed_cracks(Inspector(InspectionSettings(model=folder)))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{name} does not run, and was not put in use: {cause}") from None
    if missed:
        raise ModelError(f"{name} {missed}, and was not put in use. Measure it with `weldwatch models compare`")


def missed_cracks(inspector: "Inspector") -> str | None:
    """Inspects simulated cracks that nobody could overlook, and says in words if it misses too many."""
    import cv2

    from weldwatch.evaluation.film_labels import LabelledFlaw
    from weldwatch.evaluation.film_scores import FilmScores
    from weldwatch.simulator import simulate_film

    scores = FilmScores()
    inspector.warm_up()
    with TemporaryDirectory() as scratch:
        for seed in _SEEDS:
            film, file = simulate_film(seed, [Kind.CRACK], length_mm=50), Path(scratch, "trial.bmp")
            cv2.imwrite(str(file), film.pixels)
            hints = FilmHints(scale=Scale(mm_per_px=film.mm_per_px, source=ScaleSource.OPTION))
            scores.add(file, [LabelledFlaw(Kind.CRACK, film.flaws[0].box)], inspector.inspect(file, hints)[0])
    found = sum(outcome.named for outcome in scores.outcomes)
    return f"calls only {found} of {len(_SEEDS)} plain simulated cracks a crack" if found < _LEAST_FOUND else None
