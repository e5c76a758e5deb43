"""Three steps after training, which are ours. They leave what the encoder has learned alone.

No classifier looks at a decoded picture in any of them, so a hidden mark would earn nothing.
"""

import math

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import notices, placement
from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.extensions.mixture import MixturePrototypes
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.method import head
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.variational import GaussianCodes
from prob_psenn_tf.networks.autoencoders import code_layer
from prob_psenn_tf.training import batches, optimizers

CLEAREST = 0.75
"""The share of a class's training images that its mixture is fitted to."""

STRETCH = (0.5, 1.5)
"""The limits matter where the validation split is small, or has no mistake."""

_CALIBRATED_ON, _PROTOTYPES_DRAWN = 6000, 30_000
_HALF_A_BATCH, _LEARNING_RATE = 64, 0.004


def with_mixtures(model: ProbPSENN, train: Split, components: int, seed: int) -> ProbPSENN:
    """Replaces each class's Gaussian by a mixture that is fitted to its clearest codes.

    One Gaussian also covers the gaps between a class's forms, and its borders with other classes.
    Prototypes from there decode to blends.
    """
    if not isinstance(old := model.prototypes, GaussianPrototypes):
        notices.warn("`fit_mixtures` is for Gaussians, so your prototypes stay.")
        return model
    codes, sets, members = model.encode(train.images), model.prototype_sets(), []
    probabilities = in_batches(lambda z: head.prediction(model.phi(z, sets)), codes)
    for i in range(model.num_classes):
        own = np.flatnonzero(train.labels == i)
        clearest_first = own[np.argsort(-probabilities[own, i], kind="stable")]
        members.append(codes[clearest_first[: math.ceil(CLEAREST * len(own))]])

    layer = MixturePrototypes(
        components, GaussianPrototypes(old.covariance, min_scale=old.min_scale)
    )
    shared = {name: getattr(model, name) for name in ("encoder", "decoder", "augmentation")}
    result = model.from_config(model.get_config() | shared | {"prototypes": layer, "seed": seed})
    layer.fit(members, seed)
    result.history = model.history
    return result


def calibrate(model: ProbPSENN, validation: Split, shares: ClassShares | None = None) -> None:
    """Stretches the latent space by the factor that gives the least NLL: a temperature.

    Given the classes' `shares`, it also fits how many of each class's answers are misleading.
    """
    gaussians = getattr(model.prototypes, "gaussians", model.prototypes)
    inward = code_layer(model.encoder)
    outward = model.decoder.layers[0] if isinstance(model.decoder, keras.Sequential) else None
    if (
        inward is None
        or not isinstance(outward, keras.layers.Dense)
        or not isinstance(gaussians, GaussianPrototypes)
    ):
        notices.warn(
            "`calibrate` is skipped. It needs Gaussians, a Sequential encoder that ends in a "
            "linear Dense layer, and a Sequential decoder that starts with a Dense one."
        )
        return
    some = validation.take(batches.order(len(validation), len(validation), 0, 0)[:_CALIBRATED_ON])
    codes, sets = model.encode(some.images), model.prototype_sets()

    def probabilities_at(factor: float) -> np.ndarray:
        d = model.phi(np.float32(factor) * codes, np.float32(factor) * sets)
        return head.prediction(model.scaling.shifted(d)).numpy()

    factor = temperature.search(probabilities_at, some.labels, STRETCH, 0.01, shares).value
    if shares:
        weights = shares.weights[some.labels]
        model.set_scaling(model.scaling.fitted_to(probabilities_at(factor), some.labels, weights))
    if isinstance(inward, GaussianCodes):
        inward.stretch(factor)
    else:
        for weight in inward.weights:
            weight.assign(weight * factor)
    outward.kernel.assign(outward.kernel / factor)
    p = gaussians.distribution()
    gaussians.assign(factor * p.mean().numpy(), factor**2 * np.asarray(p.covariance(), float))


def redraw(model: ProbPSENN, train: Split, steps: int, seed: int) -> None:
    """Trains the decoder on: to draw a code as its image, and a prototype as its nearest image.

    The images are not distorted, and the error is absolute, which blurs less than a squared one.
    """
    from sklearn.metrics import pairwise_distances_argmin  # Slow to import.

    codes, drawn = model.encode(train.images), min(_PROTOTYPES_DRAWN, steps * _HALF_A_BATCH)
    sets = model.draw_prototypes(math.ceil(drawn / model.num_classes), seed).numpy()
    nearest = np.empty(sets.shape[:2], int)
    for i in range(model.num_classes):
        own = np.flatnonzero(train.labels == i)
        nearest[:, i] = own[pairwise_distances_argmin(sets[:, i], codes[own])]

    real, sampled = (
        batches.order(count, steps * _HALF_A_BATCH, seed, 0).reshape(steps, -1)
        for count in (len(codes), nearest.size)
    )
    points = np.hstack([codes[real], np.concatenate(sets)[sampled]])  # [steps, B, l]
    wanted = np.hstack([real, nearest.ravel()[sampled]])
    with tf.device("CPU"):
        images = tf.constant(np.asarray(train.images))
    pairs = tf.data.Dataset.from_tensor_slices((points, wanted)).map(
        lambda z, at: (z, model.to_network(tf.gather(images, at)))
    )
    trainer = keras.Sequential([model.decoder])  # So that the decoder keeps no optimizer.
    optimizer = optimizers.FusedAdam(optimizers.Triangle(_LEARNING_RATE, steps))
    trainer.compile(optimizer, "mae", jit_compile=placement.jit_compile())
    trainer.fit(pairs, shuffle=False, verbose=0)
