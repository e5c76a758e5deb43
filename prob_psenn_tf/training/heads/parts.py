"""Trains the model with parts: once for each fold, and then on every example."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import progress
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.extensions.patches import NearestPatches, PatchEncoder
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.training import folds, optimizers
from prob_psenn_tf.training.batches import untuned
from prob_psenn_tf.training.heads import cross_validated, mining, posterior
from prob_psenn_tf.training.heads.job import Job, KeptExamples, compile_anew
from prob_psenn_tf.training.schedule import Schedule
from prob_psenn_tf.training.stepping import StopIfNotFinite

_SCALE = 10.0
"""s, while training. A temperature then corrects it."""

_FOR_A_THIRD_PART = 15
_MINED_PER_CLASS, _MINED_PATCHES, _FOR_THE_SPREAD = 48, 2**18, 192


@dataclasses.dataclass(frozen=True)
class Parts:
    """`parts` is K, or `None` to choose it. The other fields are a config's of the same names."""

    parts: int | None
    latent_dim: int
    train_samples: int
    inference_samples: int
    nll_weight: float
    int_weight: float
    int_floor: float | None
    scale_start: float
    min_scale: float
    schedule: Schedule
    examples: KeptExamples

    held_out = 0

    def fit(self, job: Job) -> PartPSENN:
        assert job.embed
        embed = dataclasses.replace(job.embed, patches=True)
        photos, patches = cross_validated.examples_of(job.data, embed)
        split = dataclasses.replace(photos, images=patches)
        summaries, dealt = mining.summaries(patches), folds.deal(split.labels, split.groups)
        centre, axes = mining.axes(patches)
        model = self.compiled_model(job.data, split, embed, centre, axes)
        trainer = Trainer(self, model, split, (summaries.salient - centre) @ axes)
        sets = folds.sets_kept(len(split), model.num_classes)

        with progress.bar(folds.FOLDS + 1, "Training in folds, then on all", "head") as bar:

            def distances(is_held: np.ndarray) -> np.ndarray:
                trainer.train(np.flatnonzero(~is_held), verbose=0)
                bar.update()
                return model.distances(patches[is_held])[:, :sets]

            d = folds.out_of_fold(dealt, distances)
            trainer.train(np.arange(len(split)), **job.for_keras)
            bar.update()
        heat = temperature.of_distances(d, split.labels[dealt >= 0]).value
        model.distance.scale.assign(_SCALE / heat)
        reference = cross_validated.reference(split, summaries.mean, dealt, d / heat)
        model.reference.add(*reference, model.part_statistics(split))
        model.keep_examples(
            photos, self.examples.exemplars, self.examples.thumbnails, inputs=patches
        )
        compile_anew(model)
        return model

    def count(self, split: Split) -> int:
        """K. A third part did harm where a class had few examples to find it in."""
        fewest = posterior.sizes(split.labels, split.groups).min()
        return self.parts or (3 if fewest >= _FOR_A_THIRD_PART else 2)

    def compiled_model(
        self, data: Dataset, split: Split, embed: Embedder, centre: np.ndarray, axes: np.ndarray
    ) -> PartPSENN:
        layer = PatchEncoder(min(self.latent_dim, embed.shape[1]))
        encoder = keras.Sequential([keras.Input(embed.shape), layer], name="encoder")
        layer.centre.assign(centre)
        layer.axes.assign(axes)
        model = PartPSENN(
            encoder,
            len(data.class_names),
            prototypes=GaussianPrototypes(min_scale=self.min_scale),
            distance=NearestPatches(self.count(split), embed.grid),
            train_samples=self.train_samples,
            inference_samples=self.inference_samples,
            nll_weight=self.nll_weight,
            int_weight=self.int_weight,
            int_floor=self.int_floor,
            backbone=embed.backbone,
            class_names=data.class_names,
            reading=data.reading,
        )
        assert isinstance(model.kind, Photos)
        model.kind = dataclasses.replace(model.kind, embed=embed)
        noise = posterior.paired_noise(model.inference_noise.shape, self.schedule.seed)
        model.inference_noise.assign(noise)
        rate = optimizers.rate_of(self.schedule, len(split))
        optimizer = optimizers.build(model, "adam", rate, self.schedule.weight_decay)
        model.compile(optimizer, metrics=[keras.metrics.SparseCategoricalAccuracy(name="accuracy")])
        return model


@dataclasses.dataclass(frozen=True, eq=False)
class Trainer:
    """Trains one model again and again, so that its step is compiled once.

    `split` holds patches, and `salient` the mean of each photo's salient ones, on the model's axes.
    """

    head: Parts
    model: PartPSENN
    split: Split
    salient: np.ndarray

    def train(self, rows: np.ndarray, callbacks: Sequence[Any] = (), **for_keras: Any) -> None:
        schedule, model = self.head.schedule, self.model
        random = np.random.default_rng(schedule.seed)
        self._start(rows := random.permutation(rows))
        for variable in model.optimizer.variables:
            if variable.name != "learning_rate":
                variable.assign(tf.zeros_like(variable))
        labels, size = self.split.labels[rows], schedule.batch_size
        chances = 1 / np.bincount(labels)[labels] ** (schedule.class_weight == "balanced")
        drawn = random.choice(
            rows, (schedule.steps(len(self.split)), size), p=chances / chances.sum()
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
            epochs=schedule.epochs,
            steps_per_epoch=len(drawn) // schedule.epochs,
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
        start = np.logaddexp(0, self.head.scale_start)
        cross_validated.set_gaussians(model.prototypes, means, np.full(means.shape, start))
        phi.scale.assign(_SCALE)

    def _to_posterior(self, rows: np.ndarray) -> None:
        """Each Gaussian becomes the posterior of its part's mean, which examples narrow."""
        model, some = self.model, self.split.take(rows[:_FOR_THE_SPREAD])
        means = model.prototypes.loc.numpy()
        residuals = model.locate(some.images, some.labels).codes - means[some.labels]
        counts = posterior.sizes(self.split.labels[rows], self.split.groups[rows])
        means = means.reshape(model.num_classes, model.distance.parts, -1)
        variances = np.square(residuals).mean() / counts
        deviations = np.broadcast_to(np.sqrt(variances)[:, None, None], means.shape).copy()
        means[..., -1] = posterior.handicaps(variances * (means.shape[-1] - 1))[:, None]
        deviations[..., -1] = 0
        cross_validated.set_gaussians(
            model.prototypes, *(x.reshape(len(x), -1) for x in (means, deviations))
        )
