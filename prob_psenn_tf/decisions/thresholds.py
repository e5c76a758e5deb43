"""The probability that each class needs, to be given as an answer or to be put on a shortlist."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.decisions import bounds
from prob_psenn_tf.decisions.bounds import CONFIDENCE, Outcomes
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


class Thresholds(NamedTuple):
    """[c] probabilities, and a sentence on any classes that the promise treats apart."""

    values: np.ndarray
    note: str | None = None


def to_answer(
    answers: Outcomes,
    labels: np.ndarray,
    is_wrong: np.ndarray,
    rate: float,
    per_class: bool,
    names: Sequence[str],
) -> Thresholds:
    """`labels` are the classes that were answered.

    With `per_class`, the classes share the doubt (Bonferroni), so the rate holds for all at once.
    """
    doubt = (1 - CONFIDENCE) / (len(names) if per_class else 1)
    selections = [labels == i for i in range(len(names))] if per_class else [labels >= 0]
    least = [bounds.for_error_rate(answers.take(x), is_wrong[x], rate, doubt) for x in selections]
    values = np.broadcast_to(np.array(least, np.float32), len(names))
    if np.isinf(values).all():
        raise InputError(_cannot_keep_rate(answers, is_wrong, rate, doubt, per_class))
    what = "cannot be shown to keep that error rate, so their answers are always set aside"
    return Thresholds(values, _note(names, np.isinf(values), what))


def _cannot_keep_rate(
    answers: Outcomes, is_wrong: np.ndarray, rate: float, doubt: float, per_class: bool
) -> str:
    count, fewest = round(answers.effective_count), bounds.fewest_for_error_rate(rate, doubt)
    rates = (step / 200 for step in range(1, 101))
    lowest = next((r for r in rates if bounds.for_error_rate(answers, is_wrong, r) < math.inf), 0)
    cause = "too many of its most confident answers were wrong"
    if count < fewest or per_class:
        cause = "has too few" + " without a mistake in any one class" * per_class
    fix = f"It can promise `error_rate={lowest:g}`" if lowest else "It can promise no rate"
    return (
        f"An error rate of {100 * rate:g}% cannot be promised{' for any class' * per_class}. That "
        f"takes at least {fewest} examples or groups that the model gets right without training on "
        f"them. It was tried on {counted(answers)}, and {cause}. "
        f"{fix}{' over all classes' * per_class}. For less, calibrate it on new labelled examples."
    )


def to_list(
    calibration: CalibrationSet,
    weights: np.ndarray,
    coverage: float,
    per_class: bool,
    names: Sequence[str],
) -> Thresholds:
    """The likeliest class is always listed, so a right answer needs nothing."""
    scores = np.where(calibration.right, np.inf, calibration.own_for_thresholds)
    truths = Outcomes(scores, calibration.groups, weights)
    shared, fewest = bounds.for_coverage(truths, coverage), bounds.fewest_for_coverage(coverage)
    if shared is None or shared < 0:
        count, unknown = truths.effective_count, np.average(scores < 0, weights=weights)
        most = math.floor(1000 * (1 - unknown) * count / (count + 1)) / 1000
        cause = f"takes {fewest} examples or groups that the model has not trained on, and it was "
        cause += f"tried on {counted(truths)}"
        if shared is not None:
            cause = f"cannot be promised: {unknown:.1%} of the examples are of unknown classes or "
            cause += "of classes with only one example or group, so more such classes will come"
        raise InputError(
            f"A coverage of {100 * coverage:g}% {cause}. It can promise `coverage={most:g}`. For "
            "more, add examples."
        )
    if not per_class:
        return Thresholds(np.full(len(names), shared, np.float32))
    members = (truths.take(calibration.labels == label) for label in range(len(names)))
    own = [bounds.for_coverage(truths_of_class, coverage) for truths_of_class in members]
    too_few = np.array([least is None or least < 0 for least in own])
    values = np.array([max(least or 0, 0) for least in own], np.float32)
    what = (
        f"have under the {fewest} examples that their own coverage takes, so they are always listed"
    )
    return Thresholds(values, _note(names, too_few, what))


def counted(outcomes: Outcomes) -> str:
    """How many examples or groups there are, and as how many they count if that is fewer."""
    groups, count = len(np.unique(outcomes.groups)), round(outcomes.effective_count)
    return f"{groups}" + f", which count as {count} since they differ in weight" * (count < groups)


def _note(names: Sequence[str], which: np.ndarray, what: str) -> str | None:
    named = [names[label] for label in np.flatnonzero(which).tolist()]
    return f"These classes {what}: {some_of(named, most=8)}." if named else None
