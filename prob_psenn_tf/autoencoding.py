"""What the prototype models share: a latent space whose points decode to images."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.batching import in_batches
from prob_psenn_tf.classifier import Classifier


class AutoencodingClassifier(Classifier):
    """A `Classifier` with an encoder e, from images to [B, l] codes, and a decoder g back."""

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        num_classes: int,
        term_weights: Mapping[str, float],
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, term_weights, **kwargs)
        self.encoder, self.decoder = encoder, decoder

    def build_parts(self, blank: tf.Tensor) -> None:
        self.latent_dim = check_autoencoder(self.encoder, self.decoder, blank)

    def encode(self, images: Any) -> np.ndarray:
        """Returns e(x): [B, l]."""
        return in_batches(self._encode, images)

    def decode(self, codes: Any) -> np.ndarray:
        """Returns g(z) in `value_range`: [..., l] -> [..., H, W, C]."""
        codes = np.asarray(codes, np.float32)
        flat = in_batches(
            lambda z: self.from_network(self.decoder(z, training=False)),
            codes.reshape(-1, self.latent_dim),
        )
        return flat.reshape(*codes.shape[:-1], *self.example_shape)

    def _encode(self, images: Any) -> tf.Tensor:
        return self.encoder(self.to_network(images), training=False)

    def _answer(self, batch: np.ndarray) -> dict[str, Any]:
        """The fields of an `Answer`, for a batch of one."""
        return {
            "image": batch.reshape(self.example_shape),
            "reconstruction": self.decode(self.encode(batch)[0]),
            "probabilities": self(batch)[0].numpy(),
            "class_names": tuple(self.class_names),
            "value_range": self.value_range and tuple(self.value_range),
        }

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "encoder": keras.saving.serialize_keras_object(self.encoder),
            "decoder": keras.saving.serialize_keras_object(self.decoder),
        }


def check_autoencoder(encoder: keras.Model, decoder: keras.Model, blank: tf.Tensor) -> int:
    """Builds the pair, checks that their shapes fit, and returns the size of a code."""
    code = encoder(blank)
    if len(code.shape) != 2:
        raise ValueError(
            f"Expected the encoder to return [batch, latent_dim]. Received shape {code.shape}. "
            "End it with Flatten or Dense."
        )
    decoded = decoder(code)
    if decoded.shape != blank.shape:
        raise ValueError(
            f"Expected the decoder to return images of shape {blank.shape[1:]}, like the encoder's "
            f"input. Received: {decoded.shape[1:]}."
        )
    return int(code.shape[1])


def squared_error(x: tf.Tensor, reconstruction: tf.Tensor, reduction: str) -> tf.Tensor:
    """The "mean" or the "sum" over pixels of (x - reconstruction)^2: [B]."""
    reduce = tf.reduce_mean if reduction == "mean" else tf.reduce_sum
    return reduce(tf.square(x - reconstruction), axis=list(range(1, x.shape.rank)))
