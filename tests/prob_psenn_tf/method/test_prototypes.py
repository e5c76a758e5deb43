import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_probability as tfp
from scipy import stats

import prob_psenn_tf as pp
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from tests.helpers import autoencoder, batch

tfd, tfb = tfp.distributions, tfp.bijectors


@keras.saving.register_keras_serializable("tests")
class Heavy(keras.layers.Layer):
    def build(self, shape):
        self.loc = self.add_weight(shape=shape, initializer="random_normal")

    def distribution(self):
        noise = tfd.Sample(tfd.StudentT(4.0, 0.0, 1.0), self.loc.shape[-1])
        return tfd.TransformedDistribution(noise, tfb.Shift(tf.convert_to_tensor(self.loc)))


@pytest.mark.slow
def test_a_student_t_trains_saves_and_loads(tmp_path):
    images, labels = batch()
    model = pp.ProbPSENN(*autoencoder(), 3, prototypes=Heavy(), inference_samples=500)
    before = model.prototypes.loc.numpy()
    model.compile()
    model.fit(images, labels, verbose=0)
    model.fit_reference(images, labels)
    model.save(tmp_path / "heavy.keras")
    loaded = keras.models.load_model(tmp_path / "heavy.keras")

    loc = loaded.prototypes.loc.numpy()
    assert (loc != before).all()
    assert stats.kstest(np.ravel(loaded.prototype_sets() - loc), stats.t(4).cdf).pvalue > 0.01
    expected = -stats.t(4).logpdf(loaded.encode(images) - loc[labels]).sum(axis=1)
    np.testing.assert_allclose(loaded.loss_terms(images, labels)["int"], expected, rtol=1e-4)
    assert str(loaded.explain(images[0])) == str(model.explain(images[0]))


class Untransformed(Heavy):
    def distribution(self):
        return tfd.Independent(tfd.Normal(tf.convert_to_tensor(self.loc), 1.0), 1)


class LearnedNoise(Untransformed):
    def distribution(self):
        return tfd.TransformedDistribution(super().distribution(), tfb.Identity())


@pytest.mark.parametrize(
    ("layer", "message"), [(Untransformed, "TransformedDistribution"), (LearnedNoise, "fixed")]
)
def test_a_distribution_whose_noise_cannot_be_kept_is_refused(layer, message):
    with pytest.raises(ValueError, match=message):
        pp.ProbPSENN(*autoencoder(), 3, prototypes=layer())


def test_many_narrow_gaussians_have_scipys_density():
    layer = GaussianPrototypes(scale_start=-5.0)
    layer.build((100, 50))
    loc, scale = layer.loc.numpy(), np.logaddexp(0, -5) + 1e-4
    z = np.float32(loc[:3] + scale)
    expected = stats.norm(loc, scale).logpdf(z[:, None]).sum(axis=2)
    np.testing.assert_allclose(layer.log_prob(tf.constant(z)), expected, rtol=1e-4)
