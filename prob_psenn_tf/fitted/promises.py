"""What a user asks of a model's decisions, and the thresholds that keep to it."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted import abstention, bounds
from prob_psenn_tf.fitted.abstention import REASONS, Decision, Threshold
from prob_psenn_tf.fitted.trials import Trials
from prob_psenn_tf.text import some_of

_NOVEL = 0.01
"""The share of familiar inputs that an error rate sets aside as novel, unless a rate is given."""

_USUAL, _CLEARLY, _FEWEST, _CHANCE = 0.1, 0.35, 20, 1e-3


@dataclasses.dataclass(frozen=True)
class Promise:
    """Each share is from 0 to 1, or `None`.

    Attributes:
        abstain_rate: Of familiar inputs, the share to set aside as novel.
        error_rate: Of the answers, the most that may be wrong.
        coverage: Of the shortlists, the least that must hold the true class.
        per_class: Whether the last two hold for each class.
    """

    abstain_rate: float | None = None
    error_rate: float | None = None
    coverage: float | None = None
    per_class: bool = False

    def __post_init__(self) -> None:
        for name, example in (("abstain_rate", 0.05), ("error_rate", 0.02), ("coverage", 0.95)):
            if (share := getattr(self, name)) is not None and not 0 < share < 1:
                raise InputError(
                    f"Expected `{name}` between 0 and 1, such as {example}. Received: {share}."
                )
        if self.per_class and not self.needs_trials:
            raise InputError("`per_class` needs `error_rate` or `coverage`. Give one of them.")

    def __bool__(self) -> bool:
        return self.needs_trials or self.abstain_rate is not None

    @property
    def needs_trials(self) -> bool:
        return self.error_rate is not None or self.coverage is not None


@dataclasses.dataclass(frozen=True, eq=False)
class Rules:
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
    def of(
        cls, promise: Promise, familiar: np.ndarray, trials: Trials | None, names: Sequence[str]
    ) -> "Rules":
        rate, to_answer, to_list = promise.abstain_rate, None, None
        if rate is None and promise.error_rate:
            rate = max(_NOVEL, abstention.lowest_rate(len(familiar)))
        novelty = Threshold.at(familiar, rate) if rate else None
        if trials and rate and promise.error_rate:
            own = Threshold.at(trials.novelty, max(rate, abstention.lowest_rate(len(trials.own))))
            to_answer = _to_answer(trials.take(trials.novelty <= own.value), promise, names)
        if trials and promise.coverage:
            to_list = _to_list(trials, promise, names)
        return cls(promise, familiar, novelty, to_answer, to_list)

    def decide(self, p: np.ndarray, novelty: np.ndarray, part: np.ndarray) -> Decision | None:
        """From [B, c] probabilities, [B] novelty scores and the index of each one's larger part."""
        if not self.novelty:
            return None
        needed = (np.zeros(p.shape[1]) if self.to_answer is None else self.to_answer)[p.argmax(1)]
        is_novel = novelty > self.novelty.value
        abstain = is_novel | (p.max(axis=1) < needed)
        reason = np.where(abstain, np.take(REASONS, np.where(is_novel, part, -1)), "")
        limits = self.novelty.value, self.novelty.rate, self.promise.error_rate
        return Decision(abstain, novelty, reason, needed, *limits)

    def shortlist(self, p: np.ndarray) -> np.ndarray | None:
        if self.to_list is None:
            return None
        return (p >= self.to_list) | (np.arange(p.shape[1]) == p.argmax(axis=1)[:, None])

    def shift(self, novelty: np.ndarray) -> str | None:
        """Says so if far more of a batch than chance allows is novel."""
        limit = np.quantile(self.familiar, 1 - _USUAL, method="higher")
        new, old = int(np.sum(novelty > limit)), int(np.sum(self.familiar > limit))
        if len(novelty) < _FEWEST or new < _CLEARLY * len(novelty):
            return None
        from scipy.stats import hypergeom  # Slow to import.

        if (
            hypergeom.sf(new - 1, len(novelty) + len(self.familiar), new + old, len(novelty))
            > _CHANCE
        ):
            return None
        return (
            f"These inputs are unlike the training data, so the promised rates no longer hold: "
            f"{new / len(novelty):.0%} of them are more novel than nine in ten familiar ones. "
            "Train on examples like them."
        )


def _to_answer(trials: Trials, promise: Promise, names: Sequence[str]) -> np.ndarray:
    """With `per_class`, the classes with too few answers of their own share one promise."""
    rate, answers = promise.error_rate or 0, trials.answers
    needed = bounds.needed_for_error_rate(rate)
    alone = _have(needed, answers, trials, len(names)) & promise.per_class
    least = np.full(len(names), bounds.for_error_rate(trials.take(~alone[answers]), rate))
    for label in np.flatnonzero(alone):
        least[label] = bounds.for_error_rate(trials.take(answers == label), rate)
    if np.isinf(least).all():
        raise InputError(_cannot_promise(trials, rate, needed, promise.per_class))
    if promise.per_class:
        _warn(names, ~alone & np.isfinite(least), _shared("error rate", needed))
        _warn(names, np.isinf(least), "cannot be shown to keep that rate, and are always set aside")
    return least.astype(np.float32)


def _cannot_promise(trials: Trials, rate: float, needed: int, per_class: bool) -> str:
    count, lowest = len(np.unique(trials.groups)), bounds.lowest_error_rate(trials)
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


def _to_list(trials: Trials, promise: Promise, names: Sequence[str]) -> np.ndarray:
    coverage, count = promise.coverage or 0, len(np.unique(trials.groups))
    if count < (needed := bounds.needed_for_coverage(coverage)):
        raise InputError(
            f"A coverage of {100 * coverage:g}% takes {needed} examples or groups that the model "
            f"has not trained on, and it was tried on {count}. It can promise "
            f"`coverage={math.floor(1000 * count / (count + 1)) / 1000:g}`. For more, add some."
        )
    alone = _have(needed, trials.labels, trials, len(names)) & promise.per_class
    rest = trials.take(~alone[trials.labels])
    shared = rest if len(np.unique(rest.groups)) >= needed else trials
    least = np.full(len(names), bounds.for_coverage(shared, coverage), np.float32)
    for label in np.flatnonzero(alone):
        least[label] = bounds.for_coverage(trials.take(trials.labels == label), coverage)
    _warn(names, ~alone & promise.per_class, _shared("coverage", needed))
    return least


def _have(needed: int, classes: np.ndarray, trials: Trials, count: int) -> np.ndarray:
    """Whether each class has `needed` groups."""
    pairs = np.unique(np.column_stack([classes, trials.groups]), axis=0)
    return np.bincount(pairs[:, 0], minlength=count) >= needed


def _shared(what: str, needed: int) -> str:
    return f"have under the {needed} examples that their own {what} takes, so they share one"


def _warn(names: Sequence[str], which: np.ndarray, what: str) -> None:
    if which.any():
        named = some_of([names[label] for label in np.flatnonzero(which).tolist()], most=8)
        notices.warn(f"These classes {what}: {named}.")
