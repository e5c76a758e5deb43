"""Abstention at a chosen rate, by split conformal prediction on the novelty score."""

import dataclasses
import math

import numpy as np

from prob_psenn_tf.errors import InputError

REASONS = ("unlike the training images", "between two classes")
"""One for each part of the novelty score."""


@dataclasses.dataclass(frozen=True, eq=False)
class Decision:
    """Whether to answer each input. The arrays are [B], or scalars in an explanation.

    Attributes:
        abstain: Whether the novelty is above the threshold.
        novelty: The score. Training images average 0.
        reason: The larger part of the score, in words, where the model abstains; otherwise "".
        threshold: Of the held-out images' scores, the one that gives `rate`.
        rate: The share of familiar inputs that was asked for.
    """

    abstain: np.ndarray
    novelty: np.ndarray
    reason: np.ndarray
    threshold: float
    rate: float

    def only(self) -> "Decision":
        """The decision on a batch of one, as scalars."""
        return Decision(self.abstain[0], self.novelty[0], self.reason[0], self.threshold, self.rate)

    def sentence(self) -> str:
        verdict = f"Abstains: the input is {self.reason}" if self.abstain else "Answers"
        return (
            f"{verdict}. Novelty {self.novelty:.2f} is {'' if self.abstain else 'not '}above "
            f"{self.threshold:.2f}, the threshold for a rate of {100 * self.rate:g}%."
        )


def lowest_rate(count: int) -> float:
    """The lowest rate that `count` held-out scores give a threshold for, rounded up."""
    return math.ceil(1e4 / (count + 1)) / 1e4


@dataclasses.dataclass(frozen=True)
class Threshold:
    """The novelty above which a model abstains, and the share of familiar inputs that this is."""

    value: float
    rate: float

    @classmethod
    def at(cls, held_out: np.ndarray, rate: float) -> "Threshold":
        """The k-th highest of n held-out scores, for k = floor(rate (n + 1)).

        A new score from their distribution exceeds it with probability k / (n + 1), at most `rate`.
        """
        if not 0 < rate < 1:
            raise InputError(f"Expected a rate between 0 and 1, such as 0.05. Received: {rate}.")
        k = min(math.floor(rate * (len(held_out) + 1) + 1e-9), len(held_out))
        if k == 0:
            raise InputError(
                f"With {len(held_out)} held-out images, the lowest abstention rate is "
                f"{lowest_rate(len(held_out)):g}. Raise the rate, or hold out more."
            )
        return cls(float(np.sort(held_out)[-k]), rate)

    def decide(self, novelty: np.ndarray, part: np.ndarray) -> Decision:
        """Decides on [B] novelty scores, given the index of each one's larger part."""
        abstain = novelty > self.value
        reason = np.where(abstain, np.take(REASONS, part), "")
        return Decision(abstain, novelty, reason, self.value, self.rate)
