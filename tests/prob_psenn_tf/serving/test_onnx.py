"""An ONNX export gives all that `assess` does, for every model, without TensorFlow."""

import csv
import importlib.util
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pandas as pd
import pytest
from PIL import Image

import baselines  # noqa: F401
import prob_psenn_tf as pp
from prob_psenn_tf.errors import InputError
from tests.helpers import ROOT, call, shipped_model, write_backbone, write_folder

pytestmark = pytest.mark.slow


def check_same(model, path, inputs, **promise):
    model.export(path, verbose=False, **promise)
    ours, theirs = model.assess(inputs, **promise), pp.load(path).assess(inputs)
    np.testing.assert_allclose(theirs.probabilities, ours.probabilities, atol=2e-3)
    np.testing.assert_allclose(np.exp(theirs.logits), ours.probabilities, atol=2e-3)
    assert theirs.scores.keys() == ours.scores.keys()
    for name, values in ours.scores.items():
        np.testing.assert_allclose(theirs.scores[name], values, atol=0.03, err_msg=name)
    words = ("label", "decision", "reason", "shortlist", "box")
    assert [theirs.columns().get(name) for name in words] == list(map(ours.columns().get, words))
    assert (theirs.sensitivities, theirs.warning) == (ours.sensitivities, ours.warning)
    if ours.decision:
        assert theirs.decision.threshold == ours.decision.threshold
        np.testing.assert_array_equal(theirs.decision.needed, ours.decision.needed)


@pytest.fixture(scope="module")
def pets(tmp_path_factory):
    root = tmp_path_factory.mktemp("onnx")
    write_folder(root / "pets", ("cat", "dög", "owl"), count=40, shape=(20, 30, 3))
    settings = {"backbone": str(write_backbone(root / "backbone")), "image_size": 16, "verbose": 0}
    return root, sorted(root.glob("pets/*/?.png")), settings


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    model, images, _ = shipped_model()
    check_same(
        model, path := tmp_path_factory.mktemp("shipped") / "m.onnx", images, abstain_rate=0.05
    )
    return model, path


@pytest.mark.parametrize(
    "head",
    [
        {"parts": 2, "epochs": 1, "precision": "int8"},
        pytest.param({"parts": 2, "epochs": 1}, marks=pytest.mark.long),
        pytest.param({"parts": 0}, marks=pytest.mark.long),
    ],
)
def test_photographs_get_the_same_answers_and_boxes(pets, head, tmp_path):
    root, files, settings = pets
    model = pp.fit(root / "pets", **settings, **head)
    promise = {"error_rate": 0.2, "coverage": 0.9, "sensitivity": {"cat": 0.6}}
    check_same(model, tmp_path / "m.onnx", files, **promise)
    operations = [node.op_type for node in onnx.load(tmp_path / "m.onnx").graph.node]
    products = 6 * model.backbone.depth  # Query, key, value, output and the MLP's two.
    assert operations.count("MatMulInteger") == products * ("precision" in head)
    model.save(tmp_path / "model.keras")
    again = pp.load(tmp_path)
    assert again.backbone.precision == head.get("precision", "float32")
    np.testing.assert_array_equal(
        again.assess(files).probabilities, model.assess(files).probabilities
    )


def test_one_class_keeps_its_rate(pets, tmp_path):
    root, files, settings = pets
    check_same(pp.fit(root / "pets", normal="cat", **settings), tmp_path / "m.onnx", files)
    assert pp.load(tmp_path / "m.onnx").assess(files).decision.rate == 0.05


@pytest.mark.long
@pytest.mark.parametrize(
    "settings",
    [{"model": "psenn"}, {"model": "senn"}, {"model": "black_box"}, {"variational": True}],
)
def test_every_other_model(settings, tmp_path):
    model = pp.fit("digits", epochs=1, verbose=0, **settings)
    check_same(model, tmp_path / "m.onnx", pp.load_dataset("digits").test.images[:70])


@pytest.mark.long
def test_a_table_is_matched_by_its_columns_names(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    table = pd.DataFrame({"a": rng.normal(labels), "time": 1.7e9 + rng.normal(3 * labels)})
    check_same(
        pp.fit((table, labels), verbose=0), tmp_path / "m.onnx", table[["time", "a"]], coverage=0.9
    )


def test_predict_never_imports_tensorflow(shipped):
    program = (
        "import runpy, sys; sys.modules['tensorflow'] = sys.modules['keras'] = None; "
        "runpy.run_module('experiments', run_name='__main__')"
    )
    three = ROOT / "examples/three.png"
    command = [sys.executable, "-c", program, "predict", f"--checkpoint={shipped[1]}", three]
    out = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    theirs = call(
        "predict", f"--checkpoint={ROOT}/examples/mnist.keras", "--abstain_rate=0.05", three
    )[0]
    (row,), (expected,) = (csv.DictReader(text.splitlines()) for text in (out, theirs))
    assert row.keys() == expected.keys()
    assert (row["label"], row["decision"]) == (expected["label"], expected["decision"])


def test_what_an_export_cannot_do_is_refused(shipped, tmp_path):
    exported = pp.load(shipped[1])
    assert len(exported.assess([]).labels) == 0
    with pytest.raises(InputError, match="abstain_rate=0.05"):
        exported.assess([], abstain_rate=0.1)
    with pytest.raises(InputError, match="NaN"):
        exported.assess(np.full((1, 28, 28), np.nan))
    with pytest.raises(InputError, match="shape"):
        exported.assess(np.zeros((1, 9, 9)))
    (tmp_path / "cut.onnx").write_bytes(shipped[1].read_bytes()[:5000])
    with pytest.raises(InputError, match="not a whole"):
        pp.load(tmp_path / "cut.onnx")


def test_a_litert_file_describes_itself_too(shipped, tmp_path):
    shipped[0].export(tmp_path / "m.tflite", verbose=False, abstain_rate=0.05)
    about = json.loads(zipfile.ZipFile(tmp_path / "m.tflite").read("prob_psenn.json"))
    assert about["class_names"] == list("0123456789")
    assert (about["input"]["resample"], about["policy"]["promise"]["abstain_rate"]) == (
        "BILINEAR",
        0.05,
    )


def test_the_example_service_answers_as_assess_does(shipped):
    spec = importlib.util.spec_from_file_location("service", ROOT / "examples/service.py")
    spec.loader.exec_module(service := importlib.util.module_from_spec(spec))
    client = service.make_app(shipped[1]).test_client()
    image = Image.open(ROOT / "examples/three.png").resize((900, 1100))
    image.convert("RGB").save(file := io.BytesIO(), "JPEG")
    (path := shipped[1].with_name("three.jpg")).write_bytes(file.getvalue())
    answer, expected = (
        client.post("/assess", data=file.getvalue()).json,
        shipped[0].assess(path, 0.05),
    )
    assert answer["label"] == "3"
    assert answer["abstain"] == expected.decision.abstain[0]
    assert answer["probability"] == pytest.approx(expected.confidence[0], abs=1e-4)
    assert client.post("/assess", data=b"no image").status_code == 400
    assert client.post("/assess", data=bytes(service.MOST_BYTES + 1)).status_code == 413
