import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from prob_psenn_tf import metrics

RNG = np.random.default_rng(0)
PROBABILITIES, LABELS = RNG.dirichlet([0.5] * 4, 300), RNG.integers(0, 4, 300)


def test_nll_confusion_and_recall_match_scikit_learn():
    predicted = PROBABILITIES.argmax(axis=1)
    confusion = metrics.confusion_matrix(LABELS, predicted, 5)
    np.testing.assert_array_equal(confusion, np.eye(5)[LABELS].T @ np.eye(5)[predicted])
    balanced = np.nanmean(metrics.recall(confusion))
    assert balanced == pytest.approx(sk.balanced_accuracy_score(LABELS, predicted))
    nll = metrics.negative_log_likelihood(PROBABILITIES, LABELS)
    assert nll == pytest.approx(sk.log_loss(LABELS, PROBABILITIES))


def test_calibration_error_matches_a_loop_over_bins():
    confidence, correct = PROBABILITIES.max(axis=1), PROBABILITIES.argmax(axis=1) == LABELS
    bins = [(confidence > i / 15) & (confidence <= (i + 1) / 15) for i in range(15)]
    expected = sum(
        b.mean() * abs(correct[b].mean() - confidence[b].mean()) for b in bins if b.any()
    )
    assert metrics.calibration_error(PROBABILITIES, LABELS) == pytest.approx(expected)


def test_ties_in_coverage_count_as_the_mean_over_all_orders():
    score, correct = np.array([1, 0.2, 1, 0.2, 1]), np.array([1, 1, 0, 0, 1], bool)
    orders = [
        list(o) for o in itertools.permutations(range(5)) if (np.diff(score[list(o)]) >= 0).all()
    ]
    expected = np.mean([np.cumsum(correct[o]) / np.arange(1, 6) for o in orders], axis=0)
    np.testing.assert_allclose(metrics.accuracy_by_coverage(score, correct), expected)


def test_detection_matches_scikit_learn_with_ties():
    familiar, foreign = RNG.integers(0, 30, 200), RNG.integers(15, 40, 150)
    is_familiar, score = np.arange(350) < 200, -np.concatenate([familiar, foreign])
    wins = np.sign(foreign[:, None] - familiar).mean() / 2 + 0.5
    assert metrics.auroc(familiar, foreign) == pytest.approx(wins)
    fpr, tpr, _ = sk.roc_curve(is_familiar, score, drop_intermediate=False)
    assert metrics.false_positive_rate(familiar, foreign) == pytest.approx(fpr[tpr >= 0.95][0])


def test_coverage_looks_only_at_an_images_own_class():
    flat = np.ones((1, 2, 2, 1), np.uint8)
    images, prototypes = (
        np.concatenate([flat * v for v in vs]) for vs in ((0, 0, 0), (255, 51, 0))
    )
    distance = metrics.nearest_prototype_distance(
        images, np.arange(3), prototypes, np.array([0, 0, 1])
    )
    np.testing.assert_allclose(distance, [0.2, 0, np.nan])


def test_the_interval_is_wilsons_and_widens_to_that_of_the_groups():
    correct = np.arange(50) < 40
    wilson = stats.binomtest(40, 50).proportion_ci(method="wilson")
    assert metrics.interval(correct, np.arange(50)) == pytest.approx(wilson, abs=1e-6)
    assert metrics.interval(correct.repeat(6), np.arange(300) // 6) == pytest.approx(
        wilson, abs=1e-6
    )


def test_the_interval_covers_the_truth_when_answers_in_a_group_go_together():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        correct = rng.random((40, 6)) < rng.beta(0.8, 0.2, (40, 1))
        low, high = metrics.interval(correct.ravel(), np.arange(240) // 6)
        covered.append(low <= 0.8 <= high)
    assert 0.92 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(("members", "size"), [(10, 1), (40, 1), (15, 6)])
def test_the_interval_of_an_auc_holds_the_truth(members, size):
    rng, truth, held = np.random.default_rng(0), stats.norm.cdf(1.5 / 2**0.5), []
    groups = np.repeat(np.arange(members + 100), size)
    for _ in range(300):
        scores = (rng.normal(size=members + 100) + 1.5 * (np.arange(members + 100) < members))[
            groups
        ]
        low, high = metrics.auc_interval(scores, groups < members, groups)
        held.append(low <= truth <= high)
    assert np.mean(held) >= 0.93


def test_a_rare_class_cannot_hide_in_its_own_calibration_error():
    p = np.array([[0.99, 0.01]] * 990 + [[0.1, 0.9]] * 8)
    labels = np.array([1] * 10 + [0] * 980 + [1, 0, 0, 0] * 2)
    assert metrics.calibration_error(p, labels) < 0.01
    assert metrics.class_calibration_error(p, labels, 1) == pytest.approx(0.65)
