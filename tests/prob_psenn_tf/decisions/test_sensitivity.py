"""Finding a promised share of a rare class, where the truth is known."""

import numpy as np
import pytest
import tensorflow as tf

import prob_psenn_tf as pp
from prob_psenn_tf.errors import InputError


def scans(healthy, ill, seed=0):
    is_ill = np.arange(healthy + ill) >= healthy
    rows = np.random.default_rng(seed).normal(size=(len(is_ill), 4)) + is_ill[:, None]
    return np.float32(rows), np.where(is_ill, "ill", "healthy")


@pytest.fixture(scope="module")
def model():
    return pp.fit(scans(1800, 200), verbose=0)


def test_it_finds_the_share_and_says_truly_what_that_costs(model):
    rows, labels = scans(5000, 5000, 1)
    assert np.mean(model.assess(rows).labels[labels == "ill"]) < 0.6
    assessment = model.assess(rows, sensitivity="ill:0.9")
    (cost,) = assessment.sensitivities
    assert 0.9 <= np.mean(assessment.labels[labels == "ill"]) < 0.97
    false_alarms = np.mean(assessment.labels[labels == "healthy"])
    assert cost.false_alarms == pytest.approx(false_alarms, abs=0.04)


def test_an_explanation_is_of_the_answer_that_is_given_and_shows_the_classes_shares(model):
    row = np.full(4, 0.6, np.float32)
    assert '"healthy" is 9.0 times as common as "ill"' in str(model.explain(row))
    explanation = model.explain(row, sensitivity={"ill": 0.9})
    assert explanation.class_name == "ill"
    assert {prototype.label for prototype in explanation.evidence} == {1}
    assert explanation.class_term == pytest.approx(-np.log(9), abs=0.01)
    assert '"healthy" is likelier' in str(explanation)


@pytest.mark.slow
def test_an_export_gives_the_same_answers(model, tmp_path):
    rows, _ = scans(100, 100, 2)
    model.export(tmp_path / "served", sensitivity="ill:0.9")
    export = tf.saved_model.load(str(tmp_path / "served"))
    served = export.assess(rows)
    assessment = model.assess(rows, sensitivity="ill:0.9")
    np.testing.assert_array_equal(served["class_index"], assessment.labels)
    np.testing.assert_allclose(served["probability"], assessment.confidence, atol=1e-4)


def test_too_few_examples_and_a_wrong_name_are_refused():
    rows, labels = scans(300, 12)
    few = pp.ProbPSENNClassifier().fit(rows, labels)
    with pytest.raises(InputError, match="takes 22 .* there are 12. It can promise 0.82"):
        few.assess(rows, sensitivity="ill:0.9")
    with pytest.raises(InputError, match="names 'sick'. Choose from healthy, ill"):
        few.assess(rows, sensitivity="sick:0.9")


@pytest.mark.parametrize("kind", [bool, int, float])
def test_a_class_is_named_as_python_would_compare_it(kind):
    rows, labels = scans(100, 100)
    model = pp.ProbPSENNClassifier().fit(rows, (labels == "ill").astype(kind))
    for name in (True, 1, 1.0):
        assert model.assess(rows, sensitivity={name: 0.8}).sensitivities[0].label == 1
