"""Named recipes: what a preset sets before the other settings do."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from prob_psenn_tf.data import NAMES, loading
from prob_psenn_tf.data.images import photos
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import (
    DATA_FIELDS,
    MODELS,
    Config,
    EncoderConfig,
    ProbPSENNConfig,
    from_dict,
)

BACKBONE = "facebook/dinov2-small"
ON_FROZEN_FEATURES = ("photos", "embeddings")

_STEADY = {"int_floor": -1.0, "reported_epoch": "last"}
"""A schedule that ends at zero makes the last epoch the one to keep, so it must not collapse."""

_HEAD = {
    **_STEADY,
    "autoencoder": "linear",
    "latent_dim": 128,
    "scale_start": -1.0,
    "epochs": 10,
    "min_steps": 1000,
    "schedule": "triangle",
    "class_weight": "balanced",
    "class_shares": "training",
    "rec_weight": 1.0,
    "int_weight": 0.005,
    "held_out": 3000,
}

_PARTS = {
    "epochs": 2,
    "min_steps": 160,
    "batch_size": 32,
    "latent_dim": 256,
    "learning_rate": 0.01,
    "train_samples": 4,
    "scale_start": -3.9,
    "int_floor": None,
}
"""On top of `_HEAD`, which is for a head that trains on whole images' features."""

_RECOMMENDED = {
    **_STEADY,
    "autoencoder": "pooling_cnn",
    "latent_dim": 16,
    "covariance": "full",
    "epochs": 14,
    "min_steps": 2000,
    "optimizer": "muon",
    "learning_rate": 0.004,
    "schedule": "triangle",
    "weight_decay": 0.2,
    "augment": True,
    "distortion": "fading",
    "degraded": 0.015,
    "class_weight": "balanced",
    "class_shares": "training",
    "held_out": 3000,
    "rec_weight": 4.0,
    "int_weight": 0.0075,
    "components": 6,
    "fit_mixtures": True,
    "calibrate": True,
    "redraw": True,
}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "recommended": _RECOMMENDED,
    "embeddings": {**_HEAD, "parts": 0},
    "photos": {**_HEAD, "backbone": BACKBONE, "parts": -1},
}

_FOR_ANY_PRESET = ("model", "seed", "epochs", "class_shares", "exemplars", "thumbnails")

_MIN_STEPS_OF_A_TRIAL = 50
"""For fewer epochs than a preset's: what batch normalisation needs to settle."""


def resolve(settings: Mapping[str, Any], data_dir: loading.Place | None = None) -> Config:
    """As `from_dict`, on top of `settings["preset"]` or else the usual preset for the dataset."""
    settings = dict(settings)
    name = settings.pop("preset", None) or usual(settings, data_dir=data_dir).preset
    if name not in PRESETS:
        raise InputError(f"`preset` must be one of {', '.join(PRESETS)}, not {name!r}.")
    plain = from_dict(settings := translated(settings, name))
    if name not in _presets_of(plain.model):
        raise InputError(
            f"`preset={name!r}` does not apply to `model={plain.model!r}`. Leave it out."
        )
    preset = {field: v for field, v in PRESETS[name].items() if field in plain.as_dict()}
    if (preset | settings).get("parts"):
        preset |= _PARTS
    if "epochs" in settings and "min_steps" in preset:
        if plain.epochs < preset["epochs"]:
            preset["min_steps"] = _MIN_STEPS_OF_A_TRIAL
        elif plain.epochs > preset["epochs"]:  # More epochs are no shorter than the preset's.
            preset["min_steps"] = plain.epochs * math.ceil(preset["min_steps"] / preset["epochs"])
    return from_dict(preset | settings)


def translated(settings: Mapping[str, Any], preset: str | None = None) -> dict[str, Any]:
    """With whatever stands for its model on frozen features, if those are what is asked for."""
    is_frozen = preset in ON_FROZEN_FEATURES or settings.get("backbone") or "parts" in settings
    stand_in = MODELS.get(settings.get("model", ""), Config).on_frozen_features
    return {**settings, **(stand_in if is_frozen else {})}


def shortest(config: Config) -> dict[str, Any]:
    """The fewest settings that resolve to `config`."""
    model, wanted = {"model": config.model}, config.as_dict()
    candidates = []
    for name in _presets_of(config.model):
        own = wanted.get("parts", PRESETS[name].get("parts"))
        head = {} if own == PRESETS[name].get("parts") else {"parts": own}
        usual = resolve({**model, "preset": name, **head}).epochs
        length = head | ({} if config.epochs == usual else {"epochs": config.epochs})
        base = resolve({**model, "preset": name, **length}).as_dict()
        settings = {field: value for field, value in wanted.items() if value != base[field]}
        is_usual = len(_presets_of(config.model)) == 1 or (
            config.dataset in NAMES and not wanted["backbone"]
        )
        preset = {} if name == "paper" and is_usual else {"preset": name}
        candidates.append(model | preset | settings | length)
    return min(candidates, key=len)


def _presets_of(model: str) -> list[str]:
    return list(PRESETS) if issubclass(MODELS.get(model, Config), EncoderConfig) else ["paper"]


class Choice(NamedTuple):
    """A preset, and why. If it `is_open`, a trial on the data may find the photos preset better."""

    preset: str
    why: str
    is_open: bool = False


def usual(
    settings: Mapping[str, Any],
    shape: Sequence[int] | None = None,
    data_dir: loading.Place | None = None,
) -> Choice:
    """The preset for settings that name none.

    `shape` is an example's (height, width) or (features,). By default the dataset's files say.
    """
    settings = translated({name: value for name, value in settings.items() if name != "preset"})
    config = from_dict(settings)
    if isinstance(config, EncoderConfig) and config.backbone:
        return Choice("photos", "a backbone is named")
    if config.dataset in NAMES:
        return Choice("paper", "this is a built-in dataset")
    if not (isinstance(config, EncoderConfig) or config.on_frozen_features):
        return Choice("paper", "it is this model's only one")
    request = config.request()
    if shape is None:
        shape = loading.example_shape(config.dataset, request.columns, data_dir)
    if len(shape) == 1:
        return Choice("embeddings", "the examples are vectors")
    if not isinstance(config, EncoderConfig):
        return Choice("paper", "it is this model's own")
    if max(shape, default=0) < photos.LARGE:
        suit_both = not request.fixes_pixels and set(settings) <= {*DATA_FIELDS, *_FOR_ANY_PRESET}
        is_open = suit_both and config.model == ProbPSENNConfig.model
        return Choice("recommended", "the images are small", is_open)
    if request.fixes_pixels or "autoencoder" in settings:
        return Choice("recommended", "the other settings are for small images")
    return Choice("photos", f"the images are about {max(shape)} pixels long, too large to be drawn")
