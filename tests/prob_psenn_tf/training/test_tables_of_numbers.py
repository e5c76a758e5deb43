"""Tables of numbers in Python: named columns, far-off columns, and more columns than rows."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist
from sklearn.covariance import ledoit_wolf

import prob_psenn_tf as pp
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.fitted import whitening
from prob_psenn_tf.training.heads import posterior

RANDOM, LABELS = np.random.default_rng(0), np.arange(120) % 2


@pytest.mark.slow
def test_columns_are_matched_by_name_and_every_row_trains(tmp_path):
    frame = pd.DataFrame(RANDOM.normal(size=(120, 3)), columns=["a", "b", 7])
    frame["a"] += 9 * LABELS
    frame["b"] -= 9 * LABELS
    pp.fit((frame, LABELS), verbose=0).save(tmp_path / "m.keras", examples=True)
    model, other = pp.load(tmp_path / "m.keras"), frame[[7, "b", "a"]].assign(note="text")
    assert len(model.reference.fitted.examples.labels) == 120
    np.testing.assert_array_equal(model.assess(other).labels, LABELS)
    np.testing.assert_array_equal(model.predict(other, verbose=0).argmax(axis=1), LABELS)
    assert [model.explain(other.iloc[1]).label, model.explain(other.iloc[[2]]).label] == [1, 0]
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        model.assess(other.drop(columns="b"))


@pytest.mark.slow
@pytest.mark.parametrize(("start", "spread"), [(1.7e9, 10), (1.7e9, 1000), (1.7e18, 10**10)])
def test_a_column_of_timestamps_counts_through_every_door(start, spread, tmp_path):
    times = start + spread * (RANDOM.normal(size=120) + 8 * LABELS)
    x = np.column_stack([times, RANDOM.normal(size=120)])
    classifier = pp.ProbPSENNClassifier().fit(x, LABELS)
    assert classifier.score(x, LABELS) == 1
    expected = classifier.predict_proba(x)
    np.testing.assert_allclose(classifier.assess(x).probabilities, expected, atol=1e-4)

    pp.fit((x, LABELS), verbose=0).save(tmp_path / "m.keras")
    model = pp.load(tmp_path / "m.keras")
    model.export(tmp_path / "served", verbose=False)
    served = tf.saved_model.load(tmp_path / "served")
    for p in (
        model.assess(x).probabilities,
        model(x),
        model.predict(x, verbose=0),
        served.serve(x),
    ):
        np.testing.assert_allclose(p, expected, atol=0.02)


def test_numbers_are_names_too_unless_they_only_count():
    frame = pd.DataFrame([[10, 11, 12]])
    assert VectorColumns(("2", "0", "1")).in_order(frame).to_numpy().tolist() == [[12, 10, 11]]
    assert VectorColumns(("a", "b", "c")).in_order(frame) is frame


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA, pd.NaT])
def test_the_estimator_refuses_a_missing_group(gap):
    with pytest.raises(ValueError, match="`groups` are missing"):
        pp.ProbPSENNClassifier().fit(np.eye(4), [0, 1, 0, 1], groups=[1, 2, gap, gap])


def test_few_rows_give_the_distances_of_the_whole_covariance_matrix():
    x = RANDOM.normal(size=(30, 200)) * RANDOM.uniform(1, 9, 200) + RANDOM.normal(size=(30, 1))
    labels, new = np.arange(30) % 3, RANDOM.normal(size=(5, 200))
    means = np.stack([x[labels == i].mean(axis=0) for i in range(3)])
    residuals = x - means[labels]

    whiten, whitened = whitening.fit(labels, x)
    covariance = ledoit_wolf(residuals / x.std(axis=0), assume_centered=True)[0] + np.eye(200) / 1e3
    pair = new / x.std(axis=0), means / x.std(axis=0)
    expected = cdist(*pair, "mahalanobis", VI=np.linalg.inv(covariance))
    np.testing.assert_allclose(cdist(whiten(new), whitened), expected, rtol=1e-4)
    assert whiten.matrix.shape == (200, 30)

    within = residuals.T @ residuals / 27
    unit = (np.diag(within) + means.var(axis=0)) ** -0.5
    within *= unit * unit[:, None]
    heads = posterior.candidates(x, labels, np.ones(30, bool), 2)
    for shrinkage, head in zip(posterior.SHRINKAGES, heads, strict=True):
        shrunk = (1 - shrinkage) * within + shrinkage * (np.diag(within).mean() + 1e-6) * np.eye(
            200
        )
        theirs = cdist(new * unit, means * unit, "mahalanobis", VI=np.linalg.inv(shrunk)) ** 2
        ours = cdist(head.encode(new), head.means, "sqeuclidean")
        np.testing.assert_allclose(np.diff(ours), np.diff(theirs), rtol=1e-5, atol=1e-5)
