"""The statistics behind each promise: from held-out outcomes to the threshold that keeps it.

The members of a group tend to be right or wrong together, and at worst they all are. So examples
count as Kish's (1965) effective sample size, with each group's total weight as one weight. Groups
of one size count once each, and a few large groups outweigh many small ones.

The `doubt` of a bound is the chance that it fails: one less its confidence.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

CONFIDENCE = 0.9
_STARTS, _ROUNDING = 3, 1e-9


class Outcomes(NamedTuple):
    """Held-out examples: a probability of each, its group's number, and what it counts for."""

    scores: np.ndarray
    groups: np.ndarray
    weights: np.ndarray

    def take(self, selection: np.ndarray) -> "Outcomes":
        return Outcomes(*(column[selection] for column in self))

    @property
    def effective_count(self) -> float:
        totals = np.bincount(self.groups, self.weights)
        return float(totals.sum() ** 2 / np.square(totals).sum()) if len(totals) else 0.0


def upper_bound(share: np.ndarray, count: np.ndarray | float, doubt: float) -> np.ndarray:
    """On the chance of an event that had `share` in a sample. It fails with probability `doubt`.

    It is Clopper and Pearson's (1934), at an effective `count` as in Korn and Graubard (1998).
    """
    return betaincinv(share * count + 1, np.maximum((1 - share) * count, _ROUNDING), 1 - doubt)


def fewest_for(rate: float, doubt: float) -> int:
    """The fewest examples whose bound can be under `rate`, which it is if none has the event."""
    return math.ceil(math.log(doubt) / math.log1p(-rate))


def fewest_for_error_rate(rate: float, doubt: float = 1 - CONFIDENCE) -> int:
    return fewest_for(rate, doubt / _STARTS)


def for_error_rate(
    answers: Outcomes, is_wrong: np.ndarray, rate: float, doubt: float = 1 - CONFIDENCE
) -> float:
    """The lowest threshold that is shown to keep the errors under `rate`; infinite if none is.

    This is fixed-sequence testing (Angelopoulos et al., "Learn then Test", 2021). Thresholds are
    tested from high to low, until one fails. A single early error would end that, so there are
    three such sequences, which share the doubt and begin at places that the errors do not decide.
    """
    order = np.argsort(-answers.scores, kind="stable")
    answers, is_wrong = answers.take(order), is_wrong[order]
    ends = np.flatnonzero(np.diff(answers.scores, append=-1))  # Ties are answered together.
    counts = _effective_counts_so_far(answers)[ends]
    error_rates = (np.cumsum(answers.weights * is_wrong) / np.cumsum(answers.weights))[ends]
    passes = upper_bound(error_rates, counts, doubt / _STARTS) <= rate

    lowest, fewest = math.inf, fewest_for_error_rate(rate, doubt)
    reached = np.maximum.accumulate(counts + _ROUNDING)
    if len(reached) and reached[-1] >= fewest:
        places = np.geomspace(fewest, max(fewest, 0.75 * reached[-1]), _STARTS).round()
        for start in np.searchsorted(reached, places):
            if passed := int(np.argmin(np.append(passes[start:], False))):
                lowest = min(lowest, float(answers.scores[ends[start + passed - 1]]))
    return lowest


def for_coverage(truths: Outcomes, coverage: float) -> float | None:
    """The highest threshold that enough true classes reach, or `None` with too few examples.

    This is split conformal prediction (Vovk et al., 2005), in the form of conformal risk control
    (Angelopoulos et al., 2022): one more group, as heavy as that of a random example, is taken to
    be missed altogether.
    """
    total = truths.weights.sum()
    new_group = total / truths.effective_count if total else 1
    may_miss = (1 - coverage) * (total + new_group) - new_group + _ROUNDING
    if may_miss < 0:
        return None
    truths = truths.take(np.argsort(truths.scores, kind="stable"))
    return float(truths.scores[np.searchsorted(np.cumsum(truths.weights), may_miss, "right")])


def fewest_for_coverage(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - _ROUNDING)


def for_sensitivity(members: Outcomes, share: float, doubt: float) -> float | None:
    """The highest threshold that `share` of a class is shown to reach, or `None` with too few.

    It is the order statistic of the Neyman-Pearson umbrella algorithm (Tong, Feng and Li, 2018).
    """
    scores = np.sort(members.scores)
    missed = np.arange(len(scores)) / max(len(scores), 1)
    passes = upper_bound(missed, members.effective_count, doubt) <= 1 - share
    return float(scores[passes][-1]) if passes.any() else None


def _effective_counts_so_far(outcomes: Outcomes) -> np.ndarray:
    """Of the first example, of the first two, and so on."""
    by_group = np.argsort(outcomes.groups, kind="stable")
    weights, groups = outcomes.weights[by_group], outcomes.groups[by_group]
    before = np.cumsum(weights) - weights
    before -= before[np.searchsorted(groups, groups)]  # Now within the example's own group.
    added_squares = np.empty(len(weights))
    added_squares[by_group] = np.square(before + weights) - np.square(before)
    return np.square(np.cumsum(outcomes.weights)) / np.cumsum(added_squares)
