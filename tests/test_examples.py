"""Runs the scripts in examples/, and checks that each extension takes effect."""

import csv
import json
import re
import runpy

import keras
import numpy as np
import pytest
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import prob_psenn_tf as pp
from tests.helpers import ROOT, batch, run, shipped_model, write_folder

pytestmark = pytest.mark.slow

IMAGES, LABELS = batch(classes=10)


def example(name):
    return runpy.run_path(ROOT / "examples" / name)


def test_a_term_of_ones_own_is_logged_trained_and_saved(tmp_path):
    model = example("own_loss.py")["model"]
    logs = model.evaluate(IMAGES, LABELS, return_dict=True, verbose=0)
    norm = 0.1 * np.square(model.encode(IMAGES)).sum(axis=1).mean()
    assert logs["norm"] == pytest.approx(norm, rel=1e-4)
    papers = logs["nll"] + 10 * logs["rec"] + 0.05 * logs["int"]
    assert logs["loss"] == pytest.approx(papers + norm, rel=1e-4)
    model.save(tmp_path / "model.keras")
    assert "norm" in keras.models.load_model(tmp_path / "model.keras").loss_terms(IMAGES, LABELS)


def test_a_distribution_of_ones_own_gives_the_samples_and_int():
    model = example("own_distribution.py")["model"]
    loc, scale = model.prototypes.loc.numpy(), np.exp(model.prototypes.log_scale.numpy())
    standard = np.ravel((model.prototype_sets() - loc) / scale)
    assert stats.kstest(standard, stats.laplace.cdf).pvalue > 0.01
    surprise = -stats.laplace(loc[LABELS], scale[LABELS]).logpdf(model.encode(IMAGES)).sum(axis=1)
    np.testing.assert_allclose(model.loss_terms(IMAGES, LABELS)["int"], surprise, rtol=1e-4)


def test_tensorboard_gets_each_term_and_a_sheet_for_each_epoch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example("tensorboard_logs.py")
    events = EventAccumulator("logs").Reload()
    assert {"training/nll", "training/rec", "validation/int"} < set(events.Tags()["tensors"])
    sheets = events.Tensors("prototypes")
    assert [sheet.step for sheet in sheets] == [1, 2]
    assert sheets[0].tensor_proto.string_val[:2] == [b"96", b"80"]  # 12 prototypes of 10 classes


@pytest.mark.long
def test_rows_of_ones_own_reach_the_table_the_workers_and_predict(tmp_path):
    imported = f"--import={ROOT / 'examples/own_rows.py'}"
    flags = "--datasets=low_digits", "--configurations=narrow,linear", "--seeds=1", "--epochs=2"
    run("table1", imported, *flags, "--tensorboard", cwd=tmp_path)
    lines = csv.DictReader((tmp_path / "workdir/tables/table1.csv").read_text().splitlines())
    assert {x["configuration"]: x["n"] for x in lines} == {"linear": "1", "narrow": "1"}

    (folder,) = tmp_path.glob("workdir/runs/*-linear-*")
    assert imported in json.loads((folder / "result.json").read_bytes())["environment"]["command"]
    assert list(folder.glob("tensorboard/events*"))
    write_folder(tmp_path / "new", count=1)
    out, _ = run("predict", imported, f"--checkpoint={folder}", "new", cwd=tmp_path)
    assert len(out.splitlines()) == 3


def test_an_attack_through_foolbox_fools_the_model_and_is_set_aside_more(monkeypatch, capsys):
    _, images, labels = shipped_model()
    own = pp.data.Split(images, labels)
    monkeypatch.setattr(pp, "load_dataset", lambda _: pp.data.Dataset(own, own, own, ()))
    monkeypatch.setattr("sys.argv", ["attack.py", "mnist", "40"])
    example("attack.py")
    found = re.findall(r"accuracy ([\d.]+)%, set aside ([\d.]+)%", capsys.readouterr().out)
    (accuracy, aside), *_, (attacked, aside_attacked) = np.array(found, float)
    assert attacked < accuracy / 2
    assert aside_attacked > aside
