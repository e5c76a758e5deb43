"""Trains a model with parts: once for each fold, and then on every example."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import progress
from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.extensions.patches import NearestPatches, PatchEncoder
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.training import folds, heads, mining, optimizers, posterior
from prob_psenn_tf.training.batches import untuned
from prob_psenn_tf.training.config import ProbPSENNConfig
from prob_psenn_tf.training.stepping import StopIfNotFinite

_SCALE = 10.0
"""s, while training. A temperature then corrects it."""

_FOR_A_THIRD_PART = 15
_MINED_PER_CLASS, _MINED_PATCHES, _FOR_THE_SPREAD = 48, 2**18, 192


def fit(
    config: ProbPSENNConfig,
    embed: Embedder,
    split: Split,
    arguments: dict[str, Any],
    for_keras: dict[str, Any],
) -> PartPSENN:
    """`split` holds patches. `arguments` are for the model, and `for_keras` for its last `fit`."""
    seen, dealt = mining.summaries(split.images), folds.deal(split.labels, split.groups)
    trainer = Trainer.of(config, embed, split, seen["salient"], arguments)
    model, sets = trainer.model, folds.sets_kept(len(split), arguments["num_classes"])
    with progress.bar(folds.FOLDS, "Cross-validating", "fold") as bar:

        def distances(marks: np.ndarray) -> np.ndarray:
            trainer.train(np.flatnonzero(~marks), verbose=0)
            bar.update()
            return model.distances(split.images[marks])[:, :sets]

        d = folds.out_of_fold(dealt, distances)
    heat, _ = temperature.of_distances(d, split.labels[dealt >= 0])
    trainer.train(np.arange(len(split)), **for_keras)
    model.distance.scale.assign(_SCALE / heat)
    model.reference.add(**heads.reference(split, seen["mean"], dealt, d / heat))
    return model


def count(config: ProbPSENNConfig, split: Split) -> int:
    """K. A third part did harm where a class had few examples to find it in."""
    if config.parts and config.parts > 0:
        return config.parts
    return 3 if posterior.sizes(split.labels, split.groups).min() >= _FOR_A_THIRD_PART else 2


@dataclasses.dataclass(frozen=True, eq=False)
class Trainer:
    """Trains one model again and again, so that its step is compiled once."""

    config: ProbPSENNConfig
    model: PartPSENN
    split: Split
    salient: np.ndarray

    @classmethod
    def of(
        cls,
        config: ProbPSENNConfig,
        embed: Embedder,
        split: Split,
        salient: np.ndarray,
        arguments: dict[str, Any],
    ) -> "Trainer":
        layer = PatchEncoder(min(config.latent_dim, embed.shape[1]))
        encoder = keras.Sequential([keras.Input(embed.shape), layer], name="encoder")
        centre, axes = mining.axes(split.images)
        layer.centre.assign(centre)
        layer.axes.assign(axes)
        names = ("train_samples", "inference_samples", "nll_weight", "int_weight", "int_floor")
        model = PartPSENN(
            encoder,
            None,
            prototypes=GaussianPrototypes(min_scale=config.min_scale),
            distance=NearestPatches(count(config, split), embed.grid),
            backbone=embed.backbone,
            **{name: getattr(config, name) for name in names},
            **arguments,
        )
        assert isinstance(model.kind, Photos)
        model.kind = dataclasses.replace(model.kind, embed=embed)
        model.inference_noise.assign(
            posterior.paired_noise(model.inference_noise.shape, config.seed)
        )
        rate = optimizers.of_schedule(config, len(split))
        accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
        optimizer = optimizers.build(model, "adam", rate, config.weight_decay)
        model.compile(optimizer, metrics=[accuracy])
        return cls(config, model, split, (salient - centre) @ axes)

    def train(self, rows: np.ndarray, callbacks: Sequence[Any] = (), **for_keras: Any) -> None:
        config, model, random = self.config, self.model, np.random.default_rng(self.config.seed)
        self._start(rows := random.permutation(rows))
        for variable in model.optimizer.variables:
            if variable.name != "learning_rate":
                variable.assign(tf.zeros_like(variable))
        labels, size = self.split.labels[rows], config.batch_size
        chances = 1 / np.bincount(labels)[labels] ** (config.class_weight == "balanced")
        drawn = random.choice(
            rows, (config.steps(len(self.split)), size), p=chances / chances.sum()
        )

        def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return ((np.asarray(self.split.images[at]), self.split.labels[at]) for at in drawn)

        specs = (
            tf.TensorSpec((size, *self.split.images.shape[1:]), tf.int8),
            tf.TensorSpec(size, tf.int32),
        )
        keras.Model.fit(
            model,
            tf.data.Dataset.from_generator(batches, output_signature=specs)
            .repeat()
            .prefetch(2)
            .with_options(untuned()),
            epochs=config.epochs,
            steps_per_epoch=len(drawn) // config.epochs,
            callbacks=[StopIfNotFinite(), *callbacks],
            shuffle=False,
            **for_keras,
        )
        self._to_posterior(rows)

    def _start(self, rows: np.ndarray) -> None:
        model, labels, layer = self.model, self.split.labels, self.model.encoder.layers[0]
        kernel, directions = mining.kernel(self.salient[rows], labels[rows], layer.latent_dim)
        layer.kernel.assign(kernel)
        most = min(
            _MINED_PER_CLASS * model.num_classes, _MINED_PATCHES // self.split.images.shape[1]
        )
        some = rows[choose(labels[rows], max(most, 4 * model.num_classes))]
        codes, phi = model.encode(self.split.images[some]), model.distance
        parts = np.stack(list(mining.mined(codes, labels[some], directions, phi.parts, phi.grid)))
        means = np.pad(parts, [(0, 0), (0, 0), (0, 1)]).reshape(model.num_classes, -1)
        start = np.logaddexp(0, self.config.scale_start)
        heads.set_gaussians(model.prototypes, means, np.full(means.shape, start))
        phi.scale.assign(_SCALE)

    def _to_posterior(self, rows: np.ndarray) -> None:
        """Each Gaussian becomes the posterior of its part's mean, which examples narrow."""
        model, some = self.model, self.split.take(rows[:_FOR_THE_SPREAD])
        means = model.prototypes.loc.numpy()
        residuals = model.inference.locate(some.images, some.labels)["codes"] - means[some.labels]
        counts = posterior.sizes(self.split.labels[rows], self.split.groups[rows])
        means = means.reshape(model.num_classes, model.distance.parts, -1)
        variances = np.square(residuals).mean() / counts
        deviations = np.broadcast_to(np.sqrt(variances)[:, None, None], means.shape).copy()
        means[..., -1] = posterior.handicaps(variances * (means.shape[-1] - 1))[:, None]
        deviations[..., -1] = 0
        heads.set_gaussians(model.prototypes, *(x.reshape(len(x), -1) for x in (means, deviations)))
