import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import special, stats
from tensorflow_probability import distributions as tfd

import prob_psenn_tf as pp
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.variational import (
    VariationalPSENN,
    encoding_uncertainty,
    with_gaussian_codes,
)
from prob_psenn_tf.training.heads import refining
from tests.helpers import SHAPE, autoencoder, batch


@pytest.fixture(scope="module")
def model():
    """Untrained, with scales that differ between inputs. Do not change it."""
    keras.utils.set_random_seed(0)
    encoder, decoder = autoencoder()
    model = VariationalPSENN(with_gaussian_codes(encoder), decoder, 3, inference_samples=7)
    kernel = model.encoder.layers[-1].scale_kernel
    kernel.assign(np.random.default_rng(0).normal(0, 0.2, kernel.shape))
    model.fit_reference(*batch())
    return model


def gaussians(model, images):
    mean, log_scale = model.code_gaussians(model.to_network(images))
    return mean.numpy(), np.exp(log_scale)


def test_the_encoding_is_the_mutual_information_of_class_and_code(model):
    images, _ = batch(4)
    assessment, sets = model.assess(images).scores, model.prototype_sets().numpy()
    for index, (mean, scale) in enumerate(zip(*gaussians(model, images), strict=True)):
        p = [
            np.mean([special.softmax(-np.square(z - r).sum(axis=1)) for r in sets], axis=0)
            for z in mean + scale * model.code_noise.numpy()
        ]
        information = np.mean([stats.entropy(one, np.mean(p, axis=0), base=3) for one in p])
        whole = stats.entropy(np.mean(p, axis=0), base=3)
        assert assessment["encoding"][index] == pytest.approx(information, abs=1e-5)
        assert assessment["encoding_share"][index] == pytest.approx(information / whole, abs=1e-4)


def test_the_share_at_its_extremes():
    sure, opposed, torn = [[1, 0], [1, 0]], [[1, 0], [0, 1]], [[0.5, 0.5], [0.5, 0.5]]
    assessment = encoding_uncertainty(tf.constant([sure, opposed, torn], tf.float64))
    np.testing.assert_allclose(assessment["encoding_share"], [0, 1, 0], atol=1e-12)


def test_it_predicts_from_the_mean_code(model):
    images, labels = batch()
    plain = pp.ProbPSENN(model.encoder, model.decoder, 3, inference_samples=7)
    plain.prototypes.set_weights(model.prototypes.get_weights())
    plain.inference_noise.assign(model.inference_noise)
    np.testing.assert_allclose(model.assess(images).probabilities, plain(images), atol=1e-6)
    np.testing.assert_allclose(
        model.loss_terms(images, labels)["nll"], plain.loss_terms(images, labels)["nll"], 1e-5
    )


def test_kl_is_weighted_into_the_loss_and_logged(model):
    images, labels = batch()
    kl = tfd.kl_divergence(
        tfd.MultivariateNormalDiag(*gaussians(model, images)),
        tfd.MultivariateNormalDiag(np.zeros(3, np.float32)),
    )
    model.compile()
    logs = model.evaluate(images, labels, verbose=0, return_dict=True)
    assert logs["kl"] == pytest.approx(np.mean(kl), rel=1e-5)
    rest = logs["nll"] + 10 * logs["rec"] + 0.05 * logs["int"]
    assert logs["loss"] == pytest.approx(rest + 0.05 * np.mean(kl), rel=1e-5)


def test_training_samples_each_code_from_its_gaussian(model, monkeypatch):
    images = batch(1)[0].repeat(4000, axis=0)
    monkeypatch.setattr(VariationalPSENN, "extra_terms", lambda self, x, y, z, r: {"z": z})
    z = model.forward(model.to_network(images), np.zeros(4000, np.int32), training=True)[1]["z"]
    mean, scale = gaussians(model, images)
    assert stats.kstest(np.ravel((z - mean) / scale), "norm").pvalue > 0.01


def test_calibration_stretches_the_scales_with_the_means():
    encoder, decoder = autoencoder()
    model, (images, labels) = VariationalPSENN(with_gaussian_codes(encoder), decoder, 3), batch()
    before = np.array(gaussians(model, images))
    refining.calibrate(model, pp.data.Split(images, labels, np.arange(12).astype(str)))
    factors = gaussians(model, images) / before
    assert factors.mean() < 0.9
    np.testing.assert_allclose(factors, factors.mean(), 1e-3)


@pytest.mark.long
def test_the_setting_survives_refining_saving_and_export(digits, tmp_path):
    settings = {"epochs": 1, "autoencoder": "mlp", "redraw": False, "kl_weight": 0.01}
    model = pp.fit(digits, "recommended", variational=True, verbose=0, **settings)
    model.save(tmp_path / "model.keras")
    loaded, images = pp.load(tmp_path / "model.keras"), digits.test.images[:5]
    loaded.export(tmp_path / "served", verbose=False)
    served = tf.saved_model.load(tmp_path / "served")
    wanted = model.assess(images).scores["encoding_share"]
    assert wanted.max() > 0
    assert loaded.term_weights["kl"] == 0.01
    np.testing.assert_allclose(
        served.assess(np.float32(images))["encoding_share"], wanted, atol=1e-5
    )


def test_an_encoder_that_ends_otherwise_is_refused():
    with pytest.raises(InputError, match="ends in a linear Dense"):
        with_gaussian_codes(keras.Sequential([keras.Input(SHAPE), keras.layers.Flatten()]))
