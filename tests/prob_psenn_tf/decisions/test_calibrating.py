"""Nothing makes the held-out answers look better than new data would, and new data renew them."""

import csv

import numpy as np
import pytest

import prob_psenn_tf as pp
from prob_psenn_tf.errors import InputError


def sample(count, seed, apart=1.5):
    labels = np.arange(count) % 2
    rows = np.random.default_rng(seed).normal(size=(count, 3)) + apart * labels[:, None]
    return np.float32(rows), labels


def held_out_accuracy(model):
    return model.reference.fitted.calibration.right.mean()


@pytest.mark.parametrize("action", ["drop", "relabel"])
def test_correcting_what_the_model_disagrees_with_gains_it_nothing(action, tmp_path):
    rows, labels = sample(1000, 0, apart=1)
    before = pp.fit((rows, labels), verbose=0)
    answers = before.assess(rows).labels
    marks = [(row, action, answers[row]) for row in np.flatnonzero(answers != labels)]
    with (tmp_path / "marks.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "action", "label"), *marks])
    after = pp.fit((rows, labels), corrections=tmp_path / "marks.csv", verbose=0)
    new, truth = sample(20_000, 1, apart=1)
    true_accuracy = np.mean(after.assess(new).labels == truth)
    assert true_accuracy - 0.05 < held_out_accuracy(after) < true_accuracy + 0.02
    assert held_out_accuracy(after) <= held_out_accuracy(before) + 0.005


def test_an_example_that_cannot_be_held_out_counts_as_an_error():
    labels = np.array([0] * 40 + [1] * 40 + list(range(2, 22)))
    rows = 9 * np.eye(22)[labels] + np.random.default_rng(0).normal(size=(100, 22))
    model = pp.ProbPSENNClassifier().fit(rows, labels)
    with pytest.raises(InputError, match="20.0% of the examples"):
        model.assess(rows, coverage=0.95)


def test_new_examples_renew_the_thresholds_and_seen_ones_are_refused(tmp_path):
    old, (new, truth) = sample(60, 0), sample(20_000, 2)
    model = pp.fit(old, verbose=0)
    before = model.assess(new).probabilities
    with pytest.raises(InputError, match="cannot be promised"):
        model.assess(new, error_rate=0.03)
    for rows in (old[0], old[0].round(4)):
        with pytest.raises(InputError, match="has seen"):
            model.calibrate((rows, old[1]))

    model.calibrate(sample(3000, 1))
    assessment = model.assess(new, error_rate=0.03)
    answered = ~assessment.decision.abstain
    np.testing.assert_array_equal(assessment.probabilities, before)
    assert answered.mean() > 0.5
    assert np.mean(assessment.labels[answered] != truth[answered]) <= 0.03

    model.save(tmp_path / "model.keras")
    shared = pp.load(tmp_path / "model.keras")
    np.testing.assert_array_equal(shared.decide(new, error_rate=0.03).abstain, ~answered)
    with pytest.raises(InputError, match="cannot tell"):
        shared.calibrate(old)


def test_a_class_that_the_model_lacks_counts_against_it():
    model, (rows, labels) = pp.fit(sample(200, 0, apart=5), verbose=0), sample(400, 1, apart=5)
    model.calibrate((rows, np.where(np.arange(400) < 100, 7, labels)))
    assert held_out_accuracy(model) == 0.75
