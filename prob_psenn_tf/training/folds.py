"""Out-of-fold answers: each example is answered by a head that has seen none of its group."""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np

from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.data.splits import by_groups

FOLDS = 5
ONE_GROUP_EACH = "Each class has one example or group. Add a second, and fit again."
_VALUES = 2**24


@dataclasses.dataclass(frozen=True, eq=False)
class Folds:
    """Each array has a row for each example.

    Attributes:
        labels: To train on. A dropped example has -1: it trains nothing, and is still answered.
        original: The labels as they came, which the answers are judged by.
        groups: Equal within a group.
        numbers: Its fold, or -1 where holding it out would leave a class nothing.
    """

    labels: np.ndarray
    original: np.ndarray
    groups: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, examples: Uncorrected, count: int = FOLDS) -> "Folds":
        labels, original, groups = (
            examples.corrections,
            examples.split.labels,
            examples.split.groups,
        )
        numbers = by_groups.folds(np.where(labels >= 0, labels, original), groups, count)
        for label in np.unique(labels[labels >= 0]):
            if len(np.unique(numbers[labels == label])) == 1:
                numbers[groups == groups[labels == label][0]] = -1
        return cls(labels, original, groups, numbers)

    @property
    def is_kept(self) -> np.ndarray:
        """Marks the examples that the final head trains on."""
        return self.labels >= 0

    @property
    def is_tried(self) -> np.ndarray:
        return self.numbers >= 0

    def pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold, marks the examples to train on and those to answer."""
        for number in np.unique(self.numbers[self.is_tried]):
            yield self.is_kept & (self.numbers != number), self.numbers == number

    def answered(self, answer: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """Puts `answer(trains, is_held)` for each fold in the order of the tried examples."""
        return self.in_order([answer(*pair) for pair in self.pairs()])

    def in_order(self, by_fold: list[np.ndarray]) -> np.ndarray:
        rows = np.concatenate([np.flatnonzero(is_held) for _, is_held in self.pairs()])
        return np.concatenate(by_fold)[np.argsort(rows)]

    def sizes(self, among: np.ndarray) -> np.ndarray:
        """How many independent examples each class has `among` those that are marked."""
        classes = range(self.labels.max() + 1)
        return np.array([len(np.unique(self.groups[among & (self.labels == i)])) for i in classes])


def sets_kept(examples: int, classes: int) -> int:
    """How many prototype sets' distances fit in memory. With many examples, all sets agree."""
    return 2 * max(1, _VALUES // (2 * examples * classes))
