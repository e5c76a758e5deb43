"""What every model promises, whatever is inside it."""

import json
import pickle
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

import baselines
import prob_psenn_tf as pp
from prob_psenn_tf.extensions.part_encoder import PartEncoder
from prob_psenn_tf.extensions.patches import NearestPatches
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.models.variational import VariationalPSENN, with_gaussian_codes
from prob_psenn_tf.networks import backbones
from tests import helpers
from tests.helpers import ROOT, batch

SHAPE = (8, 8, 3)


def autoencoder():
    return helpers.autoencoder(SHAPE)


def variational(**arguments):
    encoder, decoder = autoencoder()
    return VariationalPSENN(with_gaussian_codes(encoder), decoder, 3, **arguments)


def patch_encoder():
    layer = PartEncoder(3)
    layer.build((None, 17, 3))
    layer.kernel.assign(np.eye(3))
    return layer


def with_parts(**arguments):
    # Whole numbers, so that no rounding of a patch depends on how it was computed.
    network = keras.Sequential([keras.Input(SHAPE), keras.layers.MaxPooling2D()])
    return PartPSENN(
        keras.Sequential([keras.Input((17, 3)), patch_encoder()]),
        3,
        prototypes=GaussianPrototypes(),
        distance=NearestPatches(2, (4, 4), pooled=2),
        backbone=backbones.load(network, SHAPE[:2]),
        **arguments,
    )


MODELS = {
    "diag": lambda **kw: pp.ProbPSENN(*pp.autoencoders.cnn(SHAPE, 3), 3, **kw),
    "full": lambda **kw: pp.ProbPSENN(*autoencoder(), 3, "full", distance="euclidean", **kw),
    "variational": variational,
    "parts": with_parts,
    "psenn": lambda **kw: baselines.PSENN(*baselines.PSENN.autoencoder(SHAPE), 3, 4, **kw),
    "senn": lambda **kw: baselines.SENN(
        *baselines.SENN.networks(SHAPE, 3), 3, penalty_examples=8, **kw
    ),
    "black_box": lambda **kw: baselines.BlackBox(autoencoder()[0], 3, **kw),
}
IMAGES, LABELS = batch(shape=SHAPE)

pytestmark = pytest.mark.slow


@pytest.fixture(params=MODELS)
def make(request):
    return MODELS[request.param]


@pytest.fixture(scope="module")
def fitted():
    """Each model after one step, with its weights before it and its history."""
    keras.utils.set_random_seed(0)
    result = {}
    for name, make in MODELS.items():
        model = make(class_names=["a", "b", "ü"], augmentation=pp.ElasticDeformation(2, 3))
        before = [weight.numpy() for weight in model.trainable_weights]
        model.compile(keras.optimizers.Adam(0.01))
        data = tf.data.Dataset.from_tensor_slices((IMAGES, LABELS)).batch(12)
        history = model.fit(
            data, validation_data=(IMAGES, LABELS), class_weight={0: 2}, shuffle=False, verbose=0
        )
        if hasattr(model, "fit_reference"):
            model.fit_reference(*((IMAGES, LABELS) if name == "parts" else (data,)))
        result[name] = model, before, history.history
    return result


@pytest.mark.parametrize("name", MODELS)
def test_every_weight_moves_and_every_term_is_logged(fitted, name):
    model, before, history = fitted[name]
    for old, weight in zip(before, model.trainable_weights, strict=True):
        assert (old != weight.numpy()).any(), weight.path
    logged = {"loss", "accuracy", *model.term_weights}
    assert set(history) == logged | {f"val_{key}" for key in logged}


