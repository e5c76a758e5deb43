"""Error rates and shortlists over many random splits, beside MAPIE's."""

import dataclasses
import importlib.util
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.studies.photos.plain_classifiers import logistic
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.decisions.bounds import CONFIDENCE
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.classifier import Classifier

RATES, COVERAGE = (0.02, 0.05), 0.95

_CORRECTIONS = {
    "bonferroni_holm": 1 - np.geomspace(1e-3, 0.7, 12)[::-1],
    "fixed_sequence": 1 - np.geomspace(1e-2, 0.9, 60)[::-1],
}
"""MAPIE's ways of testing many thresholds, and those that each is given."""


def measure(data: Dataset, splits: int, **settings: Any) -> dict[str, float]:
    """Half of the groups make the model and its thresholds, and the other half test them.

    `data` holds vectors, or with `settings` for a backbone, photographs.
    """
    every, results = joined(data.splits.values()), []
    peers = _PEERS if data.holds_vectors and importlib.util.find_spec("mapie") else {}
    for seed in range(splits):
        names = np.char.add(every.groups.astype(str), f" {seed}")
        half = by_groups.folds(every.labels, names, 2) == 0
        train, test = every.take(half), every.take(~half)
        with warnings.catch_warnings(action="ignore"):
            results.append(dict(_ours(_trained(data, train, settings), test)))
            for who, classifier in peers.items():
                results[-1] |= _mapie(who, classifier, train, test)
    found = {name: 100 * float(np.mean([one[name] for one in results])) for name in results[0]}
    for who, rate in itertools.product(peers, RATES):
        _, best = max((found[f"{who}{way}_answered_{rate}"], way) for way in _CORRECTIONS)
        for figure in ("answered", "exceeded"):
            found[f"{who}{figure}_{rate}"] = found[f"{who}{best}_{figure}_{rate}"]
    return found


def _trained(data: Dataset, train: Split, settings: Mapping[str, Any]) -> Any:
    if data.holds_vectors:
        return _our_head(train)
    own = dataclasses.replace(data, train=train, validation=train.take(slice(0)))
    return pp.fit(own, "photos", verbose=0, thumbnails=False, **settings)


def _our_head(train: Split) -> Any:
    return pp.ProbPSENNClassifier().fit(train.images, train.labels, train.groups)


def _logistic_regression(train: Split) -> Any:
    return logistic().fit(train.images, train.labels)


_PEERS = {"mapie_head_": _our_head, "mapie_": _logistic_regression}
"""What MAPIE stands on, by how the names of its figures begin."""


def _ours(model: Any, test: Split) -> Iterator[tuple[str, float]]:
    inputs = model.kind.prepared(test.images) if isinstance(model, Classifier) else test.images
    assessment = model.assess(inputs, coverage=COVERAGE)
    yield from _of_shortlists("", assessment.shortlist, test.labels)
    for rate in RATES:
        try:
            decision = model.assess(inputs, error_rate=rate).decision
        except InputError:  # It refuses the promise, and so answers nothing.
            decision = None
        answered = ~decision.abstain if decision else np.zeros(len(test), bool)
        yield from _of_answers("", rate, answered, assessment.labels != test.labels)


def _mapie(
    who: str, trained: Callable[[Split], Any], train: Split, test: Split
) -> Iterator[tuple[str, float]]:
    """A third of the same examples set its thresholds."""
    from mapie.classification import SplitConformalClassifier
    from mapie.risk_control import BinaryClassificationController

    is_held = by_groups.folds(train.labels, train.groups, 3) == 0
    held, model = train.take(is_held), trained(train.take(~is_held))
    sets = SplitConformalClassifier(model, COVERAGE, "lac").conformalize(held.images, held.labels)
    labels, listed = sets.predict_set(test.images)
    listed[np.arange(len(test)), labels] = True
    yield from _of_shortlists(who, listed[..., 0], test.labels)

    on_held, on_test = model.predict_proba(held.images), model.predict_proba(test.images)
    is_right = np.int32(model.classes_[on_held.argmax(axis=1)] == held.labels)
    for rate, (way, thresholds) in itertools.product(RATES, _CORRECTIONS.items()):
        control = BinaryClassificationController(
            _sureness,
            "precision",
            1 - rate,
            CONFIDENCE,
            list_predict_params=thresholds,
            fwer_method=way,
        )
        control.calibrate(on_held, is_right)
        can = control.best_predict_param is not None
        answered = control.predict(on_test) == 1 if can else np.zeros(len(test), bool)
        yield from _of_answers(f"{who}{way}_", rate, answered, labels != test.labels)


def _sureness(probabilities: np.ndarray) -> np.ndarray:
    """As the probabilities of a wrong and of a right answer."""
    top = probabilities.max(axis=1)
    return np.column_stack([1 - top, top])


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
