"""Builds the model that a config describes."""

import dataclasses
import functools
from typing import Any

import keras

import baselines
import prob_psenn_tf as pp
from experiments.runs.config import (
    BlackBoxConfig,
    Config,
    EncoderConfig,
    ProbPSENNConfig,
    PSENNConfig,
    SENNConfig,
)
from prob_psenn_tf import sampling
from prob_psenn_tf.augmentation import FadingDistortion
from prob_psenn_tf.classifier import Classifier
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.prototypes import GaussianPrototypes


@functools.singledispatch
def build(config: Config, data: Dataset) -> Classifier:
    raise NotImplementedError(f"Register a builder for {type(config).__name__}.")


@build.register
def _prob_psenn(config: ProbPSENNConfig, data: Dataset) -> Classifier:
    autoencoder, arguments = _autoencoder(config, data), _arguments(config, data)
    gaussians = {name: arguments.pop(name) for name in ("covariance", "scale_start", "min_scale")}
    return pp.ProbPSENN(*autoencoder, prototypes=GaussianPrototypes(**gaussians), **arguments)


@build.register
def _psenn(config: PSENNConfig, data: Dataset) -> Classifier:
    autoencoder = baselines.PSENN.autoencoder(data.image_shape)
    return baselines.PSENN(*autoencoder, **_arguments(config, data))


@build.register
def _senn(config: SENNConfig, data: Dataset) -> Classifier:
    arguments = _arguments(config, data)
    sizes = len(data.class_names), arguments.pop("num_concepts")
    return baselines.SENN(*baselines.SENN.networks(data.image_shape, *sizes), **arguments)


@build.register
def _black_box(config: BlackBoxConfig, data: Dataset) -> Classifier:
    return baselines.BlackBox(_autoencoder(config, data)[0], **_arguments(config, data))


def _autoencoder(config: EncoderConfig, data: Dataset) -> tuple[keras.Model, keras.Model]:
    return getattr(pp.autoencoders, config.autoencoder)(data.image_shape, config.latent_dim)


def _arguments(config: Config, data: Dataset) -> dict[str, Any]:
    """The fields of one model's config are, by name, the arguments of its constructor."""
    shared = {field.name for field in dataclasses.fields(EncoderConfig)}
    return {
        **{name: v for name, v in dataclasses.asdict(config).items() if name not in shared},
        "num_classes": len(data.class_names),
        "class_names": data.class_names,
        "augmentation": _augmentation(config, data),
    }


def _augmentation(config: Config, data: Dataset) -> keras.Layer | None:
    if not config.augment:
        return None
    if config.distortion == "fading":
        return FadingDistortion(total_steps(config, data))
    return pp.ElasticDeformation()


def total_steps(config: Config, data: Dataset) -> int:
    each = sampling.steps(len(data.train), config.batch_size, config.epochs, config.min_steps)
    return config.epochs * each
