"""Error rates and shortlists, on made-up answers whose true error rate is known."""

import numpy as np
import pytest
from scipy import stats

from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions import bounds, shift
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.errors import InputError
from tests.helpers import decided

NAMES = ("a", "b", "c")


def answers(count, seed, shares=(1, 1, 1)):
    """Calibrated: each label is drawn from its own probabilities."""
    rng = np.random.default_rng(seed)
    p = np.float32(rng.dirichlet(0.06 * np.array(shares), count))
    return (
        p,
        (rng.random((count, 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1),
        rng.normal(size=count),
    )


def policy(p, labels, novelty, groups=None, **promise):
    calibration = CalibrationSet.of(Split(p, labels, groups=groups), p, novelty)
    return Policy.of(Promise(**promise), calibration, NAMES)


def test_the_true_error_rate_exceeds_the_promise_in_under_a_tenth_of_the_trainings():
    p, _, novelty = answers(50_000, 999)
    rates, shares = [], []
    for seed in range(100):
        decision = decided(policy(*answers(1500, seed), error_rate=0.03), p, novelty).decision
        rates.append(1 - p.max(axis=1)[~decision.abstain].mean())
        shares.append(1 - decision.abstain.mean())
    rising = np.sort(1 - p.max(axis=1))
    best = np.mean(np.cumsum(rising) / np.arange(1, len(p) + 1) <= 0.03)
    assert np.mean(np.array(rates) > 0.03) <= 0.1
    assert np.mean(shares) > best - 0.1


def test_the_bound_is_clopper_and_pearsons_and_a_group_counts_once():
    fewest = bounds.fewest_for_error_rate(0.02)
    assert stats.binom.pmf(0, fewest, 0.02) <= 0.1 / 3 < stats.binom.pmf(0, fewest - 1, 0.02)
    alike = bounds.Outcomes(np.full(600, 0.9), np.arange(600), np.ones(600))
    for wrong in range(12):
        is_shown = stats.binom.cdf(wrong, 600, 0.02) <= 0.1 / 3
        assert np.isfinite(bounds.for_error_rate(alike, np.arange(600) < wrong, 0.02)) == is_shown
    p, labels = np.tile(np.float32([0.9, 0.1, 0]), (600, 1)), np.zeros(600, int)
    with pytest.raises(InputError, match=f"at least {fewest} .* tried on 100.*`error_rate=0.035`"):
        policy(p, labels, np.zeros(600), np.arange(600) // 6, error_rate=0.02)


def test_a_few_large_groups_outweigh_many_small_ones():
    sizes = np.array([200] * 5 + [1] * 295)
    groups = np.repeat(np.arange(300), sizes)
    p = np.tile(np.float32([0.9, 0.1, 0]), (len(groups), 1))
    kish = round(sizes.sum() ** 2 / np.sum(sizes**2))
    with pytest.raises(InputError, match=f"300, which count as {kish} "):
        policy(p, 0 * groups, np.zeros(len(p)), groups, error_rate=0.05)


def test_the_effective_count_of_each_beginning_is_kishs():
    rng = np.random.default_rng(0)
    outcomes = bounds.Outcomes(rng.random(60), rng.integers(0, 9, 60), rng.random(60))
    expected = [outcomes.take(slice(end)).effective_count for end in range(1, 61)]
    np.testing.assert_allclose(bounds._effective_counts_so_far(outcomes), expected)


@pytest.mark.parametrize("count", [10, 21, 22, 40, 500])
def test_a_sensitivitys_threshold_is_the_binomial_order_statistic(count):
    members = bounds.Outcomes(np.arange(count), np.arange(count), np.ones(count))
    allowed = [missed for missed in range(count) if stats.binom.cdf(missed, count, 0.1) <= 0.1]
    assert bounds.for_sensitivity(members, 0.9, 0.1) == max(allowed, default=None)


def test_a_novel_input_is_set_aside_however_confident():
    p, novelty = np.float32([[1, 0, 0], [1, 0, 0], [0.4, 0.3, 0.3]]), np.array([0, 9, 0])
    decision = decided(policy(*answers(2000, 0), error_rate=0.03), p, novelty).decision
    assert list(decision.reason) == ["", "unlike the training images", "too doubtful"]


def test_a_shortlist_covers_as_asked_and_is_never_empty():
    p, labels, _ = answers(20_000, 999)
    lists = np.array(
        [
            decided(policy(*answers(300, s), coverage=0.97), p, 0 * labels).shortlist
            for s in range(60)
        ]
    )
    assert lists.any(axis=2).all()
    assert 0.969 <= lists[:, np.arange(len(p)), labels].mean() <= 0.977
    with pytest.raises(InputError, match="takes 19 .* `coverage=0.909`"):
        policy(*answers(10, 0), coverage=0.95)


def test_per_class_holds_for_a_rare_class_and_names_one_that_is_too_small():
    (p, labels, novelty), known = answers(60_000, 1, (4, 4, 0.3)), answers(30_000, 0, (4, 4, 0.3))
    overall, each = (policy(*known, coverage=0.95, per_class=own) for own in (False, True))
    assert decided(overall, p, novelty).shortlist[labels == 2, 2].mean() < 0.9
    assert all(decided(each, p, novelty).shortlist[labels == i, i].mean() > 0.935 for i in range(3))
    decision = decided(policy(*known, error_rate=0.1, per_class=True), p, novelty).decision
    for i in range(3):
        assert np.mean(labels[~decision.abstain & (p.argmax(axis=1) == i)] != i) < 0.11
    few = policy(*answers(300, 0, (4, 4, 0.3)), coverage=0.95, per_class=True)
    for _ in range(2):
        assessment = decided(few, p[:5], novelty[:5])
        assert "always listed: c" in assessment.warning
        assert assessment.shortlist[:, 2].all()


def test_only_a_batch_that_is_clearly_unlike_the_training_data_is_reported():
    own, rng = policy(*answers(500, 0), coverage=0.9), np.random.default_rng(1)
    assert not any(shift.warning(rng.normal(size=size), own.familiar) for size in range(300))
    assert "no longer hold" in shift.warning(rng.normal(2, size=30), own.familiar)


@pytest.mark.parametrize(
    "promise",
    [
        {"error_rate": 2},
        {"coverage": 0},
        {"per_class": True},
        {"sensitivity": "ill"},
        {"sensitivity": {"ill": 90}},
    ],
)
def test_a_promise_that_means_nothing_is_refused(promise):
    with pytest.raises(InputError, match=next(iter(promise))):
        Promise(**promise)


@pytest.mark.parametrize("seed", range(5))
def test_spread_probabilities_are_probabilities_in_their_order_whatever_the_labels(seed):
    p, labels, _ = answers(300, seed, (9, 1, 0.2))
    labels = (labels + seed * (p.max(axis=1) > 0.9)) % 3
    spread = Scaling().fitted_to(p, labels, np.ones(300)).spread(p)
    assert spread.min() > 0
    np.testing.assert_allclose(spread.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(spread.argmax(axis=1), p.argmax(axis=1))
