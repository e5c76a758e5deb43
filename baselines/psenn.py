"""PSENN: the prototype network of Li, Liu, Chen and Rudin (AAAI 2018)."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from baselines.explanations import PointExplanation
from prob_psenn_tf import autoencoders, checks
from prob_psenn_tf.explain.answer import Prototype
from prob_psenn_tf.method import distances, loss
from prob_psenn_tf.models import replicas
from prob_psenn_tf.models.autoencoding import AutoencodingClassifier
from prob_psenn_tf.models.terms import Terms


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PSENN(AutoencodingClassifier):
    """Classifies from the squared distances to m point prototypes, through a learned matrix W.

    Args:
        encoder: From images in [0, 1] to [B, l] codes.
        decoder: From codes to images in [0, 1].
        num_classes: c.
        num_prototypes: m.
        nll_weight: Weight of the cross-entropy.
        rec_weight: Weight of the squared reconstruction error, summed over pixels.
        r1_weight: Weight of R1, the mean distance from a prototype to the batch's nearest input.
        r2_weight: Weight of R2, the mean distance from an input to the nearest prototype.
        **kwargs: `class_names`, `value_range` and `augmentation`, as for `ProbPSENN`.

    Example, with the authors' recipe:
        model = PSENN(*PSENN.autoencoder((28, 28, 1)), 10, augmentation=ElasticDeformation())
        model.compile(optimizer=keras.optimizers.Adam(0.002))
        model.fit(images, labels, epochs=200, batch_size=250)

    Examples:
        >>> networks = pp.autoencoders.cnn((28, 28, 1), None, output_activation="sigmoid")
        >>> baselines.PSENN(*networks, num_classes=10).distances(images).shape
        (8, 15)
    """

    network_range = (0.0, 1.0)
    saved_layers = ("encoder", "decoder")
    batch_terms = ("r1",)

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        num_classes: int,
        num_prototypes: int = 15,
        *,
        nll_weight: float = 20.0,
        rec_weight: float = 1.0,
        r1_weight: float = 1.0,
        r2_weight: float = 1.0,
        **kwargs: Any,
    ) -> None:
        term_weights = {"nll": nll_weight, "rec": rec_weight, "r1": r1_weight, "r2": r2_weight}
        super().__init__(num_classes, term_weights, **kwargs)
        checks.at_least(1, num_prototypes=num_prototypes)
        self.encoder, self.decoder, self.num_prototypes = encoder, decoder, int(num_prototypes)
        self.build_like(encoder)

    @staticmethod
    def autoencoder(image_shape: Sequence[int]) -> tuple[keras.Model, keras.Model]:
        """Returns the authors' encoder and decoder: l = 40 for 28x28 images."""
        return autoencoders.cnn(image_shape, latent_dim=None, output_activation="sigmoid")

    def build_parts(self, blank: tf.Tensor) -> None:
        super().build_parts(blank)
        m, uniform = self.num_prototypes, keras.initializers.RandomUniform
        self.prototypes = self.add_weight(
            name="prototypes", shape=(m, self.latent_dim), initializer=uniform(0, 1)
        )
        self.head = self.add_weight(
            name="head", shape=(m, self.num_classes), initializer=uniform(0, 1)
        )

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        d = distances.squared(self.encoder(x, training=training), self.prototypes)
        return tf.nn.softmax(distances.product(d, self.head))

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        z = self.encoder(x, training=training)  # [B, l]
        d = distances.squared(z, self.prototypes)  # [B, m]
        logits = distances.product(d, self.head)  # [B, c]
        # R1 is a mean over prototypes. Each prototype's share is charged to its nearest input, so
        # that this term too is a mean over the batch and sample weights apply to it.
        size = tf.shape(d)[0]
        is_nearest = tf.one_hot(tf.argmin(d, axis=0), size, axis=0)  # [B, m]
        if replicas.are_several():  # The nearest input may be another replica's.
            is_nearest *= replicas.holds_least(tf.reduce_min(d, axis=0))
        return tf.nn.softmax(logits), {
            "nll": tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits),
            "rec": loss.reconstruction(x, self.decoder(z, training=training), "sum"),
            "r1": tf.reduce_mean(is_nearest * d, axis=1) * tf.cast(size, d.dtype),
            "r2": tf.reduce_min(d, axis=1),
        }

    def distances(self, images: Any) -> np.ndarray:
        """Returns the squared distance from each image to each prototype: [B, m]."""
        return distances.squared(self.encode(images), self.prototypes).numpy()

    def decoded_prototypes(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the [m, H, W, C] prototypes, and the [m] classes that the model gives them."""
        images = self.decode(self.prototypes)
        return images, self.assess(images).labels

    def explain(self, image: Any) -> PointExplanation:
        """Explains the prediction for one image: an array, or the path of a file."""
        image, (images, labels) = self.kind.one(image), self.decoded_prototypes()
        z = self.encode(image[None])
        (d,) = distances.squared(z, self.prototypes).numpy()
        (p,) = tf.nn.softmax(distances.product([d], self.head)).numpy()
        nearest = (Prototype(images[j], int(labels[j]), float(d[j]), int(j)) for j in d.argsort())
        return PointExplanation(
            image, self.decode(z[0]), p, tuple(self.class_names), self.value_range, tuple(nearest)
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "num_prototypes": self.num_prototypes}
