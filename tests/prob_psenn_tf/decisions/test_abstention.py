import numpy as np
import pytest

from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.decisions.promise import Promise
from tests.helpers import decided


def decide(terms, held_out, rate):
    policy = Policy.of(Promise(rate), CalibrationSet.unlabelled(np.float32(held_out)), ())
    return decided(policy, np.ones_like(terms), terms.sum(axis=1), terms.argmax(axis=1)).decision


@pytest.mark.parametrize(
    ("count", "rate", "expected"), [(20, 0.05, 1), (100, 0.29, 29), (50, 0.05, 2)]
)
def test_of_exchangeable_scores_at_most_the_rate_is_set_aside(count, rate, expected):
    """Each score in turn is the new input, and the others are held out."""
    terms = np.random.default_rng(0).normal(size=(count, 2))
    decisions = [decide(terms[[i]], np.delete(terms.sum(axis=1), i), rate) for i in range(count)]
    assert sum(decision.abstain[0] for decision in decisions) == expected


def test_ties_are_answered_and_the_larger_term_gives_the_reason():
    decision = decide(np.array([[0.5, 0.5], [3, 1], [-1, 4]]), np.ones(19), 0.05)
    assert list(decision.abstain) == [False, True, True]
    assert list(decision.reason) == ["", "unlike the training images", "between two classes"]


@pytest.mark.parametrize(
    ("rate", "message"),
    [(0.05, "lowest abstention rate is 0.0527"), (5, "such as 0.05"), (np.nan, "between 0 and 1")],
)
def test_a_rate_that_cannot_be_kept_is_refused(rate, message):
    with pytest.raises(ValueError, match=message):
        decide(np.ones((1, 2)), np.arange(18), rate)
