"""A Keras model of one's own as the backbone."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import prob_psenn_tf as pp
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.networks import backbones
from tests.helpers import write_folder

pytestmark = pytest.mark.slow

SETTINGS = {"image_size": 8, "parts": 0, "verbose": 0}
FACTOR = [1.0]


@keras.saving.register_keras_serializable("tests")
def scaled(x):
    return FACTOR[0] * x


def network(*steps):
    mixing = layers.Dense(4, kernel_initializer=keras.initializers.RandomNormal(seed=0))
    return keras.Sequential([keras.Input((8, 8, 3)), *steps, mixing])


@pytest.fixture(scope="module")
def pets(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("pets"), count=12)


def through_python(x):
    return tf.ensure_shape(tf.numpy_function(scaled, [x], tf.float32), x.shape)


@pytest.mark.parametrize(
    "function",
    [scaled, through_python, lambda x: tf.function(scaled)(x), lambda x: x * np.full(3, FACTOR[0])],
)
def test_an_edited_function_gives_new_features(function, pets):
    files = pp.load_dataset(pets, crop=True, image_size=8).train.images
    for FACTOR[0] in (1.0, -1.0):
        own = network(layers.Lambda(function, (8, 8, 3)))
        expected = np.mean(own(np.float32(files)), axis=(1, 2))
        np.testing.assert_allclose(
            Embedder(backbones.load(own, (8, 8)))(files), expected, atol=1e-3
        )


def test_the_same_network_built_twice_has_one_key_until_a_weight_changes():
    first, second = (Embedder(backbones.load(network(), (8, 8))) for _ in range(2))
    assert first.identity == second.identity
    second.backbone.weights[1].assign(np.ones(4))
    assert first.identity != second.identity


def test_it_stays_trainable_for_its_owner_and_frozen_for_us(pets):
    own = network()
    before, model = own.get_weights(), pp.fit(pets, backbone=own, **SETTINGS)
    assert len(own.trainable_weights) == 2
    model.fit(sorted(pets.glob("*/0.png")), [0, 1], verbose=0)
    np.testing.assert_array_equal(own.get_weights()[0], before[0])


def test_one_that_xla_cannot_compile_runs_without_it(pets):
    model = pp.fit(pets, backbone=network(layers.Resizing(5, 5, "bicubic")), **SETTINGS)
    assert list(model.assess(sorted(pets.glob("*/0.png"))).labels) == [0, 1]


def test_a_lambda_is_refused_before_a_file_is_written(pets, tmp_path):
    model = pp.fit(pets, backbone=network(layers.Lambda(lambda x: x / 255)), **SETTINGS)
    with pytest.raises(ValueError, match="named function"):
        model.save(tmp_path / "model.keras")
    assert not list(tmp_path.iterdir())


def test_a_function_that_was_edited_after_saving_gives_no_answer(pets, tmp_path):
    FACTOR[0] = 1.0
    pp.fit(pets, backbone=network(layers.Lambda(scaled)), **SETTINGS).save(tmp_path / "m.keras")
    assert list(pp.load(tmp_path / "m.keras").assess(pets / "dog/0.png").labels) == [1]
    FACTOR[0] = -1.0
    with pytest.raises(ValueError, match="no longer computes"):
        pp.load(tmp_path / "m.keras").assess(pets / "dog/0.png")


def test_one_of_another_size_names_the_setting(pets):
    with pytest.raises(ValueError, match="cannot take images of 16x16x3.*`image_size`"):
        pp.fit(pets, backbone=network(layers.Flatten()), image_size=16, verbose=0)
