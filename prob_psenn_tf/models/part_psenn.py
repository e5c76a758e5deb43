"""Prob-PSENN with parts: the paper's model with another distance, and no decoder. It is ours."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from prob_psenn_tf import shortcuts
from prob_psenn_tf.answers import Answers, Comparison, PartMatches
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.regions import coverage
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.part_explaining import explain
from prob_psenn_tf.explain.part_explanation import PartExplanation
from prob_psenn_tf.explain.shortcut import Shortcut, described
from prob_psenn_tf.extensions import own_layers, patches
from prob_psenn_tf.extensions.patch_mixture import PatchMixture
from prob_psenn_tf.extensions.patches import Found, NearestPatches
from prob_psenn_tf.fitted.examples import CROPPED_SIDE, Examples, choose
from prob_psenn_tf.fitted.novelty import EVEN, FOR_DEFECTS, FOR_OBJECTS, Emphasis
from prob_psenn_tf.fitted.part_statistics import PartLocations, PartStatistics
from prob_psenn_tf.fitted.region_hits import RegionHits
from prob_psenn_tf.fitted.shortcuts import Shortcuts
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.inputs.batching import batches, copied, joined
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.method import distances, head, loss
from prob_psenn_tf.models.prototype_classifier import PrototypeClassifier
from prob_psenn_tf.models.terms import Terms
from prob_psenn_tf.shortcuts.photos import Photos

_HIDDEN = 0.1
"""The share of the patches that each training step hides, so that a part has a second best."""

_VALUES_AT_A_TIME, CHECKED_EXAMPLES = 2**23, 2000


class Located(NamedTuple):
    """The [n, T (l + 1)] codes that labelled photos' own parts find; [n, c, K] places and gaps."""

    codes: np.ndarray
    places: np.ndarray
    gaps: np.ndarray


def terms_of(
    found: Found, d: tf.Tensor, y: tf.Tensor, prototypes: keras.Layer, floor: float | None
) -> tuple[tf.Tensor, Terms]:
    """The codes that the true class's parts find, and the paper's NLL and INT."""
    own = patches.as_prototype(tf.gather(found.codes, y, batch_dims=1))
    log_p = own_layers.of(prototypes).log_prob(own) / own.shape[1]
    return own, {"nll": loss.nll(d, y), "int": loss.interpretability(log_p, y, floor)}


