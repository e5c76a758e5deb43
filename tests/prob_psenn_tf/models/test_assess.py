"""One pass gives every answer, and a stale reference is noticed without hashing."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import prob_psenn_tf as pp
from prob_psenn_tf.models import reference
from tests.helpers import SHAPE, autoencoder, batch

IMAGES, LABELS = batch(60)


class Counter(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.seen = []

    def call(self, x):
        done = tf.numpy_function(lambda x: self.seen.append(len(x)) or 0, [x], tf.int64)
        with tf.control_dependencies([done]):
            return tf.identity(x)


@pytest.fixture
def model():
    encoder, decoder = autoencoder()
    counted = keras.Sequential([keras.Input(SHAPE), Counter(), *encoder.layers])
    model = pp.ProbPSENN(counted, decoder, 3)
    model.fit_reference(IMAGES[:40], LABELS[:40], held_out=IMAGES[40:])
    return model


def test_fitting_assessing_and_explaining_encode_each_image_once(model):
    seen = model.encoder.layers[0].seen
    assert list(seen)[-2:] == [40, 20]
    assert sum(seen) <= 61
    seen.clear()
    assessment = model.assess(IMAGES, abstain_rate=0.25)
    model.explain(IMAGES[0], abstain_rate=0.25)
    assert list(seen) == [60, 2]  # A lone image is computed as a pair.

    np.testing.assert_allclose(assessment.probabilities, model(IMAGES), atol=1e-6)
    np.testing.assert_allclose(np.exp(assessment.logits), assessment.probabilities, atol=1e-6)
    assert assessment.decision.abstain[40:].sum() == 4
    assert list(assessment.decision.abstain) == list(model.decide(IMAGES, 0.25).abstain)


def test_paths_and_pil_images_are_read_like_arrays(model, tmp_path):
    pictures = [Image.fromarray(image[..., 0]) for image in IMAGES[:2]]
    pictures[0].save(tmp_path / "a.png")
    expected = model.assess(IMAGES[:2]).novelty
    np.testing.assert_array_equal(model.novelty([tmp_path / "a.png", pictures[1]]), expected)
    assert model.assess(str(tmp_path / "a.png")).novelty == pytest.approx(expected[:1], abs=1e-5)


def test_weights_are_hashed_again_only_after_a_change(model, monkeypatch):
    hashed, checksum = [], reference.checksum
    monkeypatch.setattr(reference, "checksum", lambda w: hashed.append(1) or checksum(w))
    model.assess(IMAGES), model.explain(IMAGES[0])
    assert not hashed

    weights = model.get_weights()
    kernel = model.encoder.layers[2].kernel
    kernel.assign_add(np.arange(64 * 32).reshape(64, 32) == 5)
    with pytest.raises(RuntimeError, match="have changed"):
        model.assess(IMAGES)
    model.set_weights(weights)
    assert len(model.assess(IMAGES).labels) == 60
    kernel.value.assign_add(tf.ones(kernel.shape))  # Behind Keras's back, as a graph does.
    with pytest.raises(RuntimeError, match="have changed"):
        model.assess(IMAGES)


def test_two_functions_of_one_name_get_their_own_results(model):
    low, high = (model.run(f, IMAGES) for f in (lambda x: x[:, 0, 0] - 1, lambda x: x[:, 0, 0] + 1))
    np.testing.assert_array_equal(high - low, 2)
    assert model.assess([]).probabilities.shape == (0, 3)