@pytest.mark.parametrize("name", MODELS)
def test_sample_weights_apply_to_every_term(fitted, name):
    model, weights = fitted[name][0], np.linspace(0, 3, len(IMAGES), dtype=np.float32)
    logs = model.evaluate(IMAGES, LABELS, sample_weight=weights, return_dict=True, verbose=0)
    means = {key: np.mean(weights * t) for key, t in model.loss_terms(IMAGES, LABELS).items()}
    total = sum(model.term_weights[key] * mean for key, mean in means.items())
    assert {key: logs[key] for key in means} == pytest.approx(means, rel=1e-4)
    assert logs["loss"] == pytest.approx(total, rel=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_an_answer_depends_on_neither_call_nor_batch_nor_xla(fitted, name):
    model = fitted[name][0]
    expected = model.predict(IMAGES, verbose=0)
    np.testing.assert_allclose(expected.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(model.assess(IMAGES).probabilities, expected, atol=1e-5)
    np.testing.assert_allclose(model(IMAGES[5:6]), expected[5:6], atol=1e-5)
    np.testing.assert_allclose(model(IMAGES.astype(float)), expected, atol=1e-5)
    np.testing.assert_allclose(tf.function(model, jit_compile=True)(IMAGES), expected, atol=1e-5)


def test_trains_under_xla(make):
    model = make(augmentation=pp.ElasticDeformation(2, 3))
    model.compile(keras.optimizers.Adam(0.01), jit_compile=True)
    losses = model.fit(IMAGES, LABELS, epochs=15, verbose=0).history["loss"]
    assert model.jit_compile
    assert losses[-1] < losses[0]


def test_value_range_only_changes_the_units(make):
    if make is with_parts:
        with pytest.raises(ValueError, match="Leave out `value_range`"):
            make(value_range=(0, 1))
        return
    usual, unit = make(), make(value_range=(0, 1))
    unit.set_weights(usual.get_weights())
    np.testing.assert_allclose(unit(IMAGES / 255), usual(IMAGES), atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_loading_restores_arguments_and_optimizer(fitted, name, tmp_path):
    model = fitted[name][0]
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert list(loaded.class_names) == ["a", "b", "ü"]
    assert loaded.augmentation.alpha == 3
    assert loaded.optimizer.iterations.numpy() == 1
    for key, term in model.loss_terms(IMAGES, LABELS).items():
        np.testing.assert_array_equal(loaded.loss_terms(IMAGES, LABELS)[key], term)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "black_box"])
def test_an_explanation_is_of_the_prediction_and_survives_loading(fitted, name, tmp_path):
    model = fitted[name][0]
    model.save(tmp_path / "model.keras", examples=True)
    explanation = keras.models.load_model(tmp_path / "model.keras").explain(IMAGES[0])
    np.testing.assert_allclose(explanation.probabilities, model(IMAGES[:1])[0], atol=1e-5)
    assert str(explanation) == str(model.explain(IMAGES[0]))
    explanation = pickle.loads(pickle.dumps(explanation))
    explanation.plot().savefig(tmp_path / "explanation.png", dpi=50)


SERVE = """
import sys, numpy as np, tensorflow as tf
folder, *names = sys.argv[1:]
images = np.load(f"{folder}/images.npy")
served = [tf.saved_model.load(f"{folder}/{name}") for name in names]
np.save(f"{folder}/served", [model.serve(images.astype("float32")) for model in served])
assert not {"prob_psenn_tf", "tensorflow_probability"} & set(sys.modules)
import baselines, keras
np.save(f"{folder}/loaded", [keras.models.load_model(f"{folder}/{n}.keras")(images) for n in names])
"""


def test_a_new_process_gives_the_same_answers_with_and_without_this_package(fitted, tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    for name, (model, _, _) in fitted.items():
        model.save(tmp_path / f"{name}.keras")
        model.export(str(tmp_path / name), verbose=False)
    subprocess.run([sys.executable, "-c", SERVE, tmp_path, *fitted], cwd=ROOT, check=True)
    expected = [model(IMAGES) for model, _, _ in fitted.values()]
    np.testing.assert_allclose(np.load(tmp_path / "served.npy"), expected, atol=1e-5)
    np.testing.assert_allclose(np.load(tmp_path / "loaded.npy"), expected, atol=1e-5)


def test_a_later_format_is_refused(fitted, tmp_path):
    fitted["diag"][0].save(tmp_path / "model.keras")
    config = json.loads(zipfile.ZipFile(tmp_path / "model.keras").read("config.json"))["config"]
    assert config["format_version"] == 3
    with pytest.raises(ValueError, match="Upgrade"):
        pp.ProbPSENN.from_config(config | {"format_version": 4})


def test_wrong_shapes_and_a_foreign_loss_are_explained(make):
    with pytest.raises(ValueError, match=r"shape \(8, 8, 3\)"):
        make()(np.zeros((2, 8, 8, 1)))
    with pytest.raises(ValueError, match="its own loss"):
        make().compile("adam", "sparse_categorical_crossentropy")


def test_a_lone_channel_axis_may_be_left_out():
    model, (images, _) = pp.ProbPSENN(*helpers.autoencoder(), 3), batch()
    np.testing.assert_array_equal(model(images[..., 0]), model(images))


def test_a_model_has_only_the_methods_that_it_can_honour(fitted):
    for name in ("decode", "sample_prototypes", "decoded_prototypes", "fit_fidelity"):
        assert hasattr(fitted["diag"][0], name)
        assert not hasattr(fitted["parts"][0], name)
