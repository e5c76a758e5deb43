"""Models saved in each released format give the answers they gave then. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from experiments.runs import store
from experiments.runs.loading import load_model
from tests.helpers import call

FORMAT1 = Path(__file__).with_name("format1")
ANSWERS = json.loads((FORMAT1 / "answers.json").read_bytes())
IMAGE = np.reshape(ANSWERS["image"], (4, 4, 1))


@pytest.mark.parametrize("name", ["prob_psenn", "psenn", "senn", "black_box"])
def test_a_model_gives_the_same_probabilities(name):
    model = load_model(FORMAT1 / f"{name}.keras")
    assert list(model.class_names) == ["a", "b", "c"]
    np.testing.assert_allclose(model(IMAGE[None])[0], ANSWERS[name]["probabilities"], atol=1e-5)


@pytest.mark.parametrize("name", ["prob_psenn", "psenn", "senn"])
def test_a_model_explains_the_same_answer(name):
    explanation = load_model(FORMAT1 / f"{name}.keras").explain(IMAGE)
    np.testing.assert_allclose(explanation.probabilities, ANSWERS[name]["probabilities"], atol=1e-5)


def test_the_uncertainties_are_the_same():
    ours = load_model(FORMAT1 / "prob_psenn.keras").explain(IMAGE).uncertainty
    assert vars(ours) == pytest.approx(ANSWERS["prob_psenn"]["uncertainty"], abs=1e-3)


def test_novelty_and_decisions_are_the_same():
    then = json.loads((FORMAT1 / "novelty/answers.json").read_bytes())
    now = load_model(FORMAT1 / "novelty").decide(np.reshape(then["images"], (-1, 4, 4)), 0.5)
    np.testing.assert_allclose(now.novelty, then["novelty"], atol=1e-3)
    assert (list(now.abstain), list(now.reason)) == (then["abstain"], then["reason"])
    assert now.threshold == pytest.approx(then["threshold"], abs=1e-6)


@pytest.mark.slow
def test_an_unfinished_run_carries_on_without_the_cycle_loss(tmp_path):
    then = json.loads((FORMAT1 / "unfinished/finished.json").read_bytes())
    shutil.copy(FORMAT1 / "unfinished" / store.CHECKPOINT, tmp_path)
    _, err = call(*then["command"].split()[1:], f"--workdir={tmp_path}")
    assert "Resuming after epoch 1." in err
    record = store.read_record(tmp_path)
    history, config = record.content["history"], record.config
    assert "cycle" not in history
    assert (config.rec_weight, config.redraw) == (8, False)
    for term in ("nll", "rec", "int"):
        assert history[term][0] == then["history"][term][0]
    terms = history["nll"][1] + 8 * history["rec"][1] + 0.015 * history["int"][1]
    assert history["loss"][1] == pytest.approx(terms, rel=1e-4)
    assert terms < history["loss"][0]
