"""What a model answered for examples that it had not trained on. Every promise rests on this."""

import dataclasses

import numpy as np

from prob_psenn_tf.data import Split

_COLUMNS = ("labels", "own", "rivals", "rival", "novelty", "groups", "keys")


@dataclasses.dataclass(frozen=True, eq=False)
class CalibrationSet:
    """Held-out answers. Each array but `familiar` has a row for each labelled example.

    Attributes:
        labels: Its class.
        own: The probability that this class was given.
        rivals: The likeliest other class.
        rival: That one's probability.
        novelty: Its score.
        groups: A number that is equal within a group.
        keys: A digest of its content, or 0 where that is not known.
        out_of_fold: One flag: whether the model went on to train on them all.
        familiar: The novelty scores that the abstention rate rests on. They need no labels.
    """

    labels: np.ndarray
    own: np.ndarray
    rivals: np.ndarray
    rival: np.ndarray
    novelty: np.ndarray
    groups: np.ndarray
    keys: np.ndarray
    out_of_fold: bool
    familiar: np.ndarray

    @property
    def count(self) -> int:
        """Of labelled examples."""
        return len(self.labels)

    @classmethod
    def of(
        cls, split: Split, probabilities: np.ndarray, novelty: np.ndarray, out_of_fold: bool
    ) -> "CalibrationSet":
        is_own = np.arange(probabilities.shape[1]) == split.labels[:, None]
        others = np.where(is_own, -1, probabilities).astype(np.float32)
        return cls(
            np.asarray(split.labels, np.int32),
            np.asarray(probabilities[is_own], np.float32),
            np.asarray(others.argmax(axis=1), np.int32),
            others.max(axis=1),
            np.asarray(novelty, np.float32),
            np.asarray(np.unique(split.groups, return_inverse=True)[1], np.int32),
            np.zeros(len(split), np.uint64) if split.keys is None else split.keys,
            out_of_fold,
            np.asarray(novelty, np.float32),
        )

    @classmethod
    def unlabelled(cls, novelty: np.ndarray) -> "CalibrationSet":
        nothing = cls.of(Split((), np.empty(0, int)), np.empty((0, 1)), np.empty(0), False)
        return dataclasses.replace(nothing, familiar=novelty)

    @property
    def right(self) -> np.ndarray:
        return self.own > self.rival

    @property
    def answers(self) -> np.ndarray:
        return np.where(self.right, self.labels, self.rivals)

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each answer."""
        return np.maximum(self.own, self.rival)

    @property
    def suspicion(self) -> np.ndarray:
        """The rival's probability against the label's. Above 0.5, the rival is the likelier."""
        return np.asarray(self.rival, np.float64) / (np.asarray(self.rival, np.float64) + self.own)

    def take(self, selection: np.ndarray) -> "CalibrationSet":
        columns = {name: getattr(self, name)[selection] for name in _COLUMNS}
        return dataclasses.replace(self, **columns)

    def anonymous(self) -> "CalibrationSet":
        """What the thresholds need, tied to nobody: neither order nor numbers tell of a name."""
        rows = self.take(np.lexsort((self.rivals, self.labels, self.novelty, self.rival, self.own)))
        _, first_rows, members = np.unique(rows.groups, return_index=True, return_inverse=True)
        numbers = np.argsort(np.argsort(first_rows)).astype(np.int32)
        return dataclasses.replace(
            rows,
            groups=numbers[members],
            keys=np.zeros_like(rows.keys),
            familiar=np.sort(self.familiar),
        )
