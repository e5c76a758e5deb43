"""Prob-PSENN: encode, measure the distances to sampled prototypes, take a softmax."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks
from prob_psenn_tf.answers import Comparison
from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.explaining import explain
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.extensions import own_layers
from prob_psenn_tf.fitted import fidelity, novelty
from prob_psenn_tf.fitted.examples import Examples
from prob_psenn_tf.fitted.fidelity import Fidelity
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.method import distances, head, loss
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.models.autoencoding import AutoencodingClassifier
from prob_psenn_tf.models.prototype_classifier import PrototypeClassifier
from prob_psenn_tf.models.terms import Terms, f32


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ProbPSENN(PrototypeClassifier, AutoencodingClassifier):
    """The probabilistic self-explainable neural network of Sec. 3, with the loss of Sec. 4.

    Maps [B, H, W, C] images to [B, c] probabilities. Training samples new prototypes in each step.
    Everything else uses N sets whose noise is saved with the weights, so an input's answer does
    not depend on the call, the batch or the process.

    Args:
        encoder: e, from images in [-1, 1] to [B, l] codes.
        decoder: g, from codes to images in [-1, 1].
        num_classes: c.
        covariance: "diag" or "full", for the Gaussian of each class.
        prototypes: A layer to use in place of the Gaussians; see docs/guide/extending.md.
        train_samples: N, the prototype sets sampled in a training step.
        inference_samples: N, the prototype sets behind a prediction.
        nll_weight: tau_1.
        rec_weight: tau_2.
        int_weight: tau_3.
        distance: phi: "squared" Euclidean, or "euclidean" as the paper's text has it, or a layer.
        rec_reduction: REC is the "mean" over pixels, or their "sum" as the text has it.
        int_floor: The least that an example's INT can be, or `None` as the text has it. Without
            one the last epoch can collapse, and a bare `fit` keeps no other.
        novelty_from_inputs: Judge novelty by the encoder's inputs, which are features already.
        seed: Seeds the sampling of prototypes.
        **kwargs: `class_names`, `value_range` (0 to 255 by default), `augmentation`, `backbone`,
            and the arguments of `keras.Model`.

    Examples:
        >>> own = pp.ProbPSENN(*pp.autoencoders.cnn((28, 28, 1), latent_dim=10), num_classes=10)
        >>> own.compile(optimizer=keras.optimizers.Adam(1e-3))
        >>> history = own.fit(digits.train.images, digits.train.labels, verbose=0)
        >>> own.fit_reference(digits.train)
        >>> explanation = own.explain(images[0])
    """

    saved_layers = ("encoder", "decoder", "prototypes", "distance")

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        num_classes: int,
        covariance: str = "diag",
        *,
        prototypes: keras.Layer | None = None,
        train_samples: int = 30,
        inference_samples: int = 30,
        nll_weight: float = 1.0,
        rec_weight: float = 10.0,
        int_weight: float = 0.05,
        distance: str | keras.Layer = "squared",
        rec_reduction: str = "mean",
        int_floor: float | None = -1.0,
        novelty_from_inputs: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        term_weights = {"nll": nll_weight, "rec": rec_weight, "int": int_weight}
        super().__init__(
            num_classes,
            term_weights,
            train_samples=train_samples,
            inference_samples=inference_samples,
            int_floor=int_floor,
            seed=seed,
            **kwargs,
        )
        if isinstance(distance, str):
            checks.one_of(tuple(distances.BY_NAME), distance=distance)
        checks.one_of(("mean", "sum"), rec_reduction=rec_reduction)
        if prototypes is not None and covariance != "diag":
            raise InputError("`covariance` describes the Gaussians that `prototypes` replaces.")
        if prototypes is None:
            prototypes = GaussianPrototypes(covariance)
        self.encoder, self.decoder, self.prototypes = encoder, decoder, prototypes
        self.distance, self.rec_reduction = distance, rec_reduction
        self.novelty_from_inputs = novelty_from_inputs
        self.build_like(encoder)

    def build_parts(self, blank: tf.Tensor) -> None:
        super().build_parts(blank)
        self.build_prototypes()

    # The paper's model: Secs. 3.1 and 4.

    @property
    def phi(self) -> distances.Distance:
        return distances.BY_NAME[self.distance] if isinstance(self.distance, str) else self.distance

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        z = f32(self.encoder(x, training=training))  # [B, l]
        return self.forward_from_codes(x, y, z, training)

    def forward_from_codes(
        self, x: tf.Tensor, y: tf.Tensor, z: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, Terms]:
        r = self.prototype_sets(training)  # [N, c, l]
        d = self.scaling.shifted(self.phi(z, r))  # [B, N, c]; the paper shifts nothing.
        log_p = own_layers.of(self.prototypes).log_prob(z)  # [B, c]
        return head.prediction(d), {
            "nll": loss.nll(d, y),
            "rec": loss.reconstruction(x, self.decoder(z, training=training), self.rec_reduction),
            "int": loss.interpretability(log_p, y, self.int_floor),
            **self.extra_terms(x, y, z, r),
        }

    def compare(self, x: tf.Tensor) -> Comparison:
        z, hidden = novelty.encode_with_features(self.encoder, x)
        features = x if self.novelty_from_inputs else hidden
        return Comparison(f32(z), f32(features), self.phi(z, self.prototype_sets()))

    # Its explanations: Sec. 3.4.

    def explainer(self) -> Explainer:
        return self.explainer_with(self.phi, self.decode)

    def explanation(self, image: Inputs, promise: Promise) -> Explanation:
        explainer, pixels = self.explainer(), self.kind.one(image)
        return explain(explainer, pixels, self.assessment(pixels[None], promise))

    def sample_prototypes(self, count: int, seed: int = 0) -> np.ndarray:
        """Returns `count` new prototype sets, decoded: [count, c, H, W, C].

        Args:
            count: How many sets, each with a prototype of every class.
            seed: The same seed gives the same sets.

        Returns:
            Images in `value_range`.

        Examples:
            >>> model.sample_prototypes(2).shape
            (2, 10, 28, 28, 1)
        """
        return self.decode(self.draw_prototypes(count, seed))

    def decoded_prototypes(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the [N * c, H, W, C] prototypes behind every prediction, and their classes.

        Returns:
            Images in `value_range`, and each one's class index.

        Examples:
            >>> pictures, classes = model.decoded_prototypes()
            >>> pictures.shape, classes.shape
            ((300, 28, 28, 1), (300,))
        """
        images = self.decode(tf.reshape(self.prototype_sets(), (-1, self.latent_dim)))
        return images, np.tile(np.arange(self.num_classes), self.inference_samples)

    # What is fitted after training, which is ours.

    def example_entries(self, kept: Split, inputs: Inputs, pictures: Any) -> list[Any]:
        return [Examples.of(self.summarise(inputs).codes, kept.labels, kept.ids, pictures)]

    def refitted(self, train: Split, unseen: Inputs, before: Fitted) -> list[Any]:
        return [self._fidelity(unseen)] if before.fidelity else []

    def fit_fidelity(self, images: Inputs) -> None:
        """Measures, on images that it did not train on, whether the decoder is to be believed."""
        self.reference.add(self._fidelity(images))

    def _fidelity(self, images: Inputs) -> Fidelity:
        some = np.reshape(self.kind.batch(images)[: fidelity.IMAGES], (-1, *self.kind.image_shape))
        decoded = self.decode(self.summarise(some).codes).reshape(some.shape)
        return Fidelity.fit(some, decoded, lambda x: self.summarise(x).probabilities.argmax(axis=1))

    def get_config(self) -> dict[str, Any]:
        names = ("rec_reduction", "novelty_from_inputs")
        return super().get_config() | {name: getattr(self, name) for name in names}
