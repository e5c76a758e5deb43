"""Prob-PSENN with parts: the paper's model with another distance, and no decoder. It is ours."""

import dataclasses
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.part_explanation import PartExplanation, explain
from prob_psenn_tf.extensions import own_layers
from prob_psenn_tf.extensions.patches import NearestPatches, weighted_mean
from prob_psenn_tf.fitted import fitting
from prob_psenn_tf.fitted.promises import Promise
from prob_psenn_tf.inputs.batching import batches, copied, joined
from prob_psenn_tf.method import distances, head, loss
from prob_psenn_tf.models.inference import Inference
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.terms import Terms

_HIDDEN = 0.1
"""The share of the patches that each training step hides, so that a part has a second best."""

_GAPS_AT_A_TIME = 2**22


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PartPSENN(ProbPSENN):
    """Takes `ProbPSENN`'s arguments, with a `PatchEncoder`, `NearestPatches` and a backbone."""

    distance: NearestPatches
    inference: "PartInference"

    def __init__(self, encoder: keras.Model, decoder: None, *args: Any, **kwargs: Any) -> None:
        super().__init__(encoder, decoder, *args, **kwargs)
        self.inference = PartInference(self)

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
        d = self.distance.at(matched, r) if training else self.phi(z, r)
        own = _as_prototype(tf.gather(matched, y, batch_dims=1))
        log_p = own_layers.of(self.prototypes).log_prob(own) / self.latent_dim
        return head.prediction(d), {
            "nll": loss.nll(d, y),
            "int": loss.interpretability(log_p, y, self.int_floor),
            **self.extra_terms(x, y, own, r),
        }

    def explain(
        self, image: Any, abstain_rate: float | None = None, **promise: Any
    ) -> PartExplanation:
        """Explains one array, PIL image or path by its parts, with what `assess` decides for it."""
        explainer, pixels = self.inference.explainer(), self.kind.one(image)
        (size,) = self.kind.sizes(self.kind.listed(image))
        rules = self.rules(Promise(abstain_rate, **promise))
        patches = self.kind.batch(pixels[None])
        said = Assessment.of(self.run(self.answers, patches), explainer.class_names, rules)
        return explain(explainer, self.distance, pixels, size, said, self.encode(patches)[0])

    def decode(self, codes: Any) -> np.ndarray:
        raise InputError("A model with parts has no decoder. `explain` shows what they match.")


@dataclasses.dataclass(frozen=True, eq=False)
class PartInference(Inference):
    """An input's code is what the nearest class's parts find in it, laid out as a prototype."""

    model: PartPSENN

    def cues(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        model, r = self.model, self.model.prototype_sets()
        z = model.encoder(x := model.to_network(images))
        terms, (places, gaps) = model.distance.terms(z, r), model.distance.located(z, r)
        labels = tf.argmax(head.prediction(d := tf.reduce_sum(terms, axis=-1)), axis=1)
        own = tf.gather(places, labels, batch_dims=1)
        return {
            "codes": _as_prototype(tf.gather(z, own, batch_dims=1)),
            "features": weighted_mean(x),
            "d": d,
            "terms": tf.reduce_mean(terms, axis=1),
            "places": places,
            "gaps": gaps,
        }

    def answers(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        """A part's strength is how far its term is below that at which it would be missing."""
        said, part_statistics = super().answers(images), self.model.reference.parts.part_statistics
        if not part_statistics:
            return said
        labels = tf.argmax(said["probabilities"], axis=1)
        phi = self.model.distance
        said["strengths"] = (
            tf.convert_to_tensor(phi.scale) / phi.parts * part_statistics.limits - said["terms"]
        )
        strengths, places, gaps = (
            tf.gather(said[name], labels, batch_dims=1) for name in ("strengths", "places", "gaps")
        )
        is_found = gaps <= tf.gather(part_statistics.limits, labels)
        strongest = tf.argmax(tf.where(is_found, strengths, -1e9), axis=1)
        boxes = self.model.distance.boxes(self.model.kind.shape)
        box = tf.gather(boxes, tf.gather(places, strongest, batch_dims=1))
        return said | {"box": tf.where(tf.reduce_any(is_found, 1, keepdims=True), box, np.nan)}

    def found(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        z = self.model.encoder(self.model.to_network(images))
        places, gaps = self.model.distance.located(z, self.model.prototype_sets())
        return {"codes": tf.gather(z, places, batch_dims=1), "places": places, "gaps": gaps}

    def locate(self, images: Any, labels: np.ndarray) -> dict[str, np.ndarray]:
        model, results = self.model, []
        for x, y in batches(model.kind.batch(images), labels):
            said = {name: copied(v) for name, v in model.graphs.of(self.found)(x).items()}
            own = {name: said[name][np.arange(len(y)), y] for name in ("codes", "places")}
            boxes = model.distance.boxes(model.kind.shape)[own["places"]]
            codes = own["codes"][..., :-1].reshape(len(y), -1)
            results.append({"codes": codes, "boxes": boxes, "gaps": said["gaps"]})
        return joined(results)

    def explainer(self) -> Explainer:
        """Its phi compares codes that are laid out as prototypes."""
        unit = self.model.distance.scale.numpy() / self.model.distance.parts
        self.model.reference.current("part_statistics")
        return dataclasses.replace(
            super().explainer(), phi=lambda z, r: unit * distances.squared(z, r)
        )

    def probe(self) -> fitting.Probe:
        return dataclasses.replace(super().probe(), locate=self.locate)


def _as_prototype(codes: tf.Tensor) -> tf.Tensor:
    """[B, K, l + 2] -> [B, K (l + 1)]"""
    return tf.reshape(codes[..., :-1], (-1, codes.shape[1] * (codes.shape[2] - 1)))
