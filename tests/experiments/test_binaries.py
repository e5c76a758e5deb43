"""The binaries, run as a user runs them. tests/test_docs.py follows the guides too."""

import csv
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from baselines.configs import PSENNConfig
from experiments.__main__ import VERBS
from experiments.runs import store, training
from experiments.runs.loading import load_model
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.reproduction import paper
from prob_psenn_tf import load_dataset
from prob_psenn_tf.decisions.abstention import REASONS
from tests.helpers import ROOT, batch, call, run, write_folder, write_record

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("verb", VERBS)
def test_help_and_a_mistyped_flag_need_no_tensorflow(verb):
    for flag, status, expected in (("--help", 0, f"prob-psenn {verb}"), ("--sede=1", 1, "sede")):
        command = [sys.executable, "-X", "importtime", "-m", "experiments", verb, flag]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert result.returncode == status
        assert expected in result.stdout + result.stderr
        assert "tensorflow" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tabel1"], "unknown verb"),
        (["train", "--epochs=many"], "--epochs must be a whole number"),
        (["train", "mnist"], "--name=value"),
        (["train", "--image_size=big"], "48x64"),
        (["table2", "--configurations=psenn_m15"], "no row of Table 2"),
        (["sweep", "--vary=colour=red"], "FIELD=A,B,C"),
        (["figures", "--figures=18"], "no figure '18'"),
        (["train", "--model=senn", "--preset=recommended"], "does not apply"),
        (["train", "--import=absent"], "Cannot import absent"),
        (["predict", "--checkpoint=nothing", "."], "no nothing"),
        (["explain", "--checkpoint=x", "--output=.", "."], "is, or lies in"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, tmp_path):
    _, err = run(*arguments, status=1, cwd=tmp_path)
    assert message in err
    assert err.count("\n") == 1
    assert not os.listdir(tmp_path)


def test_train_does_not_overwrite_another_run_unasked(tmp_path):
    write_record(store.Run(PSENNConfig(), "data", tmp_path), [1])
    flags = "train", "--model=black_box", "--image_size=8", "--epochs=1", f"--workdir={tmp_path}"
    _, err = run(*flags, status=1)
    assert "--overwrite" in err
    assert err.count("\n") == 1
    out, _ = call(*flags, "--overwrite")
    record = store.read_record(tmp_path)
    assert f"Test accuracy: {record.metrics['test_accuracy']:.2f}%" in out
    assert record.config.model == "black_box"
    assert record.environment["threads"] == 1
    assert store.read_record(tmp_path / "replaced").config.model == "psenn"


def test_a_table_says_which_runs_are_not_the_users_own(tmp_path):
    fingerprint = load_dataset("digits").fingerprint()
    for folder, name in (("workdir", "prob_psenn_l10_mlp"), ("results", "psenn_m15")):
        made_up = store.run_in(
            tmp_path / folder, paper.Protocol().config(name, "digits"), fingerprint
        )
        write_record(made_up, [1, 0, 1, 1], [0, 1, 1, 0])
    out, _ = call("table4", "--datasets=digits", "--seeds=1", "--start_from=results", cwd=tmp_path)
    assert "50.00 ±" in out
    assert "1 of the 2 runs were not trained here" in out
    assert sorted(os.listdir(tmp_path / "workdir/tables")) == [
        ".prob-psenn",
        "table4.csv",
        "table4.md",
        "table4.tex",
    ]


def test_predict_goes_on_past_a_bad_file(trained, tmp_path):
    trained.save(tmp_path / "model.keras")
    write_folder(tmp_path / "=new", ("a, b", "ü"), count=35)
    (tmp_path / "=new/ü/bad.png").write_text("no image")
    out, err = run("predict", "--checkpoint=model.keras", "=new", status=1, cwd=tmp_path)
    lines = list(csv.DictReader(out.splitlines()))
    assert len(lines) == 70
    assert "bad.png" in err
    assert list(lines[-1])[:3] == ["file", "label", "probability"]
    assert lines[-1]["file"] == "'=new/ü/9.png"
    expected = trained.explain(tmp_path / "=new/ü/9.png")
    assert lines[-1]["label"] == expected.class_name
    for name, value in {"probability": expected.probability, **vars(expected.uncertainty)}.items():
        assert float(lines[-1][name]) == pytest.approx(value, abs=1e-3)


