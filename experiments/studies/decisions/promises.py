"""Error rates and shortlists over many random splits, beside MAPIE's."""

import importlib.util
import itertools
import warnings
from collections.abc import Iterator

import numpy as np

from experiments.studies.photos.plain_classifiers import logistic
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.decisions.bounds import CONFIDENCE
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.estimator import ProbPSENNClassifier

RATES, COVERAGE = (0.02, 0.05), 0.95

_CORRECTIONS = {
    "bonferroni_holm": 1 - np.geomspace(1e-3, 0.7, 12)[::-1],
    "fixed_sequence": 1 - np.geomspace(1e-2, 0.9, 60)[::-1],
}
"""MAPIE's ways of testing many thresholds, and those that each is given."""


def measure(every: Split, splits: int) -> dict[str, float]:
    """Half of the groups make the model and its thresholds, and the other half test them."""
    results = []
    for seed in range(splits):
        names = np.char.add(every.groups.astype(str), f" {seed}")
        half = by_groups.folds(every.labels, names, 2) == 0
        train, test = every.take(half), every.take(~half)
        results.append(dict(_ours(train, test)))
        if importlib.util.find_spec("mapie"):
            with warnings.catch_warnings(action="ignore"):
                results[-1] |= _mapie(train, test)
    found = {name: 100 * float(np.mean([one[name] for one in results])) for name in results[0]}
    for rate in RATES if "mapie_size" in found else ():
        _, best = max((found[f"{method}_answered_{rate}"], method) for method in _CORRECTIONS)
        found |= {
            f"mapie_{k}_{rate}": found[f"{best}_{k}_{rate}"] for k in ("answered", "exceeded")
        }
    return found


def _ours(train: Split, test: Split) -> Iterator[tuple[str, float]]:
    model = ProbPSENNClassifier().fit(train.images, train.labels, train.groups)
    assessment = model.assess(test.images, coverage=COVERAGE)
    yield from _of_shortlists("", assessment.shortlist, test.labels)
    for rate in RATES:
        try:
            decision = model.assess(test.images, error_rate=rate).decision
        except InputError:  # It refuses the promise, and so answers nothing.
            decision = None
        answered = ~decision.abstain if decision else np.zeros(len(test), bool)
        yield from _of_answers("", rate, answered, assessment.labels != test.labels)


def _mapie(train: Split, test: Split) -> Iterator[tuple[str, float]]:
    """On logistic regression. A third of the same examples set its thresholds."""
    from mapie.classification import SplitConformalClassifier
    from mapie.risk_control import BinaryClassificationController

    is_held = by_groups.folds(train.labels, train.groups, 3) == 0
    held, rest = train.take(is_held), train.take(~is_held)
    model = logistic().fit(rest.images, rest.labels)
    sets = SplitConformalClassifier(model, COVERAGE, "lac").conformalize(held.images, held.labels)
    labels, listed = sets.predict_set(test.images)
    listed[np.arange(len(test)), labels] = True
    yield from _of_shortlists("mapie_", listed[..., 0], test.labels)

    def sureness(x: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - (top := model.predict_proba(x).max(axis=1)), top])

    for rate, (method, thresholds) in itertools.product(RATES, _CORRECTIONS.items()):
        control = BinaryClassificationController(
            sureness,
            "precision",
            1 - rate,
            CONFIDENCE,
            list_predict_params=thresholds,
            fwer_method=method,
        )
        control.calibrate(held.images, np.int32(model.predict(held.images) == held.labels))
        can = control.best_predict_param is not None
        answered = control.predict(test.images) == 1 if can else np.zeros(len(test), bool)
        yield from _of_answers(f"{method}_", rate, answered, labels != test.labels)


def _of_shortlists(
    who: str, listed: np.ndarray | None, labels: np.ndarray
) -> Iterator[tuple[str, float]]:
    assert listed is not None
    yield f"{who}coverage", listed[np.arange(len(labels)), labels].mean()
    yield f"{who}size", listed.sum(axis=1).mean() / 100


def _of_answers(
    who: str, rate: float, answered: np.ndarray, wrong: np.ndarray
) -> Iterator[tuple[str, float]]:
    yield f"{who}answered_{rate}", answered.mean()
    yield f"{who}exceeded_{rate}", np.sum(answered & wrong) > rate * answered.sum()
