"""The second stage: every weight learns, at a low rate."""

from functools import partial

from weldwatch.imaging.tiles import TileForm
from weldwatch.models.backend import keras
from weldwatch.models.topology import Network
from weldwatch.training.loop import Lesson, fit
from weldwatch.training.paper.images import Images
from weldwatch.training.paper.plan import Plan
from weldwatch.training.record import CurvePoint
from weldwatch.training.splits import Fold
from weldwatch.training.stages import Stage


def fine_tune(network: Network, images: Images, fold: Fold, form: TileForm, stage: Stage) -> list[CurvePoint]:
    # Watching a very short run would cost more than the run.
    is_watched = stage.steps >= Plan().steps_an_epoch
    lesson = Lesson(
        batches=partial(images.batch_in_turn, images.training(fold), form),
        loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        classifies=True,
        validation=images.batch(images.validation(fold), form) if is_watched else None,
    )
    return fit(network, lesson, stage)
