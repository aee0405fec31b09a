"""How long each stage of a recipe is, and how fast it learns."""

import numpy as np

from weldwatch.training.classifier import LEARNING_RATE, STEPS
from weldwatch.training.examples import Examples
from weldwatch.training.model_folder import UNETS
from weldwatch.training.recipe_names import RecipeName

# Each stage's steps and learning rate. The steps of mining, calibration and shapes are simulated scenes, and
# those of thresholds are a lab's films.
STAGES = {
    "locator": (20_000, 3e-3),
    "outliner": (120_000, 2e-3),
    "classifier": (STEPS, LEARNING_RATE),
    "mining": (500, 0.0),
    "mixed": (2500, LEARNING_RATE),
    "calibration": (400, 0.0),
    "shapes": (400, 0.0),
    "thresholds": (0, 0.0),
}
_ADAPTING_STEPS, _TILES_AN_ADAPTING_STEP = (100, 600), 3
_FILMS_FOR_A_WHOLE_LESSON = 10


def usual_stages(name: RecipeName, examples: Examples) -> dict[str, tuple[int, float]]:
    if name is RecipeName.FULL:
        return STAGES
    stages = STAGES | {stage: (0, STAGES[stage][1]) for stage in (*UNETS, "classifier", "shapes")}
    if name is RecipeName.SIMULATED:
        return stages | {"mining": (1000, 0.0), "mixed": (900, LEARNING_RATE)}
    steps = int(np.clip(len(examples.training) // _TILES_AN_ADAPTING_STEP, *_ADAPTING_STEPS))
    stages |= {"mining": (300, 0.0), "mixed": (steps, LEARNING_RATE / 3)}
    if lab := examples.lab.films:
        # A few films get a short lesson, or they would be learnt by heart.
        share = min(len(lab) / _FILMS_FOR_A_WHOLE_LESSON, 1)
        locator = round(15 * share) if examples.lab.frames else 0
        stages |= {"locator": (locator, 5e-5), "outliner": (round(300 * share), 1.5e-4)}
        # A calibration that is fitted on simulated seams would undo what the lab's own verdicts taught.
        stages |= {"calibration": (0, 0.0), "thresholds": (min(len(examples.lab.accepted), 40), 0.0)}
        if examples.are_all_reviews:
            stages |= {"mining": (50, 0.0), "mixed": (30, 5e-5)}
    return stages
