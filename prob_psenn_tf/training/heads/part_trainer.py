"""Trains each class's parts on patches that have been encoded once, again for each fold."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.extensions import own_layers, part_encoder
from prob_psenn_tf.extensions.patches import NearestPatches, squares
from prob_psenn_tf.extensions.points import PointPrototypes
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.method import head
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.part_psenn import hidden_at_random, terms_of
from prob_psenn_tf.models.terms import TermModel, Terms
from prob_psenn_tf.training import optimizers
from prob_psenn_tf.training.batches import untuned
from prob_psenn_tf.training.folds import Folds
from prob_psenn_tf.training.heads import backgrounds, cross_validated, mining, posterior
from prob_psenn_tf.training.heads.backgrounds import Background
from prob_psenn_tf.training.schedule import Schedule
from prob_psenn_tf.training.stepping import StopIfNotFinite

SCALE = 10.0
"""s, while training. A temperature then corrects it."""

_GUIDED, _SHARPNESS = 8, 20.0
"""Photos with a region in each step, and the s of the softmax over a photo's patches."""

_MINED_PER_CLASS, _MINED_PATCHES, _FOR_THE_SPREAD, _IN_REGIONS = 48, 2**18, 192, 64


@dataclasses.dataclass(frozen=True)
class Objective:
    """The fields are a config's of the same names."""

    train_samples: int
    nll_weight: float
    int_weight: float
    int_floor: float | None
    scale_start: float
    min_scale: float


@dataclasses.dataclass(frozen=True, eq=False)
class Lesson:
    """What parts are trained on.

    Attributes:
        directions: [n, P, l].
        is_inside: [n, P], whether a patch lies in its photo's region. All false without one.
        is_ignored: [n, P], whether it shows a mark that is to be ignored.
    """

    directions: LazyImages
    is_inside: np.ndarray
    is_ignored: np.ndarray
    folds: Folds

    @functools.cached_property
    def has_region(self) -> np.ndarray:
        return self.is_inside.sum(axis=1) > 0


class Answered(NamedTuple):
    """[n, N, c] distances, and each part's [n, c, K] places and gaps."""

    distances: np.ndarray
    places: np.ndarray
    gaps: np.ndarray


