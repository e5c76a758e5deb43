"""What `train`, `evaluate`, `calibrate` and `compare` say of a user's data."""

import csv
import json
import re

import numpy as np
import pytest
from sklearn import metrics

import prob_psenn_tf as pp
from tests.helpers import call, run

pytestmark = pytest.mark.slow

CENTRES = {"benign": 0, "malignant": 1.2, "cyst": -9}


def write(path, seed, **counts):
    labels = np.repeat(list(counts), list(counts.values()))
    rows = np.random.default_rng(seed).normal(size=(len(labels), 4))
    np.savez(
        path, x_train=rows + np.array([CENTRES[name] for name in labels])[:, None], y_train=labels
    )
    return f"--dataset={path}"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    dataset = write(folder / "scans.npz", 0, benign=300, malignant=60)
    return folder / "run", call("train", dataset, f"--workdir={folder / 'run'}")[0]


def test_train_leads_with_the_out_of_fold_answers_and_keeps_them(trained):
    folder, out = trained
    assert out.index("Cross-validated accuracy") < out.index("Test accuracy")
    assert "No groups were named" in out
    with (folder / "held_out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    truth, answers = ([row[x] == "malignant" for row in rows] for x in ("label", "prediction"))
    expected = (
        metrics.recall_score(truth, answers),
        metrics.recall_score(truth, answers, pos_label=False),
        metrics.precision_score(truth, answers),
        metrics.roc_auc_score(truth, [float(row["p_malignant"]) for row in rows]),
    )
    line = re.search(r"(?m)^malignant .*\(.*", out)[0]
    printed = np.float64(re.findall(r"([\d.]+) \((\d+) to (\d+)\)", line))
    np.testing.assert_allclose(printed[:, 0], 100 * np.array(expected), atol=0.06)
    assert (printed[:, 1] < printed[:, 0]).all()
    assert (printed[:, 0] < printed[:, 2]).all()


def test_evaluate_counts_an_unknown_class_by_how_much_of_it_is_set_aside(trained, tmp_path):
    dataset = write(tmp_path / "new.npz", 1, benign=50, malignant=50, cyst=20)
    flags = f"--checkpoint={trained[0]}", dataset, "--split=all", "--sensitivity=malignant:0.9"
    out, _ = call("evaluate", *flags)
    assert "Examples: 100" in out
    assert re.search(r"does not have.*cyst\.\n.*set aside .*: 100.00% .* 20 examples", out)
    assert "false alarm" in out


def test_calibrate_writes_a_new_run_and_refuses_what_the_model_has_seen(trained, tmp_path):
    folder, _ = trained
    flags = f"--checkpoint={folder}", f"--workdir={tmp_path / 'renewed'}"
    _, err = run("calibrate", *flags, f"--dataset={folder.parent / 'scans.npz'}", status=1)
    assert "has seen" in err
    assert not (tmp_path / "renewed").exists()
    out, _ = call("calibrate", *flags, write(tmp_path / "new.npz", 1, benign=1500, malignant=300))
    assert re.search("Held-out accuracy: .* from 1,800 examples", out)
    old, new = (pp.load(x).reference.fitted.calibration for x in (folder, tmp_path / "renewed"))
    assert (old.out_of_fold, new.out_of_fold) == (True, False)


def test_compare_gives_every_head_the_same_examples(tmp_path):
    dataset = write(tmp_path / "scans.npz", 0, benign=300, malignant=100)
    out, _ = call("compare", dataset, cwd=tmp_path)
    lines = json.loads((tmp_path / "workdir/frozen.json").read_bytes())["lines"]
    assert [line["name"] for line in lines] == ["whole", "whole_points", "logistic"]
    assert len({tuple(line["examples"]) for line in lines}) == 1
    for line in lines:  # By Bayes's rule, the best that can be done here is 90.6%.
        assert line["metrics"]["accuracy_low"] < 90.6 < line["metrics"]["accuracy_high"]
    assert "PSENN" in out
