"""What `train` tells its user before it trains."""

import sys

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.training import memory
from prob_psenn_tf.training.config import Config

_FEW_STEPS = 2000


def check_memory(config: Config) -> None:
    """From the settings alone, so that it comes before any waiting."""
    if size := config.size():
        memory.check(config, (*size, config.channels or 1))


def on_run(config: Config, data: Dataset) -> None:
    steps = config.steps(len(data.train))
    if steps < _FEW_STEPS and not (config.request().crop or data.holds_vectors):
        _note(
            f"this run has only {steps} steps, and legible explanations take a few thousand. "
            f"For a small dataset, pass --min_steps={_FEW_STEPS}."
        )


def _note(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr, flush=True)
