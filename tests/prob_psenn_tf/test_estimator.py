"""The Bayesian head, through its scikit-learn face."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import datasets, metrics, model_selection, pipeline, preprocessing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

import prob_psenn_tf as pp

MEANS = 1.6 * np.eye(3, 8)


def sample(sizes, seed=0, apart=1):
    labels = np.repeat(np.arange(3), sizes)
    return apart * MEANS[labels] + np.random.default_rng(seed).normal(size=(len(labels), 8)), labels


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learns_checks():
    check_estimator(pp.ProbPSENNClassifier())


def test_it_is_as_good_as_lda_in_a_pipeline_and_whatever_the_units():
    x, y = datasets.load_wine(return_X_y=True)
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), pp.ProbPSENNClassifier())
    ours, bare, lda = (
        model_selection.cross_val_score(model, x, y)
        for model in (steps, pp.ProbPSENNClassifier(), LinearDiscriminantAnalysis())
    )
    assert min(ours.mean(), bare.mean()) > lda.mean() - 0.01


@pytest.mark.parametrize(
    ("sizes", "stated", "shares"),
    [
        (1000, None, (1, 1, 1)),
        ((4000, 800, 200), None, (20, 4, 1)),
        ((4000, 800, 200), "equal", (1, 1, 1)),
        (1000, {2: 0.02}, (49, 49, 2)),
    ],
)
def test_its_probabilities_are_bayess_for_the_classes_shares(sizes, stated, shares):
    new, _ = sample(300, 1)
    densities = np.transpose([stats.multivariate_normal(mean).logpdf(new) for mean in MEANS])
    p = pp.ProbPSENNClassifier(class_shares=stated).fit(*sample(sizes)).predict_proba(new)
    assert np.abs(p - special.softmax(densities + np.log(shares), axis=1)).mean() < 0.03


def test_outcomes_that_are_noisy_by_nature_get_no_certainty():
    (x, y), (new, _) = sample(1000, apart=4), sample(300, 1, apart=4)
    rng = np.random.default_rng(2)
    y = np.where(rng.random(len(y)) < 0.3, rng.integers(0, 3, len(y)), y)
    p = pp.ProbPSENNClassifier().fit(x, y).predict_proba(new)
    assert p.max(axis=1).mean() == pytest.approx(0.8, abs=0.03)


def test_doubt_falls_with_data_and_unfamiliarity_stays_a_rank():
    new, labels = sample(200, 9)
    few, many = (pp.ProbPSENNClassifier().fit(*sample(n)).assess(new).uncertainty for n in (8, 128))
    assert few.epistemic.mean() > 5 * many.epistemic.mean()
    uneven = pp.ProbPSENNClassifier().fit(*sample((5, 200, 200), apart=2))
    doubt = uneven.assess(sample(200, 9, apart=2)[0]).uncertainty.epistemic
    assert doubt[labels == 0].mean() > max(doubt[labels == i].mean() for i in (1, 2))
    assert all(0.35 < u.explanation_epistemic.mean() < 0.65 for u in (few, many))


def test_a_group_cannot_vouch_for_itself():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    x = rng.normal(size=(40, 60))[groups] + 0.4 * rng.normal(size=(200, 60))

    def accuracy(**grouping):
        fit = pp.ProbPSENNClassifier().fit(x, groups % 2, **grouping).fit_
        return np.mean(fit.tried().probabilities.argmax(axis=1) == groups % 2)

    assert accuracy() > 0.9
    assert accuracy(groups=groups) < 0.7


def test_a_frame_is_assessed_and_explained_in_a_notebook_and_nothing_is_reseeded():
    x, y = sample(60)
    frame = pd.DataFrame(x, [f"row {i}" for i in range(180)], list("abcdefgh"))
    np.random.seed(5)
    random.seed(5)
    model = pp.ProbPSENNClassifier().fit(frame, np.array(["<b>", "cat", "dog"])[y])
    assert random.random() == random.Random(5).random()
    assessment, e = model.assess(frame, coverage=0.9), model.explain(frame.iloc[70])
    assert np.random.rand() == np.random.RandomState(5).rand()
    np.testing.assert_allclose(assessment.probabilities, model.predict_proba(frame), atol=1e-3)
    assert "row 70" in str(e)
    assert e._repr_png_().startswith(b"\x89PNG")
    assert "&lt;b&gt;" in assessment._repr_html_()
    assert "160 more" in assessment._repr_html_()
    again = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(again.assess(frame, coverage=0.9).shortlist, assessment.shortlist)


def test_repeated_measurements_are_found_without_their_groups():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    x = rng.normal(size=(40, 60))[groups] + 0.02 * rng.normal(size=(200, 60))
    found = pp.ProbPSENNClassifier().fit(x, groups % 2).examples_.split.groups
    assert metrics.adjusted_rand_score(groups, found) == 1
    assert len(set(pp.ProbPSENNClassifier().fit(*sample(100)).examples_.split.groups)) == 300


def test_a_few_codes_for_a_missing_value_do_no_harm():
    (x, y), new = sample(200, apart=2), sample(500, 1, apart=2)
    clean = pp.ProbPSENNClassifier().fit(x, y).score(*new)
    x[np.random.default_rng(0).random(x.shape) < 0.003] = -999
    with pytest.warns(UserWarning, match=f"^{(x < -99).any(axis=1).sum()} row"):
        assert pp.ProbPSENNClassifier().fit(x, y).score(*new) > clean - 0.01
