import keras
import numpy as np
import pytest
from scipy import special, stats

import prob_psenn_tf as pp
from prob_psenn_tf.models.mixture import MixturePrototypes
from prob_psenn_tf.models.prototypes import GaussianPrototypes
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
