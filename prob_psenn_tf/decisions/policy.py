"""The thresholds that keep a promise, and the one rule by which `assess` and exports apply them."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.decisions import abstention, thresholds
from prob_psenn_tf.decisions.abstention import REASONS, Decision, Threshold
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise

_NOVEL = 0.01
"""The share of familiar inputs that an error rate sets aside as novel, unless a rate is given."""


class Verdict(NamedTuple):
    """What a policy makes of a batch.

    Attributes:
        abstain: [B] booleans.
        reason: [B] indices into `REASONS`, which mean something only where it abstains.
        needed: [B], the probability that each answer needs.
        shortlist: [B, c] booleans, if a coverage is promised.
    """

    abstain: tf.Tensor
    reason: tf.Tensor
    needed: tf.Tensor
    shortlist: tf.Tensor | None


@dataclasses.dataclass(frozen=True, eq=False)
class Policy:
    """The thresholds for a promise. Those that it does not need are `None`.

    Attributes:
        familiar: The novelty scores of examples that trained nothing.
        novelty: Above it, an input is set aside.
        to_answer: [c], the probability that each class needs as an answer.
        to_list: [c], the probability that puts each class on a shortlist.
    """

    promise: Promise
    familiar: np.ndarray
    novelty: Threshold | None
    to_answer: np.ndarray | None
    to_list: np.ndarray | None

    @classmethod
    def of(cls, promise: Promise, calibration: CalibrationSet, names: Sequence[str]) -> "Policy":
        rate, familiar, to_answer, to_list = promise.abstain_rate, calibration.familiar, None, None
        if rate is None and promise.error_rate:
            rate = max(_NOVEL, abstention.lowest_rate(len(familiar)))
        novelty = Threshold.at(familiar, rate) if rate else None
        if rate and promise.error_rate:
            own_rate = max(rate, abstention.lowest_rate(calibration.count))
            is_familiar = calibration.novelty <= Threshold.at(calibration.novelty, own_rate).value
            to_answer = thresholds.to_answer(calibration.take(is_familiar), promise, names)
        if promise.coverage:
            to_list = thresholds.to_list(calibration, promise, names)
        return cls(promise, familiar, novelty, to_answer, to_list)

    def apply(self, answers: Answers) -> Verdict:
        p = answers.probabilities
        labels, confidence = tf.argmax(p, axis=1), tf.reduce_max(p, axis=1)
        needed = tf.zeros_like(confidence)
        if self.to_answer is not None:
            needed = tf.gather(self.to_answer, labels)
        # An overflow gives NaN, which is not familiar. No converter can turn this form round.
        limit = self.novelty.value if self.novelty else np.inf
        is_familiar = tf.reduce_all(answers.scores["novelty"][:, None] <= limit, axis=1)
        too_doubtful = tf.constant(len(REASONS) - 1, tf.int64)
        shortlist = None
        if self.to_list is not None:
            shortlist = (p >= self.to_list) | (labels[:, None] == np.arange(len(self.to_list)))
        return Verdict(
            abstain=~(is_familiar & (confidence >= needed)),
            reason=tf.where(is_familiar, too_doubtful, answers.larger_novelty_term),
            needed=needed,
            shortlist=shortlist,
        )

    def decision(self, verdict: Verdict, novelty: np.ndarray) -> Decision | None:
        """A verdict in arrays and words, if the promise sets anything aside."""
        if not self.novelty:
            return None
        abstain = np.asarray(verdict.abstain)
        return Decision(
            abstain=abstain,
            novelty=novelty,
            reason=np.where(abstain, np.take(REASONS, verdict.reason), ""),
            needed=np.asarray(verdict.needed),
            threshold=self.novelty.value,
            rate=self.novelty.rate,
            error_rate=self.promise.error_rate,
        )
