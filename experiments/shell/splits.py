"""What became of a dataset's files, and the sizes of its splits, by class."""

import numpy as np

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.text import printable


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
    lines = [f"  {printable(entry)}" for entry in data.account]
    if dropped := sum(mark.label is None and not mark.box for mark in data.corrections):
        lines.append(f"  {dropped:,} example(s) that the corrections drop")
    shape = "x".join(map(str, data.image_shape))
    return "\n".join([*(["Found:", *lines] if lines else []), f"{kind} of {shape}", table])
