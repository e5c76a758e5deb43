"""Lets Keras load our classes before they are imported, since importing them starts TensorFlow."""

import dataclasses
import importlib
from collections.abc import Mapping, Sequence
from typing import Any

import wrapt

PACKAGE = "prob_psenn_tf"
"""What every class is registered under. Saved models hold this name, so it never changes."""

MODEL, EXAMPLES = "model.keras", "examples.npz"
"""In a run folder."""


@dataclasses.dataclass(frozen=True)
class _StandIn:
    module: str
    name: str

    def from_config(self, config: dict[str, Any]) -> Any:
        return getattr(importlib.import_module(self.module), self.name).from_config(config)


def announce(classes: Mapping[str, Sequence[str]]) -> None:
    """Registers a stand-in for each class of each module, now or whenever Keras is imported."""

    def register(keras: Any) -> None:
        known = keras.saving.get_custom_objects()
        for module, names in classes.items():
            for name in names:
                known.setdefault(f"{PACKAGE}>{name}", _StandIn(module, name))

    wrapt.register_post_import_hook(register, "keras")
