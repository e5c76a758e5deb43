"""What Keras needs to load our models again, also before importing them has started TensorFlow."""

import dataclasses
import importlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import wrapt

from prob_psenn_tf.errors import InputError

PACKAGE = "prob_psenn_tf"
"""What every class is registered under. Saved models hold this name, so it never changes."""

MODEL, EXAMPLES, RECORD = "model.keras", "examples.npz", "result.json"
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


def check_loadable(config: Mapping[str, Any]) -> None:
    """Refuses a model that Keras would save as Python's bytecode, which is never loaded."""
    if '"class_name": "__lambda__"' in json.dumps(config, default=str):
        raise InputError(
            "The model holds a `lambda`, so its file could not be loaded. Use a named function, "
            "decorated with @keras.saving.register_keras_serializable()."
        )