def test_predict_and_evaluate_show_the_decisions_of_the_shipped_model(tmp_path):
    path = ROOT / "examples/mnist.keras"
    flags = f"--checkpoint={path}", "--abstain_rate=0.05"
    out, _ = call("predict", *flags, ROOT / "examples/three.png", ROOT / "examples/star.png")
    three, star = csv.DictReader(out.splitlines())
    assert (three["label"], three["decision"], three["reason"]) == ("3", "answer", "")
    assert star["decision"] == "abstain"
    assert star["reason"] in REASONS
    assert path.stat().st_size < 3.1e6

    out, _ = call("evaluate", *flags, "--dataset=digits", cwd=tmp_path)
    assert not os.listdir(tmp_path)
    test = load_dataset("digits").test
    abstain = load_model(path).decide(test.images, 0.05).abstain
    assert f"Set aside: {abstain.mean():.2%}" in out
    assert "says nothing about how many" in out
    rows = [line.split() for line in out.splitlines() if line[:1].isdigit()][-10:]
    by_class = [100 * abstain[test.labels == label].mean() for label in range(10)]
    assert [float(row[1]) for row in rows] == pytest.approx(by_class, abs=0.051)


def test_a_rate_needs_held_out_scores_and_must_be_a_share(trained):
    with pytest.raises(ValueError, match="recommended"):
        trained.assess(batch()[0], 0.05)
    with pytest.raises(ValueError, match="between 0 and 1"):
        load_model(ROOT / "examples/mnist.keras").assess(ROOT / "examples/star.png", 0.0)


@pytest.mark.long
def test_compare_and_attributions_reuse_stored_runs(tmp_path):
    images, labels = batch(120)
    np.savez(tmp_path / "noise.npz", x_train=images, y_train=labels)
    data, runs = load_dataset(tmp_path / "noise.npz"), {}
    for model in comparison_tables.MODELS:
        settings = comparison_tables.config(model, dataset="noise.npz", epochs=1)
        runs[model] = store.run_in(tmp_path / "workdir", settings, data.fingerprint())
        training.train(runs[model], data)

    _, err = call("compare", "--datasets=noise.npz", "--epochs=1", cwd=tmp_path)
    assert "6 finished, 0 to train" in err
    lines = csv.DictReader((tmp_path / "workdir/tables/compare_noise.csv").read_text().splitlines())
    cells = {(line["metric"], line["model"]): line["mean"] for line in lines}
    for model, stored in runs.items():
        accuracy = store.read_record(stored.folder).metrics["test_accuracy"]
        assert float(cells["accuracy", model]) == pytest.approx(accuracy)
    assert cells["aurc_u_e", "prob_psenn"]
    assert not cells["aurc_u_e", "psenn"]
    for model in ("prob_psenn", "recommended"):
        prototypes, classes = load_model(runs[model].folder).decoded_prototypes()
        judged = np.argmax(load_model(runs["black_box"].folder)(prototypes), axis=1)
        assert float(cells["validity", model]) == pytest.approx(100 * (judged == classes).mean())
    answered = ~load_model(runs["recommended"].folder).decide(data.test.images, 0.05).abstain
    assert float(cells["set_aside", "recommended"]) == pytest.approx(100 - 100 * answered.mean())

    flags = "--dataset=noise.npz", "--epochs=1", "--rows=3", "--images=1", "--samples=100"
    call("attributions", *flags, cwd=tmp_path)
    lines = json.loads((tmp_path / "workdir/attributions.json").read_bytes())["lines"]
    assert [line["features"] for line in lines] == [30] * 5 + [13] * 5 + [5, 5, 4, 4, 4]
    assert all(line["accuracy"] > 90 and line["faithfulness"] > 0 for line in lines[:10])


def test_a_bug_is_not_passed_off_as_the_users_error(monkeypatch):
    monkeypatch.setattr(store, "check_apart", lambda *_: np.zeros(2).reshape(3))
    with pytest.raises(ValueError, match="cannot reshape"):
        call("train")


def test_the_version_is_the_changelogs_latest():
    latest = re.search("## (.*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))[1]
    assert run("--version")[0] == f"prob-psenn {latest}\n"
