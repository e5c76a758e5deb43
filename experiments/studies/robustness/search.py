"""Searches for the worst image within `size` grey levels of each pixel of a 0-255 image."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import foolbox
import numpy as np
import tensorflow as tf

from prob_psenn_tf.inputs.batching import never_alone
from prob_psenn_tf.models.classifier import Classifier

_FIRST_STEP, _DECAY, _MOMENTUM = 0.75, 2, 0.7


def misclassified(
    model: Classifier, images: np.ndarray, labels: np.ndarray, size: int, steps: int
) -> np.ndarray:
    """Foolbox's projected gradient descent on the cross-entropy, from a random start."""
    tf.random.set_seed(0)
    target = foolbox.TensorFlowModel(model.graphs.once(_compiled, model), bounds=(0, 255))
    attack = foolbox.attacks.LinfPGD(steps=steps, rel_stepsize=4 / steps)
    pair = tf.cast(images, tf.float32), tf.cast(labels, tf.int64)
    return np.round(attack(target, *pair, epsilons=size)[1]).astype(np.uint8)


def _compiled(model: Classifier) -> Callable[[tf.Tensor], tf.Tensor]:
    return tf.function(model.logits, autograph=False)


@dataclasses.dataclass(frozen=True, eq=False)
class Goal:
    """What an attack wants. Each function is given changed images, and their originals' rows.

    Attributes:
        objective: Also given the attempt's number. Returns what to climb, and what to keep the
            highest of: [B] each.
        success: The judge, from 0 to 1 for each image, on what `assess` says of it.
        attempts: How many searches an image may take.
    """

    objective: Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tuple[tf.Tensor, tf.Tensor]]
    success: Callable[[np.ndarray, np.ndarray], np.ndarray]
    attempts: int = 1

    @functools.cached_property
    def slope(self) -> Any:
        def slope(images: tf.Tensor, *arguments: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.GradientTape() as tape:
                tape.watch(images)
                climbed, worth = self.objective(images, *arguments)
            return tape.gradient(climbed, images), worth

        return tf.function(slope, autograph=False, reduce_retracing=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Found:
    """The most successful image so far for each original."""

    images: np.ndarray
    success: np.ndarray

    @classmethod
    def unchanged(cls, goal: Goal, originals: np.ndarray) -> "Found":
        return cls(originals, goal.success(originals, np.arange(len(originals))).astype(float))


def pursued(goal: Goal, originals: np.ndarray, found: Found, size: int, steps: int) -> Found:
    """Attacks the images on which `found`, of a size no larger, has not wholly succeeded."""
    images, success = found.images.copy(), found.success.copy()
    for attempt in range(goal.attempts):
        if not len(rows := np.flatnonzero(success < 1)):
            break
        new = never_alone(functools.partial(_climb, goal, originals, attempt, size, steps))(rows)
        better = (judged := goal.success(new, rows)) > success[rows]
        images[rows[better]], success[rows[better]] = new[better], judged[better]
    return Found(images, success)


def _climb(
    goal: Goal, originals: np.ndarray, attempt: int, size: int, steps: int, rows: np.ndarray
) -> np.ndarray:
    """Steps along the sign of the gradient's running mean, by less and less.

    Foolbox's descent has one step size and returns its last image, which does not serve a goal that
    lies in a narrow band. The gradient is taken at whole grey levels, as a file would hold them.
    """
    x = originals[rows].astype(np.float32)
    low, high = np.maximum(x - size, 0), np.minimum(x + size, 255)
    best, best_worth, direction = x.copy(), np.full(len(x), -np.inf), np.zeros_like(x)
    for step in range(steps):
        arguments = map(tf.constant, (rounded := np.round(x), rows, attempt))
        gradient, worth = map(np.array, goal.slope(*arguments))
        better = worth > best_worth
        best[better], best_worth[better] = rounded[better], worth[better]
        scale = np.abs(gradient).mean(axis=(1, 2, 3), keepdims=True) + 1e-30
        direction = _MOMENTUM * direction + gradient / scale
        length = _FIRST_STEP * size * (1 - step / steps) ** _DECAY
        x = np.clip(x + length * np.sign(direction), low, high)
    return best.astype(np.uint8)
