"""Trains with each kind of mark, and sees whether the model relies on it and flags it."""

import csv
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.studies.marks.planting import KINDS, Mark, planted
from experiments.studies.photos import subjects
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.fitted.examples import choose

_SHARES, _TRAINED, _TESTED = (0.3, 0.6, 0.9), 420, 100


def measure(data: Dataset, seed: int, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A line for each kind, fixed and moving. The classes and the shares take turns.

    One of them is also mended, by ignoring the box that its flag gives.
    """
    whole = next(subjects.in_folds(data, seed))
    train, test = (
        x.take(choose(x.labels, n)) for x, n in ((whole.train, _TRAINED), (whole.test, _TESTED))
    )
    data, settings = subjects.of(data, train, test), {**settings, "seed": seed}
    never = _accuracy(pp.fit(data, **settings), test)
    for turn, (kind, moves) in enumerate(itertools.product(KINDS, (False, True))):
        label = (turn + 2 * seed) % len(data.class_names)
        mark = Mark(kind, moves, _SHARES[(turn + seed) % len(_SHARES)])
        with planted(data, label, mark, seed) as spoiled:
            model: Any = pp.fit(spoiled, **settings)
            flags = [x for x in model.shortcuts if x.is_mark and x.label == label]
            taken = [np.mean(model.assess(x.images).labels == label) for x in (test, spoiled.test)]
            found = {
                "never": never,
                "misled": _accuracy(model, spoiled.test),
                "drawn": 100 * (taken[1] - taken[0]),
                "flagged": len(flags),
            }
            if flags and turn == (2 * seed + 1) * 3 % 8:
                found["mended"] = _accuracy(_ignoring(flags[0], spoiled, settings), spoiled.test)
        metrics = {name: float(value) for name, value in found.items()}
        yield {"seed": seed, **vars(mark), "class": data.class_names[label], "metrics": metrics}


def _accuracy(model: pp.Classifier, test: Split) -> float:
    return 100 * float(np.mean(model.assess(test.images).labels == test.labels))


def _ignoring(shortcut: Any, data: Dataset, settings: dict[str, Any]) -> pp.Classifier:
    with tempfile.TemporaryDirectory() as folder:
        with (marks := Path(folder, "corrections.csv")).open("w", newline="") as file:
            row = shortcut.source, "ignore", " ".join(map(str, shortcut.box))
            csv.writer(file).writerows([("file", "action", "box"), row])
        return pp.fit(data, corrections=marks, **settings)
