"""The one way to train: `fit`, for Python and for the binaries."""

import dataclasses
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np

from prob_psenn_tf import forks, notices, progress
from prob_psenn_tf.data import NAMES, Dataset, building, loading, resizing
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.request import NO_TEST, Columns
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.networks import backbones
from prob_psenn_tf.training import memory, preset_trial, presets, seeds
from prob_psenn_tf.training.callbacks import KeepBest, ToTensorBoard
from prob_psenn_tf.training.config import Config, EncoderConfig, from_dict
from prob_psenn_tf.training.heads import choosing
from prob_psenn_tf.training.heads.job import Job
from prob_psenn_tf.training.presets import Choice

_OWN_IMAGES = "<Dataset>"
"""The name of a dataset that is given as an object."""


def fit(
    data: Any,
    preset: str | None = None,
    *,
    groups: Any = None,
    data_dir: str | os.PathLike[str] | None = None,
    verbose: int | str = "auto",
    callbacks: Sequence[keras.callbacks.Callback] = (),
    tensorboard: str | os.PathLike[str] | None = None,
    steps_per_execution: int | None = None,
    resume: Callable[[Classifier, KeepBest], int] | None = None,
    fit_arguments: dict[str, Any] | None = None,
    **settings: Any,
) -> Classifier:
    """Trains a model as `prob-psenn train` does, and returns it ready to assess and explain.

    Args:
        data: A `Dataset`, or a name or a path for `load_dataset`; (inputs, labels) or (inputs,
            labels, ids), as lists, arrays or pandas columns of paths, PIL images, RGB pixels or
            vectors; a DataFrame of files and labels; a `tf.data.Dataset`, or whatever `tfds.load`
            returns; or a dict with the keys of an .npz file.
        preset: By default "paper" for a built-in dataset, "embeddings" for vectors, and
            "photos" for images of 128 pixels or more. Smaller ones get "recommended", unless a
            quick trial on them shows that "photos" is clearly better.
        groups: For data given in Python, one for each example. A group stays in one split.
        data_dir: As for `load_dataset`.
        verbose: As for `keras.Model.fit`.
        callbacks: As for `keras.Model.fit`.
        tensorboard: A folder to log each loss term to, and each epoch's prototypes.
        steps_per_execution: Steps in each call from the host: by default 50 on a GPU, else 1.
        resume: Given the compiled model and the keeper of its best epoch, restores their state,
            and returns how many epochs that has had.
        fit_arguments: More arguments for `keras.Model.fit`, such as `validation_freq`.
        **settings: `model`, and any field of its config, such as `seed` or `epochs`. Here
            `backbone` may also be a Keras model that takes 0-255 images.

    Returns:
        The trained model. With `model`, it is that baseline, and with one class, a model of what is
        normal.

    Examples:
        >>> trained = pp.fit("digits", epochs=1, verbose=0)
        >>> trained.assess(images).probabilities.shape
        (8, 10)
    """
    if settings.get("class_shares", "") is None:
        del settings["class_shares"]
    backbone = settings.get("backbone")
    if isinstance(backbone, keras.Model):
        settings["backbone"] = backbone.name
    with progress.shown(bool(verbose)):
        config, data = _resolve(data, groups, data_dir, preset, settings, bool(verbose))
        callbacks = [*([ToTensorBoard(tensorboard)] if tensorboard else []), *callbacks]
        arguments = {"verbose": verbose, "callbacks": callbacks, **(fit_arguments or {})}
        return train(config, data, backbone, steps_per_execution, resume, **arguments)


