"""The estimator beside scikit-learn's linear discriminant analysis, with shrinkage and in folds."""

import functools
from collections.abc import Iterator

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

import prob_psenn_tf as pp
from experiments.studies.speed.timing import line, seconds

_TABLES = {"small": (300, 20, 3), "tall": (100_000, 40, 4), "wide": (150, 1500, 3)}
"""Rows, columns and classes."""


def measure(rounds: int) -> Iterator[dict[str, str]]:
    random, rival = np.random.default_rng(0), LinearDiscriminantAnalysis("lsqr", "auto")
    for name, (rows, columns, classes) in _TABLES.items():
        y = random.integers(0, classes, rows)
        x = random.normal(size=(rows, columns)) + random.normal(0, 0.3, (classes, columns))[y]
        fit = functools.partial(pp.ProbPSENNClassifier().fit, x, y)
        works = [fit, functools.partial(cross_val_predict, rival, x, y, cv=5)]
        if name == "tall":
            works.append(functools.partial(fit.func, x[: rows // 10], y[: rows // 10]))
        ours, theirs, *tenth = seconds(*works, rounds=min(rounds, 2))
        work = f"The estimator on a {name} table, {rows:,} by {columns:,}"
        yield line(
            work,
            f"{ours:.2f} s",
            f"{theirs:.2f} s for LDA in five folds",
            f"{ours / theirs:.2g}x the time",
        )
        for few in tenth:
            yield line(
                work, f"{ours:.2f} s", f"{few:.2f} s on a tenth", f"{ours / few:.1f}x the time"
            )
