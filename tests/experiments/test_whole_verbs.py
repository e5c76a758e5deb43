"""The verbs that train many runs or time them, each run whole at a tiny size."""

import importlib.util
import json
import shutil
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from experiments.runs import processes, store, training
from experiments.studies.speed import sweep_speed, training_speed
from prob_psenn_tf import files
from tests.helpers import ROOT, batch, call

pytestmark = pytest.mark.slow


@pytest.fixture
def here(monkeypatch):
    """Trains a sweep's runs in this process. test_sweeping.py has the real workers."""

    def execute(runs, _):
        for run in runs:
            training.train(run, run.config.load(run.setup.data_dir))
            yield [(run, None)]

    monkeypatch.setattr(processes, "execute", execute)


@pytest.mark.usefixtures("here")
def test_ablate(tmp_path):
    images, labels = batch(60, shape=(4, 4, 1))
    np.savez(tmp_path / "noise.npz", x_train=images, y_train=labels)
    out, _ = call(
        "ablate", "--dataset=noise.npz", "--epochs=1", "--variants=unrefined", cwd=tmp_path
    )
    (line,) = json.loads((tmp_path / "workdir/ablate.json").read_bytes())["lines"]
    record = json.loads((tmp_path / "workdir/runs" / line["run"] / "result.json").read_bytes())
    assert line["metrics"]["accuracy"] == pytest.approx(
        record["metrics"]["validation_accuracy"], abs=1e-4
    )
    assert not record["config"]["redraw"]
    assert out.count("| All refining") == 2


@pytest.mark.usefixtures("here")
def test_claims(tmp_path):
    for seed, name in enumerate("ab"):
        images, labels = batch(60, shape=(4, 4, 1), seed=seed)
        np.savez(tmp_path / name, x_train=images, y_train=labels)
    flags = "--datasets=a.npz,b.npz", "--epochs=1", "--configurations=prob_psenn_l5_mlp"
    with mock.patch("experiments.studies.claims.measures._REDRAWS", 1):
        out, _ = call("claims", *flags, cwd=tmp_path)
    line, _ = json.loads((tmp_path / "workdir/claims.json").read_bytes())["lines"]
    record = store.read_record(tmp_path / "workdir/runs" / line["run"])
    u_e = np.sort(record.outputs["explanation_epistemic"])
    steps = np.arange(len(u_e) + 1) / len(u_e)
    gap = max((steps[1:] - u_e).max(), (u_e - steps[:-1]).max())
    assert line["metrics"]["from_uniform"] == pytest.approx(gap)
    assert line["metrics"]["high"] == pytest.approx(100 * (u_e > 0.95).mean())
    assert record.config.int_floor is None
    assert "Of b.npz images" in out


@pytest.mark.long
@pytest.mark.usefixtures("here")
def test_robustness(tmp_path):
    images, labels = batch(90, shape=(4, 4, 1))
    np.savez(tmp_path / "noise", x_train=images, y_train=labels)
    flags = "--datasets=noise.npz", "--epochs=1", "--steps=2", "--models=recommended,psenn,senn"
    out, _ = call("robustness", *flags, cwd=tmp_path)
    for line in json.loads((tmp_path / "workdir/robustness.json").read_bytes())["lines"]:
        record = store.read_record(tmp_path / "workdir/runs" / line["run"])
        unchanged = [p["accuracy"] for p in line["metrics"]["changes"] if not p["level"]]
        assert unchanged == pytest.approx([record.metrics["test_accuracy"]] * 4, abs=1e-3)
    assert out.count("| Contradicted | noise ") == 2
    assert len(list(tmp_path.glob("workdir/figures/robustness_*.png"))) == 2


@pytest.mark.long
@pytest.mark.usefixtures("here")
def test_encoding(tmp_path):
    for seed, name in enumerate("ab"):
        images, labels = batch(150, shape=(4, 4, 1), seed=seed)
        np.savez(tmp_path / name, x_train=images, y_train=labels)
    flags = "--dataset=a.npz", "--foreign=b.npz", "--epochs=1", "--seeds=1"
    out, _ = call("encoding", *flags, cwd=tmp_path)
    plain, line = json.loads((tmp_path / "workdir/encoding.json").read_bytes())["lines"]
    stored = store.read_record(tmp_path / "workdir/runs" / line["run"]).outputs
    share, right = stored["encoding_share"], stored["correct"]
    wins = np.mean(share[~right, None] > share[right])
    assert line["metrics"]["encoding_share:errors"] == pytest.approx(wins)
    assert "seven:b.npz" in line["metrics"].keys() - plain["metrics"].keys()
    assert out.count("Encoding's share") == 1


@pytest.mark.usefixtures("here")
def test_figures(tmp_path):
    (tmp_path / "mnist").mkdir()
    images, labels = batch(40, 10, (6, 6))
    for prefix in ("train", "t10k"):
        for name, array in (("images-idx3", images), ("labels-idx1", np.uint8(labels))):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (tmp_path / f"mnist/{prefix}-{name}-ubyte").write_bytes(header + array.tobytes())
    call("figures", "--figures=4", "--epochs=1", "--seed=3", "--data_dir=.", cwd=tmp_path)
    for number in ("4a", "4b"):
        stem = tmp_path / f"workdir/figures/figure{number}"
        assert Image.open(stem.with_suffix(".png")).width == 1400
        assert {"--latent_dim=2", "--seed=3"} <= set(stem.with_suffix(".txt").read_text().split())


@pytest.mark.long
def test_benchmark(tmp_path, monkeypatch):
    def run(*arguments):  # In place of a process for each run.
        if arguments[-1].endswith("cnn0"):
            shutil.copytree(ROOT / "examples", arguments[-1].partition("=")[2])
            shutil.copy(
                ROOT / "examples/mnist.keras", f"{arguments[-1].partition('=')[2]}/model.keras"
            )

    monkeypatch.setattr(sweep_speed, "_command", lambda *arguments, epochs: run(*arguments))
    monkeypatch.setattr(training_speed, "_CASES", dict(list(training_speed._CASES.items())[1:2]))
    monkeypatch.setattr(training_speed, "_STEPS", 2)
    if importlib.util.find_spec("torch"):  # Compiling takes a minute.
        monkeypatch.setattr("torch.compile", lambda model, **_: model)
    monkeypatch.setattr("os.sched_setaffinity", lambda *_: None, raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    out, _ = call("benchmark", "--rounds=1", "--inputs=100", "--backbone=", cwd=tmp_path)
    lines = json.loads((tmp_path / "workdir/benchmark.json").read_bytes())["lines"]
    assert all(line["work"] in out and line["result"] for line in lines)
    assert "; 0 new traces" in out
    (against_scipy,) = (line for line in lines if "gaussian_kde" in line["baseline"])
    assert float(against_scipy["result"].split()[-1]) < 0.01


def test_results(tmp_path):
    shutil.copytree(ROOT / "results", tmp_path / "results", ignore=shutil.ignore_patterns("*.png"))
    files.write_text(tmp_path / "results/tables/stale.md", "A table of the past")
    (tmp_path / "README.md").write_text("<!-- table: table4 -->\n<!-- end -->")
    call("results", cwd=tmp_path)
    table, *_ = (ROOT / "results/tables/table4.md").read_text().partition("Deviations")
    assert table in (tmp_path / "README.md").read_text()
    assert (tmp_path / "results/differences.png").exists()
    assert not (tmp_path / "results/tables/stale.md").exists()
    (tmp_path / "results/tables/mine.tex").write_text("My own")
    with pytest.raises(AssertionError, match="mine.tex would be lost"):
        call("results", cwd=tmp_path)
