"""Frozen, pretrained networks from 0-255 photographs to feature vectors. Ours, not the paper's.

Each architecture is written here, and only its published safetensors are read. So no downloaded
code runs, and a saved model holds all that it needs.
"""

import json
from pathlib import Path
from typing import Any

import keras
import numpy as np

from prob_psenn_tf import checks
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.backbone import Backbone
from prob_psenn_tf.networks.backbones.dinov2 import DinoV2
from prob_psenn_tf.networks.backbones.pooled import Pooled
from prob_psenn_tf.networks.backbones.published import IMAGENET
from prob_psenn_tf.networks.backbones.resnet import ResNet

_FILES = ("config.json", "model.safetensors")

_PINNED = {"facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
"""So that a change on the hub changes no result. These revisions have ImageNet's colours."""


def load(source: str | keras.Model, size: tuple[int, int], precision: str = "float32") -> Backbone:
    """The backbone for `size` of a folder, a name on Hugging Face or a Keras model."""
    checks.one_of(("float32", "int8"), precision=precision)
    backbone = _in_float32(source, size)
    if precision == "int8" and not isinstance(backbone, DinoV2):
        raise InputError('`precision="int8"` is for a DINOv2 backbone. Leave it out.')
    backbone.precision = precision
    return backbone


def _in_float32(source: str | keras.Model, size: tuple[int, int]) -> Backbone:
    if not isinstance(source, str):
        if not source.built:
            source(np.zeros((1, *size, 3), np.float32))
        return Pooled(source, size)
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    config_file, weights_file = (_file(source, name) for name in _FILES)
    try:
        config, tensors = json.loads(config_file.read_bytes()), load_file(weights_file)
        if config.get("model_type") == "dinov2":
            return DinoV2.from_published(config, tensors, size, _colours_of_dinov2(source))
        if config.get("architecture") in ("resnet18", "resnet34"):
            own = config.get("pretrained_cfg", config)
            colours = own.get("mean", IMAGENET[0]), own.get("std", IMAGENET[1])
            return ResNet.from_published(config, tensors, size, colours)
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"The files of {source} are damaged ({error}). Get them again.") from None
    raise InputError(
        f"{source} is neither DINOv2 (small, base or large) nor timm's ResNet-18 or -34. Choose "
        "one of those, or give `fit` a Keras model."
    )


def _colours_of_dinov2(source: str) -> tuple[Any, Any]:
    folder, name = Path(source).expanduser(), "preprocessor_config.json"
    if source in _PINNED or (folder.is_dir() and not (folder / name).exists()):
        return IMAGENET
    own = json.loads(_file(source, name).read_bytes())
    scale = 255 * (own.get("rescale_factor", 1 / 255) if own.get("do_rescale", True) else 1)
    colours = own.get("image_mean", IMAGENET[0]), own.get("image_std", IMAGENET[1])
    mean, deviation = (
        np.broadcast_to(x, 3) / scale
        for x in (colours if own.get("do_normalize", True) else (0, 1))
    )
    return mean.tolist(), deviation.tolist()


def _file(source: str, name: str) -> Path:
    if (folder := Path(source).expanduser()).is_dir():
        if not (folder / name).is_file():
            raise FileNotFoundError(
                f"{folder} lacks {name}. A backbone needs {' and '.join(_FILES)}."
            )
        return folder / name
    import huggingface_hub as hub

    if isinstance(cached := _cached(source, name), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(source, name, revision=_PINNED.get(source)))
    except Exception as error:  # The hub's errors and its HTTP client's share no base.
        raise ConnectionError(
            f"Could not get the backbone {source} ({type(error).__name__}). Check its name and "
            f"connect to huggingface.co once, or put its {' and '.join(_FILES)} in a folder and "
            'pass that as `backbone`. Or use `preset="recommended"`, which needs no download.'
        ) from None


def _cached(source: str, name: str) -> object:
    import huggingface_hub as hub

    try:
        return hub.try_to_load_from_cache(source, name, revision=_PINNED.get(source))
    except ValueError:
        raise FileNotFoundError(
            f"The backbone {source} is neither a folder nor a name on Hugging Face. Check it."
        ) from None
