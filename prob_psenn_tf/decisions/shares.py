"""A share for each of some classes, as `class_shares` and `sensitivity` give them."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from prob_psenn_tf.data.sources.labels import meaning
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

ByClass = str | Mapping[Any, float]
"""As {"ill": 0.9}, or as a flag spells it: "ill:0.9"."""

_PAIR = re.compile(r"\s*(.+?)\s*:\s*(\d*\.?\d+(?:[eE]-?\d+)?)\s*(?:,|$)")


def parse(setting: str, shares: ByClass) -> dict[str, float]:
    """Each class's name and its share, which lies between 0 and 1."""
    pairs: Any = None
    if isinstance(shares, str):
        pairs = None if _PAIR.sub("", shares) else _PAIR.findall(shares)
    elif hasattr(shares, "items"):
        pairs = list(shares.items())
    if not pairs or not all(0 < float(share) < 1 for _, share in pairs):
        raise InputError(
            f"Expected `{setting}` to give a class and a share between 0 and 1, such as ill:0.9. "
            f"Received: {shares!r}."
        )
    return {str(name): float(share) for name, share in pairs}


def spelled(setting: str, shares: ByClass) -> str:
    """As text, which a run's recipe can hold."""
    if isinstance(shares, str) and shares in ("training", "equal"):
        return shares
    return ",".join(f"{name}:{share!r}" for name, share in parse(setting, shares).items())


def by_label(setting: str, shares: Mapping[str, float], names: Sequence[str]) -> dict[int, float]:
    labels = {_meaning(name): label for label, name in enumerate(names)}
    labels |= {name: label for label, name in enumerate(names)}
    for name in shares:
        if name not in labels and _meaning(name) not in labels:
            raise InputError(f"`{setting}` names {name!r}. Choose from {some_of(names)}.")
    return {labels[x if x in labels else _meaning(x)]: share for x, share in shares.items()}


def _meaning(name: str) -> str:
    """As in Python, True, 1 and 1.0 are the same class."""
    return {"True": "1", "False": "0"}.get(name, meaning(name))


@dataclasses.dataclass(frozen=True, eq=False)
class ClassShares:
    """How common each class is in the training data, and among the inputs to come: [c] each."""

    counted: np.ndarray
    expected: np.ndarray

    @classmethod
    def of(cls, setting: ByClass | None, names: Sequence[str], labels: np.ndarray) -> "ClassShares":
        """Classes that `setting` does not name divide the rest as they do the training data."""
        counted = np.bincount(labels, minlength=len(names)) / len(labels)
        text = "training" if setting is None else spelled("class_shares", setting)
        if text == "training":
            return cls(counted, counted)
        if text == "equal":
            return cls(counted, np.full(len(names), 1 / len(names)))
        stated = by_label("class_shares", parse("class_shares", text), names)
        expected, total = counted.copy(), sum(stated.values())
        expected[list(stated)] = 0
        if (total >= 1) if expected.any() else abs(total - 1) > 0.02:
            raise InputError(
                f"`class_shares` add up to {total:g}. Make them 1 with all the classes, or less "
                "with some."
            )
        expected *= (1 - total) / (expected.sum() or 1)
        expected[list(stated)] = list(stated.values())
        return cls(counted, expected / expected.sum())

    @property
    def are_stated(self) -> bool:
        return self.expected is not self.counted

    @property
    def weights(self) -> np.ndarray:
        """[c]: what a training example of each class counts for among the inputs to come."""
        return self.expected / self.counted

    def terms(self, is_balanced: bool = True) -> np.ndarray:
        """What Bayes's rule adds to each class's distances: [c], and 0 for the commonest.

        A head that `is_balanced` has learnt as if the classes were equally common.
        """
        terms = -np.log(self.expected if is_balanced else self.weights)
        return np.asarray(terms - terms.min(), np.float32)
