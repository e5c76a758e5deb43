"""Which training images each step sees."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.training.schedule import Schedule


def order(images: int, length: int, seed: int, epoch: int) -> np.ndarray:
    """`length` indices from shuffled passes. A resumed run repeats them, as they have no state."""
    random = np.random.RandomState([seed, epoch])
    passes = [random.permutation(images) for _ in range(math.ceil(length / images))]
    return np.concatenate(passes)[:length]


def balancing_weights(labels: np.ndarray) -> np.ndarray:
    """A weight for each example, with mean 1, that gives every class the same total."""
    counts = np.bincount(labels)
    return (len(labels) / (len(counts) * counts)).astype(np.float32)[labels]


class Feed(keras.callbacks.Callback):
    """The training batches. As a callback, it shuffles them for each epoch."""

    def __init__(self, schedule: Schedule, split: Split) -> None:
        super().__init__()
        self.schedule, self.split, self.length = schedule, split, len(split)
        if schedule.min_steps is not None:  # A short last batch would upset batch normalisation.
            self.length = schedule.steps(len(split)) // schedule.epochs * schedule.batch_size
        with tf.device("CPU"):
            self.indices = tf.Variable(np.zeros(self.length, np.int64), trainable=False)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.indices.assign(order(len(self.split), self.length, self.schedule.seed, epoch))

    def arrays(self) -> list[np.ndarray]:
        """The images, their labels and their weights."""
        images, labels = np.asarray(self.split.images), self.split.labels
        if self.schedule.class_weight == "balanced":
            return [images, labels, balancing_weights(labels)]
        return [images, labels, np.ones(len(labels), np.float32)]

    def batches(self) -> tf.data.Dataset:
        return _batched(self.arrays(), self.indices, self.schedule.batch_size)

    def places(self) -> tf.data.Dataset:
        """Each step's number, and its rows in `arrays`."""
        return _places(self.indices, self.schedule.batch_size).enumerate()


def in_order(split: Split, batch_size: int) -> tf.data.Dataset:
    return _batched([np.asarray(split.images), split.labels], tf.range(len(split)), batch_size)


def _batched(arrays: list[np.ndarray], indices: tf.Tensor, size: int) -> tf.data.Dataset:
    """The rows of `arrays`, in batches, in the order that `indices` has when they are read."""
    with tf.device("CPU"):
        tensors = list(map(tf.constant, arrays))
    return _places(indices, size).map(lambda at: tuple(tf.gather(t, at) for t in tensors))


def untuned() -> tf.data.Options:
    options = tf.data.Options()
    options.autotune.enabled = False  # Its thread stalls the end of each epoch, for up to seconds.
    return options


def _places(indices: tf.Tensor, size: int) -> tf.data.Dataset:
    places = tf.data.Dataset.range(indices.shape[0]).batch(size)
    return places.map(lambda at: tf.gather(indices, at)).with_options(untuned())
