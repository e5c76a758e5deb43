"""The head with parts: tried out of fold, trained on every example, and then checked."""

import dataclasses
from collections.abc import Callable

import keras
import numpy as np

from prob_psenn_tf import progress, shortcuts
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.overlays import Pasted
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.extensions.patch_mixture import PatchMixture
from prob_psenn_tf.extensions.patches import NearestPatches
from prob_psenn_tf.extensions.points import PointPrototypes
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.fitted.part_statistics import PartStatistics
from prob_psenn_tf.fitted.region_hits import RegionHits
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.part_psenn import CHECKED_EXAMPLES, PartPSENN
from prob_psenn_tf.training.folds import FOLDS, ONE_GROUP_EACH, Folds, sets_kept
from prob_psenn_tf.training.heads import (
    backgrounds,
    cross_validated,
    guidance,
    posterior,
    whole_photo,
)
from prob_psenn_tf.training.heads.backgrounds import Background
from prob_psenn_tf.training.heads.familiar import Familiar
from prob_psenn_tf.training.heads.job import Job, KeptExamples, compile_anew
from prob_psenn_tf.training.heads.out_of_fold import OutOfFold
from prob_psenn_tf.training.heads.part_trainer import SCALE, Lesson, Objective, PartTrainer
from prob_psenn_tf.training.heads.patch_space import PatchSpace
from prob_psenn_tf.training.heads.whole_photo import Blend
from prob_psenn_tf.training.schedule import Schedule

_USUAL_PARTS, _MOST_POOLED = 3, 8
_FAMILIAR = Familiar(components=128, rank=64, ridge=1.0)

_FOR_A_TRIAL, _FOR_THE_LIMITS = 150, 400
"""Held-out examples that choose the background, and training ones that set a fold's limits."""

_CLEARLY = 0.1
"""In nats for each example: how much better the last background must be, as it allows the most."""


@dataclasses.dataclass(frozen=True, eq=False)
class _Tried:
    """Of the examples that were held out: [n, N, c] distances, and the strongest parts' patches."""

    distances: np.ndarray
    places: np.ndarray


