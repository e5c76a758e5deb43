"""A quick, seeded part of `make promises`."""

import pytest
from scipy import stats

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


def test_tidy_data_get_every_promise(tmp_path):
    out, _ = call("promises", "--cases=tidy", "--draws=2", "--workers=1", cwd=tmp_path)
    (row,) = (line for line in out.splitlines() if "Tidy" in line)
    _, promised, _, answered, covered, _, found, *_ = map(float, row.split("|")[2:-1])
    assert promised == covered == found == 100
    assert answered > 80
