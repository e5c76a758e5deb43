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


def one_for_each_group(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """As many scores as there are groups, from which a `Threshold` holds for a new group too.

    Each group counts once, and the k-th highest is the score that (k - 1) groups' worth exceed.
    That is hierarchical conformal prediction (Lee, Barber and Willett, 2023), rounded safely.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    falling = np.argsort(-scores, kind="stable")
    reached = np.cumsum(1 / sizes[members[falling]])
    return scores[falling][np.searchsorted(reached, np.arange(len(sizes)) + 1e-9)].astype(
        np.float32
    )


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