@dataclasses.dataclass(frozen=True)
class Parts:
    """`parts` is K, or `None` for the usual. The other fields are a config's of the same names."""

    parts: int | None
    latent_dim: int
    inference_samples: int
    objective: Objective
    schedule: Schedule
    examples: KeptExamples
    class_shares: str | None = None
    point_prototypes: bool = False
    folds: int | None = None

    held_out = 0

    def fit(self, job: Job) -> PartPSENN:
        assert job.embed
        data, embed = job.data, dataclasses.replace(job.embed, patches=True)
        examples = cross_validated.examples_of(data)
        split, classes = examples.split, len(data.class_names)
        if not (folds := Folds.of(examples, self.folds or FOLDS)).is_tried.any():
            raise InputError(ONE_GROUP_EACH)
        shares = ClassShares.of(self.class_shares, data.class_names, folds.labels[folds.is_kept])
        sets, is_tried = sets_kept(len(split), classes), folds.is_tried

        # The model trains on photos with any ignored marks pasted, and answers the real ones.
        pasted = Pasted.of(split.images, split.labels, data.overlays)
        patches = embed(split.images)
        trained_patches = embed(pasted.images) if pasted.marks else patches
        space = PatchSpace.of(trained_patches, embed.grid, min(self.latent_dim, embed.shape[1]))
        trained = space.encoded(trained_patches)
        real = space.encoded(patches) if pasted.marks else trained
        covered = guidance.covered(split.regions, len(split), embed.grid)
        ignored = guidance.ignored(pasted, trained.directions, embed.grid)
        lesson = Lesson(trained.directions, guidance.inside(covered), ignored, folds)
        trainer, is_guided = self._trainer(lesson, classes, embed), lesson.has_region.any()

        options = [None] if is_guided else backgrounds.without_regions(space)
        background, tried = self._out_of_fold(trainer, options, real.directions, sets, shares)
        trainer.train(folds.is_kept, background, **job.for_keras)
        final = trainer.answered(real.directions, sets)

        # The whole photo is just what regions say not to rely on.
        whole = None
        if not is_guided:
            sampling = self.inference_samples, self.schedule.seed, self.point_prototypes
            most = space.kernel.shape[1]
            whole = posterior.fit(
                trained.features, folds, shares, *sampling, answered=real.features, most_axes=most
            )
        by_whole = whole.tried().distances[is_tried] if whole else None
        blend = whole_photo.blend(
            tried.distances, by_whole, folds.original[is_tried], shares, self._is_balanced
        )
        d, final_d = blend.parts * tried.distances, blend.parts * final.distances
        if whole := whole if blend.whole else None:
            d += blend.whole * whole.tried().distances[is_tried]
            final_d += blend.whole * whole.posterior.distances(real.features, whole.noise[:sets])
        result = OutOfFold.of(folds, d, final_d, shares, self._is_balanced)

        familiar, strangest = _FAMILIAR.fitted(patches, folds)
        model = self._model(data, embed, space, trainer, familiar, whole, blend)
        model.seeks_defects = guidance.are_small(covered) if is_guided else background is options[0]
        model.set_scaling(result.scaling)
        kept, kept_rows = examples.corrected(), np.flatnonzero(folds.is_kept)
        entries = [
            *cross_validated.reference(examples, real.features, result, strangest, model.emphasis),
            PartStatistics.fit(kept.labels, final.gaps[kept_rows]),
        ]
        if is_guided:
            labels, groups = folds.original[is_tried], split.groups[is_tried]
            entries.append(RegionHits.of(classes, labels, groups, covered[is_tried], tried.places))

        checked = choose(kept.labels, CHECKED_EXAMPLES)
        rows = kept_rows[checked]
        found = trainer.answered(trained.directions, 1) if pasted.marks else final
        photos = model.checked_photos(
            kept, pasted.images[kept_rows], checked, self.examples.exemplars
        )
        codes = None if is_guided else trained.directions[rows]
        entries.append(shortcuts.find(photos, found.places[rows], found.gaps[rows], codes))
        model.reference.add(*entries)
        self.examples.keep(model, kept, patches[kept_rows])
        model.history = trainer.history
        compile_anew(model)
        return model

    @property
    def _is_balanced(self) -> bool:
        return self.schedule.class_weight == "balanced"

    def _gaussians(self) -> GaussianPrototypes:
        kind = PointPrototypes if self.point_prototypes else GaussianPrototypes
        return kind(min_scale=self.objective.min_scale)

    def _trainer(self, lesson: Lesson, classes: int, embed: Embedder) -> PartTrainer:
        phi = NearestPatches(self.parts or _USUAL_PARTS, embed.grid, _pooled(lesson))
        shape = self.inference_samples, classes, phi.parts * (lesson.directions.shape[-1] + 1)
        noise = posterior.paired_noise(shape, self.schedule.seed)
        return PartTrainer(lesson, self.objective, self.schedule, self._gaussians(), phi, noise)

    def _out_of_fold(
        self,
        trainer: PartTrainer,
        options: list[Background] | list[None],
        directions: LazyImages,
        sets: int,
        shares: ClassShares,
    ) -> tuple[Background | None, _Tried]:
        """Tries each background on the first folds, and then the best one on the others."""
        folds = trainer.lesson.folds
        pairs = list(folds.pairs())
        sizes = np.cumsum([is_held.sum() for _, is_held in pairs])
        count = int(np.searchsorted(sizes, _FOR_A_TRIAL)) + 1
        total = len(pairs) + len(pairs[:count]) * (len(options) - 1)
        with progress.bar(total, "Training in folds", "head") as bar:

            def tried(background: Background | None, pair: tuple[np.ndarray, ...]) -> _Tried:
                result = _one_fold(trainer, background, *pair, directions=directions, sets=sets)
                bar.update()
                return result

            trials = [[tried(one, pair) for pair in pairs[:count]] for one in options]
            labels = np.concatenate([folds.original[is_held] for _, is_held in pairs[:count]])
            losses = np.array([self._loss(own, labels, shares) for own in trials])
            losses[-1] += _CLEARLY * len(labels)
            background, results = options[best := int(losses.argmin())], trials[best]
            results += [tried(background, pair) for pair in pairs[count:]]
        distances, places = zip(*((x.distances, x.places) for x in results), strict=True)
        return background, _Tried(folds.in_order([*distances]), folds.in_order([*places]))

    def _loss(self, results: list[_Tried], labels: np.ndarray, shares: ClassShares) -> float:
        d = np.concatenate([result.distances for result in results])
        return temperature.of_distances(d, labels, shares, self._is_balanced).loss

    def _model(
        self,
        data: Dataset,
        embed: Embedder,
        space: PatchSpace,
        trainer: PartTrainer,
        familiar: PatchMixture,
        whole: posterior.Fit | None,
        blend: Blend,
    ) -> PartPSENN:
        layer = space.encoder(embed.shape, bool(whole))
        phi = NearestPatches.from_config(trainer.distance.get_config() | {"whole": bool(whole)})
        layer.background.set_weights(trainer.background.get_weights())
        phi.scale.assign(SCALE * blend.parts)
        means, noise = trainer.prototypes.loc.numpy(), trainer.noise
        deviations = np.logaddexp(0, trainer.prototypes.raw_scale) + self.objective.min_scale
        if whole:
            head = whole.posterior.scaled(np.sqrt(blend.whole / phi.unit.numpy()))
            widened = _widening(layer.latent_dim)
            layer.whole_centre.assign(head.centre)
            layer.whole_kernel.assign(widened(head.kernel)[:, :-1])
            means, deviations, noise = (
                np.concatenate([ours, widened(theirs)], axis=-1)
                for ours, theirs in zip(
                    (means, deviations, noise),
                    (head.means, head.deviations, whole.noise),
                    strict=True,
                )
            )
        objective = self.objective
        model = PartPSENN(
            keras.Sequential([keras.Input(embed.shape), layer], name="encoder"),
            len(data.class_names),
            prototypes=self._gaussians(),
            distance=phi,
            familiar=familiar,
            train_samples=objective.train_samples,
            inference_samples=self.inference_samples,
            nll_weight=objective.nll_weight,
            int_weight=objective.int_weight,
            int_floor=objective.int_floor,
            backbone=embed.backbone,
            class_names=data.class_names,
            reading=data.reading,
        )
        assert isinstance(model.kind, Photos)
        model.kind = dataclasses.replace(model.kind, embed=embed)
        cross_validated.set_gaussians(model.prototypes, means, deviations)
        model.inference_noise.assign(noise)
        return model


