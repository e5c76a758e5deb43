"""Out-of-fold predictions: each example is answered by a head that has seen none of its group."""

from collections.abc import Callable, Iterator

import numpy as np

from prob_psenn_tf.data.splits import by_groups

FOLDS = 5

_VALUES = 2**24


def deal(labels: np.ndarray, groups: np.ndarray, count: int = FOLDS) -> np.ndarray:
    """Each example's fold. It is -1 where holding it out would leave a class nothing."""
    folds = by_groups.folds(labels, groups, count)
    for label in np.unique(labels):
        if len(np.unique(folds[labels == label])) == 1:
            folds[groups == groups[labels == label][0]] = -1
    return folds


def held(folds: np.ndarray) -> Iterator[np.ndarray]:
    """Marks the examples of each fold in turn."""
    return (folds == fold for fold in np.unique(folds[folds >= 0]))


def out_of_fold(folds: np.ndarray, answer: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Puts `answer(marks)` for each fold in the order of the examples that have one."""
    places = np.concatenate([np.flatnonzero(marks) for marks in held(folds)])
    return np.concatenate([answer(marks) for marks in held(folds)])[np.argsort(places)]


def sets_kept(examples: int, classes: int) -> int:
    """How many prototype sets' distances fit in memory. With many examples, all sets agree."""
    return 2 * max(1, _VALUES // (2 * examples * classes))