class PartTrainer(TermModel):
    """A batch is [B, P, l + 2]: each patch's direction, whether it is inside, whether ignored.

    With regions, a batch ends in `_GUIDED` photos that have one, which only the region's term
    counts: minus the log of the share of each part's softmax over the patches that falls inside.
    """

    def __init__(
        self,
        lesson: Lesson,
        objective: Objective,
        schedule: Schedule,
        prototypes: GaussianPrototypes,
        distance: NearestPatches,
        noise: np.ndarray,
    ) -> None:
        guided = _GUIDED if lesson.has_region.any() else 0
        weights = {"nll": objective.nll_weight, "int": objective.int_weight}
        super().__init__(weights | ({"region": 1.0} if guided else {}))
        self.guided = guided
        self.lesson, self.objective, self.schedule = lesson, objective, schedule
        self.prototypes, self.distance, self.noise = prototypes, distance, noise
        self.background = part_encoder.Background(lesson.directions.shape[-1])
        self.seed_generator = keras.random.SeedGenerator(schedule.seed)
        prototypes.build(noise.shape[1:])
        distance.scale.assign(SCALE)
        self.built = True
        rate = optimizers.rate_of(schedule, len(lesson.directions))
        optimizer = optimizers.build(self, "adam", rate, schedule.weight_decay)
        accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
        self.compile(optimizer, metrics=[accuracy])
        spec = tf.TensorSpec((None, *lesson.directions.shape[1:]), tf.float16)
        self.answer = tf.function(self._answer, input_signature=[spec], autograph=False)

    def to_network(self, images: Any, augment: bool = False) -> tf.Tensor:
        return tf.cast(images, tf.float32)

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        z, is_inside, is_ignored = self.background(x[..., :-2]), x[..., -2] > 0, x[..., -1] > 0
        layer, phi = own_layers.of(self.prototypes), self.distance
        seed = tf.cast(self.seed_generator.next(), tf.int32)
        r = layer.samples(layer.noise(self.objective.train_samples, seed))
        found = phi.find(z, r, is_ignored | hidden_at_random(z, phi.patches, self.seed_generator))
        d = tf.reduce_sum(found.terms, axis=-1)
        terms = terms_of(found, d, y, self.prototypes, self.objective.int_floor)[1]
        if self.guided:
            is_guided = np.float32(np.arange(x.shape[0]) >= x.shape[0] - self.guided)
            terms = {name: (1 - is_guided) * term for name, term in terms.items()}
            means = tf.gather(phi.split(self.prototypes.loc[None])[0], y)  # [B, K, l + 2]
            closeness = 2 * tf.matmul(means, z, transpose_b=True) - squares(z)[:, None]
            log_shares = tf.nn.log_softmax(_SHARPNESS * closeness)
            inside = tf.reduce_logsumexp(tf.where(is_inside[:, None], log_shares, -1e3), axis=-1)
            terms["region"] = -is_guided / is_guided.mean() * tf.reduce_mean(inside, axis=1)
        return head.prediction(d), terms

    def train(
        self,
        trains: np.ndarray,
        background: Background | None,
        callbacks: Sequence[Any] = (),
        **for_keras: Any,
    ) -> None:
        """Without a `background`, it is what lies outside the regions of the photos that train."""
        lesson, schedule = self.lesson, self.schedule
        random = np.random.default_rng(schedule.seed)
        rows = random.permutation(np.flatnonzero(trains))
        guides = rows[lesson.has_region[rows]]
        self._start(rows, guides, background)
        for variable in self.optimizer.variables:
            if variable.name != "learning_rate":
                variable.assign(tf.zeros_like(variable))

        def drawn(among: np.ndarray, size: int, are_equal: bool) -> np.ndarray:
            chances = 1 / np.bincount(labels := lesson.folds.labels[among])[labels] ** are_equal
            steps = schedule.steps(len(lesson.directions))
            return random.choice(among, (steps, size), p=chances / chances.sum())

        plain = drawn(rows, schedule.batch_size, schedule.class_weight == "balanced")
        # A fold may have no region to train on. Its stand-ins have none, and so no gradient.
        steps = np.hstack([plain, drawn(guides if len(guides) else rows, self.guided, True)])
        shape = (steps.shape[1], self.distance.patches, lesson.directions.shape[-1] + 2)

        def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for at in steps:
                x = np.empty(shape, np.float16)
                for place, row in enumerate(at):
                    x[place, :, :-2] = lesson.directions[row]
                x[..., -2], x[..., -1] = lesson.is_inside[at], lesson.is_ignored[at]
                yield x, lesson.folds.labels[at]

        specs = tf.TensorSpec(shape, tf.float16), tf.TensorSpec(shape[0], tf.int32)
        self.fit(
            tf.data.Dataset.from_generator(batches, output_signature=specs)
            .repeat()
            .prefetch(2)
            .with_options(untuned()),
            epochs=schedule.epochs,
            steps_per_epoch=len(steps) // schedule.epochs,
            callbacks=[StopIfNotFinite(), *callbacks],
            shuffle=False,
            **for_keras,
        )
        self._to_posterior(rows[:_FOR_THE_SPREAD], lesson.folds.sizes(trains))

    def answered(self, directions: LazyImages, sets: int) -> Answered:
        def answer(batch: np.ndarray) -> Answered:
            d, places, gaps = self.answer(batch)
            return Answered(d[:, :sets], places, gaps)

        return in_batches(answer, directions)

    def _answer(self, directions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        r = own_layers.of(self.prototypes).samples(tf.constant(self.noise, tf.float32))
        found = self.distance.find(self.background(tf.cast(directions, tf.float32)), r)
        return tf.reduce_sum(found.terms, axis=-1), found.places, found.gaps

    def _start(self, rows: np.ndarray, guides: np.ndarray, background: Background | None) -> None:
        lesson, phi, labels = self.lesson, self.distance, self.lesson.folds.labels
        classes, size = self.noise.shape[1], lesson.directions.shape[-1]
        guides = guides[choose(labels[guides], _IN_REGIONS)]
        guided = _floats(lesson.directions[guides])
        if background is None and len(guides):
            background = backgrounds.outside_regions(guided, lesson.is_inside[guides], phi.grid)
        self.background.set_weights(list(map(np.asarray, background or backgrounds.nothing(size))))

        most = min(_MINED_PER_CLASS * classes, _MINED_PATCHES // phi.patches)
        some = rows[choose(labels[rows], max(most, 4 * classes))]
        unit = _floats(lesson.directions[some])
        levels = self.background.levels(unit).numpy()
        costs = levels / 4 + lesson.is_ignored[some]
        directions = mining.class_directions(unit, 1 + 1e-3 - levels, labels[some])

        def parts_of(label: int) -> np.ndarray:
            if (is_own := labels[guides] == label).any():
                return mining.in_regions(
                    guided[is_own], lesson.is_inside[guides][is_own], phi.parts
                )
            is_own = labels[some] == label
            return mining.mined(unit, costs, is_own, directions[label], phi.parts, phi.grid)

        parts = np.stack(list(map(parts_of, range(classes))))
        means = np.pad(parts, [(0, 0), (0, 0), (0, 1)]).reshape(classes, -1)
        start = np.logaddexp(0, self.objective.scale_start)
        cross_validated.set_gaussians(self.prototypes, means, np.full(means.shape, start))

    def _to_posterior(self, rows: np.ndarray, counts: np.ndarray) -> None:
        """Each Gaussian becomes the posterior of its part's mean, which examples narrow."""
        if isinstance(self.prototypes, PointPrototypes):
            return
        gaps = self.answered(self.lesson.directions[rows], 1).gaps
        means = self.prototypes.loc.numpy().reshape(len(counts), self.distance.parts, -1)
        own_gaps = gaps[np.arange(len(rows)), self.lesson.folds.labels[rows]]
        variances = own_gaps.mean() / means.shape[-1] / counts
        deviations = np.broadcast_to(np.sqrt(variances)[:, None, None], means.shape).copy()
        means[..., -1] = posterior.handicaps(variances * (means.shape[-1] - 1))[:, None]
        deviations[..., -1] = 0
        cross_validated.set_gaussians(
            self.prototypes, *(x.reshape(len(x), -1) for x in (means, deviations))
        )


def _floats(directions: LazyImages) -> np.ndarray:
    return tf.cast(np.asarray(directions, np.float16), tf.float32).numpy()
