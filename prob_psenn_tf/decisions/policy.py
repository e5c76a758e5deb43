"""The thresholds that keep a promise, and the one rule by which `assess` and exports apply them."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.decisions import abstention, sensitivity, shares, thresholds
from prob_psenn_tf.decisions.abstention import REASONS, Decision, Threshold
from prob_psenn_tf.decisions.bounds import Outcomes
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise, Sensitivity
from prob_psenn_tf.decisions.thresholds import Thresholds
from prob_psenn_tf.errors import InputError

_NOVEL = 0.01
"""The share of familiar inputs that an error rate sets aside as novel, unless a rate is given."""

_NO_LABELS = (
    "`error_rate`, `coverage` and `sensitivity` need held-out examples with labels, and this model "
    "kept none. Train it again, or calibrate it on labelled examples that it has never seen."
)


class Verdict(NamedTuple):
    """What a policy makes of a batch.

    Attributes:
        labels: [B], the answers.
        abstain: [B] booleans.
        reason: [B] indices into `REASONS`, which mean something only where it abstains.
        needed: [B], the probability that each answer needs.
        shortlist: [B, c] booleans, if a coverage is promised.
    """

    labels: tf.Tensor
    abstain: tf.Tensor
    reason: tf.Tensor
    needed: tf.Tensor
    shortlist: tf.Tensor | None


@dataclasses.dataclass(frozen=True, eq=False)
class Policy:
    """The thresholds for a promise. Those that it does not need are `None`.

    Attributes:
        familiar: The novelty scores of examples that trained nothing.
        sensitivities: The classes that are answered from a lower probability.
        novelty: Above it, an input is set aside.
        to_answer: [c], the probability that each class needs as an answer.
        to_list: [c], the probability that puts each class on a shortlist.
    """

    promise: Promise
    familiar: np.ndarray
    sensitivities: tuple[Sensitivity, ...]
    novelty: Threshold | None
    to_answer: Thresholds | None
    to_list: Thresholds | None

    @classmethod
    def of(
        cls,
        promise: Promise,
        calibration: CalibrationSet,
        names: Sequence[str],
        stated_shares: Sequence[float] = (),
    ) -> "Policy":
        if promise.needs_labels and not calibration.count:
            raise InputError(_NO_LABELS)
        rate, familiar = promise.abstain_rate, calibration.familiar
        if rate is None and promise.error_rate:
            rate = max(_NOVEL, abstention.lowest_rate(len(familiar)))
        novelty = Threshold.at(familiar, rate) if rate else None
        weights = calibration.weights(stated_shares if promise.needs_labels else ())

        sensitivities: tuple[Sensitivity, ...] = ()
        to_answer = to_list = None
        if promise.sensitivity:
            wanted = shares.parse("sensitivity", promise.sensitivity)
            sensitivities = sensitivity.of(wanted, calibration, weights, names)
        if novelty and promise.error_rate:
            labels, confidence = _held_out_answers(calibration, sensitivities, len(names))
            # An example that could not be held out is an error, however novel it looks.
            kept = (calibration.novelty <= novelty.value) | calibration.seen
            answers = Outcomes(confidence, calibration.groups, weights).take(kept)
            is_wrong = (labels != calibration.labels) | calibration.seen
            if sensitivities:  # A relabelled example's other label may now be the worse.
                is_wrong |= calibration.corrected
            to_answer = thresholds.to_answer(
                answers, labels[kept], is_wrong[kept], promise.error_rate, promise.per_class, names
            )
        if promise.coverage:
            to_list = thresholds.to_list(
                calibration, weights, promise.coverage, promise.per_class, names
            )
        return cls(promise, familiar, sensitivities, novelty, to_answer, to_list)

    @property
    def notes(self) -> list[str]:
        """On the classes that the promise treats apart."""
        return [own.note for own in (self.to_answer, self.to_list) if own and own.note]

    def apply(self, answers: Answers) -> Verdict:
        p = answers.probabilities
        labels = _labels(p, self.sensitivities)
        confidence = tf.gather(p, labels, batch_dims=1)
        needed = tf.zeros_like(confidence)
        if self.to_answer is not None:
            needed = tf.gather(self.to_answer.values, labels)
        # An overflow gives NaN, which must not pass. Converters would rewrite a bare
        # ~(x <= limit) as x > limit, which lets it.
        limit = self.novelty.value if self.novelty else np.inf
        is_familiar = tf.reduce_all(answers.scores["novelty"][:, None] <= limit, axis=1)
        too_doubtful = tf.constant(len(REASONS) - 1, tf.int64)
        shortlist = None
        if self.to_list is not None:
            classes = np.arange(len(self.to_list.values))
            is_first = (tf.argmax(p, axis=1)[:, None] == classes) | (labels[:, None] == classes)
            shortlist = is_first | (p >= self.to_list.values)
        return Verdict(
            labels=labels,
            abstain=~(is_familiar & (confidence >= needed)),
            reason=tf.where(is_familiar, too_doubtful, answers.larger_novelty_term),
            needed=needed,
            shortlist=shortlist,
        )

    def decision(self, verdict: Verdict, novelty: np.ndarray) -> Decision | None:
        """A verdict in arrays and words, if the promise sets anything aside."""
        if not self.novelty:
            return None
        arrays = (np.asarray(x) for x in (verdict.abstain, verdict.reason, verdict.needed))
        abstain, reason, needed = arrays
        return Decision.of(abstain, reason, needed, novelty, self.novelty, self.promise.error_rate)


def _labels(p: tf.Tensor, sensitivities: Sequence[Sensitivity]) -> tf.Tensor:
    """The first class that reaches its sensitivity's threshold, and otherwise the likeliest."""
    labels = tf.argmax(p, axis=1)
    for one in reversed(sensitivities):
        labels = tf.where(
            p[:, one.label] >= one.threshold, tf.constant(one.label, tf.int64), labels
        )
    return labels


def _held_out_answers(
    calibration: CalibrationSet, sensitivities: Sequence[Sensitivity], classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The class that each would be given, and its probability."""
    if not sensitivities:
        return calibration.answers, calibration.confidence_for_thresholds
    if (p := calibration.all_probabilities(classes)) is None:
        raise InputError(sensitivity.NO_PROBABILITIES)
    labels = _labels(p, sensitivities).numpy()
    return labels, p[np.arange(len(p)), labels]
