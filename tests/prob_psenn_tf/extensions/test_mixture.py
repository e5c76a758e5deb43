import keras
import numpy as np
import pytest
from scipy import special, stats

import prob_psenn_tf as pp
from prob_psenn_tf.extensions.mixture import MixturePrototypes
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from tests.helpers import autoencoder, batch


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_samples_and_density_are_those_of_a_mixture(covariance):
    layer = MixturePrototypes(2, GaussianPrototypes(covariance, scale_start=-1.0))
    layer.build((3, 1))
    layer.logits.assign([[0, 1], [2, 0], [0, 0]])
    shares = special.softmax(layer.logits.numpy(), axis=1)
    parts = stats.norm(layer.gaussians.loc.numpy().reshape(3, 2), np.logaddexp(0, -1) + 1e-4)

    z = np.float32([[-1], [0.3], [2]])
    expected = np.log((shares * parts.pdf(z[:, :, None])).sum(axis=2))
    np.testing.assert_allclose(layer.log_prob(z), expected, rtol=1e-4)
    samples = layer.samples(layer.noise(2000, [1, 2])).numpy()
    ranks = (shares * parts.cdf(samples)).sum(axis=2)
    assert stats.kstest(ranks, "uniform").pvalue.min() > 0.005


@pytest.mark.slow
def test_every_weight_learns_and_the_model_loads(tmp_path):
    images, labels = batch()
    layer = MixturePrototypes(2, GaussianPrototypes())
    model = pp.ProbPSENN(*autoencoder(), 3, prototypes=layer)
    before = layer.get_weights()
    model.compile()
    model.fit(images, labels, verbose=0)
    assert all((old != new).all() for old, new in zip(before, layer.get_weights(), strict=True))
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded(images), model(images))


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_fitting_finds_the_forms_of_a_class_and_copes_with_a_tiny_one(covariance):
    rng, slant = np.random.default_rng(0), 0.6 * (covariance == "full")
    spread = np.array([[1, slant], [slant, 2]])
    left, right = (rng.multivariate_normal([x, 0], spread, n) for x, n in ((-4, 3000), (4, 1000)))
    layer = MixturePrototypes(2, GaussianPrototypes(covariance))
    layer.build((3, 2))
    layer.fit([np.vstack([left, right]), np.float32([[9, 9]]), np.ones((50, 2))], seed=0)

    z = np.float32([[-4, 1], [-3, -1], [4, 0], [5, 1]])
    parts = (stats.multivariate_normal([x, 0], spread).pdf(z) for x in (-4, 4))
    np.testing.assert_allclose(
        layer.log_prob(z)[:, 0], np.log([0.75, 0.25] @ np.array([*parts])), atol=0.15
    )
    np.testing.assert_allclose(layer.distribution().log_prob(z[:, None]), layer.log_prob(z), 1e-4)
    samples = layer.samples(layer.noise(200, [1, 2])).numpy()
    assert np.abs(samples[:, 1:] - [[9, 9], [1, 1]]).max() < 1
