"""Many steps in one call, so that a GPU does not wait for the host."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import placement
from prob_psenn_tf.training.batches import Feed

STEPS_ON_A_GPU = 50


def usual_steps() -> int:
    return STEPS_ON_A_GPU if placement.is_on_gpu() else 1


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


def fit(
    model: keras.Model,
    feed: Feed,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    **arguments: Any,
) -> None:
    """Keras's `fit` on the feed's batches, which stops at a loss that is not finite."""
    callbacks = [feed, guard := StopIfNotFinite(), *callbacks]
    if model.steps_per_execution == 1 or tf.distribute.has_strategy():
        keras.Model.fit(model, feed.batches(), callbacks=callbacks, shuffle=False, **arguments)
        return
    places, verbose = feed.places(), arguments.get("verbose", "auto")
    progress = {"verbose": verbose, "epochs": arguments.get("epochs", 1), "steps": len(places)}
    for_the_model = keras.callbacks.CallbackList(
        callbacks, add_history=True, add_progbar=verbose != 0, model=model, **progress
    )
    _OnDevice(model, feed, guard).fit(places, callbacks=for_the_model, shuffle=False, **arguments)


class _OnDevice(keras.Model):
    """Trains `model` from row numbers: each step gathers its batch from a copy on the device."""

    def __init__(self, model: keras.Model, feed: Feed, guard: StopIfNotFinite) -> None:
        super().__init__()
        self.model, self.note, self.history, self.built = model, guard.note, None, True
        # Variables, since a graph would copy constants into itself. A GPU holds no int32 variable.
        images, labels, weights = feed.arrays()
        arrays = [tf.Variable(a, trainable=False) for a in (images, np.int64(labels), weights)]
        self.batch_at = lambda rows: tuple(tf.gather(array, rows) for array in arrays)
        execution = {"steps_per_execution": model.steps_per_execution, "auto_scale_loss": False}
        self.compile(model.optimizer, jit_compile=model.jit_compile, **execution)

    def train_step(self, places: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        step, rows = places
        self.note(logs := self.model.train_step(self.batch_at(rows)), step)
        return logs

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self.model.test_step(data)

    @property
    def metrics(self) -> list[keras.Metric]:
        return self.model.metrics

    @property
    def stop_training(self) -> bool:
        return self.model.stop_training

    @stop_training.setter
    def stop_training(self, value: bool) -> None:
        self.model.stop_training = value
