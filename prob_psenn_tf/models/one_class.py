"""A model of what is normal: one class's prototype distribution, over patches. It is ours."""

import dataclasses
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.decisions import abstention
from prob_psenn_tf.decisions.abstention import Threshold
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain import strange_explaining
from prob_psenn_tf.explain.part_matches import crop
from prob_psenn_tf.explain.strange_place import StrangePlace
from prob_psenn_tf.extensions import patch_mixture, patches
from prob_psenn_tf.extensions.patch_mixture import PatchMixture
from prob_psenn_tf.fitted.examples import Examples
from prob_psenn_tf.fitted.part_statistics import PartLocations
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.models.deciding import DecidingClassifier

USUAL_RATE = 0.05

_PHOTOS_SEARCHED, _EACH = 300, 3
"""Good crops to show are found in that many photos: so many for each component."""


@keras.saving.register_keras_serializable("prob_psenn_tf")
class OneClass(DecidingClassifier):
    """Scores how strange an input's strangest place is, and sets aside those above a threshold.

    Args:
        encoder: A `Sequential` model of one `PatchMixture`.
        usual: The mean strangeness of normal examples that trained nothing. Novelty is 0 there.
        spread: Their standard deviation, which is novelty's unit.
        num_classes: 1.
        **kwargs: As for `Classifier`.
    """

    saved_layers = ("encoder",)
    fewest_classes = 1
    assessed_at_a_time = 16

    def __init__(
        self, encoder: keras.Model, usual: float, spread: float, num_classes: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(num_classes, {}, **kwargs)
        self.encoder, self.usual, self.spread = encoder, usual, spread
        self.build_like(encoder)

    @property
    def mixture(self) -> PatchMixture:
        return self.encoder.layers[0]

    @property
    def boxes(self) -> np.ndarray | None:
        """Around each patch, in the model's pixels: [P, 4]. Vectors have none."""
        kind = self.kind
        return patches.boxes(kind.embed.grid, kind.shape) if isinstance(kind, Photos) else None

    def embedder(self) -> Embedder | None:
        return None if self.backbone is None else Embedder(self.backbone, patches=True)

    def build_parts(self, blank: tf.Tensor) -> None:
        self.encoder(blank)

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        return tf.ones((tf.shape(x)[0], 1))

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> Any:
        raise InputError("A model of one class has no loss. Train another with `pp.fit`.")

    def answers(self, images: tf.Tensor) -> Answers:
        gaps = self.encoder(self.to_network(images))
        novelty = (patch_mixture.strangeness(gaps) - self.usual) / self.spread
        boxes, reason = None, abstention.UNLIKE
        if self.boxes is not None:
            boxes = tf.gather(self.boxes, tf.argmax(gaps, axis=1))[:, None]
            reason = abstention.IN_ONE_PLACE
        return Answers(
            probabilities=tf.ones_like(novelty)[:, None],
            logits=tf.zeros_like(novelty)[:, None],
            scores={"novelty": novelty},
            larger_novelty_term=tf.zeros_like(novelty, tf.int64) + abstention.REASONS.index(reason),
            boxes=boxes,
            strange_patches=gaps,
        )

    def policy(self, promise: Promise) -> Policy | None:
        """Its only class would pass every defect, so it always has a rate: by default 5%."""
        if promise.needs_labels:
            raise InputError(
                "A model of one class can promise only its false alarms. Use `abstain_rate`."
            )
        familiar = self.reference.current(CalibrationSet).familiar
        usual = max(USUAL_RATE, abstention.lowest_rate(len(familiar)))
        return super().policy(promise or Promise(usual))

    def _policy(self, promise: Promise) -> Policy:
        calibration = self.reference.current(CalibrationSet)
        policy, normal = super()._policy(promise), calibration.take(~calibration.corrected)
        threshold = Threshold.by_groups(normal.novelty, normal.groups, promise.abstain_rate or 0)
        return dataclasses.replace(policy, novelty=threshold)

    def check_novelty(self) -> None:
        self.reference.current(CalibrationSet)

    def calibration_of(self, split: Split) -> CalibrationSet:
        normal = split.take(split.labels == 0)
        return calibration_of(Uncorrected(normal, normal.labels), self.novelty(normal.images))

    def explanation(self, image: Inputs, promise: Promise) -> StrangePlace:
        one = self.kind.one(image)
        answers, to_examples = self.run(self.with_gaps_to_examples, self.kind.batch(one[None]))
        assessment = Assessment.of(answers, self.class_names, self.policy(promise))
        (size,) = self.kind.sizes(self.kind.listed(image)) if self.backbone else np.empty((1, 0))
        grid = self.kind.embed.grid if isinstance(self.kind, Photos) else None
        fitted = self.reference.fitted
        return strange_explaining.explain(one, size, grid, assessment, to_examples[0], fitted)

    def with_gaps_to_examples(self, images: tf.Tensor) -> tuple[Answers, tf.Tensor]:
        """Also the squared distances from the strangest patch to the kept ones: [B, n]."""
        answers, examples, mixture = (
            self.answers(images),
            self.reference.fitted.examples,
            self.mixture,
        )
        points = mixture.points(self.to_network(images))
        strangest = tf.gather(points, tf.argmax(answers.strange_patches, axis=1), batch_dims=1)
        kept = np.float32(examples.codes) if examples else mixture.means
        return answers, mixture.gaps(strangest[:, None], kept)[:, 0]

    def keep_examples(
        self, split: Split, at_most: int = 2000, thumbnails: bool = True, *, inputs: Any = None
    ) -> None:
        """Keeps normal vectors; or of photos, the crops that are nearest to the mixture's means.

        `inputs` are the split's patches, which spare embedding it again.
        """
        x, mixture, boxes = (
            self.kind.batch(split.images) if inputs is None else inputs,
            self.mixture,
            self.boxes,
        )
        rows = np.unique(np.linspace(0, len(split) - 1, max(at_most, 1)).astype(int))
        if boxes is None:
            points = np.asarray(mixture.points(np.float32(x[rows]).reshape(len(rows), -1))[:, 0])
            return self.reference.add(Examples.of(points, split.labels[rows], split.ids[rows], ()))

        rows = rows[:: -(-len(rows) // _PHOTOS_SEARCHED)]
        places, gaps = self.run(self._nearest_to_each_mean, x[rows])  # [photos, components] each
        nearest = np.argsort(gaps, axis=0)[:_EACH]
        pairs = np.stack([rows[nearest], np.take_along_axis(places, nearest, 0)], axis=-1)
        pairs = np.unique(pairs[: max(1, at_most // gaps.shape[1])].reshape(-1, 2), axis=0)
        kept = split.take(pairs[:, 0])
        rows_of = np.array([x[row][[place, -1]] for row, place in pairs], np.float32)
        crops = LazyImages(
            pairs if thumbnails else (),
            lambda pair: crop(split.images[pair[0]], boxes[pair[1]], self.kind.shape),
            (),
        )
        sizes = np.broadcast_to(self.kind.sizes(kept.images), (len(kept), 2))
        return self.reference.add(
            Examples.of(
                np.asarray(mixture.points(rows_of)[:, 0], np.float16), kept.labels, kept.ids, crops
            ),
            PartLocations(boxes[pairs[:, 1], None], np.zeros((len(kept), 1)), sizes),
        )

    def _nearest_to_each_mean(self, images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        gaps = self.mixture.gaps(self.mixture.points(self.to_network(images)), self.mixture.means)
        return tf.argmin(gaps, axis=1), tf.reduce_min(gaps, axis=1)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"usual": self.usual, "spread": self.spread}


def calibration_of(
    examples: Uncorrected, novelty: np.ndarray, out_of_fold: bool = False
) -> CalibrationSet:
    """An example that a person has dropped was not normal, so it sets no threshold.

    It has one familiar score for each group, since groups limit the rates that can be promised.
    """
    (split, corrections), certain = examples, np.ones((len(novelty), 1))
    result = CalibrationSet.of(
        split, certain, novelty, certain if out_of_fold else None, corrections
    )
    rows = np.flatnonzero(corrections >= 0)
    familiar = result.novelty[rows[np.unique(split.groups[rows], return_index=True)[1]]]
    return dataclasses.replace(result, familiar=familiar)
