"""The data that the promises are tried on, and what their user does."""

import dataclasses
from typing import Literal

import numpy as np

from experiments.studies.promises.worlds import World


@dataclasses.dataclass(frozen=True)
class Case:
    """The sensitivity is asked of the last class.

    Attributes:
        user: What is done besides training. Suspects are the rows that cross-validation gets wrong.
        tested: How many new inputs measure the truth.
    """

    title: str
    world: World
    error_rate: float = 0.05
    per_class: bool = False
    user: Literal["", "drops some", "drops all", "relabels", "reuses", "calibrates"] = ""
    tested: int = 5000


_ZIPF = tuple(600 / np.arange(1, 301) / np.sum(1 / np.arange(1, 301)))
_HEAVY = tuple(np.ceil(np.random.default_rng(0).lognormal(0, 1.2, 500)).astype(int).tolist())
_OVERLAPPING = World((300, 300, 300), 2.4)

CASES = {
    "tidy": Case("Tidy: three even classes", World((500, 500, 500), 3.5)),
    "tidy_small": Case("Tidy: two classes of 150", World((150, 150), 3.5)),
    "tidy_many": Case("Tidy: 20 classes of 40", World((40,) * 20, 5.5, 20)),
    "rare": Case("1% of 5,000 rows are positive", World((4950, 50), 2.5), 0.01, tested=20_000),
    "second_cluster": Case(
        "A tenth of a class lies in another's cloud", World((600, 600), 7, hidden=0.1)
    ),
    "noisy": Case("Outcomes are noisy by nature", World((600, 600), 6, random=0.36), 0.25),
    "drop_some": Case("The 31 strongest suspects are dropped", _OVERLAPPING, user="drops some"),
    "drop_all": Case("All suspects are dropped", _OVERLAPPING, user="drops all"),
    "reused": Case(
        "The validation split is offered again", World((100, 100), 4, 100), user="reuses"
    ),
    "large_groups": Case(
        "Five groups of 200 beside 295 of one",
        World((150, 150), 3.1, group_sizes=(200,) * 5 + (1,) * 295),
    ),
    "singletons": Case(
        "Ten classes of 40 beside 140 of one",
        World((40,) * 10 + (1,) * 140, 7, 16, True),
        tested=2000,
    ),
    "zipf": Case("600 rows of 300 classes with Zipf's shares", World(_ZIPF, 8, 16), tested=12_000),
    "small_class": Case(
        "Classes of 400, 400 and 18, by class",
        World((400, 400, 18), 3.5, is_exact=True),
        per_class=True,
        tested=15_000,
    ),
    "forty_classes": Case(
        "40 classes and 20,000 rows, by class",
        World((500,) * 40, 5, 40),
        per_class=True,
        tested=30_000,
    ),
    "relabelled": Case("All suspects get the model's label", _OVERLAPPING, user="relabels"),
    "calibrated": Case("The same, then calibrated on new rows", _OVERLAPPING, user="calibrates"),
    "mislabelled": Case(
        "A tenth of the labels are wrong", World((500, 500, 500), 4, mislabelled=0.1), 0.15
    ),
    "wide_class": Case("One class is three times as wide", World((500, 500, 500), 5, widest=3)),
    "heavy_tails": Case("Heavy tails", World((700, 700), 5, tails=2.5)),
    "binary": Case("Four yes-or-no columns", World((1500, 1500), 3.5, 4, is_binary=True)),
    "few_rows": Case("More columns than rows", World((75, 75), 5.5, 200), tested=3000),
    "copies": Case("Every row occurs three times", World((200, 200), 3.5, copies=3)),
    "uneven_groups": Case("Groups of log-normal sizes", World((500, 500), 3.3, group_sizes=_HEAVY)),
    "hard_groups": Case(
        "Large groups are harder",
        World((400, 400), 4.5, group_sizes=(1, 1, 1, 8), large_are_harder=1.5),
    ),
    "screening": Case(
        "Even in training, 2% in use",
        World((600, 600), 3, later_counts=(98, 2)),
        0.02,
        tested=15_000,
    ),
    "enriched": Case("10% in training, even in use", World((1800, 200), 3.3, later_counts=(1, 1))),
    "repeats": Case(
        "Three unnamed repeats of each sample",
        World((100, 100), 3.5, 24, copies=3, copies_differ=0.02),
    ),
    "one_sided": Case(
        "A quarter of a class is missed by its labels", World((560, 240), 4, one_sided=0.25), 0.1
    ),
    "both_extremes": Case("A class lies at both extremes", World((560, 240), 4, beyond=0.2), 0.15),
    "missing": Case("One value in 500 is -999", World((300, 300, 300), 4, missing=0.002)),
    "rare_noisy_groups": Case(
        "Rare, noisy and in groups", World((1400, 100), 4, random=0.1, group_sizes=(1, 2, 5))
    ),
    "hidden_wide_by_class": Case(
        "Hidden, wide and uneven, by class",
        World((1500, 700, 300), 5, hidden=0.15, widest=1.5),
        per_class=True,
    ),
    "tails_copies_dropped": Case(
        "Heavy tails, copies and dropped suspects",
        World((300, 150), 4, tails=3, copies=2),
        user="drops all",
    ),
}
