"""The least probability that an answer, or a place on a shortlist, needs to keep a promise.

A group counts as one example, as its members tend to be right or wrong together.
"""

import math

import numpy as np

from prob_psenn_tf.decisions.calibration_set import CalibrationSet

CONFIDENCE = 0.9

_STARTS = 3
_DOUBT = (1 - CONFIDENCE) / _STARTS


def for_error_rate(calibration: CalibrationSet, rate: float) -> float:
    """The lowest threshold that is shown to keep the errors under `rate`; infinite if none is.

    This is fixed-sequence testing (Angelopoulos et al., "Learn then Test", 2021). Thresholds are
    tested from high to low, until one fails. A single early error would end that, so there are
    three such sequences, which begin at places that do not depend on the errors.
    """
    thresholds, counts, bounds = _error_bounds(calibration)
    lowest, first = math.inf, needed_for_error_rate(rate)
    if len(counts) and counts[-1] >= first:
        places = np.geomspace(first, max(first, 0.75 * counts[-1]), _STARTS)
        for start in np.searchsorted(counts, places.round()):
            if passed := int(np.argmin(np.append(bounds[start:] <= rate, False))):
                lowest = min(lowest, float(thresholds[start + passed - 1]))
    return lowest


def needed_for_error_rate(rate: float) -> int:
    """The fewest examples that can show `rate`, which they do if none of them is wrong."""
    return math.ceil(math.log(_DOUBT) / math.log1p(-rate))


def lowest_error_rate(calibration: CalibrationSet) -> float | None:
    """The lowest that can be promised, in steps of half a point, up to a half."""
    rates = (step / 200 for step in range(1, 101))
    return next((rate for rate in rates if for_error_rate(calibration, rate) < math.inf), None)


def for_coverage(calibration: CalibrationSet, coverage: float) -> float:
    """Split conformal prediction. The likeliest class is always listed, so it needs nothing."""
    count = len(np.unique(calibration.groups))
    missed = math.floor((1 - coverage) * (count + 1) + 1e-9) - 1
    scores = np.sort(np.where(calibration.right, np.inf, calibration.own))
    return float(scores[missed * len(scores) // count]) if missed >= 0 else 0.0


def needed_for_coverage(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def _error_bounds(calibration: CalibrationSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each falling threshold, the groups that it answers and Clopper and Pearson's bound."""
    from scipy.special import betaincinv  # Slow to import.

    order = np.argsort(-calibration.confidence, kind="stable")
    confidence, is_new = calibration.confidence[order], np.zeros(len(order), bool)
    is_new[np.unique(calibration.groups[order], return_index=True)[1]] = True
    ends = np.flatnonzero(np.diff(confidence, append=-1))  # Ties are answered together.
    counts = np.cumsum(is_new)[ends]
    errors = np.cumsum(~calibration.right[order])[ends] / (ends + 1) * counts
    bounds = betaincinv(errors + 1, np.maximum(counts - errors, 1e-9), 1 - _DOUBT)
    return confidence[ends], counts, bounds
