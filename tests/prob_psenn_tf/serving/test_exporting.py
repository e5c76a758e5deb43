"""Exports, run where this package and TFP cannot be imported."""

import io
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image
from sklearn.datasets import load_sample_images

import prob_psenn_tf as pp
from experiments.runs.loading import load_model
from prob_psenn_tf.serving import files
from tests.helpers import (
    ROOT,
    autoencoder,
    batch,
    call,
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
    served, given = tf.saved_model.load(name), np.load(f"{name}.npz")
    contents = [open(file, "rb").read() for file in given["files"]]
    results = {
        "one": served.assess(given["images"][:1]),
        "all": served.signatures["assess"](images=tf.constant(given["images"])),
        "files": served.signatures["assess_files"](files=contents),
        "serve": {"probabilities": served.serve(given["images"])},
    }
    np.save(f"{name}_out", {k: {c: v.numpy() for c, v in r.items()} for k, r in results.items()})
"""

LITERT = """
import sys, numpy as np
sys.modules.update(dict.fromkeys(["prob_psenn_tf", "tensorflow", "keras"]))
from ai_edge_litert.interpreter import Interpreter
for name in sys.argv[1:]:
    assess = Interpreter(f"{name}.tflite").get_signature_runner()
    images = np.load(f"{name}.npz")["images"]
    np.save(f"{name}_out", {"one": assess(images=images[:1]), "all": assess(images=images)})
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
        images = digits if name == "shipped" else batch(1000, shape=model.example_shape)[0]
        paths = [pets / "cat/0.png", pets / "dog/0.png"]
        paths = (
            [ROOT / f"examples/{n}.png" for n in ("three", "star")] if name == "shipped" else paths
        )
        np.savez(folder / name, images=np.float32(images), files=list(map(str, paths)))
    return folder, models


def elsewhere(script, folder, names):
    subprocess.run([sys.executable, "-c", script, *names], cwd=folder, check=True)
    for name in names:
        results = np.load(folder / f"{name}_out.npy", allow_pickle=True).item()
        yield name, np.load(folder / f"{name}.npz"), results


def check(model, said, columns, tolerance=1e-3):
    expected = {"probabilities": said.probabilities, **said.scores}
    for name in expected.keys() & columns.keys():
        atol = 10 * tolerance if name == "explanation_epistemic" else tolerance
        assert np.isclose(columns[name], expected[name], atol=atol).mean() > 0.995, name
    if "label" in columns:
        assert columns.keys() >= {*expected, "probability"}
        names = np.take(model.class_names, columns["probabilities"].argmax(axis=1))
        assert [label.decode() for label in columns["label"]] == list(names)
    if said.decision:
        assert (columns["abstain"] == said.decision.abstain).mean() > 0.995
        assert "novelty" in columns


def test_a_saved_model_says_what_python_does(cases):
    folder, models = cases
    for name, (model, rate) in models.items():
        model.export(folder / name, abstain_rate=rate, verbose=False)
    for name, given, results in elsewhere(SAVED_MODELS, folder, models):
        model, rate = models[name]
        check(model, model.assess(given["images"][:1], rate), results["one"])
        check(model, said := model.assess(given["images"], rate), results["all"])
        check(model, model.assess(given["files"].tolist(), rate), results["files"], 0.15)
        np.testing.assert_allclose(results["serve"]["probabilities"], said.probabilities, atol=1e-4)
        if name == "shipped":
            assert 0 < said.decision.abstain.mean() < 1
            assert list(results["all"]["reason"].astype(str)) == list(said.decision.reason)


def test_litert_gives_the_probabilities_novelty_and_the_decision(cases):
    folder, models = cases
    for name in ("shipped", "photos"):
        models[name][0].export(folder / f"{name}.tflite", "litert", abstain_rate=models[name][1])
    for name, given, results in elsewhere(LITERT, folder, ["shipped", "photos"]):
        model, rate = models[name]
        check(model, model.assess(given["images"][:1], rate), results["one"], 0.01)
        check(model, model.assess(given["images"], rate), results["all"], 0.01)


def ways_of_saving():
    photo = Image.fromarray(load_sample_images().images[0]).reduce(3)
    fading = photo.copy()
    fading.putalpha(Image.linear_gradient("L").resize(photo.size))
    white = Image.new("RGB", photo.size, "white")
    white.putalpha(photo.convert("L"))
    deep = Image.fromarray(np.uint16(photo.convert("L")) * 257)
    yield from ((image, "PNG", {}) for image in (photo, fading, white, deep, photo.quantize()))
    yield from ((photo.convert(mode), "JPEG", {}) for mode in ("L", "CMYK"))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        exif.endian = "<>"[orientation % 2]
        yield photo, "JPEG", {"exif": exif}


@pytest.mark.parametrize("kind", ["grey", "colour", "cropped"])
def test_the_graph_prepares_files_as_pillow_does(kind, cases, tmp_path):
    model = cases[1]["photos"][0]
    if kind != "cropped":
        model = pp.ProbPSENN(*autoencoder((20, 30, 1 if kind == "grey" else 3)), 2)
    prepare = tf.function(lambda contents: files.prepare(model, contents), autograph=False)
    for image, format, options in ways_of_saving():
        image.save(buffer := io.BytesIO(), format, **options)
        (tmp_path / "file").write_bytes(buffer.getvalue())
        gap = np.abs(
            prepare(tf.constant([buffer.getvalue()]))[0] - model.read_image(tmp_path / "file")
        )
        assert gap.mean() < 1, (image.mode, format, options)


def test_the_verb_replaces_nothing_but_an_export(tmp_path, trained):
    trained.save(tmp_path / "model.keras")
    with pytest.raises(AssertionError, match="something other than an export"):
        call("export", "--checkpoint=model.keras", "--output=.", cwd=tmp_path)
    assert (tmp_path / "model.keras").exists()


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
