import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import special, stats

import prob_psenn_tf as pp
from prob_psenn_tf.method import distances
from tests.helpers import ROOT, SHAPE, autoencoder, batch

IMAGES, LABELS = batch()
LITERAL = {"distance": "euclidean", "rec_reduction": "sum", "int_floor": None}


@pytest.mark.parametrize("covariance", ["diag", "full"])
@pytest.mark.parametrize("literal", [False, True])
def test_prediction_and_loss_terms_match_the_equations(covariance, literal):
    model = pp.ProbPSENN(*autoencoder(), 3, covariance, **(LITERAL if literal else {}))
    x = IMAGES / 127.5 - 1
    z = model.encoder(x).numpy()
    layer, rng = model.prototypes, np.random.default_rng(0)
    layer.loc.assign(z[:3])  # Narrow Gaussians on three of the inputs, so that the floor matters.
    layer.raw_scale.assign(rng.uniform(-2.5, -1.5, (3, 3)))
    factor = np.stack([np.diag(np.logaddexp(0, raw) + 1e-4) for raw in layer.raw_scale.numpy()])
    if covariance == "full":
        layer.lower.assign(rng.normal(0, 0.1, (3, 3, 3)))
        factor += np.tril(layer.lower.numpy(), -1)

    r = z[:3] + np.einsum("cij,ncj->nci", factor, model.inference_noise.numpy())
    d = np.linalg.norm(z[:, None, None] - r, axis=-1) ** (1 if literal else 2)
    f = special.softmax(-d, axis=-1)
    error = (x - model.decoder(z).numpy()).reshape(len(x), -1) ** 2
    gaussians = [stats.multivariate_normal(m, a @ a.T) for m, a in zip(z, factor, strict=False)]
    surprise = np.array([-gaussians[y].logpdf(code) for code, y in zip(z, LABELS, strict=True)])
    assert surprise.min() < -1 < surprise.max()

    terms = model.loss_terms(IMAGES, LABELS)
    close = {"rtol": 1e-3, "atol": 1e-4}
    np.testing.assert_allclose(model.distances(IMAGES), d, **close)
    np.testing.assert_allclose(model(IMAGES), f.mean(axis=1), **close)
    np.testing.assert_allclose(terms["nll"], -np.log(f[range(12), :, LABELS]).mean(1), **close)
    np.testing.assert_allclose(terms["rec"], error.sum(1) if literal else error.mean(1), **close)
    np.testing.assert_allclose(terms["int"], surprise if literal else surprise.clip(-1), **close)


def test_training_draws_new_prototypes_from_the_learned_gaussians():
    model = pp.ProbPSENN(*autoencoder(), 3, "full", train_samples=20_000, inference_samples=7)
    model.prototypes.lower.assign(np.full((3, 3, 3), 0.5))
    sets, gaussians = model.prototype_sets(training=True).numpy(), model.prototypes.distribution()
    np.testing.assert_allclose(sets.mean(axis=0), gaussians.mean(), atol=0.03)
    np.testing.assert_allclose(np.cov(sets[:, 1].T), gaussians.covariance()[1], atol=0.05)
    assert not np.allclose(sets, model.prototype_sets(training=True))
    assert model.distances(IMAGES).shape == (12, 7, 3)


@pytest.mark.parametrize("phi", distances.BY_NAME.values())
def test_gradients_are_finite_when_an_input_sits_on_a_prototype(phi):
    z = tf.constant([[1.0, 2.0], [0.0, 0.0]])
    r = tf.identity(z)
    with tf.GradientTape() as tape:
        tape.watch([z, r])
        d = phi(z, r)
    assert np.diag(d) == pytest.approx(0, abs=1e-5)
    assert np.isfinite(tape.gradient(d, [z, r])).all()


def test_it_learns_and_is_differentiable(trained, digits):
    assert (trained(digits.test.images).numpy().argmax(1) == digits.test.labels).mean() > 0.9
    x = tf.constant(digits.test.images[:2], tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(x)
        first = trained(x)[:, 0]
    assert np.abs(tape.gradient(first, x)).max() > 0


def test_sampled_prototypes_are_images_of_their_class(trained):
    sets = trained.sample_prototypes(15)
    assert sets.shape == (15, 10, *SHAPE)
    assert 0 <= sets.min() < 128 < sets.max() <= 255
    assert (trained(sets.reshape(-1, *SHAPE)).numpy().argmax(1) == np.arange(150) % 10).mean() > 0.6


@pytest.mark.slow
def test_a_missing_or_stale_reference_is_an_error(tmp_path):
    model = pp.ProbPSENN(*autoencoder(), 3)
    with pytest.raises(RuntimeError, match="no reference.*fit_reference"):
        model.uncertainty(IMAGES)
    with pytest.raises(ValueError, match="'2' has none"):
        model.fit_reference(IMAGES[:2], LABELS[:2])
    model.fit_reference(IMAGES, LABELS)
    assert model.uncertainty(IMAGES[:0]).total.shape == (0,)
    model.compile()
    model.fit(IMAGES, np.eye(3)[LABELS], verbose=0)
    model.save(tmp_path / "stale.keras")
    for stale in (model, keras.models.load_model(tmp_path / "stale.keras")):
        with pytest.raises(RuntimeError, match="have changed"):
            stale.explain(IMAGES[0])


def test_an_empty_selection_of_images_gives_empty_results():
    model = keras.models.load_model(ROOT / "examples/mnist.keras")
    none = np.zeros((0, 28, 28, 1), np.uint8)
    assert model.distances(none).shape == (0, model.inference_samples, 10)
    assert model.decode(model.encode(none)).shape == none.shape
    assert model.uncertainty(none).total.shape == model.decide(none, 0.05).abstain.shape == (0,)


@keras.saving.register_keras_serializable("tests")
class LazyEncoder(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.dense = keras.layers.Dense(3, kernel_regularizer="l2", activity_regularizer="l1")

    def call(self, x):
        return self.dense(tf.reshape(x, (-1, 64)))


@pytest.mark.slow
def test_an_encoder_may_be_subclassed_and_regularised(tmp_path):
    model = pp.ProbPSENN(LazyEncoder(), autoencoder()[1], 3)
    model.compile()
    model.fit(IMAGES, LABELS[:, None], epochs=2, verbose=0)
    logs = model.evaluate(IMAGES, LABELS, return_dict=True, verbose=0)
    model.encoder(IMAGES / 127.5 - 1)
    extra = logs["loss"] - logs["nll"] - 10 * logs["rec"] - 0.05 * logs["int"]
    assert extra == pytest.approx(float(sum(model.encoder.losses)), rel=1e-3)
    model.save(tmp_path / "lazy.keras")
    np.testing.assert_allclose(
        keras.models.load_model(tmp_path / "lazy.keras")(IMAGES), model(IMAGES)
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"num_classes": 1},
        {"covariance": "spherical"},
        {"distance": "cosine"},
        {"inference_samples": 1},
        {"rec_weight": -1},
        {"value_range": (1, 0)},
        {"class_names": ["one"]},
        {"decoder": autoencoder((4, 4, 1))[1]},
    ],
)
def test_bad_arguments_say_what_was_expected(arguments):
    encoder, decoder = autoencoder()
    with pytest.raises(ValueError, match="Expected.*Received"):
        pp.ProbPSENN(**{"encoder": encoder, "decoder": decoder, "num_classes": 3} | arguments)