def _pooled(lesson: Lesson) -> int:
    """A thirty-second of the patches, or as few as the smaller regions have.

    A part that pooled more than its defect has would take the rest from a tag.
    """
    sizes = lesson.is_inside.sum(axis=1)[lesson.has_region]
    most = np.quantile(sizes, 0.25) if len(sizes) else _MOST_POOLED
    return int(np.clip(lesson.is_inside.shape[1] // 32, 1, min(most, _MOST_POOLED)))


def _one_fold(
    trainer: PartTrainer,
    background: Background | None,
    trains: np.ndarray,
    is_held: np.ndarray,
    *,
    directions: LazyImages,
    sets: int,
) -> _Tried:
    """Which part is the strongest matters only where there are regions to judge it by."""
    trainer.train(trains, background, verbose=0)
    folds, held = trainer.lesson.folds, trainer.answered(directions[is_held], sets)
    if not trainer.guided:
        return _Tried(held.distances, np.zeros(is_held.sum(), int))
    rows = np.flatnonzero(trains)[choose(folds.labels[trains], _FOR_THE_LIMITS)]
    statistics = PartStatistics.fit(folds.labels[rows], trainer.answered(directions[rows], 1).gaps)
    places = statistics.strongest(folds.original[is_held], held.places, held.gaps)
    return _Tried(held.distances, places)


def _widening(size: int) -> Callable[[np.ndarray], np.ndarray]:
    """Puts zeros before the last coordinate, the handicap's, so that `size` come before it."""
    return lambda x: np.insert(x, [-1] * (size + 1 - x.shape[-1]), 0, axis=-1)
