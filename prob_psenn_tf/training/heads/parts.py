"""Trains the model with parts: once for each fold, and then on every example."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import progress
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.extensions.patches import NearestPatches, PatchEncoder
from prob_psenn_tf.extensions.points import PointPrototypes
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.training import optimizers
from prob_psenn_tf.training.batches import untuned
from prob_psenn_tf.training.folds import FOLDS, ONE_GROUP_EACH, Folds, sets_kept
from prob_psenn_tf.training.heads import cross_validated, mining, posterior
from prob_psenn_tf.training.heads.job import Job, KeptExamples, compile_anew
from prob_psenn_tf.training.heads.out_of_fold import OutOfFold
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
    class_shares: str | None = None
    point_prototypes: bool = False
    folds: int | None = None

    held_out = 0

    def fit(self, job: Job) -> PartPSENN:
        assert job.embed
        embed = dataclasses.replace(job.embed, patches=True)
        examples = cross_validated.examples_of(job.data)
        if not (folds := Folds.of(examples, count := self.folds or FOLDS)).is_tried.any():
            raise InputError(ONE_GROUP_EACH)
        shares = ClassShares.of(
            self.class_shares, job.data.class_names, folds.labels[folds.is_kept]
        )
        real, patches = cross_validated.features_of(examples, job.data, embed)
        summaries, (centre, axes) = mining.summaries(patches), mining.axes(patches)
        model = self.compiled_model(job.data, folds, embed, centre, axes)
        trainer = Trainer(self, model, patches, folds, (summaries.salient - centre) @ axes)
        sets = sets_kept(len(patches), model.num_classes)

        with progress.bar(count + 1, "Training in folds, then on all", "head") as bar:

            def distances(trains: np.ndarray, is_held: np.ndarray) -> np.ndarray:
                trainer.train(trains, verbose=0)
                bar.update()
                return model.distances(real[is_held])[:, :sets]

            d = folds.answered(distances)
            trainer.train(folds.is_kept, **job.for_keras)
            bar.update()
        is_balanced = self.schedule.class_weight == "balanced"
        heat = temperature.of_distances(
            d, folds.original[folds.is_tried], shares, is_balanced
        ).value
        model.distance.scale.assign(_SCALE / heat)
        result = OutOfFold.of(folds, d / heat, model.distances(real)[:, :sets], shares, is_balanced)
        model.set_scaling(result.scaling)

        means = summaries.mean if real is patches else mining.summaries(real).mean
        kept, kept_patches = examples.corrected(), real[folds.is_kept]
        statistics = model.part_statistics(Split(kept_patches, kept.labels))
        model.reference.add(*cross_validated.reference(examples, means, result), statistics)
        self.examples.keep(model, kept, kept_patches)
        compile_anew(model)
        return model

    def count(self, folds: Folds) -> int:
        """K. A third part did harm where a class had few examples to find it in."""
        return self.parts or (3 if folds.sizes(folds.is_kept).min() >= _FOR_A_THIRD_PART else 2)

    def compiled_model(
        self, data: Dataset, folds: Folds, embed: Embedder, centre: np.ndarray, axes: np.ndarray
    ) -> PartPSENN:
        layer = PatchEncoder(min(self.latent_dim, embed.shape[1]))
        encoder = keras.Sequential([keras.Input(embed.shape), layer], name="encoder")
        layer.centre.assign(centre)
        layer.axes.assign(axes)
        kind = PointPrototypes if self.point_prototypes else GaussianPrototypes
        model = PartPSENN(
            encoder,
            len(data.class_names),
            prototypes=kind(min_scale=self.min_scale),
            distance=NearestPatches(self.count(folds), embed.grid),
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
        rate = optimizers.rate_of(self.schedule, len(folds.labels))
        optimizer = optimizers.build(model, "adam", rate, self.schedule.weight_decay)
        model.compile(optimizer, metrics=[keras.metrics.SparseCategoricalAccuracy(name="accuracy")])
        return model


@dataclasses.dataclass(frozen=True, eq=False)
class Trainer:
    """Trains one model again and again, so that its step is compiled once.

    `salient` is the mean of each photo's salient patches, on the model's axes.
    """

    head: Parts
    model: PartPSENN
    patches: LazyImages
    folds: Folds
    salient: np.ndarray

    def train(self, trains: np.ndarray, callbacks: Sequence[Any] = (), **for_keras: Any) -> None:
        schedule, model = self.head.schedule, self.model
        random = np.random.default_rng(schedule.seed)
        self._start(rows := random.permutation(np.flatnonzero(trains)))
        for variable in model.optimizer.variables:
            if variable.name != "learning_rate":
                variable.assign(tf.zeros_like(variable))
        labels, size = self.folds.labels[rows], schedule.batch_size
        chances = 1 / np.bincount(labels)[labels] ** (schedule.class_weight == "balanced")
        drawn = random.choice(
            rows, (schedule.steps(len(self.patches)), size), p=chances / chances.sum()
        )

        def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return ((np.asarray(self.patches[at]), self.folds.labels[at]) for at in drawn)

        specs = (
            tf.TensorSpec((size, *self.patches.shape[1:]), tf.int8),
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
        if not self.head.point_prototypes:
            self._to_posterior(rows, self.folds.sizes(trains))

    def _start(self, rows: np.ndarray) -> None:
        model, labels, layer = self.model, self.folds.labels, self.model.encoder.layers[0]
        kernel, directions = mining.kernel(self.salient[rows], labels[rows], layer.latent_dim)
        layer.kernel.assign(kernel)
        most = min(_MINED_PER_CLASS * model.num_classes, _MINED_PATCHES // self.patches.shape[1])
        some = rows[choose(labels[rows], max(most, 4 * model.num_classes))]
        codes, phi = model.encode(self.patches[some]), model.distance
        parts = np.stack(list(mining.mined(codes, labels[some], directions, phi.parts, phi.grid)))
        means = np.pad(parts, [(0, 0), (0, 0), (0, 1)]).reshape(model.num_classes, -1)
        start = np.logaddexp(0, self.head.scale_start)
        cross_validated.set_gaussians(model.prototypes, means, np.full(means.shape, start))
        phi.scale.assign(_SCALE)

    def _to_posterior(self, rows: np.ndarray, counts: np.ndarray) -> None:
        """Each Gaussian becomes the posterior of its part's mean, which examples narrow."""
        model, some = (
            self.model,
            Split(self.patches, self.folds.labels).take(rows[:_FOR_THE_SPREAD]),
        )
        means = model.prototypes.loc.numpy()
        residuals = model.locate(some.images, some.labels).codes - means[some.labels]
        means = means.reshape(model.num_classes, model.distance.parts, -1)
        variances = np.square(residuals).mean() / counts
        deviations = np.broadcast_to(np.sqrt(variances)[:, None, None], means.shape).copy()
        means[..., -1] = posterior.handicaps(variances * (means.shape[-1] - 1))[:, None]
        deviations[..., -1] = 0
        cross_validated.set_gaussians(
            model.prototypes, *(x.reshape(len(x), -1) for x in (means, deviations))
        )
