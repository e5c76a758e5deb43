"""The defence under attack: an input is set aside if any of the model's scores is high."""

import dataclasses

import numpy as np
import tensorflow as tf

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.decisions.abstention import Threshold, lowest_rate
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.terms import f32

RATE = 0.05
"""The share of unchanged images that each score sets aside."""


@dataclasses.dataclass(frozen=True, eq=False)
class Alarms:
    """A model's thresholds, and a smooth stand-in for them that an attack can climb.

    Attributes:
        limits: The threshold of each score.
        least_lead: A `lead` that is just enough for the entropies and U_A, which fall as it grows.
        farthest: [c], the distance to each class at which U_E reaches its threshold.
        units: The spread of each margin of `slack` over unchanged images.
    """

    limits: dict[str, float]
    least_lead: float
    farthest: np.ndarray | None
    units: dict[str, float]

    @classmethod
    def of(cls, model: Classifier, validation: np.ndarray) -> "Alarms":
        """Novelty has the threshold that `abstain_rate` gives it."""
        assessment, fitted = model.assess(validation), model.reference.fitted
        scores = assessment.scores | (
            {"novelty": fitted.calibration.familiar} if fitted.calibration else {}
        )
        limits = {
            name: Threshold.at(values, max(RATE, lowest_rate(len(values)))).value
            for name, values in scores.items()
        }
        farthest = None
        if fitted.distances:
            share = limits["explanation_epistemic"]
            farthest = np.array([np.quantile(own, share) for own in fitted.distances.by_class])
        alarms = cls(limits, 0.0, farthest, {})
        margins = alarms._margins(assessment.answers, assessment.labels)
        least_lead = np.quantile(margins["lead"][~alarms.set_aside(assessment)], RATE)
        units = {name: float(np.std(margin)) + 1e-6 for name, margin in margins.items()}
        return cls(limits, float(least_lead), farthest, units)

    def raised(self, assessment: Assessment) -> dict[str, np.ndarray]:
        return {name: assessment.scores[name] > limit for name, limit in self.limits.items()}

    def set_aside(self, assessment: Assessment) -> np.ndarray:
        return np.any(list(self.raised(assessment).values()), axis=0)

    def slack(self, answers: Answers, classes: tf.Tensor) -> tf.Tensor:
        """[B, margins], about all positive where the model answers `classes` with no alarm."""
        margins = self._margins(answers, classes)
        return tf.stack([margin / self.units[name] for name, margin in margins.items()], axis=1)

    def _margins(self, answers: Answers, classes: tf.Tensor) -> dict[str, tf.Tensor]:
        margins = {"lead": lead(answers.logits, classes) - self.least_lead}
        if self.farthest is not None:
            farthest = f32(tf.gather(self.farthest, classes))
            margins["nearness"] = tf.math.log(farthest / (answers.nearest_distance + 1e-12))
        if "novelty" in answers.scores:
            margins["novelty"] = self.limits["novelty"] - answers.scores["novelty"]
        return margins


def lead(logits: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
    """How far each input's class is ahead of the likeliest other one: [B]."""
    others = logits + tf.one_hot(classes, logits.shape[1], -np.inf, 0.0)
    return tf.gather(logits, classes, batch_dims=1) - tf.reduce_max(others, axis=1)
