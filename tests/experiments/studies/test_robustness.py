import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf

from baselines import PSENN, BlackBox
from experiments.studies.encoding.measures import together
from experiments.studies.robustness import distortions, examples, goals, search
from experiments.studies.robustness.alarms import Alarms
from prob_psenn_tf import metrics
from prob_psenn_tf.plots.canvas import stacked
from tests.helpers import SHAPE, autoencoder, batch


def pursue(goal, images, size, steps=30):
    return search.pursued(goal, images, search.Found.unchanged(goal, images), size, steps)


@pytest.mark.parametrize("size", [3, 8])
def test_both_attacks_fool_a_linear_model_exactly_where_it_can_be_fooled(size):
    model = BlackBox(keras.Sequential([keras.Input(SHAPE), keras.layers.Flatten()]), 2)
    images = np.clip(batch(60)[0], size, 255 - size)
    labels, weights = model.assess(images).labels, np.diff(model.head.kernel.numpy())
    margins = np.abs(np.diff(model.assess(images).logits)[:, 0])
    within_reach = margins < np.abs(weights).sum() * size / 127.5
    assert 0 < within_reach.mean() < 1

    blind = search.misclassified(model, images, labels, size, 10)
    never = Alarms({"total": 1.0}, 0.0, None, {"lead": 1.0})
    knowing = pursue(goals.unnoticed_error(model, never, images, labels), images, size).images
    for changed in (blind, knowing):
        assert np.abs(changed.astype(int) - images).max() == size
        np.testing.assert_array_equal(model.assess(changed).labels != labels, within_reach)


def test_each_alarm_sets_aside_one_in_twenty_unchanged_images(trained, digits):
    images = digits.train.images
    raised = Alarms.of(trained, images).raised(trained.assess(images))
    assert len(raised) == 5
    assert all(0.04 < own.mean() <= 0.05 for own in raised.values())


def test_knowing_the_alarms_gets_errors_past_them(trained, digits):
    test, alarms = digits.test.take(slice(30)), Alarms.of(trained, digits.validation.images)
    goal = goals.unnoticed_error(trained, alarms, test.images, test.labels)
    assessment = trained.assess(pursue(goal, test.images, 255).images)
    assert (assessment.labels != test.labels).all()
    assert all((assessment.scores[name] <= limit).all() for name, limit in alarms.limits.items())
    blind = search.misclassified(trained, test.images, test.labels, 255, 30)
    assert goal.success(blind, np.arange(30)).mean() < 1


@pytest.mark.parametrize("name", ["replaced", "contradicted"])
def test_a_changed_explanation_keeps_its_answer(trained, digits, name):
    images = digits.test.images[:10]
    found = pursue(goals.other_explanations(trained, images)[name], images, 64)
    assert found.success.mean() > 0.5
    for original, changed, success in zip(images, found.images, found.success, strict=True):
        before, after = trained.explain(original), trained.explain(changed)
        first, now = (np.unravel_index(e.distances.argmin(), (30, 10)) for e in (before, after))
        assert after.label == before.label
        assert success == (first != now if name == "replaced" else now[1] != after.label)


def test_reordering_is_the_share_of_swapped_pairs():
    model, images = PSENN(*autoencoder(output="sigmoid"), 3, num_prototypes=6), batch(20)[0]
    goal = goals.other_explanations(model, images)["reordered"]
    found = pursue(goal, images, 16)
    before, after = model.distances(images), model.distances(found.images)
    swaps = [
        (before[:, i] < before[:, j]) != (after[:, i] < after[:, j])
        for i, j in itertools.combinations(range(6), 2)
    ]
    np.testing.assert_allclose(found.success, np.mean(swaps, axis=0), atol=1e-9)
    np.testing.assert_array_equal(model.assess(found.images).labels, model.assess(images).labels)
    by_chance = goals.swapped(before, model.distances(distortions.noise(images, 16)))
    assert found.success.mean() > by_chance.mean()


def test_the_picture_shows_the_smallest_success_and_none_where_there_was_none(trained, digits):
    images = digits.test.images[:6].reshape(3, 2, *digits.image_shape)
    found = {
        size: search.Found(own, np.array([size >= 4, 0]))
        for size, own in zip((0, 4, 8), images, strict=True)
    }
    drawn = stacked(lambda canvas: examples.draw(canvas, "A model", trained, found)).axes
    wanted = np.stack([images[0, 0], images[1, 0], images[0, 1]])
    names = [trained.class_names[i] for i in trained.assess(wanted).labels]
    captions = [names[0], f"{names[1]}\nat 4", f"{names[2]}\nresisted"]
    assert [axes.get_xlabel() for axes in drawn] == captions


def test_only_the_one_image_that_has_resisted_is_attacked(trained, digits):
    test, alarms = digits.test.take(slice(3)), Alarms.of(trained, digits.validation.images)
    goal = goals.unnoticed_error(trained, alarms, test.images, test.labels)
    found = search.pursued(goal, test.images, search.Found(test.images, 1 - np.eye(3)[1]), 255, 30)
    assert goal.success(found.images[1:2], np.array([1])).all()
    assert found.success.all()
    np.testing.assert_array_equal(found.images[::2], test.images[::2])


def test_distortions_treat_each_image_by_itself():
    images = batch(2)[0]
    images[1] = 0
    for distort in distortions.LEVELS:
        np.testing.assert_array_equal(distort(images, 0), images)
    blurred = distortions.blur(images, 1)
    assert blurred[0].std() < images[0].std() / 2
    assert not blurred[1].any()
    np.testing.assert_array_equal(distortions.rotation(images, 90)[0], tf.image.rot90(images[0]))


def test_scores_together_tell_what_neither_does_and_nothing_of_chance():
    a, b, chance = np.random.default_rng(0).normal(size=(3, 600))
    for sought, low, high in ((np.abs(a) + np.abs(b) > 1.5, 0.95, 1), (chance > 0, 0.4, 0.6)):
        joint = together([a, b], sought)
        assert low < metrics.auroc(joint[~sought], joint[sought]) <= high
