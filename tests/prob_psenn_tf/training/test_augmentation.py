import numpy as np
import pytest
import tensorflow as tf
from scipy import ndimage

from prob_psenn_tf.training.augmentation import ElasticDeformation, FadingDistortion, blur, deform


@pytest.mark.parametrize(("shape", "sigma", "alpha"), [((28, 28, 1), 4, 20), ((9, 14, 3), 1.5, 40)])
def test_matches_scipy_on_the_same_noise(shape, sigma, alpha):
    rng = np.random.default_rng(0)
    images = rng.random((3, *shape), np.float32)
    noise = rng.uniform(-1, 1, (2, 3, *shape[:2])).astype(np.float32)
    ours = deform(tf.constant(images), tf.constant(noise), sigma, alpha).numpy()
    for index, image in enumerate(images):
        fields = [ndimage.gaussian_filter(n, sigma, mode="constant") for n in noise[:, index]]
        points = np.indices(shape[:2]) + alpha * np.stack(fields)
        for c in range(shape[2]):
            expected = ndimage.map_coordinates(image[..., c], points, order=1, mode="grid-constant")
            np.testing.assert_allclose(ours[index, ..., c], expected, atol=1e-4)


def test_each_image_and_call_gets_its_own_field_in_training_only():
    images = np.tile(np.random.default_rng(0).random((1, 28, 28, 1), np.float32), (2, 1, 1, 1))
    layer = ElasticDeformation()
    first, second = layer(images, training=True), layer(images, training=True)
    assert not np.allclose(first[0], first[1])
    assert not np.allclose(first, second)
    np.testing.assert_array_equal(layer(images), images)


def test_a_shift_moves_whole_pixels():
    images = np.random.default_rng(0).random((1, 6, 6, 1), np.float32)
    shift = tf.reshape([2.0, -1.0], (2, 1, 1, 1))
    ours = deform(tf.constant(images), tf.zeros((2, 1, 6, 6)), 4, 20, shift)
    np.testing.assert_allclose(ours, ndimage.shift(images, (0, -2, 1, 0), order=0), atol=1e-6)


def test_a_plain_background_gets_no_frame():
    images = np.ones((8, 6, 6, 3), np.float32) * np.float32([1, 0.5, 0.2])
    np.testing.assert_allclose(FadingDistortion(steps=10)(images, training=True), images)


def test_the_share_of_distorted_images_fades_to_nothing():
    images = np.tile(np.eye(4, dtype=np.float32)[..., None], (2000, 1, 1, 1))
    layer = FadingDistortion(steps=10)
    np.testing.assert_array_equal(layer(images), images)
    shares = [
        (layer(images, training=True).numpy() != images).any((1, 2)).mean() for _ in range(12)
    ]
    expected = np.interp(range(12), [10 * (1 - layer.FADE), 10], [1, 0])
    np.testing.assert_allclose(shares, expected, atol=0.04)


def test_each_image_gets_the_blur_of_scipys_filter():
    x = np.pad(
        np.float32(np.random.default_rng(0).random((3, 6, 8, 2))),
        [(0, 0), (16, 16), (16, 16), (0, 0)],
    )
    for image, ours, deviation in zip(x, blur(x, np.float32([0, 1, 2])), range(3), strict=True):
        theirs = ndimage.gaussian_filter(image, deviation, axes=(0, 1))
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_blur_and_noise_keep_their_share_when_the_deformation_has_faded():
    layer, x = FadingDistortion(1, degraded=0.2), np.full((4000, 4, 4, 1), 0.5, np.float32)
    layer.done.assign(1)
    is_noisy = np.std(layer(x, training=True), axis=(1, 2, 3)) > 1e-4
    assert is_noisy.mean() == pytest.approx(0.2, abs=0.02)
