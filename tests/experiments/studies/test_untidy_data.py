"""A quick, seeded part of `make promises`."""

import numpy as np
import pytest
from scipy import stats

import prob_psenn_tf as pp
from experiments.studies.promises.cases import CASES
from experiments.studies.promises.measures import measure
from tests.helpers import call

pytestmark = pytest.mark.slow

DRAWS = 6
QUICK = "rare second_cluster noisy drop_all reused large_groups singletons binary repeats one_sided"


@pytest.mark.parametrize("name", QUICK.split())
def test_each_promise_holds_or_is_refused(name):
    found = measure(CASES[name], DRAWS)
    most_broken = 100 * stats.binom.ppf(0.98, DRAWS, 0.1) / DRAWS + 0.01
    assert found.get("error_broken", 0) <= most_broken
    assert found.get("sensitivity_broken", 0) <= most_broken
    assert found.get("coverage", 100) >= 93
    assert found.get("sure_right", 100) >= 88


def test_a_class_that_the_data_have_missed_is_no_more_doubtful_in_training_than_later():
    world, rng = CASES["zipf"].world, np.random.default_rng(0)
    training, later = world.training(rng), world.later(rng, 4000)
    model = pp.ProbPSENNClassifier(4).fit(training.rows, training.labels)
    tried = model.fit_.tried()
    stand_ins = tried.probabilities[~tried.folds.is_tried].max(axis=1)
    unknown = model.predict_proba(later.rows[~np.isin(later.labels, training.labels)]).max(axis=1)
    assert stats.mannwhitneyu(stand_ins, unknown, alternative="less").pvalue > 0.01


def test_tidy_data_get_every_promise(tmp_path):
    out, _ = call("promises", "--cases=tidy", "--draws=2", "--workers=1", cwd=tmp_path)
    (row,) = (line for line in out.splitlines() if "Tidy" in line)
    _, promised, _, answered, covered, _, found, *_ = map(float, row.split("|")[2:-1])
    assert promised == covered == found == 100
    assert answered > 80
