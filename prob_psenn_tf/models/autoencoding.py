"""What the self-explaining models share: a latent space whose points decode to images."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.classifier import Classifier, f32


def latent_size(encoder: keras.Model, decoder: keras.Model, blank: tf.Tensor) -> int:
    """Builds the pair, checks that their shapes fit, and returns the size of a code."""
    code = encoder(blank)
    if len(code.shape) != 2:
        raise InputError(
            f"Expected the encoder to return [batch, latent_dim]. Received shape {code.shape}. "
            "End it with Flatten or Dense."
        )
    decoded = decoder(code)
    if decoded.shape != blank.shape:
        raise InputError(
            f"Expected the decoder to return images of shape {blank.shape[1:]}, like the encoder's "
            f"input. Received: {decoded.shape[1:]}."
        )
    return int(code.shape[1])


def encode(model: Classifier, images: Any) -> np.ndarray:
    """Returns e(x): [B, l]."""

    def codes(batch: tf.Tensor) -> tf.Tensor:
        return f32(model.encoder(model.to_network(batch), training=False))

    return model.run(codes, images)


def decode(model: Classifier, codes: Any) -> np.ndarray:
    """Returns g(z) in `value_range`: [..., l] -> [..., H, W, C]."""

    def decoded(z: tf.Tensor) -> tf.Tensor:
        return model.from_network(model.decoder(z, training=False))

    codes = np.asarray(codes, np.float32)
    flat = model.run_on_codes(decoded, codes.reshape(-1, model.latent_dim))
    return flat.reshape(*codes.shape[:-1], *flat.shape[1:])


def squared_error(x: tf.Tensor, reconstruction: tf.Tensor, reduction: str) -> tf.Tensor:
    """The "mean" or the "sum" over pixels of (x - reconstruction)^2: [B]."""
    reduce = tf.reduce_mean if reduction == "mean" else tf.reduce_sum
    return reduce(tf.square(x - f32(reconstruction)), axis=list(range(1, x.shape.rank)))
