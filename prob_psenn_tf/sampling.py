"""Which training images each step sees."""

import math

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.dataset import Split

_FOR_FIVE_PERCENT = 19
"""The fewest held-out scores that give a threshold for a rate of 0.05."""


def hold_out(split: Split, at_most: int) -> tuple[Split, Split]:
    """Returns the images to train on, and a random tenth to set the abstention threshold with.

    A small split gives up as much as a quarter, to reach 19 images. No class loses its last one.
    """
    count = min(at_most, max(len(split) // 10, min(_FOR_FIVE_PERCENT, len(split) // 4)))
    order = np.random.RandomState(0).permutation(len(split))
    _, firsts = np.unique(split.labels[order], return_index=True)
    held = np.isin(np.arange(len(split)), np.delete(order, firsts)[::-1][:count])
    return split.take(~held), split.take(held)


def steps(images: int, batch_size: int, epochs: int, min_steps: int | None) -> int:
    """The steps of one epoch: a pass over the images, or more if the run needs `min_steps`."""
    return max(math.ceil(images / batch_size), math.ceil((min_steps or 0) / epochs))


def order(images: int, length: int, seed: int, epoch: int) -> np.ndarray:
    """`length` indices from shuffled passes. A resumed run repeats them, as they have no state."""
    random = np.random.RandomState([seed, epoch])
    passes = [random.permutation(images) for _ in range(math.ceil(length / images))]
    return np.concatenate(passes)[:length]


def balancing_weights(labels: np.ndarray) -> np.ndarray:
    """A weight for each example, with mean 1, that gives every class the same total."""
    counts = np.bincount(labels)
    return (len(labels) / (len(counts) * counts)).astype(np.float32)[labels]


def batched(arrays: list[tf.Tensor], indices: np.ndarray, batch_size: int) -> tf.data.Dataset:
    """The rows of `arrays`, in batches, in the order of `indices`."""
    options = tf.data.Options()
    options.autotune.enabled = False  # On one core, its thread stalls the end of each epoch.
    batches = tf.data.Dataset.from_tensor_slices(indices).batch(batch_size)
    rows = batches.map(lambda batch: tuple(tf.gather(array, batch) for array in arrays))
    return rows.with_options(options)
