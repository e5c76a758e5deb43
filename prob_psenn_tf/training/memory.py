"""Refuses a run that would not fit in memory, before it starts."""

import contextlib
import math
import os
from collections.abc import Sequence
from pathlib import Path

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import Config, EncoderConfig

_WEIGHTS_PER_VALUE = {"mlp": 2000, "pooling_cnn": 256, "senn": 128}
"""Of the dense layers that touch every value of an image."""

_COPIES_OF_A_WEIGHT, _COPIES_OF_A_BATCH = 12, 30
"""Gradients, optimizer state and checkpoints; activations and their gradients. Both are rough."""


def check(config: Config, image_shape: Sequence[int]) -> None:
    if isinstance(config, EncoderConfig) and config.backbone:
        return
    network = config.autoencoder if isinstance(config, EncoderConfig) else config.model
    per_value = _COPIES_OF_A_WEIGHT * _WEIGHTS_PER_VALUE.get(network, 0)
    needed = 4 * math.prod(image_shape) * (per_value + _COPIES_OF_A_BATCH * config.batch_size)
    if needed > 0.8 * available():
        raise InputError(
            f"Training at {'x'.join(map(str, image_shape))} would take about {needed / 2**30:.0f} "
            f"GiB, too much of this machine's {available() / 2**30:.0f}. Lower `image_size` or "
            '`batch_size`, or use `preset="photos"`, which is made for large images.'
        )


def available() -> float:
    """In bytes: the machine's memory, or its container's limit."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)
