"""The one way to train: `fit`, for Python and for the binaries."""

import dataclasses
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import forks, machine, notices, progress
from prob_psenn_tf.data import NAMES, Dataset, Split, building, loading, resizing
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.data.images.overlays import pasted
from prob_psenn_tf.data.request import NO_TEST, Columns
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.inputs.batching import NOT_FINITE
from prob_psenn_tf.inputs.checking import checked
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.protocols import HasReference
from prob_psenn_tf.networks import backbones
from prob_psenn_tf.training import (
    batches,
    heads,
    memory,
    optimizers,
    parts,
    posterior,
    presets,
    refining,
    seeds,
    stepping,
)
from prob_psenn_tf.training.backbone import behind, embedded
from prob_psenn_tf.training.callbacks import KeepBest, ToTensorBoard
from prob_psenn_tf.training.config import Config, EncoderConfig, ProbPSENNConfig, from_dict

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
        preset: By default "paper" for a built-in dataset, "photos" for images of 128 pixels or
            more, "recommended" for smaller ones, and "embeddings" for vectors.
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

    Example:
        model = fit("my_images", seed=0)
        print(model.explain("new.jpg", abstain_rate=0.05))
    """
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
    inputs, columns = data, None
    if data.holds_vectors:
        columns = VectorColumns.of(data.column_names, np.asarray(data.train.images))
        inputs = data.with_images(lambda split: columns.centred(split.images))
    with seeds.seeded(config.seed):
        model = _train(config, inputs, backbone, steps_per_execution, resume, arguments)
    if columns:
        model.take_columns(columns)
    if data.name not in NAMES or config.is_cross_validated:
        model.reference.add(seen=Seen.of(data.train, data.validation))
    return model


def _train(
    config: Config,
    data: Dataset,
    backbone: str | keras.Model | None,
    steps_per_execution: int | None,
    resume: Callable[[Classifier, KeepBest], int] | None,
    arguments: dict[str, Any],
) -> Classifier:
    data, held_out = batches.without_held_out(config, data)
    memory.check(config, data.image_shape)
    inputs, embed = data, None
    if isinstance(config, EncoderConfig) and config.backbone and not data.holds_vectors:
        height, width, _ = data.image_shape
        embed = Embedder(backbones.load(backbone or config.backbone, (height, width)))
    if isinstance(config, ProbPSENNConfig) and config.parts is not None:
        return _on_frozen_features(config, data, embed, arguments)
    if data.overlays:
        train = dataclasses.replace(
            data.train, images=pasted(data.train.images, data.train.labels, data.overlays)
        )
        inputs = dataclasses.replace(data, train=train)
    if embed:
        inputs = embedded(inputs, embed)
    if config.precision == "bfloat16":
        _warn_if_emulated()
    model = compiled_model(config, inputs, steps_per_execution or stepping.usual_steps())
    _run_epochs(model, config, inputs, resume, arguments)
    if isinstance(model, ProbPSENN) and isinstance(config, ProbPSENNConfig):
        model = refining.refined(model, config, inputs)
    # A schedule has reached zero, so a later `fit` would learn nothing.
    if config.schedule != "constant" or not model.compiled:
        _compile_anew(model)
    if embed:
        model = behind(embed, model)
    _finish(model, config, data, held_out)
    return model


def _on_frozen_features(
    config: ProbPSENNConfig, data: Dataset, embed: Embedder | None, for_keras: dict[str, Any]
) -> ProbPSENN:
    """Parts where there are patches, and otherwise the closed form."""
    if not (embed or data.holds_vectors):
        raise InputError('`parts` needs a `backbone` or embeddings. Use `preset="photos"`.')
    _check_classes(data)
    split, names = joined([data.train, data.validation]), data.class_names
    if not (data.train.is_grouped or data.validation.is_grouped):
        split = dataclasses.replace(split, groups=None)
    arguments: dict[str, Any] = {"reading": data.reading}
    shown = pasted(split.images, split.labels, data.overlays)
    has_parts = bool(embed and config.parts and embed.grid != (1, 1))
    if ignored := ", ".join(f"`{name}`" for name in presets.without_effect(config, has_parts)):
        notices.warn(f"This head ignores {ignored}. `parts=None` trains one that does not.")
    if embed and has_parts:
        embed = dataclasses.replace(embed, patches=True)
        inputs = dataclasses.replace(split, images=embed(shown))
        arguments |= {"num_classes": len(names), "class_names": names}
        model: Any = parts.fit(config, embed, inputs, arguments, for_keras)
    else:
        inputs = dataclasses.replace(split, images=embed(shown) if embed else split.images)
        if not np.isfinite([inputs.images.min(), inputs.images.max()]).all():
            raise InputError(NOT_FINITE)
        closed = posterior.fit(
            inputs.images, split.labels, split.groups, config.inference_samples, config.seed
        )
        model = heads.whole(closed, inputs.images, names, **arguments)
        model = behind(embed, model) if embed else model
        model.reference.add(**heads.reference(split, inputs.images, closed.folds, closed.distances))
    heads.add_examples(model, split, inputs.images, config.exemplars, config.thumbnails)
    _compile_anew(model)
    return model


def _warn_if_emulated() -> None:
    if not (machine.has_bfloat16() or tf.config.get_visible_devices("GPU")):
        notices.warn("No bfloat16 was found on this processor. float32 may be much faster.")


def _compile_anew(model: Classifier) -> None:
    model.compile(keras.optimizers.Adam(1e-4))
    model.optimizer.build(model.trainable_variables)


def _check_classes(data: Dataset) -> None:
    for i in sorted(set(range(len(data.class_names))) - set(data.train.labels)):
        raise InputError(f"{data.class_names[i]!r} has no training image. Add some, or drop it.")


def compiled_model(config: Config, data: Dataset, steps_per_execution: int = 1) -> Classifier:
    usual = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if config.precision == "bfloat16" else usual)
    try:
        model = config.build(data)
        if not model.built:
            model.build((None, *data.image_shape))
    finally:
        keras.config.set_dtype_policy(usual)
    rate = optimizers.of_schedule(config, len(data.train))
    name = config.optimizer if isinstance(config, EncoderConfig) else "adam"
    # A metric given by name makes its variables inside the first step, which is then traced twice.
    accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
    optimizer = optimizers.build(model, name, rate, config.weight_decay)
    model.compile(optimizer, metrics=[accuracy], steps_per_execution=steps_per_execution)
    return model


def _resolve(
    data: Any,
    groups: Any,
    data_dir: Any,
    preset: str | None,
    settings: dict[str, Any],
    verbose: bool,
) -> tuple[Config, Dataset]:
    def recipe(name: str, shape: Sequence[int] | None = None) -> Config:
        chosen, why = (
            (preset, "")
            if preset
            else presets.usual({**settings, "dataset": name}, shape, data_dir)
        )
        if why and verbose:
            print(f"Preset: {chosen}, as {why}.", file=sys.stderr)
        return presets.resolve({**settings, "dataset": name, "preset": chosen})

    if groups is not None and isinstance(data, str | os.PathLike | Dataset):
        raise InputError(
            "`groups` is for data given in Python. Use `group_column` or `group_pattern`."
        )
    if isinstance(data, str | os.PathLike):
        config = recipe(loading.name_of(data))
        return config, config.load(data_dir)
    if not isinstance(data, Dataset):
        listed = in_memory.listed(data, groups, from_dict(settings).request().columns)
        shape = listed.items.shape[1:] if listed.holds_vectors else loading.usual_size(listed.items)
        config = recipe(_OWN_IMAGES, shape)
        return config, config.corrected(
            building.build(listed, dataclasses.replace(config.request(), splits=NO_TEST))
        )
    # Only files can be read again, at the size that they had.
    shape = (data.side, data.side) if data.root and data.side else data.image_shape[:2]
    config = recipe(data.name or _OWN_IMAGES, shape)
    if config.request().columns != Columns():
        raise InputError("This dataset is split already. Give its columns to `load_dataset`.")
    if config.request().crop:
        data = resizing.for_a_backbone(data, config.size())
    elif config.size() not in (None, data.image_shape[:2]):
        raise InputError(
            "This dataset is loaded at another size. Give `image_size` to `load_dataset`."
        )
    return config, config.corrected(data)


def _run_epochs(
    model: Classifier,
    config: Config,
    data: Dataset,
    resume: Callable[[Classifier, KeepBest], int] | None,
    extra: dict[str, Any],
) -> None:
    checked(model.kind, model.class_names, data.train.images, data.train.labels)
    if isinstance(model, ProbPSENN):
        _check_classes(data)
    best = KeepBest()
    arguments = {
        "validation_data": batches.in_order(data.validation, config.batch_size),
        "initial_epoch": resume(model, best) if resume else 0,
        **extra,
    }
    keeper = [best] if config.reported_epoch == "best" else []
    arguments["callbacks"] = [*keeper, *(arguments.get("callbacks") or [])]
    stepping.fit(model, batches.Feed(config, data.train), epochs=config.epochs, **arguments)


def _finish(model: Classifier, config: Config, data: Dataset, held_out: Split) -> None:
    """Fits what the model needs to assess and to explain."""
    if isinstance(model, ProbPSENN) and isinstance(config, ProbPSENNConfig):
        unseen = held_out if len(held_out) else None
        model.fit_reference(data.train.images, data.train.labels, held_out=unseen)
        if config.exemplars or not model.kind.is_drawn:
            model.keep_examples(data.train, config.exemplars, config.thumbnails)
        if model.kind.is_drawn:
            model.fit_fidelity(data.validation.images)
    elif isinstance(model, HasReference):
        model.fit_reference(data.train.images, data.train.labels)
