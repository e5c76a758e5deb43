"""The steps of the page's slider: error rates that can be promised, and that each differ."""

import contextlib
import dataclasses

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.review.findings import Findings

_RATES = (*np.arange(1, 20) / 200, *np.arange(10, 31) / 100)


def steps(found: Findings, promise: Promise) -> tuple[list[float], np.ndarray]:
    """The rising rates, and for each image the index of the first at which it is answered.

    Without rates, that is 1 where the model's own decision sets the image aside.
    """
    aside, asked = {}, [promise.error_rate] if promise.error_rate else []
    for rate in (*asked, *map(float, _RATES)):
        with contextlib.suppress(InputError), notices.muted():
            policy = found.model.policy(
                dataclasses.replace(promise, error_rate=rate, coverage=None)
            )
            if decision := Assessment.of(found.assessment.answers, (), policy).decision:
                aside[rate] = decision.abstain
    kept: list[float] = []
    for rate in aside:
        pairs = ((aside[min(rate, other)], aside[max(rate, other)]) for other in kept)
        if all((strict >= lax).all() and (strict > lax).any() for strict, lax in pairs):
            kept.append(rate)
    own = (
        found.assessment.decision.abstain
        if found.assessment.decision
        else np.zeros(len(found.groups))
    )
    return sorted(kept), np.sum([aside[rate] for rate in kept] or [own], axis=0, dtype=int)
