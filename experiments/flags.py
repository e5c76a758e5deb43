"""Flags that several binaries share. Each `define_*` is called by the binaries that want it."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any

from absl import flags

from experiments.runs import config

FLAGS = flags.FLAGS

FIELDS = {f.name: f for model in config.MODELS.values() for f in dataclasses.fields(model)}

_PRESETS: dict[str, dict[str, Any]] = {"paper": {}}


def define_data_dir() -> None:
    flags.DEFINE_string(
        "data_dir", None, "A folder of NAME/ folders of IDX files. Default: $PROB_PSENN_DATA_DIR."
    )


def define_config() -> None:
    """One flag for each field of any model's config."""
    flags.DEFINE_enum("model", "prob_psenn", list(config.MODELS), "The model to train.")
    flags.DEFINE_enum("preset", "paper", list(_PRESETS), "The recipe that other flags adjust.")
    for name, field in FIELDS.items():
        define = flags.DEFINE_boolean if field.type is bool else flags.DEFINE_string
        define(name, None, _help(field))


def config_from_flags(overrides: Mapping[str, Any] | None = None) -> config.Config:
    given = {name: parse(name, str(FLAGS[name].value)) for name in FIELDS if FLAGS[name].present}
    settings = {"model": FLAGS.model, **_PRESETS[FLAGS.preset], **given, **(overrides or {})}
    return config.from_dict(settings)


def parse(name: str, text: str) -> Any:
    """The value that `text` spells for a config field."""
    kind, *optional = typing.get_args(FIELDS[name].type) or [FIELDS[name].type]
    if optional and text.lower() == "none":
        return None
    try:
        return flags.BooleanParser().parse(text) if kind is bool else kind(text)
    except ValueError:
        expected = {int: "a whole number", float: "a number", bool: "true or false"}[kind]
        raise ValueError(f"--{name} must be {expected}, not {text!r}.") from None


def _help(field: "dataclasses.Field[Any]") -> str:
    models: dict[Any, list[str]] = {}
    for name, model in config.MODELS.items():
        if field.name in model.__dataclass_fields__:
            models.setdefault(model.__dataclass_fields__[field.name].default, []).append(name)
    everywhere = len(models) == 1 and len(*models.values()) == len(config.MODELS)
    defaults = "; ".join(
        f"{default}" if everywhere else f"{default} for {', '.join(names)}"
        for default, names in models.items()
    )
    choices = "|".join(map(str, field.metadata["choices"]))
    about = f"<{choices}>: {field.metadata['about']}" if choices else field.metadata["about"]
    return about if defaults == "None" else f"{about} Default: {defaults}."
