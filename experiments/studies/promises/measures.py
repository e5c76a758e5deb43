"""Trains on a case's data again and again, through the public names, and measures the truth."""

import csv
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, cross_val_predict

import prob_psenn_tf as pp
from experiments.studies.promises.cases import Case
from experiments.studies.promises.worlds import Sample
from prob_psenn_tf.assessment import Assessment

COVERAGE, SENSITIVITY, SURE = 0.95, 0.9, 0.9
SETS = 4
"""Prototype sets. With this many rows the sets agree, and fewer of them save most of the time."""

_STRONGEST, _OF_ONE_CLASS, _ENOUGH = 31, 6000, 200


class Draw(NamedTuple):
    """The truth about one trained model. What it refused to promise is NaN.

    `sure` and `sure_and_right` count, by class, the answers with a probability above 0.9, and
    `covered` is by class if the promise is.
    """

    error_rate: float
    answered: float
    covered: np.ndarray
    sensitivity: float
    sure: np.ndarray
    sure_and_right: np.ndarray


def measure(case: Case, draws: int) -> dict[str, float]:
    """In percent. A figure is left out if its promise was always refused."""
    with warnings.catch_warnings(action="ignore"):
        results = [_draw(case, np.random.default_rng(seed)) for seed in range(draws)]
    errors, answered, covered, found, sure, right = map(np.array, zip(*results, strict=True))
    figures = {}
    if (promised := ~np.isnan(errors)).any():
        figures["error_broken"] = np.mean(errors > case.error_rate)
    figures |= {"error_promised": promised.mean(), "answered": answered.mean()}
    if (promised := ~np.isnan(covered).any(axis=1)).any():
        figures["coverage"] = covered[promised].mean(axis=0).min()
    figures["coverage_promised"] = promised.mean()
    if (promised := ~np.isnan(found)).any():
        figures["sensitivity_broken"] = np.mean(found < SENSITIVITY)
    figures["sensitivity_promised"] = promised.mean()
    if (enough := sure.sum(axis=0) >= _ENOUGH).any():
        figures["sure_right"] = (right.sum(axis=0)[enough] / sure.sum(axis=0)[enough]).min()
    return {name: round(100 * float(value), 2) for name, value in figures.items()}


def _draw(case: Case, rng: np.random.Generator) -> Draw:
    world, classes = case.world, len(case.world.counts)
    model, names = _trained(case, training := world.training(rng), rng), np.unique(training.labels)
    test, last = world.later(rng, case.tested), classes - 1

    def asked(rows: np.ndarray, **promise: Any) -> Assessment | None:
        try:
            return model.assess(rows, **promise)
        except ValueError as refusal:
            if "promise" not in str(refusal) and "Choose from" not in str(refusal):
                raise
            return None

    rate, coverage = {"error_rate": case.error_rate}, {"coverage": COVERAGE}
    both = asked(test.rows, per_class=case.per_class, **rate, **coverage)
    decided = both or asked(test.rows, per_class=case.per_class, **rate)
    listed = both or asked(test.rows, per_class=case.per_class, **coverage)
    plain = decided or listed or model.assess(test.rows)
    answers = names[plain.labels]
    is_wrong, is_sure = answers != test.labels, plain.probabilities.max(axis=1) > SURE

    error_rate, answered = np.nan, 0.0
    if decided and decided.decision:
        is_answered = ~decided.decision.abstain
        among = answers[is_answered] * case.per_class
        errors = world.chance_of_error(test, answers)[is_answered]
        rates = np.bincount(among, errors) / np.maximum(np.bincount(among), 1)
        error_rate, answered = rates.max(initial=0), is_answered.mean()
    covered = np.full(classes if case.per_class else 1, np.nan)
    if listed and listed.shortlist is not None:
        is_covered = (listed.shortlist & (names == test.labels[:, None])).any(axis=1)
        among = test.labels * case.per_class
        covered = np.bincount(among, is_covered) / np.bincount(among)
    found = asked(world.later(rng, _OF_ONE_CLASS, last).rows, sensitivity={last: SENSITIVITY})
    return Draw(
        error_rate,
        answered,
        covered,
        float(np.mean(names[found.labels] == last)) if found else np.nan,
        np.bincount(answers[is_sure], minlength=classes),
        np.bincount(answers[is_sure & ~is_wrong], minlength=classes),
    )


def _trained(case: Case, sample: Sample, rng: np.random.Generator) -> Any:
    world, (rows, labels, groups) = case.world, sample
    if not case.user:
        stated = dict(enumerate(world.later_shares)) if world.later_counts else None
        return pp.ProbPSENNClassifier(SETS, class_shares=stated).fit(rows, labels, groups)
    settings: dict[str, Any] = {"inference_samples": SETS, "exemplars": 0, "verbose": 0}
    if case.user == "reuses":
        data = pp.data.assemble("01", pp.data.Split(np.float32(rows), labels))
        model = pp.fit(data, "embeddings", **settings)
        try:
            model.fit_reference(data.train, held_out=data.validation)
        except ValueError as refusal:
            if "has seen" not in str(refusal):
                raise
        return model
    with tempfile.TemporaryDirectory() as folder:
        with (marks := Path(folder, "corrections.csv")).open("w", newline="") as file:
            csv.writer(file).writerows([("file", "action", "label"), *_corrections(case, sample)])
        model = pp.fit((rows, labels), corrections=marks, **settings)
    if case.user == "calibrates":
        model.calibrate(world.training(rng)[:2])
    return model


def _corrections(case: Case, sample: Sample) -> list[tuple[int, str, int]]:
    judge, folds = pp.ProbPSENNClassifier(SETS), KFold(3, shuffle=True, random_state=0)
    p = cross_val_predict(judge, sample.rows, sample.labels, cv=folds, method="predict_proba")
    suspects = np.flatnonzero(p.argmax(axis=1) != sample.labels)
    suspects = suspects[np.argsort(p[suspects, sample.labels[suspects]])]
    action = "drop" if case.user.startswith("drops") else "relabel"
    chosen = suspects[:_STRONGEST] if case.user == "drops some" else suspects
    return [(row, action, int(p[row].argmax())) for row in chosen.tolist()]
