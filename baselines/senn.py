"""SENN: the self-explaining neural network of Alvarez-Melis and Jaakkola (NeurIPS 2018)."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from baselines import explanation_quality
from baselines.explanations import ConceptExplanation
from prob_psenn_tf import checks
from prob_psenn_tf.data import Split
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.examples import Grounding
from prob_psenn_tf.fitted.state import ELSEWHERE, Fitted
from prob_psenn_tf.inputs.batching import batches
from prob_psenn_tf.method import loss
from prob_psenn_tf.models.autoencoding import AutoencodingClassifier
from prob_psenn_tf.models.terms import Terms, f32

GROUNDING_IMAGES = 9


@keras.saving.register_keras_serializable("prob_psenn_tf")
class SENN(AutoencodingClassifier):
    """Logits f(x) = sum over k of theta_k(x) h_k(x): a linear model whose weights depend on x.

    Args:
        encoder: h, from images in [-1, 1] to [B, k] concepts. `None` makes the raw features of a
            table the concepts; pass `value_range=None` with it to leave them unscaled.
        decoder: From concepts back to images, or `None` with no encoder.
        relevance: theta, from inputs to [B, k, c]. It must treat a batch's examples separately,
            so no batch normalisation.
        num_classes: c.
        nll_weight: Weight of the cross-entropy.
        robustness_weight: lambda, the weight of |grad_x f - theta^T J_x h|, taken on the logits.
        rec_weight: Weight of the squared reconstruction error, averaged over pixels.
        sparsity_weight: Weight of the concepts' L1 norm.
        penalty_examples: Take the penalty on only this many examples of a batch. Each one's
            penalty stays exact and the mean unbiased; it costs about eight times the rest.
        concept_names: One per concept, for explanations.
        **kwargs: `class_names`, `value_range` and `augmentation`, as for `ProbPSENN`.

    Examples:
        >>> senn = baselines.configs.SENNConfig().build(digits)
        >>> senn.relevances(images).shape
        (8, 5, 10)
    """

    saved_layers = ("encoder", "decoder", "relevance")

    def __init__(
        self,
        encoder: keras.Model | None,
        decoder: keras.Model | None,
        relevance: keras.Model,
        num_classes: int,
        *,
        nll_weight: float = 1.0,
        robustness_weight: float = 0.01,
        rec_weight: float = 1.0,
        sparsity_weight: float = 1e-4,
        penalty_examples: int | None = None,
        concept_names: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        if (encoder is None) != (decoder is None):
            raise InputError("Expected both an encoder and a decoder, or neither.")
        term_weights = {"nll": nll_weight, "robustness": robustness_weight}
        if encoder is None:
            encoder, decoder = layers.Identity(name="encoder"), layers.Identity(name="decoder")
        if not isinstance(encoder, layers.Identity):
            term_weights |= {"rec": rec_weight, "sparsity": sparsity_weight}
        super().__init__(num_classes, term_weights, **kwargs)
        self.encoder: keras.Layer = encoder
        self.decoder: keras.Layer = decoder
        if penalty_examples is not None:
            checks.at_least(1, penalty_examples=penalty_examples)
        self.relevance, self.penalty_examples = relevance, penalty_examples
        self.concept_names = None if concept_names is None else tuple(map(str, concept_names))
        self.learns_concepts = "rec" in term_weights
        self.build_like(relevance)

    @staticmethod
    def networks(
        image_shape: Sequence[int], num_classes: int, num_concepts: int = 5
    ) -> tuple[keras.Model, keras.Model, keras.Model]:
        """Returns an encoder, a decoder and a relevance network, after the authors' for MNIST.

        The concepts pass through a softplus, so that a positive relevance speaks for a class.
        """
        checks.at_least(1, num_concepts=num_concepts)
        shape, k = tuple(map(int, image_shape)), int(num_concepts)
        padding = "valid" if min(shape[:2]) >= 16 else "same"

        def features(*filters: int) -> list[keras.Layer]:
            stack = [keras.Input(shape)]
            for count in filters:
                stack += [layers.Conv2D(count, 5, padding=padding)]
                stack += [layers.MaxPooling2D(2, padding=padding), layers.ReLU()]
            return [*stack, layers.Flatten()]

        encoder = [*features(10, k), layers.Dense(k, "softplus")]
        decoder = [keras.Input((k,)), layers.Dense(128, "relu")]
        decoder += [layers.Dense(math.prod(shape), "tanh"), layers.Reshape(shape)]
        relevance = [
            *features(10, 20),
            layers.Dropout(0.5),
            layers.Dense(int(k * num_classes), "tanh"),
        ]
        return (
            keras.Sequential(encoder, name="encoder"),
            keras.Sequential(decoder, name="decoder"),
            keras.Sequential([*relevance, layers.Reshape((k, int(num_classes)))], name="relevance"),
        )

    def build_parts(self, blank: tf.Tensor) -> None:
        super().build_parts(blank)
        expected, received = (self.latent_dim, self.num_classes), self.relevance(blank).shape[1:]
        if received != expected:
            raise InputError(f"Expected relevances of shape {expected}. Received: {received}.")
        noun = "concept" if self.learns_concepts else "feature"
        names = self.concept_names or [f"{noun} {k + 1}" for k in range(self.latent_dim)]
        if len(names) != self.latent_dim:
            raise InputError(f"Expected {self.latent_dim} concept names. Received: {len(names)}.")
        self.concept_names = tuple(names)

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        h, theta = (
            f32(network(x, training=training)) for network in (self.encoder, self.relevance)
        )
        return tf.nn.softmax(tf.einsum("bk,bkc->bc", h, theta))

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        h = f32(self.encoder(x, training=training))  # [B, k]
        logits = tf.einsum("bk,bkc->bc", h, f32(self.relevance(x, training=training)))
        terms = {"nll": tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits)}
        # Scaled up and padded with zeros, the first examples stand for the whole shuffled batch.
        penalty = self._penalty(x[: self.penalty_examples], h[: self.penalty_examples])
        size, used = tf.shape(x)[0], tf.shape(penalty)[0]
        terms["robustness"] = tf.pad(penalty * tf.cast(size / used, x.dtype), [[0, size - used]])
        if self.learns_concepts:
            terms["rec"] = loss.reconstruction(x, self.decoder(h, training=training), "mean")
            terms["sparsity"] = tf.reduce_sum(tf.abs(h), axis=1)
        return tf.nn.softmax(logits), terms

    def _penalty(self, x: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        """The Frobenius norm of grad_x f - theta^T J_x h, per example, without dropout: [B].

        By the product rule, class j's row is the sum over k of h_k grad_x theta_kj. So the exact
        penalty takes one backward pass per class, through the relevance network alone.
        """
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            theta = f32(self.relevance(x, training=False))  # [B, k, c]
        total = tf.zeros_like(h[:, 0])
        for only_j in np.eye(self.num_classes, dtype=np.float32):
            row = tape.gradient(theta, x, h[:, :, None] * only_j, unconnected_gradients="zero")
            total += tf.reduce_sum(tf.square(row), axis=list(range(1, x.shape.rank)))
        return tf.sqrt(tf.maximum(total, 1e-24))  # Floored, for a finite gradient at zero.

    def relevances(self, images: Any) -> np.ndarray:
        """Returns theta(x): [B, k, c]. `encode` returns the concepts h(x)."""
        return self.run(self._theta, images)

    def _theta(self, images: tf.Tensor) -> tf.Tensor:
        return f32(self.relevance(self.to_network(images), training=False))

    def fit_reference(self, images: Any, labels: Any = None) -> None:
        """Grounds each concept in the training images that activate it most. Needs no labels."""
        kept = np.empty((0, *self.kind.shape), np.float32)
        kept_h = np.empty((0, self.latent_dim))
        for x, _ in batches(
            self.kind.batch(images.images if isinstance(images, Split) else images)
        ):
            kept = np.concatenate([kept, np.reshape(x, (-1, *self.kind.shape))])
            kept_h = np.concatenate([kept_h, self.encode(x)])
            top = np.argsort(-kept_h, axis=0, kind="stable")[:GROUNDING_IMAGES]  # [n, k]
            grounding, still_wanted = kept[top.T], np.unique(top)
            kept, kept_h = kept[still_wanted], kept_h[still_wanted]
        self.reference.add(Grounding(grounding))

    def explain(self, image: Any) -> ConceptExplanation:
        """Explains the prediction for one input. Learned concepts need `fit_reference`."""
        image = self.kind.one(image)
        (h,), (theta,) = self.encode(image[None]), self.relevances(image[None])
        fitted = self.reference.up_to_date(Grounding) if self.learns_concepts else Fitted()
        if self.learns_concepts and not fitted.lacks_pictures:
            self.reference.current(Grounding)
        return ConceptExplanation(
            image,
            self.decode(h),
            tf.nn.softmax(h @ theta).numpy(),
            tuple(self.class_names),
            self.value_range,
            concepts=h,
            relevances=theta,
            concept_names=tuple(self.concept_names or ()),
            grounding=fitted.grounding.images if fitted.grounding else None,
            note=ELSEWHERE if fitted.lacks_pictures else None,
        )

    def explanation_quality(self, images: np.ndarray) -> dict[str, float]:
        """Mean faithfulness and instability over `images` (docs/results/comparison.md)."""
        return explanation_quality.of_senn(self, images)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "penalty_examples": self.penalty_examples,
            "concept_names": self.concept_names and list(self.concept_names),
        }
