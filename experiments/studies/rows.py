"""Rows of one's own, for `table1` to `table3` and `compare`."""

from typing import Any

from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import MODELS, Config

_OURS = ("prob_psenn", "psenn", "senn", "black_box")

_ADDED: dict[str, Config] = {}


def add_row(name: str, **settings: Any) -> None:
    """Adds a row that trains as `fit(dataset, **settings)` does, from the paper preset.

    Args:
        name: What `--configurations` and the tables call it.
        **settings: As for `fit`.

    Examples:
        >>> experiments.add_row("narrow", latent_dim=2)
    """
    _ADDED[name] = presets.resolve({"preset": "paper", **settings})


def own_rows() -> dict[str, Config]:
    """The added rows, and one for each registered model that they leave out."""
    shown = {*_OURS, *(config.model for config in _ADDED.values())}
    return {name: config() for name, config in MODELS.items() if name not in shown} | _ADDED
