"""The sizes of a dataset's splits, by class."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from prob_psenn_tf.data import Dataset


def describe(data: "Dataset", held_out: int) -> str:
    """`held_out` is the most training images that are kept back for abstention."""
    from tabulate import tabulate

    from prob_psenn_tf.sampling import hold_out

    train, held = hold_out(data.train, held_out)
    every = {"Train": train, "Held out": held, "Validation": data.validation, "Test": data.test}
    named = {name: split for name, split in every.items() if len(split)}
    splits = named.values()
    counts = [np.bincount(split.labels, minlength=len(data.class_names)) for split in splits]
    rows = [*zip(data.class_names, *counts, strict=True), ("all", *map(len, splits))]
    table = tabulate(rows, ["Class", *named], disable_numparse=[0])
    return f"Images of {'x'.join(map(str, data.image_shape))}\n{table}"
