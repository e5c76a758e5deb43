"""What `train` tells its user before it trains."""

import itertools
import sys
from pathlib import Path

from prob_psenn_tf.data import NAMES, Dataset, images, layout
from prob_psenn_tf.training import memory
from prob_psenn_tf.training.config import Config, EncoderConfig

_FEW_STEPS, _FILES_LOOKED_AT = 2000, 20


def on_preset(config: Config, chosen: bool = False) -> None:
    """From the headers of a few files, so that it comes before any waiting."""
    folder = Path(config.dataset).expanduser()
    if isinstance(config, EncoderConfig) and config.backbone:
        return
    if config.dataset in NAMES or not folder.is_dir():
        return
    files = itertools.islice(layout.image_files(folder), _FILES_LOOKED_AT)
    headers = [images.peek(file) for file in files]
    if headers and (size := config.size()):
        memory.check(config, (*size, config.channels or max(h.channels for h in headers)))
    if chosen or not isinstance(config, EncoderConfig):
        return
    side = max(config.size() or [images.DEFAULT_MAX_SIDE])
    if sum(h.channels == 3 and max(h.size) >= 2 * side for h in headers) > len(headers) / 2:
        _note(
            f"these are colour images well above the working size of {side} pixels. "
            "--preset=photos is likely the better choice."
        )


def on_run(config: Config, data: Dataset) -> None:
    has_backbone = isinstance(config, EncoderConfig) and config.backbone
    steps = config.steps(len(data.train))
    if has_backbone and not data.holds_vectors:
        _note("each image is scaled to cover that size, and cropped to its centre.")
    elif steps < _FEW_STEPS and not data.holds_vectors:
        _note(
            f"this run has only {steps} steps, and legible explanations take a few thousand. "
            f"For a small dataset, pass --min_steps={_FEW_STEPS}."
        )


def _note(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr, flush=True)
