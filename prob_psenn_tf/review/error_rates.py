"""The steps of the page's slider: error rates that can be promised, and that each differ."""

import dataclasses
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.review.findings import Findings

_RATES = (*np.arange(1, 20) / 200, *np.arange(10, 31) / 100)


class Steps(NamedTuple):
    """What the slider needs.

    Attributes:
        rates: Rising.
        answered_from: For each image, the index of the first rate at which it is answered. Without
            rates, it is 1 where the model's own decision sets the image aside.
        novel: For each image, the reason if it is set aside as novel, and otherwise "".
        refusal: Why no lower rate can be promised, if one was tried.
    """

    rates: list[float]
    answered_from: np.ndarray
    novel: np.ndarray
    refusal: str | None


def steps(found: Findings, promise: Promise) -> Steps:
    decisions: dict[float, Decision] = {}
    refusals: dict[float, str] = {}
    for rate in (*filter(None, [promise.error_rate]), *map(float, _RATES)):
        try:
            policy = found.model.policy(
                dataclasses.replace(promise, error_rate=rate, coverage=None)
            )
        except InputError as error:
            refusals[rate] = str(error).replace("`", "")
            continue
        if decision := Assessment.of(found.assessment.answers, (), policy).decision:
            decisions[rate] = decision
    kept: list[float] = []
    for rate in decisions:
        pairs = ([decisions[x].abstain for x in sorted((rate, other))] for other in kept)
        if all((strict >= lax).all() and (strict > lax).any() for strict, lax in pairs):
            kept.append(rate)
    lower = [rate for rate in refusals if rate < min(decisions, default=1)]
    refusal = refusals[max(lower)] if lower else None

    shown = [decisions[rate] for rate in kept] or list(filter(None, [found.assessment.decision]))
    answered_from, novel = np.zeros(len(found.groups), int), np.full(len(found.groups), "")
    for decision in shown:
        answered_from += decision.abstain
        novel = np.where(decision.novelty > decision.threshold, decision.reason, "")
    return Steps(sorted(kept), answered_from, novel, refusal)
