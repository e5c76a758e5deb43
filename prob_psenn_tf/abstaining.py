"""The methods that give a prototype model its novelty score, and let it abstain."""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf import conformal
from prob_psenn_tf.autoencoding import AutoencodingClassifier
from prob_psenn_tf.batching import in_batches
from prob_psenn_tf.novelty import Scorer, encode_with_features, fit_scorer
from prob_psenn_tf.reference import Reference, over_labelled
from prob_psenn_tf.uncertainty import mean_distances

_FIT_NOVELTY = "Call `model.fit_novelty(train_images, train_labels, held_out=...)` after training."


class AbstainingClassifier(AutoencodingClassifier):
    """A subclass writes `latent_distances` and sets `reference`."""

    reference: Reference

    def latent_distances(self, z: tf.Tensor) -> np.ndarray:
        """Returns the [B, N, c] distances of [B, l] points in the latent space."""
        raise NotImplementedError

    @property
    def has_novelty(self) -> bool:
        """Whether `fit_novelty` has been called."""
        return "held_out" in self.reference.arrays

    def fit_novelty(self, images: Any, labels: Any = None, *, held_out: Any) -> None:
        """Fits the novelty score to the training images, and records the scores of `held_out`.

        Takes what `fit_reference` takes. The held-out images set every abstention threshold, so
        they must be like the inputs to come, and must have trained and tuned nothing.
        """
        label, *cues = over_labelled(self._novelty_cues, images, labels, self.class_names)
        scorer = fit_scorer(label, *cues)
        scores = self._novelty_parts(held_out, scorer).sum(axis=1)
        self.reference.store(self.weights, held_out=scores, **vars(scorer))

    def novelty(self, images: Any) -> np.ndarray:
        """Returns how new each image is to the model: [B]. Needs `fit_novelty`."""
        return self._novelty_parts(images, self._novelty_reference()[0]).sum(axis=1)

    def decide(self, images: Any, abstain_rate: float) -> conformal.Decision:
        """Sets aside the most novel images: `abstain_rate` of those like the held-out ones.

        The rate bounds rejections, not errors. Needs `fit_novelty`.
        """
        scorer, held_out = self._novelty_reference()
        return conformal.decide(self._novelty_parts(images, scorer), held_out, abstain_rate)

    def held_out_novelty(self) -> np.ndarray:
        """Returns the scores that `fit_novelty` recorded, from which every threshold comes."""
        return self._novelty_reference()[1]

    def _novelty_cues(self, batch: Any) -> list[np.ndarray]:
        z, features = encode_with_features(self.encoder, self.to_network(batch))
        return [features.numpy(), mean_distances(self.latent_distances(z))]

    def _novelty_parts(self, images: Any, scorer: Scorer) -> np.ndarray:
        return in_batches(lambda batch: scorer.parts(*self._novelty_cues(batch)), images)

    def _novelty_reference(self) -> tuple[Scorer, np.ndarray]:
        stored = self.reference.read(self.weights, "held_out", _FIT_NOVELTY)
        return Scorer(*(stored[f.name] for f in dataclasses.fields(Scorer))), stored["held_out"]
