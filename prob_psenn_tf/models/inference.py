"""One pass through a trained Prob-PSENN, and all that is taken from it."""

import dataclasses
import functools
from typing import TYPE_CHECKING

import numpy as np
import tensorflow as tf

from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.fitted import fitting, novelty
from prob_psenn_tf.method import head, uncertainty
from prob_psenn_tf.models.terms import f32

if TYPE_CHECKING:
    from prob_psenn_tf.models.prob_psenn import ProbPSENN


@dataclasses.dataclass(frozen=True, eq=False)
class Inference:
    model: "ProbPSENN"

    def cues(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        """[B, l] codes, the [B, F] features for novelty, and [B, N, c] distances."""
        model = self.model
        z, features = novelty.encode_with_features(model.encoder, x := model.to_network(images))
        features = x if model.novelty_from_inputs else features
        return {
            "codes": f32(z),
            "features": f32(features),
            "d": model.phi(z, model.prototype_sets()),
        }

    def distances(self, images: tf.Tensor) -> tf.Tensor:
        return self.cues(images)["d"]

    def summary(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        """What fitting needs, which is less than every distance."""
        d = (cues := self.cues(images)).pop("d")
        return cues | {
            "probabilities": head.prediction(d),
            "mean_distances": uncertainty.mean_distances(d),
        }

    def answers(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        said = self.cues(images)
        features, d = said.pop("features"), said.pop("d")
        mean, fitted = tf.reduce_mean(d, axis=1), self.model.reference.parts
        said |= {"probabilities": head.prediction(d), "logits": head.log_prediction(d)}
        said["nearest_distance"] = tf.reduce_min(mean, axis=1)
        if fitted.distances:
            said |= uncertainty.all_five(d, fitted.distances.by_class)
        if fitted.novelty:
            parts = fitted.novelty.parts(features, mean)
            said |= {"novelty": tf.reduce_sum(parts, 1), "larger_part": tf.argmax(parts, 1)}
        return said

    def slopes(self, images: tf.Tensor, direction: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(images)
            margin = self.model.logits(images) * direction
        return tape.gradient(margin, images)

    def probe(self) -> fitting.Probe:
        model = self.model
        summary = functools.partial(model.run, self.summary)
        return fitting.Probe(tuple(model.class_names), model.kind, summary, model.decode)

    def explainer(self) -> Explainer:
        model = self.model

        def slopes(*arguments: np.ndarray) -> np.ndarray:
            model.reference.current("distances")
            return model.graphs.of(self.slopes)(*arguments).numpy()

        fitted, sets = model.reference.current("distances"), model.graphs.once(model.prototype_sets)
        described = tuple(model.class_names), model.kind, sets.numpy(), model.phi, fitted
        return Explainer(*described, model.decode, model.assess, slopes)
