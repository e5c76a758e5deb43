"""Loads the paper's benchmarks and users' own images as the same kind of `Dataset`."""

import os
from pathlib import Path

from prob_psenn_tf.data.benchmarks import BENCHMARKS, load_benchmark, load_digits
from prob_psenn_tf.data.dataset import Dataset


def load_dataset(
    source: str | os.PathLike[str] = "digits",
    *,
    data_dir: str | os.PathLike[str] | None = None,
    image_size: int | tuple[int, int] | None = None,
    channels: int | None = None,
) -> Dataset:
    data_dir = data_dir or os.environ.get("PROB_PSENN_DATA_DIR")
    if source == "digits":
        return load_digits()
    if source in BENCHMARKS:
        return load_benchmark(str(source), Path(data_dir).expanduser() if data_dir else None)
    raise ValueError(f"Unknown dataset {source!r}.")
