"""The one way to train: `fit`, for Python and for the binaries."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import keras

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.protocols import HasReference
from prob_psenn_tf.training import batches, optimizers, presets
from prob_psenn_tf.training.callbacks import KeepBest, StopIfNotFinite, ToTensorBoard
from prob_psenn_tf.training.config import Config, EncoderConfig

_OWN_IMAGES = "<Dataset>"
"""The name of a dataset that is given as an object."""


def fit(
    data: Dataset | str | os.PathLike[str],
    preset: str | None = None,
    *,
    data_dir: str | os.PathLike[str] | None = None,
    verbose: int | str = "auto",
    callbacks: Sequence[keras.callbacks.Callback] = (),
    tensorboard: str | os.PathLike[str] | None = None,
    resume: Callable[[Classifier, KeepBest], int] | None = None,
    fit_arguments: dict[str, Any] | None = None,
    **settings: Any,
) -> Classifier:
    """Trains a model as `prob-psenn train` does, and returns it ready to assess and explain.

    Args:
        data: A `Dataset`, or a name or a path for `load_dataset`.
        preset: "paper" or "recommended". By default the first for a built-in dataset.
        data_dir: As for `load_dataset`.
        verbose: As for `keras.Model.fit`.
        callbacks: As for `keras.Model.fit`.
        tensorboard: A folder to log each loss term to, and each epoch's prototypes.
        resume: Given the compiled model and the keeper of its best epoch, restores their state,
            and returns how many epochs that has had.
        fit_arguments: More arguments for `keras.Model.fit`, such as `validation_freq`.
        **settings: `model`, and any field of its config, such as `seed` or `epochs`.

    Example:
        model = fit("my_images", seed=0)
        print(model.explain("new.jpg", abstain_rate=0.05))
    """
    name = (data.name or _OWN_IMAGES) if isinstance(data, Dataset) else os.fspath(data)
    config = presets.resolve({"dataset": name, "preset": preset, **settings})
    if not isinstance(data, Dataset):
        data = config.load(data_dir)
    data, held_out = batches.without_held_out(config, data)

    model = compiled_model(config, data)
    feed, best = batches.Feed(config, data.train), KeepBest()
    arguments = {
        "validation_data": batches.in_order(data.validation, config.batch_size),
        "initial_epoch": resume(model, best) if resume else 0,
        "verbose": verbose,
        "callbacks": callbacks,
        **(fit_arguments or {}),
    }
    arguments["callbacks"] = [
        feed,
        StopIfNotFinite(),
        *([best] if config.reported_epoch == "best" else []),
        *([ToTensorBoard(tensorboard)] if tensorboard else []),
        *(arguments["callbacks"] or []),
    ]
    model.fit(feed.batches(), epochs=config.epochs, shuffle=False, **arguments)
    if config.schedule != "constant":  # It has reached zero, so a later `fit` would learn nothing.
        model.compile(keras.optimizers.Adam(1e-4))
        model.optimizer.build(model.trainable_variables)

    if isinstance(model, ProbPSENN):
        unseen = held_out.images if len(held_out) else None
        model.fit_reference(data.train.images, data.train.labels, held_out=unseen)
    elif isinstance(model, HasReference):
        model.fit_reference(data.train.images, data.train.labels)
    return model


def fit_recommended(
    data: Dataset, *, epochs: int | None = None, seed: int = 0, **kwargs: Any
) -> ProbPSENN:
    """`fit(data, "recommended")`. `kwargs` are for `keras.Model.fit`, such as `verbose`."""
    length: dict[str, Any] = {} if epochs is None else {"epochs": epochs}
    return fit(data, "recommended", seed=seed, fit_arguments=kwargs, **length)


def compiled_model(config: Config, data: Dataset) -> Classifier:
    keras.utils.set_random_seed(config.seed)
    model = config.build(data)
    rate: float | optimizers.Triangle = config.learning_rate
    if config.schedule == "triangle":
        rate = optimizers.Triangle(config.learning_rate, config.steps(len(data.train)))
    name = config.optimizer if isinstance(config, EncoderConfig) else "adam"
    # A metric given by name makes its variables inside the first step, which is then traced twice.
    accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
    model.compile(optimizers.build(model, name, rate, config.weight_decay), metrics=[accuracy])
    return model
