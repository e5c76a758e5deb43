"""The measures that would expose a mark in a decoded prototype."""

import types

import numpy as np
import pytest

from experiments.measures import pictures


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