def hidden_at_random(z: tf.Tensor, count: int, seed: keras.random.SeedGenerator) -> tf.Tensor:
    """Marks some of the `count` patches of each photo: [B, P]."""
    return keras.random.uniform((tf.shape(z)[0], count), seed=seed) < _HIDDEN


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PartPSENN(PrototypeClassifier):
    """Compares places in a photograph with each class's parts.

    Args:
        encoder: A `Sequential` model of one `PartEncoder`.
        num_classes: c.
        prototypes: The Gaussians, each over a class's terms side by side.
        distance: Finds each part's nearest patches.
        familiar: The distribution of the training photos' patches, for the novelty score.
        whole_row: Whether the encoder takes the whole image's features after the patches.
        seeks_defects: Whether the evidence for a class is a small place, and not an object.
        **kwargs: `backbone`, and others as for `ProbPSENN`.
    """

    saved_layers = ("encoder", "prototypes", "distance", "familiar")

    def __init__(
        self,
        encoder: keras.Model,
        num_classes: int,
        *,
        prototypes: keras.Layer,
        distance: NearestPatches,
        familiar: PatchMixture | None = None,
        whole_row: bool = True,
        seeks_defects: bool = False,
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
        self.familiar, self.whole_row, self.seeks_defects = familiar, whole_row, seeks_defects
        self.build_like(encoder)

    @property
    def phi(self) -> NearestPatches:
        return self.distance

    @property
    def emphasis(self) -> Emphasis:
        if self.familiar is None:
            return EVEN
        return FOR_DEFECTS if self.seeks_defects else FOR_OBJECTS

    @property
    def shortcuts(self) -> list[Shortcut]:
        """What gave a class away in the training photos, and may not be that class."""
        fitted = self.reference.up_to_date(Shortcuts)
        findings = fitted.shortcuts.findings if fitted.shortcuts else []
        return [described(x, fitted, self.class_names, self.kind.shape) for x in findings]

    @property
    def boxes(self) -> np.ndarray:
        """Around each patch, in the model's pixels: [P, 4]."""
        return patches.boxes(self.distance.grid, self.kind.shape)

    def embedder(self) -> Embedder:
        assert self.backbone is not None
        return Embedder(self.backbone, patches=True, whole_row=self.whole_row)

    def build_parts(self, blank: tf.Tensor) -> None:
        phi, size = self.distance, self.encoder(blank).shape[-1]
        self.latent_dim = (phi.parts + phi.whole) * (size - 1)
        self.build_prototypes()
        searches = self.inference_samples if phi.each_draw_searches else 1
        values = self.num_classes * phi.parts * max(searches * phi.patches, phi.pooled * size)
        self.assessed_at_a_time = max(1, _VALUES_AT_A_TIME // values)

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        r, z, phi = self.prototype_sets(training), self.encoder(x), self.distance
        hidden = hidden_at_random(z, phi.patches, self.seed_generator) if training else None
        found = phi.find(z, r, hidden)
        d = self.scaling.shifted(tf.reduce_sum(found.terms, axis=-1))
        own, terms = terms_of(found, d, y, self.prototypes, self.int_floor)
        return head.prediction(d), {**terms, **self.extra_terms(x, y, own, r)}

    def compare(self, x: tf.Tensor) -> Comparison:
        """An input's code is what the nearest class's parts find in it, laid out as a prototype."""
        phi = self.distance
        found = phi.find(self.encoder(x), self.prototype_sets())
        d, terms = tf.reduce_sum(found.terms, axis=-1), tf.reduce_mean(found.terms, axis=1)
        labels = tf.argmax(head.prediction(self.scaling.shifted(d)), axis=1)
        whole = terms[..., -1] if phi.whole else None
        return Comparison(
            codes=patches.as_prototype(tf.gather(found.codes, labels, batch_dims=1)),
            features=tf.nn.l2_normalize(x[:, -1], -1)
            if self.whole_row
            else patches.weighted_mean(x),
            distances=d,
            matches=PartMatches(terms[..., : phi.parts], found.places, found.gaps, whole),
            strange_patches=None if self.familiar is None else self.familiar(x),
        )

    def answers(self, images: tf.Tensor) -> Answers:
        answers, statistics = super().answers(images), self.reference.fitted.part_statistics
        if not (statistics and answers.matches):
            return answers
        strengths = self.distance.unit * (statistics.limits - answers.matches.gaps)
        matches = answers.matches._replace(strengths=strengths)

        is_found = matches.gaps <= statistics.limits
        strongest = tf.argmax(tf.where(is_found, matches.strengths, -1e9), axis=-1)  # [B, c]
        places = patches.taken_along(matches.places, strongest)
        boxes = tf.gather(self.boxes, places)
        boxes = tf.where(tf.reduce_any(is_found, axis=-1, keepdims=True), boxes, np.nan)
        return answers._replace(matches=matches, boxes=boxes)

    def explainer(self) -> Explainer:
        """Its phi compares codes that are laid out as prototypes."""
        unit = self.distance.unit.numpy()
        self.reference.current(PartStatistics)
        return self.explainer_with(lambda z, r: unit * distances.squared(z, r), None)

    def explanation(self, image: Inputs, promise: Promise) -> PartExplanation:
        self.check_reference()
        explainer, pixels = self.graphs.once(self.explainer), self.kind.one(image)
        (size,) = self.kind.sizes(self.kind.listed(image))
        policy, x = self.policy(promise), np.asarray(self.kind.batch(pixels[None]))
        answers, closer = self.run(self._for_an_explanation, x)
        assessment = Assessment.of(answers, explainer.class_names, policy)
        return explain(explainer, self.distance, pixels, size, assessment, closer)

    def _for_an_explanation(self, images: tf.Tensor) -> tuple[Answers, tuple[tf.Tensor, Found]]:
        z = self.encoder(self.to_network(images))
        return self.answers(images), (z, self.distance.find(z, self.prototype_sets()))

    # Where the parts lie in labelled photos.

    def locate(self, images: Inputs, labels: np.ndarray) -> Located:
        results = []
        for x, y in batches(self.kind.batch(images), labels):
            codes, places, gaps = map(copied, self.graphs.of(self._found)(x))
            own = codes[np.arange(len(y)), y][..., :-1]
            results.append(Located(own.reshape(len(y), -1), places, gaps))
        return joined(results)

    def _found(self, images: tf.Tensor) -> tuple[tf.Tensor, ...]:
        return self.distance.find(self.encoder(self.to_network(images)), self.prototype_sets())[1:]

    def region_hits(self, split: Split, matches: PartMatches) -> RegionHits:
        """For a split with regions, given what the model found in its photos."""
        statistics = self.reference.current(PartStatistics)
        places = statistics.strongest(split.labels, matches.places, matches.gaps)
        covered = coverage.of_patches(split.regions, self.distance.grid)
        return RegionHits.of(self.num_classes, split.labels, split.groups, covered, places)

    def checked_photos(self, split: Split, shown: Any, rows: np.ndarray, kept: int) -> Photos:
        """Those `rows` of a split that the model saw as `shown`, and keeps `kept` examples of."""
        places = np.full(len(split), -1)
        chosen = choose(split.labels, kept)
        places[chosen] = np.arange(len(chosen))
        some = split.take(rows)
        sizes = np.broadcast_to(self.kind.sizes(some.images), (len(rows), 2))
        grid = self.distance.grid
        return Photos(shown[rows], some.labels, some.groups, sizes, places[rows], grid)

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
        """How often parts lay in regions was measured out of fold, so that is forgotten."""
        some = train.take(rows := choose(train.labels, CHECKED_EXAMPLES))
        _, places, gaps = self.locate(some.images, some.labels)
        entries: list[Any] = [PartStatistics.fit(some.labels, gaps)]
        if before.shortcuts and train.images.shape[1:] == self.kind.shape:
            kept = len(before.examples.labels) if before.examples else 0
            photos = self.checked_photos(train, train.images, rows, kept)
            entries.append(shortcuts.find(photos, places, gaps, None))
        if before.region_hits:
            entries.append(RegionHits(*np.zeros((4, self.num_classes), int)))
        return entries

    def example_entries(self, kept: Split, inputs: Inputs, pictures: Any) -> list[Any]:
        codes, places, gaps = self.locate(inputs, kept.labels)
        sizes = np.broadcast_to(self.kind.sizes(kept.images), (len(kept), 2))
        own = np.arange(len(kept)), kept.labels
        return [
            Examples.of(codes, kept.labels, kept.ids, pictures, CROPPED_SIDE),
            PartLocations(self.boxes[places[own]], gaps[own], sizes),
        ]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "whole_row": self.whole_row,
            "seeks_defects": self.seeks_defects,
        }
