"""Heads on frozen features: tried out of fold, and then trained on all but the test split."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.fitted import fitting, whitening
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.fitted.novelty import Novelty
from prob_psenn_tf.fitted.trials import Trials
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.networks.autoencoders import variance
from prob_psenn_tf.training import folds
from prob_psenn_tf.training.posterior import Fit, sizes

_WHITENED_ON = 20_000


def whole(fit: Fit, vectors: np.ndarray, names: Sequence[str], **arguments: Any) -> ProbPSENN:
    """The closed form as a Prob-PSENN, whose decoder is the encoder's pseudo-inverse."""
    p, layers = fit.posterior, keras.layers
    size, latent_dim = p.kernel.shape
    inward, outward = (layers.Dense(n, kernel_initializer="zeros") for n in (latent_dim, size))
    centred = layers.Rescaling(1.0, (-p.centre).tolist())
    encoder = keras.Sequential([keras.Input((size,)), centred, inward], name="encoder")
    decoder = keras.Sequential([keras.Input((latent_dim,)), outward], name="decoder")
    inward.kernel.assign(p.kernel)
    outward.set_weights([np.linalg.pinv(p.kernel), p.centre])
    model = ProbPSENN(
        encoder,
        decoder,
        len(names),
        class_names=names,
        inference_samples=len(fit.noise),
        rec_weight=1 / variance(vectors),
        novelty_from_inputs=True,
        **{"value_range": None, "int_weight": 0.0, **arguments},
    )
    set_gaussians(model.prototypes, p.means, p.deviations)
    model.inference_noise.assign(fit.noise)
    return model


def set_gaussians(layer: GaussianPrototypes, means: np.ndarray, deviations: np.ndarray) -> None:
    layer.loc.assign(means)
    layer.raw_scale.assign(np.log(np.expm1(np.clip(deviations - layer.min_scale, 1e-9, 50))))


def reference(
    split: Split, features: np.ndarray, dealt: np.ndarray, d: np.ndarray
) -> dict[str, Any]:
    """U_E's reference, the novelty score and the trials, all from the out-of-fold distances `d`."""
    tried, labels, mean = dealt >= 0, split.labels, d.mean(axis=1, dtype=np.float64)
    means = np.zeros((len(labels), d.shape[-1]))
    means[tried] = mean

    def unscaled(among: np.ndarray) -> Novelty:
        rows = np.flatnonzero(among)[choose(labels[among], _WHITENED_ON)]
        return Novelty.unscaled(*whitening.fit(labels[rows], features[rows]))

    def parts(marks: np.ndarray) -> np.ndarray:
        score, rows = unscaled(~marks), np.flatnonzero(marks)
        chunks = np.split(rows, range(4096, len(rows), 4096))
        return np.concatenate([score.parts(features[at], means[at]) for at in chunks])

    raw = np.asarray(folds.out_of_fold(dealt, parts), np.float64)
    novelty = unscaled(np.ones(len(labels), bool)).scaled_to(raw)
    scores = np.asarray(((raw - novelty.centre) / novelty.spread).sum(axis=1), np.float32)
    labelled = dataclasses.replace(split, images=np.empty(len(split))).take(tried)
    # With n examples a class, a distance is about 1 + 2 / n times its limit. A fold had fewer.
    count = np.median(sizes(labels, split.groups))
    nearer = (count + 2) / (count + 2 * folds.FOLDS / (folds.FOLDS - 1))
    return {
        "distances": Distances.of_nearest(nearer * mean),
        "novelty": dataclasses.replace(novelty, held_out=scores),
        "trials": Trials.of(labelled, temperature.probabilities(d), scores, True),
    }


def add_examples(model: ProbPSENN, split: Split, inputs: Any, at_most: int, pictures: bool) -> None:
    """`inputs` are the split's features or patches."""
    probe = model.inference.probe()
    model.reference.add(**fitting.examples(probe, split, at_most, pictures, inputs))
    if probe.locate:
        model.reference.add(
            part_statistics=fitting.part_statistics(probe, Split(inputs, split.labels))
        )
