"""The sizes of a dataset's splits, by class."""

import numpy as np

from prob_psenn_tf.data import Dataset, Split


def describe(data: Dataset, held_out: Split) -> str:
    """`held_out` are the images kept back for abstention, which `data` no longer has."""
    from tabulate import tabulate

    every = {
        "Train": data.train,
        "Held out": held_out,
        "Validation": data.validation,
        "Test": data.test,
    }
    named = {name: split for name, split in every.items() if len(split)}
    splits = named.values()
    counts = [np.bincount(split.labels, minlength=len(data.class_names)) for split in splits]
    rows = [*zip(data.class_names, *counts, strict=True), ("all", *map(len, splits))]
    groups = [len(np.unique(split.groups)) for split in splits]
    if groups != list(map(len, splits)):
        rows.append(("in groups", *groups))
    table = tabulate(rows, ["Class", *named], disable_numparse=[0])
    kind = "Embeddings" if data.holds_vectors else "Images"
    return f"{kind} of {'x'.join(map(str, data.image_shape))}\n{table}"
