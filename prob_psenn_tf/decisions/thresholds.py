"""The probability that each class needs, to be given as an answer or to be put on a shortlist."""

import math
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.decisions import bounds
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


def to_answer(calibration: CalibrationSet, promise: Promise, names: Sequence[str]) -> np.ndarray:
    """With `per_class`, the classes with too few answers of their own share one promise."""
    rate, answers = promise.error_rate or 0, calibration.answers
    needed = bounds.needed_for_error_rate(rate)
    alone = _have(needed, answers, calibration, len(names)) & promise.per_class
    least = np.full(len(names), bounds.for_error_rate(calibration.take(~alone[answers]), rate))
    for label in np.flatnonzero(alone):
        least[label] = bounds.for_error_rate(calibration.take(answers == label), rate)
    if np.isinf(least).all():
        raise InputError(_cannot_promise(calibration, rate, needed, promise.per_class))
    if promise.per_class:
        _warn(names, ~alone & np.isfinite(least), _shared("error rate", needed))
        _warn(names, np.isinf(least), "cannot be shown to keep that rate, and are always set aside")
    return least.astype(np.float32)


def _cannot_promise(calibration: CalibrationSet, rate: float, needed: int, per_class: bool) -> str:
    count, lowest = len(np.unique(calibration.groups)), bounds.lowest_error_rate(calibration)
    cause = (
        "too many of its most confident answers were wrong" if count >= needed else "has too few"
    )
    fix = f"It can promise `error_rate={lowest:g}`" if lowest else "It can promise no rate"
    return (
        f"An error rate of {100 * rate:g}% cannot be promised{' for any class' * per_class}. That "
        f"takes at least {needed} examples or groups that the model gets right without training on "
        f"them. It was tried on {count}, and {cause}. {fix}{' over all classes' * per_class}. "
        "For less, add labelled examples."
    )


def to_list(calibration: CalibrationSet, promise: Promise, names: Sequence[str]) -> np.ndarray:
    coverage, count = promise.coverage or 0, len(np.unique(calibration.groups))
    if count < (needed := bounds.needed_for_coverage(coverage)):
        raise InputError(
            f"A coverage of {100 * coverage:g}% takes {needed} examples or groups that the model "
            f"has not trained on, and it was tried on {count}. It can promise "
            f"`coverage={math.floor(1000 * count / (count + 1)) / 1000:g}`. For more, add some."
        )
    alone = _have(needed, calibration.labels, calibration, len(names)) & promise.per_class
    rest = calibration.take(~alone[calibration.labels])
    shared = rest if len(np.unique(rest.groups)) >= needed else calibration
    least = np.full(len(names), bounds.for_coverage(shared, coverage), np.float32)
    for label in np.flatnonzero(alone):
        least[label] = bounds.for_coverage(calibration.take(calibration.labels == label), coverage)
    _warn(names, ~alone & promise.per_class, _shared("coverage", needed))
    return least


def _have(needed: int, classes: np.ndarray, calibration: CalibrationSet, count: int) -> np.ndarray:
    """Whether each class has `needed` groups."""
    pairs = np.unique(np.column_stack([classes, calibration.groups]), axis=0)
    return np.bincount(pairs[:, 0], minlength=count) >= needed


def _shared(what: str, needed: int) -> str:
    return f"have under the {needed} examples that their own {what} takes, so they share one"


def _warn(names: Sequence[str], which: np.ndarray, what: str) -> None:
    if which.any():
        named = some_of([names[label] for label in np.flatnonzero(which).tolist()], most=8)
        notices.warn(f"These classes {what}: {named}.")
