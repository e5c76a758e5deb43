import keras
import numpy as np
import pytest
import tensorflow as tf

import prob_psenn_tf as pp
from prob_psenn_tf.training import optimizers
from prob_psenn_tf.training.optimizers import FusedAdam


@pytest.mark.parametrize("xla", [False, True])
def test_fused_adam_is_keras_adam(xla):
    def descend(optimizer):
        weight = keras.Variable([1.0, -2.0, 1e-6])
        optimizer.build([weight])
        step = tf.function(lambda: optimizer.apply([weight**3], [weight]), jit_compile=xla)
        for _ in range(20):
            step()
        return weight.numpy()

    np.testing.assert_allclose(
        descend(FusedAdam(0.03)), descend(keras.optimizers.Adam(0.03)), rtol=1e-4
    )


@pytest.mark.parametrize("shape", [(40, 8), (8, 40)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    u, _, vt = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    result = optimizers.orthogonalised(tf.constant(u * np.geomspace(70, 1, 8) @ vt, tf.float32))
    inner = u.T @ result.numpy() @ vt.T
    np.testing.assert_allclose(inner, np.diag(np.diag(inner)), atol=1e-3)
    np.testing.assert_allclose(np.diag(inner), 1, atol=0.35)


def test_the_triangle_peaks_after_a_twentieth():
    rates = optimizers.Triangle(2.0, 200)(np.arange(220))
    expected = np.interp(np.arange(220) + 0.5, [0, 10, 200], [0, 2, 0])
    np.testing.assert_allclose(rates, expected, atol=1e-5)


def test_muon_moves_the_inner_kernels_and_decay_shrinks_only_kernels():
    model = pp.ProbPSENN(*pp.autoencoders.pooling_cnn((8, 8, 1), 3), 3)
    optimizer = optimizers.build(model, "muon", 0.01, weight_decay=5.0)
    weights, rng = model.trainable_variables, np.random.default_rng(0)
    before = [weight.numpy() for weight in weights]
    gradients = [rng.normal(size=weight.shape).astype("float32") for weight in weights]
    optimizer.apply(list(map(tf.constant, gradients)), weights)

    orthogonal = []
    for weight, old, gradient in zip(weights, before, gradients, strict=True):
        step = (old * (0.95 if weight.name == "kernel" else 1) - weight.numpy()) / 0.01
        if not np.allclose(step, gradient / (abs(gradient) + 1e-7 / 0.001**0.5), atol=1e-2):
            orthogonal.append(weight.shape)
            u, _, vt = np.linalg.svd(gradient.reshape(-1, old.shape[-1]), full_matrices=False)
            assert np.corrcoef(step.ravel(), (u @ vt).ravel())[0, 1] > 0.95
            assert step.std() == pytest.approx(0.2, abs=0.05)
    assert orthogonal == [(3, 3, 32, 64), (3, 3, 64, 96), (96, 128)]


def test_a_model_with_the_presets_optimizer_trains_on_alike_after_loading(tmp_path):
    model = pp.ProbPSENN(*pp.autoencoders.cnn((4, 4, 1), 3), 3)
    model.compile(optimizers.build(model, "muon", optimizers.Triangle(0.01, 40), weight_decay=5.0))

    def step(model):
        weights = model.trainable_variables
        model.optimizer.apply([tf.sin(weight + 1) for weight in weights], weights)
        return np.concatenate(model.get_weights(), axis=None)

    step(model)
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(
        step(keras.models.load_model(tmp_path / "model.keras")), step(model)
    )
