import numpy as np
import pytest
from sklearn.datasets import load_digits

from prob_psenn_tf.review.suspects import suspicions

X, Y = load_digits(return_X_y=True)


def test_changed_labels_come_out_on_top_with_their_true_classes():
    labels, changed = Y.copy(), np.arange(0, len(Y), 20)
    labels[changed] = (Y[changed] + 1 + np.arange(len(changed)) % 9) % 10
    doubts = suspicions(X, labels, np.arange(len(Y)))
    assert np.isin(changed, np.argsort(-doubts.suspicion)[: len(changed)]).mean() > 0.8
    assert (doubts.suggested[changed] == Y[changed]).mean() > 0.85


def test_neither_an_image_nor_its_copy_vouches_for_its_label():
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(60, 200)), np.arange(60) % 2  # A head could learn these by heart.
    twice = np.tile(np.arange(60), 2)
    assert 0.3 < np.mean(suspicions(x[twice], labels[twice], twice)[0] > 0.5) < 0.7


def test_the_only_image_of_a_class_is_not_judged():
    labels = np.array([*Y[:99], 10])
    assert list(np.flatnonzero(np.isnan(suspicions(X[:100], labels, np.arange(100))[0]))) == [99]


@pytest.mark.parametrize(("apart", "rate"), [(1.5, 0), (1.5, 0.1), (5, 0.05)])
def test_the_models_own_errors_are_counted_and_not_blamed_on_the_labels(apart, rate):
    rng, truth = np.random.default_rng(0), np.arange(3000) % 3
    is_wrong = rng.random(3000) < rate
    labels = np.where(is_wrong, (truth + rng.integers(1, 3, 3000)) % 3, truth)
    features = rng.normal(size=(3000, 3)) + apart * np.eye(3)[truth]
    doubts = suspicions(features, labels, np.arange(3000))
    chances, is_disputed = doubts.chances_wrong(3), doubts.suspicion > 0.5
    own_errors = np.sum(is_disputed & ~is_wrong)
    assert np.sum(1 - chances[is_disputed]) == pytest.approx(own_errors, rel=0.15, abs=5)
    assert np.sum((chances > 0.5) & ~is_wrong) <= np.sum((chances > 0.5) & is_wrong) + 3
    if apart > 2:
        assert np.mean(chances[is_wrong] > 0.5) > 0.95


def test_wrong_labels_that_all_go_to_one_other_class_are_suspects_too():
    rng, truth = np.random.default_rng(0), np.arange(1000) % 6
    is_wrong = rng.random(1000) < 0.15
    features = rng.normal(size=(1000, 6)) + 6 * np.eye(6)[truth]
    chances = suspicions(features, (truth + is_wrong) % 6, np.arange(1000)).chances_wrong(6)
    assert np.mean(chances[is_wrong] > 0.5) > 0.9
    assert np.sum(chances[~is_wrong] > 0.5) < 3
