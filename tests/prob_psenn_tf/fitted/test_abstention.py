import numpy as np
import pytest

from prob_psenn_tf.fitted.promises import Promise, Rules


def decide(parts, held_out, rate):
    rules = Rules.of(Promise(rate), held_out, None, ())
    return rules.decide(np.ones_like(parts), parts.sum(axis=1), parts.argmax(axis=1))


@pytest.mark.parametrize(
    ("count", "rate", "expected"), [(20, 0.05, 1), (100, 0.29, 29), (50, 0.05, 2)]
)
def test_of_exchangeable_scores_at_most_the_rate_is_set_aside(count, rate, expected):
    """Each score in turn is the new input, and the others are held out."""
    parts = np.random.default_rng(0).normal(size=(count, 2))
    decisions = [decide(parts[[i]], np.delete(parts.sum(axis=1), i), rate) for i in range(count)]
    assert sum(decision.abstain[0] for decision in decisions) == expected


def test_ties_are_answered_and_the_larger_part_gives_the_reason():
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
