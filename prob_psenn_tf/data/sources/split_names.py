"""Knows a split by its name, whether that is a folder's, a table's or a cell's."""

import functools
import re
from collections.abc import Collection, Iterable

from prob_psenn_tf.data.dataset import SPLITS
from prob_psenn_tf.data.sources.labels import meaning
from prob_psenn_tf.errors import InputError

PLAIN = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PLAIN |= dict.fromkeys(("val", "valid", "validation"), "validation")
_WORDS = PLAIN | {"dev": "validation", "eval": "test", "evaluation": "test"}


def words_of(name: str) -> list[str]:
    """In lower case, whether spaces, signs or capitals divide them."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@functools.lru_cache(4096)
def split_in(name: str, split_names: str | None = None) -> str | None:
    """The one split that a word of `name` stands for, as in seg_test or TrainingSet.

    With the user's own `split_names`, it is the one that is called so, with or without a suffix.
    """
    if split_names is not None:
        own = _stated(split_names)
        return own.get(name := meaning(name)) or own.get(name.rpartition(".")[0])
    meant = {_WORDS.get(re.sub(r"(set|data)$", "", word)) for word in words_of(name)} - {None}
    return meant.pop() if len(meant) == 1 else None


def _stated(split_names: str) -> dict[str, str]:
    names = list(dict.fromkeys(map(meaning, split_names.split(","))))
    if len(names) not in (2, 3) or not all(names):
        raise InputError(
            "Expected `split_names` as TRAIN,TEST or as TRAIN,VALIDATION,TEST. Received: "
            f"{split_names!r}."
        )
    return dict(zip(names, SPLITS if len(names) == 3 else SPLITS[::2], strict=True))


def as_a_setting(names: Collection[str]) -> str:
    """Advice on `names` that may be splits. Those that we know are put in their places."""
    order = {"train": 0, None: 1, "validation": 1.5, "test": 2}
    ordered = ",".join(sorted(names, key=lambda name: (order[split_in(name)], name)))
    return f'`split_names="{ordered}"`, with the training split first and the test split last'


def homes(names: Iterable[str]) -> dict[str, str]:
    """The split of each name that alone stands for one: "test" does, also beside "test_hard"."""
    by_split: dict[str, list[str]] = {}
    for name in names:
        if split := split_in(name):
            by_split.setdefault(split, []).append(name)
    best = {s: [n for n in own if n.lower() in PLAIN] or own for s, own in by_split.items()}
    return {own[0]: split for split, own in best.items() if len(own) == 1}
