import itertools

import numpy as np
import pytest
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
