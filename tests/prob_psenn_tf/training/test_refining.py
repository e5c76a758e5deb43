"""Mixtures, calibration and redrawing, after training."""

import dataclasses

import keras
import numpy as np
import pytest
from scipy import special
from scipy.spatial.distance import cdist

import prob_psenn_tf as pp
from prob_psenn_tf.training.heads import refining
from tests.helpers import autoencoder


@pytest.fixture
def model(trained, tmp_path):
    trained.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras", compile=False)
    loaded.history = None
    return loaded


def test_a_mixture_has_the_mean_of_its_classs_clearest_codes(model, digits):
    train = digits.train
    codes, probabilities = model.encode(train.images), model(train.images).numpy()
    means = refining.with_mixtures(model, train, 3, seed=0).prototypes.distribution().mean()
    for i in range(10):
        own = probabilities[train.labels == i, i]
        clearest = codes[train.labels == i][own >= np.quantile(own, 0.25, method="higher") - 1e-7]
        np.testing.assert_allclose(means[i], clearest.mean(axis=0), atol=0.03)


def test_calibration_finds_the_best_stretch_and_changes_no_picture(model, digits):
    images, labels = digits.validation.images, digits.validation.labels
    d, (pictures, _) = model.distances(images), model.decoded_prototypes()

    def nll(distances):
        p = special.softmax(-distances, axis=2).mean(axis=1)
        return -np.log(p[np.arange(len(labels)), labels]).mean()

    best = min(np.linspace(*refining.STRETCH, 101), key=lambda factor: nll(factor**2 * d))
    assert abs(best - 1) > 0.05
    refining.calibrate(model, digits.validation)
    np.testing.assert_allclose(model.distances(images), best**2 * d, rtol=0.03, atol=1e-3)
    np.testing.assert_allclose(model.decoded_prototypes()[0], pictures, atol=0.05)


def test_an_encoder_that_cannot_be_stretched_is_left_alone(digits):
    encoder, decoder = autoencoder()
    encoder.add(keras.layers.Activation("tanh"))
    model = pp.ProbPSENN(encoder, decoder, 10)
    before = model(digits.test.images)
    with pytest.warns(UserWarning, match="ends in a linear Dense"):
        refining.calibrate(model, digits.validation)
    np.testing.assert_array_equal(model(digits.test.images), before)


def test_redrawing_brings_prototypes_nearer_to_real_images_and_changes_no_answer(model, digits):
    train = digits.train

    def gap():
        pictures, labels = model.decoded_prototypes()
        d = cdist(pictures.reshape(300, -1), train.images.reshape(len(train), -1), "cityblock")
        return np.where(labels[:, None] == train.labels, d, np.inf).min(axis=1).mean()

    before, answers = gap(), model(train.images)
    refining.redraw(model, train, steps=300, seed=0)
    assert gap() < 0.95 * before
    np.testing.assert_array_equal(model(train.images), answers)


def test_a_class_without_training_images_is_refused_before_training(digits):
    data = dataclasses.replace(digits, train=digits.train.take(digits.train.labels != 7))
    with pytest.raises(ValueError, match="'7' has no training image"):
        pp.fit(data, "recommended")
