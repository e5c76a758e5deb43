"""What the models with a novelty score share: they decide, explain and can be calibrated anew."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.decisions.shares import ByClass
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted import fresh
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.models.autoencoding import EncodingClassifier


class DecidingClassifier(EncodingClassifier):
    """A subclass writes the first three methods."""

    def check_novelty(self) -> None:
        """Refuses to go on if the novelty score has not been fitted to today's weights."""
        raise NotImplementedError

    def calibration_of(self, split: Split) -> CalibrationSet:
        """The answers to labelled examples that the model has not seen."""
        raise NotImplementedError

    def explanation(self, image: Inputs, promise: Promise) -> Any:
        raise NotImplementedError

    def novelty(self, images: Inputs) -> np.ndarray:
        """Returns how new each image is to the model: [B]. Needs `fit_novelty`.

        Args:
            images: Arrays, PIL images or paths.

        Returns:
            A score for each. Familiar images average 0.

        Examples:
            >>> noise = np.random.default_rng(0).integers(0, 256, (1, 28, 28, 1))
            >>> print(model.novelty(noise) > model.novelty("examples/three.png"))
            [ True]
        """
        self.check_novelty()
        return self.assessment(images, Promise()).scores["novelty"]

    def decide(
        self,
        images: Inputs,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
        sensitivity: ByClass | None = None,
    ) -> Decision:
        """Says which images to set aside, for an abstention rate or an `error_rate`.

        Args:
            images: Arrays, PIL images or paths.
            abstain_rate: As for `assess`.
            error_rate: As for `assess`.
            coverage: As for `assess`.
            per_class: As for `assess`.
            sensitivity: As for `assess`.

        Returns:
            For each image, whether it is set aside, and why.

        Examples:
            >>> model.decide("examples/three.png", 0.05).abstain
            array([False])
        """
        self.check_novelty()
        promise = Promise(abstain_rate, error_rate, coverage, per_class, sensitivity)
        if not (decision := self.assessment(images, promise).decision):
            raise InputError("A decision needs `abstain_rate` or `error_rate`. Give one of them.")
        return decision

    def explain(
        self,
        image: Inputs,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
        sensitivity: ByClass | None = None,
    ) -> Any:
        """Explains one array, PIL image or path, with what `assess` decides for it.

        Args:
            image: One input.
            abstain_rate: As for `assess`.
            error_rate: As for `assess`.
            coverage: As for `assess`.
            per_class: As for `assess`.
            sensitivity: As for `assess`.

        Returns:
            An explanation, which prints as sentences and has `plot()`.

        Examples:
            >>> model.explain("examples/three.png").class_name
            '3'
        """
        return self.explanation(
            image, Promise(abstain_rate, error_rate, coverage, per_class, sensitivity)
        )

    def calibrate(
        self, data: Any, *, groups: ArrayLike | None = None, unseen: bool = False
    ) -> None:
        """Renews every threshold from labelled examples that the model has never seen.

        With independent examples from the source of the inputs to come, the promises are then
        guarantees. No weight and no probability changes.

        Args:
            data: A `Split` whose labels are this model's, or anything that `fit` takes, which is
                used whole. A class that the model does not have counts as an error.
            groups: For data given in Python, one for each example.
            unseen: Vouches that the examples are new, for a model's file that cannot tell.

        Examples:
            >>> model.calibrate(digits.validation, unseen=True)
        """
        self.check_novelty()
        fitted = self.reference.fitted
        if Seen in fitted.left_out and not unseen:
            raise InputError(fresh.CANNOT_TELL)
        split = fresh.labelled(data, groups, self.kind, self.class_names)
        fresh.check(split, self.kind, fitted.seen)
        self.reference.add(self.calibration_of(split))
        self.reference.remember(Seen(np.empty(0, np.uint64), Seen.of(split).digests))
