"""The one rule for labels in files, frames and lists: which are missing, and which the same."""

import dataclasses
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from prob_psenn_tf.data import account
from prob_psenn_tf.data.request import NONE
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError

UNLABELLED = "unlabelled"
SEVERAL = "Several labels for one image are not supported"

_OFTEN_NO_LABEL = re.compile(
    r"-1|NA|NaT|<NA>|(?i:#?n/a|nan|null|_?(no[ _-]?(label|class)s?|unlabell?ed|unsorted))"
)
_SIGNS_OF_NO_LABEL = ("?", "-")


def word(value: Any) -> str:
    """A cell or a label as text, which is empty if the value is missing."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape").strip()
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))  # A column of whole numbers with a gap in it has become floats.
    if isinstance(value, list | tuple | np.ndarray):
        return "|".join(map(word, value))
    if isinstance(value, Mapping) and "path" in value:  # Hugging Face's cell for an image.
        return word(value["path"])
    return "" if (text := str(value)) in ("None", "nan", "<NA>", "NaT") else text


def meaning(label: str) -> str:
    """What spellings of the same label share: 1 and 1.0, or an accent in its two forms."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", unicodedata.normalize("NFC", label.strip()))


def classes_of(labels: Sequence[str] | np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """The class names in natural order, each in its shortest spelling, and each label's index."""
    spellings, places = np.unique(np.asarray(labels, str), return_inverse=True)
    name_of: dict[str, str] = {}
    for spelling in sorted(spellings.tolist(), key=len):
        name_of.setdefault(meaning(spelling), unicodedata.normalize("NFC", spelling))
    names = sorted(name_of.values(), key=lambda name: (natural_order(name), name))
    if all(re.fullmatch(r"-?[0-9]+", name) for name in names):
        names.sort(key=int)
    index_of = {meaning(name): index for index, name in enumerate(names)}
    return tuple(names), np.array([index_of[meaning(s)] for s in spellings.tolist()], int)[places]


def in_one_spelling(words: Sequence[str] | np.ndarray) -> np.ndarray:
    """Groups are the same where labels would be."""
    names, indices = classes_of(words)
    return np.array(names)[indices]


def natural_order(name: str) -> list[str | int]:
    """Puts "2" before "10"."""
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"([0-9]+)", name))]


def check_single(names: Collection[str]) -> None:
    """Refuses a label that is a list of other labels."""
    pieces = {name: re.split(r"""['"]?\s*[|;,+]\s*['"]?""", name.strip("[]'\"")) for name in names}
    alone = {own[0] for own in pieces.values() if len(own) == 1}
    several = _combinations(names)
    for name, own in pieces.items():
        is_plain_list = "|" in name or name.startswith("[")
        for listed in (own, name.split()):
            are_labels = [piece in alone for piece in listed]
            if len(listed) > 1 and (all(are_labels) or (is_plain_list and any(are_labels))):
                several.append(name)
    for name in several:
        raise InputError(
            f"{SEVERAL}, and {name!r} lists several. Give each image one label. If that is a class "
            "of its own, give it another name."
        )


def _combinations(names: Collection[str]) -> list[str]:
    """Labels that add a word to another, if there are more labels than words to make them of."""
    tags = {name: frozenset(re.findall(r"[\w-]+", name)) for name in names}
    every = set(tags.values())
    if len(every) <= len(frozenset[str]().union(*every)):
        return []
    return [
        name
        for name, own in tags.items()
        if any(own - {tag} in every for tag in own if own - {tag})
    ]


def without_missing(listed: Listed, missing_label: str | None) -> Listed:
    """Leaves out the examples whose label the user has said to mean none."""
    if missing_label in (None, NONE):
        return listed
    missing = {meaning(label).replace(" ", "") for label in str(missing_label).split(",")}
    stays = np.array([meaning(name).replace(" ", "") not in missing for name in listed.class_names])
    is_kept = stays[listed.labels]
    if not is_kept.any():
        raise InputError("`missing_label` leaves no example. Name fewer labels.")
    kept, (labelled, *others) = listed.take(is_kept), listed.account or (None,)
    left_out = account.left_out("example(s) marked as without a label", listed.ids[~is_kept], False)
    recounted = [labelled._replace(total=len(kept.labels))] if labelled else []
    return dataclasses.replace(
        kept,
        labels=(np.cumsum(stays) - 1)[kept.labels],
        class_names=tuple(np.array(listed.class_names)[stays].tolist()),
        account=(*recounted, *left_out, *filter(None, others)),
    )


def check_meant(names: Sequence[str], missing_label: str | None) -> None:
    """Refuses a class whose name often means that there is no label, until the user says."""
    are_signs = any(len(name) == 1 and not name.isalnum() for name in {*names} - {"?", "-"})
    doubtful = [
        name
        for name in names
        if _OFTEN_NO_LABEL.fullmatch(meaning(name))
        or (name in _SIGNS_OF_NO_LABEL and not are_signs)
    ]
    if doubtful and len(names) > 2 and missing_label != NONE:
        every = ",".join([*filter(None, [missing_label]), *doubtful])
        raise InputError(
            f"Some labels are {' or '.join(doubtful)}, which often means that there is none. Pass "
            f'`missing_label="{every}"` to leave those examples out, or `missing_label="{NONE}"` '
            "to keep them as a class."
        )