def train(
    config: Config,
    data: Dataset,
    backbone: str | keras.Model | None = None,
    steps_per_execution: int | None = None,
    resume: Callable[[Classifier, KeepBest], int] | None = None,
    **arguments: Any,
) -> Classifier:
    """`fit`, once the recipe is resolved and its data are loaded. `arguments` are for Keras."""
    forks.check()
    memory.check(config, data.image_shape)
    inputs, columns = data, None
    if data.holds_vectors:
        columns = VectorColumns.of(data.column_names, np.asarray(data.train.images))
        inputs = data.with_images(lambda split: columns.centred(split.images))
    with seeds.seeded(config.seed):
        embed = _embedder(config, data, backbone)
        has_patches = embed is not None and embed.grid != (1, 1)
        head = choosing.head_of(config, has_patches, data.is_one_class)
        choosing.warn_of_unused(config, head)
        model = head.fit(Job(inputs, embed, steps_per_execution, resume, arguments))
    if columns:
        model.take_columns(columns)
    if data.name not in NAMES or config.is_cross_validated:
        model.reference.remember(Seen.of(*(data.uncorrected(name).split for name in NO_TEST)))
    return model


def _embedder(config: Config, data: Dataset, backbone: str | keras.Model | None) -> Embedder | None:
    precision = "int8" if config.precision == "int8" else "float32"
    if isinstance(config, EncoderConfig) and config.backbone and not data.holds_vectors:
        height, width, _ = data.image_shape
        return Embedder(backbones.load(backbone or config.backbone, (height, width), precision))
    if precision == "int8":
        raise InputError('`precision="int8"` is for a frozen backbone. Leave it out.')
    if data.holds_vectors:
        return None
    if config.is_cross_validated:
        raise InputError('`parts` needs a `backbone` or embeddings. Use `preset="photos"`.')
    return None


def _resolve(
    data: Any,
    groups: Any,
    data_dir: Any,
    preset: str | None,
    settings: dict[str, Any],
    verbose: bool,
) -> tuple[Config, Dataset]:
    if groups is not None and isinstance(data, str | os.PathLike | Dataset):
        raise InputError(
            "`groups` is for data given in Python. Use `group_column` or `group_pattern`."
        )
    shape: Sequence[int] | None
    if isinstance(data, str | os.PathLike):
        name, shape = loading.name_of(data), None
    elif isinstance(data, Dataset):
        name = data.name or _OWN_IMAGES
        # Only files can be read again, at the size that they had.
        shape = (data.side, data.side) if data.root and data.side else data.image_shape[:2]
    else:
        columns = from_dict(presets.translated(settings, preset)).request().columns
        name, data = _OWN_IMAGES, in_memory.listed(data, groups, columns)
        shape = data.items.shape[1:] if data.holds_vectors else loading.usual_size(data.items)
    settings = {**settings, "dataset": name}

    def loaded(preset: str) -> tuple[Config, Dataset]:
        config = presets.resolve({**settings, "preset": preset})
        return config, _dataset(data, config, data_dir)

    choice = Choice(preset, "") if preset else presets.usual(settings, shape, data_dir)
    config, dataset = loaded(choice.preset)
    if choice.is_open:
        choice = preset_trial.chosen(dataset)
        if choice.preset == "photos":
            with notices.muted():  # These data have warned once.
                config, dataset = loaded(choice.preset)
    if choice.why and verbose:
        print(f"Preset: {choice.preset}, as {choice.why}.", file=sys.stderr)
    return config, dataset


def _dataset(data: Any, config: Config, data_dir: Any) -> Dataset:
    """A name, a path, examples given in Python or a `Dataset`, as `config` needs them."""
    request = config.request()
    if isinstance(data, str | os.PathLike):
        return config.load(data_dir)
    if not isinstance(data, Dataset):
        data = building.build(data, dataclasses.replace(request, splits=NO_TEST))
        return config.with_regions(config.corrected(data))
    if request.columns != Columns():
        raise InputError("This dataset is split already. Give its columns to `load_dataset`.")
    if request.crop:
        data = resizing.for_a_backbone(data, config.size())
    elif config.size() not in (None, data.image_shape[:2]):
        raise InputError(
            "This dataset is loaded at another size. Give `image_size` to `load_dataset`."
        )
    return config.with_regions(config.corrected(data))
