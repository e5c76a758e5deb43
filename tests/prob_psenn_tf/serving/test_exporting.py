"""Exports, run where this package and TFP cannot be imported."""

import subprocess
import sys
from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf

import prob_psenn_tf as pp
from experiments.runs.loading import load_model
from tests.helpers import (
    ROOT,
    autoencoder,
    batch,
    shipped_model,
    write_backbone,
    write_folder,
)

pytestmark = pytest.mark.slow

SAVED_MODELS = """
import sys, numpy as np
sys.modules.update(dict.fromkeys(["prob_psenn_tf", "baselines", "tensorflow_probability"]))
import tensorflow as tf
for name in sys.argv[1:]:
    served, inputs = tf.saved_model.load(name), np.load(f"{name}.npz")
    contents = [open(file, "rb").read() for file in inputs["files"]]
    results = {
        "one": served.assess(inputs["images"][:1]),
        "all": served.signatures["assess"](images=tf.constant(inputs["images"])),
        "files": served.signatures["assess_files"](files=contents),
        "odd": served.assess(inputs["odd"]),
        "odd_files": served.assess_files([b"no image", contents[0], b""]),
        "none": served.assess(inputs["images"][:0]),
        "no_files": served.assess_files(tf.zeros(0, tf.string)),
        "serve": {"probabilities": served.serve(inputs["images"])},
    }
    np.save(f"{name}_out", {k: {c: v.numpy() for c, v in r.items()} for k, r in results.items()})
"""

LITERT = """
import sys, numpy as np
sys.modules.update(dict.fromkeys(["prob_psenn_tf", "tensorflow", "keras"]))
from ai_edge_litert.interpreter import Interpreter
for name in sys.argv[1:]:
    assess = Interpreter(f"{name}.tflite").get_signature_runner()
    inputs = np.load(f"{name}.npz")
    images = inputs["images"]
    batches = {"one": images[:1], "all": images, "odd": inputs["odd"], "none": images[:0]}
    np.save(f"{name}_out", {case: assess(images=batch) for case, batch in batches.items()})
"""


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each model with its rate, and with images and files for it in NAME.npz."""
    folder = tmp_path_factory.mktemp("exports")
    pets = write_folder(folder / "pets", count=30, shape=(16, 24, 3))
    backbone = str(write_backbone(folder / "backbone"))
    released = ROOT / "tests/released/format1"
    shipped, digits, _ = shipped_model()
    models = {
        "shipped": (shipped, 0.05),
        "photos": (pp.fit(pets, backbone=backbone, image_size=16, epochs=1, verbose=0), 0.2),
        "paper": (load_model(released / "prob_psenn.keras"), None),
        "psenn": (load_model(released / "psenn.keras"), None),
    }
    digits = np.resize(digits, (1000, 28, 28, 1))
    for name, (model, _) in models.items():
        images = digits if name == "shipped" else batch(1000, shape=model.kind.shape)[0]
        paths = [pets / "cat/0.png", pets / "dog/0.png"]
        paths = (
            [ROOT / f"examples/{n}.png" for n in ("three", "star")] if name == "shipped" else paths
        )
        odd = np.float32(images[:3])
        odd[0, 0, 0], odd[2, -1, -1] = np.nan, -np.inf
        np.savez(folder / name, odd=odd, images=np.float32(images), files=list(map(str, paths)))
    return folder, models


def elsewhere(script, folder, names):
    subprocess.run([sys.executable, "-c", script, *names], cwd=folder, check=True)
    for name in names:
        results = np.load(folder / f"{name}_out.npy", allow_pickle=True).item()
        yield name, np.load(folder / f"{name}.npz"), results


def check(model, assessment, columns, tolerance=1e-3):
    expected = {"probabilities": assessment.probabilities, **assessment.scores}
    for name in expected.keys() & columns.keys():
        atol = 10 * tolerance if name == "explanation_epistemic" else tolerance
        assert np.isclose(columns[name], expected[name], atol=atol).mean() > 0.995, name
    if "label" in columns:
        assert columns.keys() >= {*expected, "probability"}
        names = np.take(model.class_names, columns["probabilities"].argmax(axis=1))
        assert [label.decode() for label in columns["label"]] == list(names)
    if assessment.decision:
        assert (columns["abstain"] == assessment.decision.abstain).mean() > 0.995
        assert "novelty" in columns


def check_odd_and_empty(results):
    for case in {"odd", "odd_files"} & results.keys():
        assert results[case]["abstain"][::2].all()
        assert list(np.isnan(results[case]["probabilities"]).all(axis=1)) == [True, False, True]
    for case in {"none", "no_files"} & results.keys():
        assert {len(column) for column in results[case].values()} == {0}


def test_a_saved_model_says_what_python_does(cases):
    folder, models = cases
    for name, (model, rate) in models.items():
        model.export(folder / name, abstain_rate=rate, verbose=False)
    for name, inputs, results in elsewhere(SAVED_MODELS, folder, models):
        model, rate = models[name]
        check_odd_and_empty(results)
        check(model, model.assess(inputs["images"][:1], rate), results["one"])
        check(model, assessment := model.assess(inputs["images"], rate), results["all"])
        check(model, model.assess(inputs["files"].tolist(), rate), results["files"], 0.15)
        np.testing.assert_allclose(
            results["serve"]["probabilities"], assessment.probabilities, atol=1e-4
        )
        if name == "shipped":
            assert 0 < assessment.decision.abstain.mean() < 1
            assert list(results["all"]["reason"].astype(str)) == list(assessment.decision.reason)


def test_litert_gives_the_probabilities_novelty_and_the_decision(cases):
    folder, models = cases
    for name in ("shipped", "photos"):
        models[name][0].export(folder / f"{name}.tflite", "litert", abstain_rate=models[name][1])
    for name, inputs, results in elsewhere(LITERT, folder, ["shipped", "photos"]):
        model, rate = models[name]
        check_odd_and_empty(results)
        check(model, model.assess(inputs["images"][:1], rate), results["one"], 0.01)
        check(model, model.assess(inputs["images"], rate), results["all"], 0.01)


def test_a_stale_model_and_a_failed_conversion_export_nothing(tmp_path):
    model = pp.ProbPSENN(*autoencoder(), 3)
    model.fit_reference(*batch())
    with (
        mock.patch.object(model, "answers", side_effect=RuntimeError("An op is missing.")),
        pytest.raises(RuntimeError, match="op is missing"),
    ):
        model.export(tmp_path / "served")
    model.prototypes.loc.assign_add(np.ones((3, 3)))
    with pytest.raises(RuntimeError, match="have changed"):
        model.export(tmp_path / "served")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named(trained, tmp_path):
    full = tf.errors.ResourceExhaustedError(None, None, "served/variables; No space left on device")
    with (
        mock.patch("tensorflow.saved_model.save", side_effect=full),
        pytest.raises(OSError, match="Cannot write .*served: No space left"),
    ):
        trained.export(tmp_path / "served")


def test_the_functional_view_has_the_logits_and_their_gradient(trained):
    view, x = trained.functional(), tf.constant(batch(3)[0], tf.float32)
    again = keras.Model(view.inputs[0], view.outputs[0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        logits = again(x)
        first = logits[:, 0]
    np.testing.assert_allclose(np.exp(logits), trained(x), atol=1e-5)
    step = tf.sign(slope := tape.gradient(first, x)) * 0.1
    change = (again(x + step) - again(x - step))[:, 0] / 2
    np.testing.assert_allclose(change, np.sum(slope * step, axis=(1, 2, 3)), rtol=0.05)
