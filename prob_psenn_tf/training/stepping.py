"""Many steps in one call, so that a GPU does not wait for the host."""

import contextlib
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.training.batches import Feed

STEPS_ON_A_GPU = 50


def usual_steps() -> int:
    return STEPS_ON_A_GPU if tf.config.get_visible_devices("GPU") else 1


class StopIfNotFinite(keras.callbacks.Callback):
    """Names the first step whose loss is not finite, and its terms.

    One step later, the weights have spread a NaN to every term. So where a call takes many steps,
    each of them makes a `note`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.first: Any = None

    def note(self, logs: dict[str, tf.Tensor], step: tf.Tensor) -> None:
        values = tf.stack([tf.cast(value, tf.float32) for value in (step, *logs.values())])
        if self.first is None:
            with tf.init_scope():
                self.names, self.first = (
                    list(logs),
                    tf.Variable(np.zeros(len(logs) + 1, np.float32)),
                )
        self.first.assign(
            tf.where(tf.reduce_all(tf.math.is_finite(self.first)), values, self.first)
        )

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if np.isfinite(logs["loss"]):
            return
        if self.first is not None and not np.isfinite(first := self.first.numpy()).all():
            batch, logs = int(first[0]), dict(zip(self.names, first[1:], strict=True))
        terms = [name for name in logs if name != "loss" and not np.isfinite(logs[name])]
        raise FloatingPointError(
            f"The loss is not finite in epoch {self.epoch + 1}, step {batch + 1}: "
            f"{', '.join(terms) or 'the weighted sum of its terms'}. "
            "Lower `learning_rate` or the loss weights."
        )

    on_test_batch_end = on_train_batch_end


@contextlib.contextmanager
def batches_for(
    model: keras.Model, feed: Feed, guard: StopIfNotFinite
) -> Iterator[tf.data.Dataset]:
    """Yields what to fit on. With many steps to a call, each gathers its batch on the device."""
    if model.steps_per_execution == 1 or tf.distribute.has_strategy():
        yield feed.batches()
        return
    # Variables, since a graph would copy constants into itself. A GPU holds no int32 variable.
    images, labels, weights = feed.arrays()
    arrays = [tf.Variable(a, trainable=False) for a in (images, labels.astype(np.int64), weights)]
    train_step = model.train_step

    def gathering(places: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        step, indices = places
        logs = train_step(tuple(tf.gather(array, indices) for array in arrays))
        guard.note(logs, step)
        return logs

    model.train_step = gathering
    try:
        yield feed.places()
    finally:
        del model.train_step
        model.train_function = None
