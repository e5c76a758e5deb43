"""The sizes of a dataset's splits, by class."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from prob_psenn_tf.data import Dataset


def describe(data: "Dataset") -> str:
    from tabulate import tabulate

    splits = (data.train, data.validation, data.test)
    counts = [np.bincount(split.labels, minlength=len(data.class_names)) for split in splits]
    rows = [*zip(data.class_names, *counts, strict=True), ("all", *map(len, splits))]
    table = tabulate(rows, ["Class", "Train", "Validation", "Test"], disable_numparse=[0])
    return f"Images of {'x'.join(map(str, data.image_shape))}\n{table}"
