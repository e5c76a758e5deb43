"""The measures of decoded prototypes."""

import types

import numpy as np
import pytest

from experiments.studies.claims import measures as claims_measures
from experiments.studies.comparison import pictures


def says(rule):
    return types.SimpleNamespace(assess=lambda x: types.SimpleNamespace(labels=rule(np.asarray(x))))


def test_a_speck_that_decides_the_class_pulls_every_host_and_a_plain_picture_none():
    model = says(lambda x: np.int64((x[:, 9, 6, 0] == 255) | (x.mean(axis=(1, 2, 3)) > 100)))
    hosts, plain = np.zeros((4, 10, 7, 1)), np.full((1, 10, 7, 1), 150.0)
    hosts[0] = 200
    marked = 0 * plain
    marked[0, 9, 6] = 255
    assert pictures.patch_effect(model, marked, [1], hosts) == pytest.approx(75)
    assert pictures.patch_effect(model, plain, [1], hosts) == 0
    for changed in pictures.changed(np.vstack([marked, plain])).values():
        assert list(model.assess(changed).labels) == [0, 1]


def test_counterfactuals_are_counted_against_the_runner_up(trained, digits):
    images = digits.test.images[:8]
    runners_up = np.argsort(trained(images), axis=1)[:, -2]
    judge = says(lambda x: np.where(np.arange(8) < 2, runners_up, -1))
    found = pictures.counterfactuals(trained, judge, images)
    accepted = [trained.explain(image).counterfactual.label for image in images] == runners_up
    assert found == {"counterfactual_model": 100 * accepted.mean(), "counterfactual_judge": 25}


def test_variety_is_the_mean_distance_of_two_draws_and_nothing_for_a_lone_picture():
    images = np.array([0, 255, 90]).reshape(3, 1, 1, 1) * np.ones((1, 4, 5, 1))
    # Class 0's draws differ half of the time, by black to white. Class 1 has one image, and 2 none.
    assert claims_measures.variety(images, np.array([0, 0, 1]), 3) == pytest.approx(0.5 / 3)


def test_a_redraw_changes_the_sets_and_not_the_gaussians(trained, digits):
    before = trained.prototype_sets().numpy()
    sets = claims_measures.redrawn(trained, digits, sets=2000, seed=1).prototype_sets().numpy()
    expected = trained.draw_prototypes(2000).numpy()
    assert not np.allclose(sets[: len(before)], before)
    assert np.abs((sets.mean(axis=0) - expected.mean(axis=0)) / expected.std(axis=0)).max() < 0.15
    np.testing.assert_array_equal(trained.prototype_sets(), before)
