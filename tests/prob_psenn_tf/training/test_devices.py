"""What a GPU would ask of training: many steps to a call, mixed precision and replicas."""

import subprocess
import sys

import keras
import numpy as np
import pytest

import baselines
import prob_psenn_tf as pp
from tests.helpers import ROOT, SHAPE, autoencoder, batch

pytestmark = pytest.mark.slow

IMAGES, LABELS = batch()


def test_many_steps_to_a_call_train_the_same_model(digits):
    settings = {"epochs": 2, "batch_size": 100, "augment": True, "class_weight": "balanced"}
    single, many = (pp.fit(digits, verbose=0, steps_per_execution=k, **settings) for k in (1, 5))
    assert many.optimizer.iterations.numpy() == 26
    for ours, theirs in zip(many.get_weights(), single.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    assert many.history.history["loss"] == pytest.approx(single.history.history["loss"], rel=1e-4)


def test_under_xla_they_name_the_first_step_that_is_not_finite(digits):
    def broken(model, _):
        model.decoder.layers[-1].bias.assign([np.nan])
        model.jit_compile = True
        return 0

    with pytest.raises(FloatingPointError, match=r"epoch 1, step 1: rec\."):
        pp.fit(digits, verbose=0, steps_per_execution=5, resume=broken)


@pytest.mark.parametrize("name", ["prob_psenn", "psenn", "senn", "black_box"])
@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_trains_with_losses_in_float32(name, policy):
    relevance = [keras.Input(SHAPE)]
    keras.config.set_dtype_policy(policy)
    try:
        relevance += [keras.layers.Flatten(), keras.layers.Dense(9), keras.layers.Reshape((3, 3))]
        model = {
            "prob_psenn": lambda: pp.ProbPSENN(*autoencoder(), 3, "full"),
            "psenn": lambda: baselines.PSENN(*autoencoder(output="sigmoid"), 3, 4),
            "senn": lambda: baselines.SENN(*autoencoder(), keras.Sequential(relevance), 3),
            "black_box": lambda: baselines.BlackBox(autoencoder()[0], 3),
        }[name]()
        model.compile(keras.optimizers.Adam(0.01))
        losses = model.fit(IMAGES, LABELS, batch_size=1, epochs=4, verbose=0).history["loss"]
    finally:
        keras.config.set_dtype_policy("float32")
    assert model.encoder.layers[-1].compute_dtype == policy.removeprefix("mixed_")
    assert losses[-1] < losses[0]
    assert {term.dtype.name for term in model.loss_terms(IMAGES, LABELS).values()} == {"float32"}


def test_the_preset_trains_in_mixed_precision(digits, monkeypatch):
    monkeypatch.setattr("prob_psenn_tf.machine.has_bfloat16", lambda: False)
    with pytest.warns(UserWarning, match="float32 may be much faster"):
        model = pp.fit(
            digits, "recommended", epochs=1, batch_size=32, verbose=0, precision="bfloat16"
        )
    assert model.encoder.layers[-1].compute_dtype == "bfloat16"
    assert keras.config.dtype_policy().name == "float32"
    assessment = model.assess(digits.test.images, 0.05)
    assert (assessment.labels == digits.test.labels).mean() > 0.5
    assert assessment.answers.codes.dtype == np.float32


@pytest.mark.long
def test_on_logical_devices():
    """They can be made only before TensorFlow computes."""
    subprocess.run([sys.executable, "-m", "tests.logical_devices"], cwd=ROOT, check=True)
