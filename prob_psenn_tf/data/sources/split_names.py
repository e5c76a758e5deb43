"""Knows a split by its name, whether that is a folder's, a table's or a cell's."""

import functools
import re
from collections.abc import Iterable

PLAIN = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PLAIN |= dict.fromkeys(("val", "valid", "validation"), "validation")
_WORDS = PLAIN | {"dev": "validation", "eval": "test", "evaluation": "test"}


def words_of(name: str) -> list[str]:
    """In lower case, whether spaces, signs or capitals divide them."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@functools.lru_cache(4096)
def split_in(name: str) -> str | None:
    """The one split that a word of `name` stands for, as in seg_test or TrainingSet."""
    meant = {_WORDS.get(re.sub(r"(set|data)$", "", word)) for word in words_of(name)} - {None}
    return meant.pop() if len(meant) == 1 else None


def homes(names: Iterable[str]) -> dict[str, str]:
    """The split of each name that alone stands for one: "test" does, also beside "test_hard"."""
    by_split: dict[str, list[str]] = {}
    for name in names:
        if split := split_in(name):
            by_split.setdefault(split, []).append(name)
    best = {s: [n for n in own if n.lower() in PLAIN] or own for s, own in by_split.items()}
    return {own[0]: split for split, own in best.items() if len(own) == 1}
