"""The second stage: every weight learns, at a low rate."""

import numpy as np

from weldwatch.imaging.tiles import TileForm
from weldwatch.models.backend import keras
from weldwatch.models.topology import Network, Tensor
from weldwatch.training.loop import Batch, fit_in_order, rising_then_falling
from weldwatch.training.paper.images import Images, Numbers
from weldwatch.training.paper.plan import BATCH_SIZE, Plan
from weldwatch.training.record import CurvePoint
from weldwatch.training.splits import Fold
from weldwatch.training.stages import Stage


def fine_tune(
    network: Network, images: Images, fold: Fold, form: TileForm, plan: Plan, stage: Stage
) -> list[CurvePoint]:
    def examples(numbers: Numbers) -> Batch:
        return np.stack([form(images[number]) for number in numbers.tolist()]), images.labels(numbers)

    def batch(step: int) -> Batch:
        epoch, place = divmod(step, plan.steps_an_epoch)
        order = np.random.default_rng([stage.seed, epoch]).permutation(images.training(fold))
        return examples(order[place * BATCH_SIZE : (place + 1) * BATCH_SIZE])

    _hold_statistics(network)
    # Watching a very short run would cost more than the run.
    watched = examples(images.validation(fold)) if stage.steps >= Plan().steps_an_epoch else None
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    return fit_in_order(
        network, loss, batch, stage, keras.optimizers.Adam(fine_tuning_rate(plan)), classifies=True, validation=watched
    )


def fine_tuning_rate(plan: Plan) -> Tensor:
    last_share = 0.01 if plan.fine_tuning_is_short else 1
    return rising_then_falling(plan.highest_rate, plan.fine_tuning_length, plan.rising_steps, last_share)


def _hold_statistics(network: Network) -> None:
    """The head learnt on features under ImageNet's means and variances. Those of a batch would change them all."""
    for layer in network.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.trainable = False
            layer.gamma.trainable = layer.beta.trainable = True
