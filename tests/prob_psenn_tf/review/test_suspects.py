import numpy as np
from sklearn.datasets import load_digits

from prob_psenn_tf.review.suspects import suspicions

X, Y = load_digits(return_X_y=True)


def test_changed_labels_come_out_on_top_with_their_true_classes():
    labels, changed = Y.copy(), np.arange(0, len(Y), 20)
    labels[changed] = (Y[changed] + 1 + np.arange(len(changed)) % 9) % 10
    suspicion, suggested = suspicions(X, labels, np.arange(len(Y)))
    assert np.isin(changed, np.argsort(-suspicion)[: len(changed)]).mean() > 0.8
    assert (suggested[changed] == Y[changed]).mean() > 0.85


def test_neither_an_image_nor_its_copy_vouches_for_its_label():
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(60, 200)), np.arange(60) % 2  # A head could learn these by heart.
    twice = np.tile(np.arange(60), 2)
    assert 0.3 < np.mean(suspicions(x[twice], labels[twice], twice)[0] > 0.5) < 0.7


def test_the_only_image_of_a_class_is_not_judged():
    labels = np.array([*Y[:99], 10])
    assert list(np.flatnonzero(np.isnan(suspicions(X[:100], labels, np.arange(100))[0]))) == [99]
