"""Makes the splits that a source lacks, out of its training examples."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from prob_psenn_tf.data.dataset import SPLITS, Dataset, Split
from prob_psenn_tf.data.splits import by_groups, by_pixels
from prob_psenn_tf.data.splits.by_groups import TEST_SHARE, VALIDATION_SHARE
from prob_psenn_tf.errors import InputError


def assemble(
    class_names: Sequence[str],
    train: Split,
    validation: Split | None = None,
    test: Split | None = None,
) -> Dataset:
    """Returns a dataset, whose missing splits are taken out of `train`. Groups stay whole.

    Args:
        class_names: One for each class index.
        train: The training examples.
        validation: By default, a tenth of those that are not for testing.
        test: By default, a fifth of `train`.

    Returns:
        A dataset with all three splits.

    Examples:
        >>> data = pp.data.assemble("012", digits.train.take(digits.train.labels < 3))
        >>> data.class_names, len(data.test) > 0
        (('0', '1', '2'), True)
    """
    splits = zip(SPLITS, (train, validation, test), strict=True)
    whole = divide(class_names, {name: split for name, split in splits if split is not None})
    return Dataset(whole["train"], whole["validation"], whole["test"], tuple(class_names))


def divide(
    class_names: Sequence[str], splits: Mapping[str, Split], wanted: Collection[str] = SPLITS
) -> dict[str, Split]:
    """All three splits, given a source's own. One that is neither there nor `wanted` is empty."""
    train = splits["train"]
    missing = [name for name in ("test", "validation") if name in wanted and name not in splits]
    _check_counts(class_names, train.labels, needed=1 + len(missing))
    result = dict.fromkeys(SPLITS, train.take(slice(0))) | dict(splits)
    if train.is_grouped:
        homes = by_groups.of_training(train.labels, train.groups, missing)
        return result | {name: train.take(homes == name) for name in ("train", *missing)}
    result |= {name: by_pixels.in_canonical_order(split) for name, split in splits.items()}
    for name in missing:
        share = TEST_SHARE if name == "test" else VALIDATION_SHARE
        result["train"], result[name] = by_pixels.hold_out(result["train"], share)
    return result


def _check_counts(class_names: Sequence[str], labels: np.ndarray, needed: int) -> None:
    counts = np.bincount(labels, minlength=len(class_names))
    if counts.min() < needed:
        raise InputError(
            f"Class {class_names[int(counts.argmin())]!r} has too few training images: "
            f"{counts.min()}, and splitting needs {needed}. Add images, or remove the class."
        )
