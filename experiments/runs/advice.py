"""What `train` tells its user before it trains."""

import itertools
import sys
from pathlib import Path

from prob_psenn_tf.data import NAMES, Dataset, folders, images
from prob_psenn_tf.training.config import Config, EncoderConfig, ProbPSENNConfig

_FEW_STEPS, _FILES_LOOKED_AT = 2000, 20


def on_preset(config: Config) -> None:
    """From the headers of a few files, so that it comes before any waiting."""
    folder = Path(config.dataset).expanduser()
    if not isinstance(config, EncoderConfig) or config.backbone:
        return
    if config.dataset in NAMES or not folder.is_dir():
        return
    files = itertools.islice(folders.image_files(folder), _FILES_LOOKED_AT)
    headers = [images.peek(file) for file in files]
    side = max(config.size() or [images.DEFAULT_MAX_SIDE])
    if sum(depth == 3 and max(size) >= 2 * side for size, depth in headers) > len(headers) / 2:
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
    keeps = isinstance(config, ProbPSENNConfig) and config.thumbnails and not data.holds_vectors
    if keeps and isinstance(config, ProbPSENNConfig) and (config.exemplars or has_backbone):
        count = min(max(config.exemplars, len(data.class_names)), len(data.train))
        _note(
            f"the model's file will hold {count:,} training pictures. --nothumbnails leaves them out."
        )


def _note(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr, flush=True)
