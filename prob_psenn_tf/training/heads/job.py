"""What every head is given, and the settings that several share."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import keras

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prototype_classifier import PrototypeClassifier
from prob_psenn_tf.training.callbacks import KeepBest


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """The data to train on, and how to carry that out. The last three change no result.

    Attributes:
        embed: The frozen backbone that the images pass through first, if there is one.
        steps_per_execution: Steps in each call from the host.
        resume: Restores a compiled model and its best epoch, and returns the epochs done.
        for_keras: Arguments of `keras.Model.fit`.
    """

    data: Dataset
    embed: Embedder | None = None
    steps_per_execution: int | None = None
    resume: Callable[[Classifier, KeepBest], int] | None = None
    for_keras: Mapping[str, Any] = dataclasses.field(default_factory=dict)


class Head(Protocol):
    @property
    def held_out(self) -> int:
        """The most training examples that it keeps back to calibrate on."""

    def fit(self, job: Job) -> Classifier:
        """Returns a model that is ready to assess and to explain."""


@dataclasses.dataclass(frozen=True)
class KeptExamples:
    """How many training examples explanations can show, and whether with their pictures."""

    exemplars: int = 2000
    thumbnails: bool = True

    def keep(self, model: PrototypeClassifier, split: Split, inputs: Any = None) -> None:
        if self.exemplars or not model.kind.is_drawn:
            model.keep_examples(split, self.exemplars, self.thumbnails, inputs=inputs)


def check_classes(data: Dataset) -> None:
    """A class needs examples to have prototypes."""
    for label in sorted(set(range(len(data.class_names))) - set(data.train.labels)):
        name = data.class_names[label]
        raise InputError(f"{name!r} has no training image. Add some, or drop it.")


def compile_anew(model: Classifier) -> None:
    """So that the user's own `fit` can train it on."""
    model.compile(keras.optimizers.Adam(1e-4))
    model.optimizer.build(model.trainable_variables)
