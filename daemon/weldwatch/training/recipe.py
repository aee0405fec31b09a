"""Makes a whole model, stage by stage."""

from dataclasses import dataclass, field
from pathlib import Path

from safetensors.numpy import load_file

from weldwatch.errors import InputError
from weldwatch.imaging.tiles import GRAIN_FORM
from weldwatch.models.backend import keras
from weldwatch.models.manifest import Model, read_model, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.training.examples import Examples, described
from weldwatch.training.job import Job
from weldwatch.training.lab_examples import lab_examples
from weldwatch.training.model_folder import start_draft, to_build_on
from weldwatch.training.recipe_names import RecipeName
from weldwatch.training.reviews import Reviews
from weldwatch.training.run import Run
from weldwatch.training.schedule import STAGES, usual_stages

# Fewer tiles than this do more good to a trained classifier than to a new one.
_TILES_FOR_A_NEW_MODEL = 10_000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: RecipeName | None = None
    """None lets the examples decide."""
    tiles: Path | None = None
    reviews: Reviews | None = None
    model_in_use: Path | None = None
    validation_films: tuple[str, ...] = ()
    steps: dict[str, int] = field(default_factory=dict)


def train(recipe: Recipe, run: Run) -> Model:
    run.begin()
    examples = Examples.read(recipe.tiles, recipe.validation_films)
    name = recipe.name or _fitting_recipe(recipe, examples)
    base = read_model(run.start_from or (recipe.model_in_use if name is RecipeName.ADAPT else None))
    goes_on = name is RecipeName.ADAPT or (name is RecipeName.FULL and run.start_from is not None)
    _check(name, recipe, run, base, examples, goes_on=goes_on)
    run.say(f"Recipe: {name}. The classifier starts from {base.manifest.name if goes_on else run.imagenet_name}.")
    backbone = load_file(weights_file(base.folder, "classifier")) if goes_on else run.imagenet_weights()
    reviewed = recipe.reviews and (recipe.reviews.archive, recipe.reviews.hold_out_percent)
    work = run.work_folder(examples.training, name, base.stamp.sha256, goes_on, reviewed, sorted(recipe.steps.items()))
    if recipe.reviews:
        examples = _with_reviews(examples, recipe.reviews, base, work, run)
    _introduce(name, examples, run)

    # A film that is pruned before a run resumes changes the tiles, and with them what can be resumed.
    folder = work / f"{len(examples.training)}-tiles"
    stages = {
        stage: run.stage(stage, recipe.steps.get(stage, steps), rate, folder)
        for stage, (steps, rate) in usual_stages(name, examples).items()
    }
    unets = to_build_on(base)
    job = Job(name, run, base, unets, goes_on, examples, stages, start_draft(work, unets))
    keras.utils.set_random_seed(run.seed)
    return job.finish(job.train_unets() + job.train_classifier(backbone))


def _fitting_recipe(recipe: Recipe, examples: Examples) -> RecipeName:
    plenty = len(examples.training) >= _TILES_FOR_A_NEW_MODEL and not examples.absent_classes
    return RecipeName.FULL if plenty and not recipe.reviews else RecipeName.ADAPT


def _check(name: RecipeName, recipe: Recipe, run: Run, base: Model, examples: Examples, *, goes_on: bool) -> None:
    if unknown := sorted(set(recipe.steps) - set(STAGES)):
        raise InputError(f"there is no stage {unknown[0]!r}: the stages are {', '.join(STAGES)}")
    if goes_on and base.manifest.tile_form != GRAIN_FORM:
        raise InputError(
            f"{base.manifest.name} was made by the paper's recipe, whose classifier takes other tiles, so the "
            f"{name} recipe cannot go on from it: give --start-from another model, such as `shipped`"
        )
    if goes_on and run.imagenet:
        raise InputError(f"the {name} recipe goes on from {base.manifest.name}, so --imagenet would have no effect")
    needed = () if name is RecipeName.FULL else ("mining", "mixed")
    if skipped := [stage for stage in needed + ("calibration",) * (not goes_on) if recipe.steps.get(stage) == 0]:
        raise InputError(f"the {name} recipe cannot do without the stage {skipped[0]}")
    if name is RecipeName.SIMULATED and (known := examples.training.only(read_model(None).manifest.training.films)):
        raise InputError(f"{known.films[0]} in {recipe.tiles} is a film of RIAWELC, which this recipe is to do without")


def _with_reviews(examples: Examples, reviews: Reviews, base: Model, work: Path, run: Run) -> Examples:
    reviewed = lab_examples(reviews.pages, Networks.of(base), work, run.seed, run.report)
    for why, count in reviewed.skipped.most_common():
        run.say(f"Reviewed indications skipped: {count:,} ({why})")
    if not reviewed.seams:
        # The next try must see the reviews that have been added by then.
        (work / "reviews.json").unlink()
        raise InputError("the reviews leave nothing to train on: review more films, or lower --hold-out")
    kept_out = len({page.sha256 for page in reviews.pages if page.held_out})
    run.say(f"Reviewed films: {len(reviewed.films):,} to learn from, and {kept_out:,} kept out to compare models on.")
    return examples.with_reviews(reviewed)


def _introduce(name: RecipeName, examples: Examples, run: Run) -> None:
    if name is RecipeName.FULL and examples.absent_classes:
        raise InputError(f"the full recipe needs training tiles of the class {examples.absent_classes[0]}: try adapt")
    if not examples.training:
        if name is RecipeName.ADAPT and not examples.lab.seams:
            raise InputError("no tile is left to train on, once the kept-out and validation films are set aside")
        return
    run.say(f"Training tiles: {described(examples.training)}")
    if examples.absent_classes and not examples.lab.seams:
        run.say(f"Only simulated tiles stand for {', '.join(examples.absent_classes)}: check these before switching.")
