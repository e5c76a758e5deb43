"""Prob-PSENN with parts: the paper's model with another distance, and no decoder. It is ours."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from prob_psenn_tf.answers import Answers, Comparison, PartMatches
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.part_explaining import explain
from prob_psenn_tf.explain.part_explanation import PartExplanation
from prob_psenn_tf.extensions import own_layers
from prob_psenn_tf.extensions.patches import NearestPatches, weighted_mean
from prob_psenn_tf.fitted.examples import CROPPED_SIDE, Examples, choose
from prob_psenn_tf.fitted.part_statistics import PartLocations, PartStatistics
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.inputs.batching import batches, copied, joined
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.method import distances, head, loss
from prob_psenn_tf.models.prototype_classifier import PrototypeClassifier
from prob_psenn_tf.models.terms import Terms

_HIDDEN = 0.1
"""The share of the patches that each training step hides, so that a part has a second best."""

_GAPS_AT_A_TIME, _FOR_THE_STATISTICS = 2**22, 2000


class Located(NamedTuple):
    """The codes and [n, K, 4] boxes that labelled photos' own parts find, and [n, c, K] gaps."""

    codes: np.ndarray
    boxes: np.ndarray
    gaps: np.ndarray


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PartPSENN(PrototypeClassifier):
    """Compares places in a photograph with each class's parts.

    Args:
        encoder: A `Sequential` model of one `PatchEncoder`.
        num_classes: c.
        prototypes: The Gaussians, each over a class's K parts side by side.
        distance: Finds each part's nearest patch.
        **kwargs: `backbone`, and others as for `ProbPSENN`.
    """

    saved_layers = ("encoder", "prototypes", "distance")

    def __init__(
        self,
        encoder: keras.Model,
        num_classes: int,
        *,
        prototypes: keras.Layer,
        distance: NearestPatches,
        train_samples: int = 4,
        inference_samples: int = 30,
        nll_weight: float = 1.0,
        int_weight: float = 0.005,
        int_floor: float | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            num_classes,
            {"nll": nll_weight, "int": int_weight},
            train_samples=train_samples,
            inference_samples=inference_samples,
            int_floor=int_floor,
            seed=seed,
            **kwargs,
        )
        self.encoder, self.prototypes, self.distance = encoder, prototypes, distance
        self.build_like(encoder)

    @property
    def phi(self) -> NearestPatches:
        return self.distance

    def build_parts(self, blank: tf.Tensor) -> None:
        self.latent_dim = self.distance.parts * (self.encoder(blank).shape[-1] - 1)
        self.build_prototypes()
        gaps = self.inference_samples * self.num_classes * self.distance.parts * blank.shape[1]
        self.assessed_at_a_time = max(1, _GAPS_AT_A_TIME // gaps)

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        """Each part finds its patch from its mean, and only those patches get a gradient."""
        r, z = self.prototype_sets(training), tf.stop_gradient(self.encoder(x))
        shown = z
        if training:  # A hidden patch is moved far into the background.
            chance = keras.random.uniform(tf.shape(z)[:2], seed=self.seed_generator)[..., None]
            shown += tf.where(chance < _HIDDEN, tf.one_hot(z.shape[-1] - 1, z.shape[-1], 3.0), 0.0)
        places = self.distance.located(shown, r)[0]  # [B, c, K]
        patches, codes = (tf.gather(every, places, batch_dims=1) for every in (x, z))
        matched = tf.concat([self.encoder.layers[0].directions(patches), codes[..., -2:]], axis=-1)
        d = self.scaling.shifted(self.distance.at(matched, r) if training else self.phi(z, r))
        own = _as_prototype(tf.gather(matched, y, batch_dims=1))
        log_p = own_layers.of(self.prototypes).log_prob(own) / self.latent_dim
        return head.prediction(d), {
            "nll": loss.nll(d, y),
            "int": loss.interpretability(log_p, y, self.int_floor),
            **self.extra_terms(x, y, own, r),
        }

    def compare(self, x: tf.Tensor) -> Comparison:
        """An input's code is what the nearest class's parts find in it, laid out as a prototype."""
        z, r = self.encoder(x), self.prototype_sets()
        terms, (places, gaps) = self.distance.terms(z, r), self.distance.located(z, r)
        d = tf.reduce_sum(terms, axis=-1)
        labels = tf.argmax(head.prediction(self.scaling.shifted(d)), axis=1)
        own_places = tf.gather(places, labels, batch_dims=1)
        return Comparison(
            codes=_as_prototype(tf.gather(z, own_places, batch_dims=1)),
            features=weighted_mean(x),
            distances=d,
            matches=PartMatches(tf.reduce_mean(terms, axis=1), places, gaps),
        )

    def answers(self, images: tf.Tensor) -> Answers:
        answers, statistics = super().answers(images), self.reference.fitted.part_statistics
        if not (statistics and answers.matches):
            return answers
        unit = tf.convert_to_tensor(self.distance.scale) / self.distance.parts
        matches = answers.matches._replace(
            strengths=unit * statistics.limits - answers.matches.terms
        )

        is_found = matches.gaps <= statistics.limits
        strongest = tf.argmax(tf.where(is_found, matches.strengths, -1e9), axis=-1)  # [B, c]
        is_strongest = tf.one_hot(strongest, self.distance.parts, dtype=tf.int32)
        places = tf.reduce_sum(is_strongest * matches.places, axis=-1)
        boxes = tf.gather(self.distance.boxes(self.kind.shape), places)
        boxes = tf.where(tf.reduce_any(is_found, axis=-1, keepdims=True), boxes, np.nan)
        return answers._replace(matches=matches, boxes=boxes)

    def explainer(self) -> Explainer:
        """Its phi compares codes that are laid out as prototypes."""
        unit = self.distance.scale.numpy() / self.distance.parts
        self.reference.current(PartStatistics)
        return self.explainer_with(lambda z, r: unit * distances.squared(z, r), None)

    def explanation(self, image: Inputs, promise: Promise) -> PartExplanation:
        explainer, pixels = self.explainer(), self.kind.one(image)
        (size,) = self.kind.sizes(self.kind.listed(image))
        policy, patches = self.policy(promise), self.kind.batch(pixels[None])
        assessment = Assessment.of(self.run(self.answers, patches), explainer.class_names, policy)
        return explain(explainer, self.distance, pixels, size, assessment, self.encode(patches)[0])

    # Where the parts lie in the training photos.

    def locate(self, images: Inputs, labels: np.ndarray) -> Located:
        results = []
        for x, y in batches(self.kind.batch(images), labels):
            codes, places, gaps = map(copied, self.graphs.of(self._nearest_patches)(x))
            own = np.arange(len(y)), y
            boxes = self.distance.boxes(self.kind.shape)[places[own]]
            results.append(Located(codes[own][..., :-1].reshape(len(y), -1), boxes, gaps))
        return joined(results)

    def _nearest_patches(self, images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Their codes, places and gaps, for every part of every class."""
        z = self.encoder(self.to_network(images))
        places, gaps = self.distance.located(z, self.prototype_sets())
        return tf.gather(z, places, batch_dims=1), places, gaps

    def part_statistics(self, train: Split) -> PartStatistics:
        some = train.take(choose(train.labels, _FOR_THE_STATISTICS))
        return PartStatistics.fit(some.labels, self.locate(some.images, some.labels).gaps)

    def fit_reference(
        self,
        images: Split | Inputs,
        labels: ArrayLike | None = None,
        *,
        held_out: Split | Inputs | None = None,
    ) -> None:
        if isinstance(images, tf.data.Dataset):
            raise InputError("A model with parts takes a split or arrays here, not a tf.data one.")
        super().fit_reference(images, labels, held_out=held_out)

    def refitted(self, train: Split, unseen: Inputs, before: Fitted) -> list[Any]:
        return [self.part_statistics(train)]

    def example_entries(self, kept: Split, inputs: Inputs, pictures: Any) -> list[Any]:
        located = self.locate(inputs, kept.labels)
        sizes = np.broadcast_to(self.kind.sizes(kept.images), (len(kept), 2))
        own_gaps = located.gaps[np.arange(len(kept)), kept.labels]
        return [
            Examples.of(located.codes, kept.labels, kept.ids, pictures, CROPPED_SIDE),
            PartLocations(located.boxes, own_gaps, sizes),
        ]


def _as_prototype(codes: tf.Tensor) -> tf.Tensor:
    """[B, K, l + 2] -> [B, K (l + 1)]"""
    return tf.reshape(codes[..., :-1], (-1, codes.shape[1] * (codes.shape[2] - 1)))
