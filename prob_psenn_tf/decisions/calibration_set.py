"""What a model answered for examples that it had not trained on. Every promise rests on this."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from prob_psenn_tf.data import Split
from prob_psenn_tf.errors import InputError

UNKNOWN = -1
"""The label of an example whose class the model does not have."""

_MOST_PROBABILITIES, _COARSE = 2**23, 0.05


@dataclasses.dataclass(frozen=True, eq=False)
class CalibrationSet:
    """Held-out answers. Each field but the last two has a row for each labelled example.

    Attributes:
        labels: Its class. Of a relabelled example's two, the one that the model found less likely.
        own: The probability that this class was given.
        by_looks: The same before any probability was spread for wrong labels.
        top_by_looks: The largest of those probabilities.
        rivals: The likeliest other class.
        rival: That one's probability.
        cautious_own: `own`, or the final head's if that is less. Where many inputs are alike, as
            with yes-or-no columns, the final head puts them all on one side of a threshold.
        cautious_rival: `rival`, or the final head's if that is more.
        novelty: Its score.
        groups: A number that is equal within a group.
        seen: Whether it could not be held out. Then it was answered as if its class were unknown.
        keys: A digest of its content, or 0 where that is not known.
        ids: Its name in its dataset, in UTF-8.
        group_names: Its group's, if the groups were named.
        corrected: Whether a person has relabelled or dropped it.
        probabilities: [n, c]; or [n, 0] in a file of an earlier release, or if they are too many.
        out_of_fold: One flag: whether the model went on to train on them all.
        familiar: The novelty scores that the abstention rate rests on. They need no labels.
    """

    labels: np.ndarray
    own: np.ndarray
    by_looks: np.ndarray
    top_by_looks: np.ndarray
    rivals: np.ndarray
    rival: np.ndarray
    cautious_own: np.ndarray
    cautious_rival: np.ndarray
    novelty: np.ndarray
    groups: np.ndarray
    seen: np.ndarray
    keys: np.ndarray
    ids: np.ndarray
    group_names: np.ndarray
    corrected: np.ndarray
    probabilities: np.ndarray
    out_of_fold: bool
    familiar: np.ndarray

    @classmethod
    def of(
        cls,
        split: Split,
        probabilities: np.ndarray,
        novelty: np.ndarray,
        final: np.ndarray | None = None,
        corrections: np.ndarray | None = None,
        seen: np.ndarray | None = None,
        unspread: np.ndarray | None = None,
    ) -> "CalibrationSet":
        """`split` has the labels as they came, and `corrections` the new ones, or -1 to drop.

        Out-of-fold `probabilities` come with those of the `final` head, which trained on them all.
        """
        p, novelty = np.array(probabilities, np.float32), np.asarray(novelty, np.float32)
        corrections = split.labels if corrections is None else corrections
        seen = np.zeros(len(split), bool) if seen is None else seen
        p[seen, split.labels[seen]] = 0
        p[seen] /= np.maximum(p[seen].sum(axis=1, keepdims=True), 1e-30)
        labels = less_likely(p, split.labels, corrections)
        is_own = np.arange(p.shape[1]) == labels[:, None]
        others = np.where(is_own, -1, p)
        own = np.sum(p, axis=1, where=is_own)
        rival, rivals = others.max(axis=1, initial=0), others.argmax(axis=1)
        cautious_own, cautious_rival, rows = own, rival, np.arange(len(p))
        if final is not None:
            cautious_own = np.minimum(own, _coarse(final[rows, labels], np.floor))
            cautious_rival = np.maximum(rival, _coarse(final[rows, rivals], np.ceil))
        looks = p if unspread is None else np.asarray(unspread, np.float32)
        are_named = split.groups.dtype.kind == "U"
        return cls(
            labels=labels.astype(np.int32),
            own=own,
            by_looks=np.sum(looks, axis=1, where=is_own),
            top_by_looks=looks.max(axis=1, initial=0),
            rivals=rivals.astype(np.int32),
            rival=rival,
            cautious_own=cautious_own,
            cautious_rival=cautious_rival,
            novelty=novelty,
            groups=np.unique(split.groups, return_inverse=True)[1].astype(np.int32),
            seen=seen,
            keys=np.zeros(len(split), np.uint64) if split.keys is None else split.keys,
            ids=_encoded(split.ids),
            group_names=_encoded(split.groups) if are_named else np.zeros(len(split), "S1"),
            corrected=corrections != split.labels,
            probabilities=p if p.size <= _MOST_PROBABILITIES else p[:, :0],
            out_of_fold=final is not None,
            familiar=novelty[~seen & (labels != UNKNOWN)],
        )

    @classmethod
    def unlabelled(cls, novelty: np.ndarray) -> "CalibrationSet":
        nothing = cls.of(Split((), np.empty(0, int)), np.empty((0, 1)), np.empty(0))
        return dataclasses.replace(nothing, familiar=novelty)

    @property
    def count(self) -> int:
        """Of labelled examples."""
        return len(self.labels)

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

    @property
    def own_for_thresholds(self) -> np.ndarray:
        """It is -1 where the example stands for a class that no threshold could reach."""
        return np.where(self.seen | (self.labels == UNKNOWN), -1, self.cautious_own)

    @property
    def confidence_for_thresholds(self) -> np.ndarray:
        return np.where(self.right, self.cautious_own, self.cautious_rival)

    def all_probabilities(self, classes: int) -> np.ndarray | None:
        """[n, c], if they are known."""
        if self.probabilities.shape[1] or classes > 2:
            return self.probabilities if self.probabilities.shape[1] else None
        is_rival = np.arange(2) == self.rivals[:, None]
        return np.where(is_rival, self.rival[:, None], 1 - self.rival[:, None])

    def weights(self, stated_shares: Sequence[float]) -> np.ndarray:
        """What each example counts for, so that the classes have those shares if any are stated."""
        if not stated_shares:
            return np.ones(self.count)
        is_known = self.labels != UNKNOWN
        counts = np.bincount(self.labels[is_known], minlength=len(stated_shares))
        if not counts.all():
            raise InputError(
                "With `class_shares`, a promise needs held-out examples of every class, and one "
                "has none. Calibrate on some."
            )
        by_class = np.array(stated_shares) * counts.sum() / counts
        return np.where(is_known, by_class[self.labels], 1)

    def take(self, selection: np.ndarray) -> "CalibrationSet":
        whole = ("out_of_fold", "familiar")
        columns = {name: x[selection] for name, x in vars(self).items() if name not in whole}
        return dataclasses.replace(self, **columns)

    def anonymous(self) -> "CalibrationSet":
        """What the thresholds need, tied to nobody: neither order nor numbers tell of a name."""
        rows = self.take(np.lexsort((self.rivals, self.labels, self.novelty, self.rival, self.own)))
        _, first_rows, members = np.unique(rows.groups, return_index=True, return_inverse=True)
        numbers = np.argsort(np.argsort(first_rows)).astype(np.int32)
        nameless = np.zeros(self.count, "S1")
        return dataclasses.replace(
            rows,
            groups=numbers[members],
            keys=np.zeros_like(self.keys),
            ids=nameless,
            group_names=nameless,
            familiar=np.sort(self.familiar),
        )


def less_likely(p: np.ndarray, labels: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    """The label to judge each answer by, so that no correction counts in the model's favour.

    People correct the examples on which the model disagrees with them, and leave the others.
    """
    rows = np.arange(len(labels))
    is_worse = (corrections >= 0) & (p[rows, corrections] < p[rows, labels])
    return np.where(is_worse, corrections, labels)


def _coarse(p: np.ndarray, rounded: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """To 5% of the odds. An exact answer would find its row for anyone who has the example."""
    steps = rounded(special.logit(np.clip(p, 0, 1).astype(float)) / _COARSE)
    return special.expit(_COARSE * steps).astype(np.float32)


def _encoded(names: np.ndarray) -> np.ndarray:
    return np.array([str(name).encode(errors="surrogateescape") for name in names.tolist()], "S")
