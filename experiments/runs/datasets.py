"""Loads the dataset that a config names."""

import re
from typing import TYPE_CHECKING

from experiments.runs import runtime
from experiments.runs.config import Config

if TYPE_CHECKING:
    from prob_psenn_tf.classifier import Classifier
    from prob_psenn_tf.data import Dataset


def load(config: Config, data_dir: str | None, threads: int = 0) -> "Dataset":
    """Starts TensorFlow on `threads` if need be, once the size is known to be valid."""
    size = None if config.image_size is None else _parse_size(config.image_size)
    runtime.start(threads)
    from prob_psenn_tf import load_dataset

    return load_dataset(
        config.dataset, data_dir=data_dir, image_size=size, channels=config.channels
    )


def load_for(model: "Classifier", name: str, data_dir: str | None) -> "Dataset":
    """A dataset at the size and channels that a trained model takes."""
    height, width, channels = model.image_shape
    return load(Config(name, f"{height}x{width}", channels), data_dir)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:[x,](\d+))?", text)
    if not match:
        raise ValueError(f"--image_size must look like 64 or 48x64 (height x width), not {text!r}.")
    return int(match[1]), int(match[2] or match[1])
