"""Run folders of format 2 open whole, and saving their models again ties them to nobody."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import prob_psenn_tf as pp
from experiments.runs import store
from tests.helpers import call, stored_arrays, write_backbone, write_folder

FORMAT2 = Path(__file__).with_name("format2")

pytestmark = pytest.mark.slow


def lay_out(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    shutil.copytree(FORMAT2 / name, "run")
    shutil.copy(FORMAT2 / "closed_form/vectors.npz", ".")
    write_folder(Path("pets"), ("cat", "dog", "owl"), count=60, shape=(10, 14, 3))
    write_backbone(Path("backbone"))


@pytest.fixture(params=["parts", "closed_form", "variational", "recommended"])
def then(request, tmp_path, monkeypatch):
    """What the release answered. The working folder has its run, and the data that it was given."""
    lay_out(request.param, tmp_path, monkeypatch)
    inputs = [f"pets/{name}/0.png" for name in ("cat", "dog", "owl")]
    if request.param == "closed_form":
        inputs = np.load("vectors.npz")["x_train"][:6]
    return json.loads(Path("run/answers.json").read_bytes()) | {"inputs": inputs}


def check_answers(model, then):
    a, e = model.assess(then["inputs"], **then["promise"]), model.explain(then["inputs"][0])
    np.testing.assert_allclose(a.probabilities, then["probabilities"], atol=1e-4)
    for name, values in then["scores"].items():
        # A training image ties with itself, so rounding may move its rank by one.
        tolerance = 0.03 if name == "explanation_epistemic" else 2e-3
        np.testing.assert_allclose(a.scores[name], values, atol=tolerance, err_msg=name)
    assert a.decision.threshold == pytest.approx(then["threshold"])
    assert a.decision.needed.tolist() == pytest.approx(then["needed"])
    assert a.decision.abstain.tolist() == then["abstain"]
    assert a.shortlist.tolist() == then["shortlist"]
    assert (None if a.box is None else np.nan_to_num(a.box, nan=-1).tolist()) == then["box"]
    assert [p.source for p in e.evidence] == then["evidence"]
    assert [n.source for n in e.neighbours] == then["neighbours"]
    assert [None if n.image is None else n.image.mean() for n in e.neighbours] == then["brightness"]


def test_it_answers_as_it_did_also_after_it_is_saved_again_in_its_place(then):
    check_answers(model := pp.load("run"), then)
    digests = stored_arrays("run/model.keras")["seen.digests"]
    pp.load("run/model.keras").save("run/model.keras", overwrite=True)
    for name, array in stored_arrays("run/model.keras").items():
        assert array.dtype != np.uint64 or not np.isin(array, digests).any(), name
    check_answers(model := pp.load("run"), then)
    np.testing.assert_array_equal(model.reference.fitted.seen.digests, digests)


def test_its_command_finds_it_finished_and_its_review_is_the_same(then):
    assert "already trained" in call("train", *then["flags"], "--workdir=run")[1]
    assert "already trained" in call("train", "--workdir=run")[1]
    images_and_mistakes = ",".join(then["review"].split(",")[:2])
    assert images_and_mistakes in call("review", "--checkpoint=run", "--heat_maps=0")[0]
    page = Path("review.html").read_text(encoding="utf-8")
    assert set(re.findall(r'"split":"test",.*?"name":"(.*?)"', page)) == set(then["test_ids"])


def test_an_unfinished_run_carries_on_with_the_preset_that_it_began_with(tmp_path, monkeypatch):
    lay_out("unfinished", tmp_path, monkeypatch)
    then = json.loads(Path("run/finished.json").read_bytes())
    assert "Resuming after epoch 1." in call("train", *then["flags"], "--workdir=run")[1]
    history = store.read_record(Path("run")).content["history"]
    for name in ("loss", "nll", "rec"):
        assert history[name] == pytest.approx(then["history"][name], rel=0.01)
