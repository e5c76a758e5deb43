"""Splits and folds in which a group of examples always stays whole.

Each class's groups are ranked by a digest of their names. The test split takes from the top and the
validation split from the bottom, so one more example moves at most one group at each end.
"""

import hashlib
from collections.abc import Collection

import numpy as np

from prob_psenn_tf.errors import InputError

VALIDATION_SHARE = 0.1
"""Of the images that are not for testing: 6,000 of MNIST's 60,000, as in the paper."""

TEST_SHARE = 0.2
"""Of all images, when the source has no test split."""

_FOR_FIVE_PERCENT = 19
"""The fewest held-out scores that give a threshold for a rate of 0.05."""


def of_training(labels: np.ndarray, groups: np.ndarray, missing: Collection[str]) -> np.ndarray:
    """The split of each training example, once the `missing` splits are taken out of them."""
    members, by_class = _ranked(labels, groups, "split")
    homes = np.full(members.max() + 1, "train", "U10")
    for own in by_class:
        if "test" in missing and len(own) > 1:
            count = max(1, round(TEST_SHARE * len(own)))
            homes[own[:count]], own = "test", own[count:]
        if "validation" in missing and len(own) > 1:
            homes[own[-max(1, round(VALIDATION_SHARE * len(own))) :]] = "validation"
    for label in np.setdiff1d(labels, labels[homes[members] == "train"]):  # It shares its groups.
        homes[members[labels == label].min()] = "train"
    for name in (name for name in missing if name not in homes):
        raise InputError(
            f"The training examples form only {len(homes)} groups, too few for a {name} split. A "
            "group is what you named as one, or else an image and its copies. Add other examples."
        )
    return homes[members]


def held_out(
    labels: np.ndarray, groups: np.ndarray | None, at_most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Marks a tenth of the training examples, to set the abstention threshold with.

    A small split gives up as much as a quarter, to reach 19. No class loses its last example: the
    second result marks those that were passed over for that reason.
    """
    count = min(at_most, max(len(labels) // 10, min(_FOR_FIVE_PERCENT, len(labels) // 4)))
    members, order = np.arange(len(labels)), np.random.RandomState(0).permutation(len(labels))
    if groups is not None:
        names, members = np.unique(groups, return_inverse=True)
        order = np.argsort(_digests(names, "held out")[members], kind="stable")
    _, firsts = np.unique(labels[order], return_index=True)
    from_the_end = np.array([*dict.fromkeys(members[order][::-1].tolist())])
    is_spare = ~np.isin(from_the_end, members[order[firsts]])
    sizes = np.bincount(members)[from_the_end] * is_spare
    is_reached = np.cumsum(sizes) - sizes < count
    held = np.isin(members, from_the_end[is_reached & is_spare])
    passed_over = np.isin(members, from_the_end[is_reached & ~is_spare])
    return held, passed_over & ~np.isin(labels, labels[held])


def folds(labels: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each example's fold, from 0. Each class's groups are dealt out in turn."""
    members, by_class = _ranked(labels, groups, "fold")
    return (np.argsort(np.concatenate(by_class)) % count)[members]


def _ranked(
    labels: np.ndarray, groups: np.ndarray, salt: str
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each example's group number, and each class's groups in order. A group's is its rarest."""
    names, members = np.unique(groups, return_inverse=True)
    rarest_first = np.lexsort((labels, np.bincount(labels)[labels]))
    classes = labels[rarest_first][np.unique(members[rarest_first], return_index=True)[1]]
    order = np.lexsort((_digests(names, salt), classes))
    return members, np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)


def _digests(names: np.ndarray, salt: str) -> np.ndarray:
    texts = (f"{salt} {name}".encode(errors="surrogateescape") for name in names.tolist())
    return np.frombuffer(b"".join(hashlib.sha256(text).digest()[:8] for text in texts), "<u8")
