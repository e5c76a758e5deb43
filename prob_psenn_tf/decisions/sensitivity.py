"""Finds at least a chosen share of a class, by giving it as the answer at a lower probability."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from prob_psenn_tf.decisions import bounds, shares, thresholds
from prob_psenn_tf.decisions.bounds import CONFIDENCE, Outcomes
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Sensitivity
from prob_psenn_tf.errors import InputError

NO_PROBABILITIES = (
    "This model did not keep every class's probability for its held-out examples, which a "
    "`sensitivity` needs beside another or beside an `error_rate`. Calibrate it on new examples."
)


def of(
    wanted: Mapping[str, float],
    calibration: CalibrationSet,
    weights: np.ndarray,
    names: Sequence[str],
) -> tuple[Sensitivity, ...]:
    """An input that reaches several thresholds goes to the class that is named first.

    So each class counts as missed what the earlier ones take, and they share the doubt.
    """
    p, doubt = calibration.all_probabilities(len(names)), (1 - CONFIDENCE) / len(wanted)
    if p is None and len(wanted) > 1:
        raise InputError(NO_PROBABILITIES)
    result, is_taken = [], np.zeros(calibration.count, bool)
    for label, share in shares.by_label("sensitivity", wanted, names).items():
        is_member = calibration.labels == label
        scores = np.where(is_taken, -1, calibration.own_for_thresholds)
        members = Outcomes(scores, calibration.groups, weights).take(is_member)
        threshold = bounds.for_sensitivity(members, share, doubt)
        if threshold is None or threshold < 0:
            raise InputError(_cannot_find(members, names[label], share, doubt))
        false_alarms = None
        if p is not None:
            reaches = p[:, label] >= threshold
            is_called = ~is_taken & (reaches | (calibration.answers == label))
            is_taken |= reaches
            if not is_member.all():
                false_alarms = float(np.average(is_called[~is_member], weights=weights[~is_member]))
        result.append(Sensitivity(label, names[label], share, threshold, false_alarms))
    return tuple(result)


def _cannot_find(members: Outcomes, name: str, share: float, doubt: float) -> str:
    count, fewest = members.effective_count, bounds.fewest_for(1 - share, doubt)
    start = f"A sensitivity of {100 * share:g}% for {name!r} cannot be promised."
    if (members.scores < 0).any() and count >= fewest:
        return f"{start} Too many of it go to a class that is named before it. Ask for less."
    lost = np.mean(members.scores < 0) if count else 1.0
    most = math.floor(100 * (1 - bounds.upper_bound(np.array(lost), count, doubt))) / 100
    fix = f"It can promise {most:g}. For more, add" if most > 0 else "Add"
    return (
        f"{start} That takes {fewest} of its examples or groups that the model has not trained on, "
        f"and there are {thresholds.counted(members)}. {fix} examples of it."
    )
