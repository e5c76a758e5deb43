"""Run folders that a release wrote open whole: their records, their models and their examples."""

import json
import re
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

from experiments.runs import store, sweeping
from prob_psenn_tf.training.config import ProbPSENNConfig
from tests.helpers import call, write_backbone, write_folder

FORMAT1 = Path(__file__).with_name("format1")

pytestmark = pytest.mark.slow


@pytest.fixture(params=["photos", "embeddings", "recommended"])
def then(request, tmp_path, monkeypatch):
    """What the release answered. The working folder has its run, and the data that it was given."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FORMAT1 / request.param, "run")
    shutil.copy(FORMAT1 / "embeddings/vectors.npz", ".")
    write_folder(Path("pets"), ("cat", "dog", "owl"), count=20, shape=(10, 14, 3))
    write_backbone(Path("backbone"))
    inputs = [f"pets/{name}/0.png" for name in ("cat", "dog", "owl")]
    if request.param == "embeddings":
        inputs = np.load("vectors.npz")["x_train"][:4]
    return json.loads(Path("run/answers.json").read_bytes()) | {"inputs": inputs}


def test_a_model_answers_and_explains_with_its_examples(then):
    model = keras.models.load_model("run/model.keras")
    assessment, e = model.assess(then["inputs"], 0.2), model.explain(then["inputs"][0])
    np.testing.assert_allclose(assessment.probabilities, then["probabilities"], atol=1e-4)
    for name, values in then["scores"].items():
        # A training image ties with itself, so rounding may move its rank by one in nine.
        tolerance = 0.12 if name == "explanation_epistemic" else 2e-3
        np.testing.assert_allclose(assessment.scores[name], values, atol=tolerance, err_msg=name)
    assert assessment.decision.threshold == pytest.approx(then["threshold"])
    assert [p.source for p in e.evidence] == then["evidence"]
    assert [n.source for n in e.neighbours] == then["neighbours"]
    assert [None if n.image is None else n.image.mean() for n in e.neighbours] == then["brightness"]
    assert e.warning == then["warning"]


def test_the_command_that_made_a_run_finds_it_finished(then):
    out, err = call("train", *then["flags"], "--workdir=run")
    accuracy = json.loads(Path("run/result.json").read_bytes())["metrics"]["test_accuracy"]
    assert "already trained" in err
    assert f"Test accuracy: {accuracy:.2f}%" in out


def test_a_run_is_evaluated_on_the_splits_that_it_had(then):
    call("evaluate", "--checkpoint=run", "--heat_maps=0", "--output=page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert set(re.findall(r'"name":"(.*?)"', page)) == set(then["test_ids"])


def test_a_model_keeps_its_optimizer():
    optimizer = keras.models.load_model(FORMAT1 / "embeddings/compiled.keras").optimizer
    assert optimizer.iterations.numpy() == 50
    assert all(variable.numpy().any() for variable in optimizer.variables)


def test_an_unfinished_run_carries_on_with_the_defaults_that_it_began_with(tmp_path):
    then = json.loads((FORMAT1 / "floored/finished.json").read_bytes())
    shutil.copy(FORMAT1 / "floored" / store.CHECKPOINT, tmp_path)
    assert "Resuming after epoch 1." in call("train", *then["flags"], f"--workdir={tmp_path}")[1]
    record = store.read_record(tmp_path)
    assert (record.config.int_floor, record.config.reported_epoch) == (-1, "last")
    for name, values in then["history"].items():
        assert record.content["history"][name] == pytest.approx(values, rel=0.01)


def test_a_sweep_finds_a_run_under_its_old_name(tmp_path):
    then = json.loads((FORMAT1 / "floored/finished.json").read_bytes())
    identity = store.read_checkpoint(FORMAT1 / "floored")["identity"]
    shutil.copytree(
        FORMAT1 / "floored", old := tmp_path / f"runs/digits-prob_psenn-seed0-{identity}"
    )
    settings = {"image_size": "4", "latent_dim": 3, "epochs": len(then["history"]["loss"])}
    config = ProbPSENNConfig(**settings, int_floor=-1.0, reported_epoch="last")
    (run,) = sweeping.plan([config], sweeping.Options(tmp_path))
    assert run.folder == old
    assert run.is_unfinished()
