"""Abstention at a chosen rate, by split conformal prediction on the novelty score."""

import dataclasses
import math

import numpy as np

from prob_psenn_tf.errors import InputError

UNLIKE, IN_ONE_PLACE = "unlike the training images", "strange in one place"
REASONS = (UNLIKE, "between two classes", IN_ONE_PLACE, "too doubtful")
"""One for each term of the novelty score, and one for a probability that is too low."""


@dataclasses.dataclass(frozen=True, eq=False)
class Decision:
    """Whether to answer each input. The arrays are [B], or scalars in an explanation.

    Attributes:
        abstain: Whether the novelty is above the threshold, or the probability below `needed`.
        novelty: The score. Training images average 0.
        reason: Why the model abstains, in words; otherwise "".
        needed: The probability that the answer needs, to keep to `error_rate`; 0 without one.
        threshold: Of the held-out images' scores, the one that gives `rate`.
        rate: The share of familiar inputs that are set aside as novel.
    """

    abstain: np.ndarray
    novelty: np.ndarray
    reason: np.ndarray
    needed: np.ndarray
    threshold: float
    rate: float
    error_rate: float | None

    @classmethod
    def of(
        cls,
        abstain: np.ndarray,
        reason_indices: np.ndarray,
        needed: np.ndarray,
        novelty: np.ndarray,
        threshold: "Threshold",
        error_rate: float | None,
    ) -> "Decision":
        reason = np.where(abstain, np.take(REASONS, reason_indices), "")
        return cls(abstain, novelty, reason, needed, threshold.value, threshold.rate, error_rate)

    def only(self) -> "Decision":
        """The decision on a batch of one, as scalars."""
        return dataclasses.replace(self, **{k: v[0] for k, v in vars(self).items() if np.ndim(v)})

    def sentence(self) -> str:
        verdict = f"Abstains: the input is {self.reason}" if self.abstain else "Answers"
        if self.error_rate and self.novelty <= self.threshold:
            takes = f"an answer needs a probability of {self.needed:.3f}"
            takes = takes if np.isfinite(self.needed) else "this class is never given as an answer"
            return f"{verdict}. For at most {100 * self.error_rate:g}% errors, {takes}."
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
        k = min(math.floor(rate * (len(held_out) + 1) + 1e-9), len(held_out))
        if k == 0:
            raise InputError(
                f"With {len(held_out)} held-out images or groups, the lowest abstention rate is "
                f"{lowest_rate(len(held_out)):g}. Raise the rate, or hold out more."
            )
        return cls(float(np.sort(held_out)[-k]), rate)

    @classmethod
    def by_groups(cls, held_out: np.ndarray, groups: np.ndarray, rate: float) -> "Threshold":
        """The same for a new group, by hierarchical conformal prediction (Lee et al., 2023).

        Each of G groups has the weight 1, and the new one is counted as above every score.
        """
        _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        falling = np.argsort(-held_out, kind="stable")
        allowed = rate * (len(sizes) + 1) - 1
        place = np.searchsorted(np.cumsum(1 / sizes[members[falling]]), allowed + 1e-9)
        return cls(float(held_out[falling[min(int(place), len(falling) - 1)]]), rate)
