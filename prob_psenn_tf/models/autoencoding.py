"""What the self-explaining models share: a latent space whose points may decode to inputs."""

from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.batching import in_batches, never_alone
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.terms import f32


class EncodingClassifier(Classifier):
    """A subclass sets `encoder`."""

    def encode(self, images: Inputs) -> np.ndarray:
        """Returns e(x): [B, l], or a code for each patch.

        Args:
            images: Arrays, PIL images or paths.

        Returns:
            Their points in the latent space.

        Examples:
            >>> model.encode(images).shape
            (8, 16)
        """
        return self.run(self._codes, images)

    def _codes(self, images: tf.Tensor) -> tf.Tensor:
        return f32(self.encoder(self.to_network(images), training=False))


class AutoencodingClassifier(EncodingClassifier):
    """A subclass sets `decoder` too."""

    def build_parts(self, blank: tf.Tensor) -> None:
        code = self.encoder(blank)
        if len(code.shape) != 2:
            raise InputError(
                f"Expected the encoder to return [batch, latent_dim]. Received shape {code.shape}. "
                "End it with Flatten or Dense."
            )
        if (decoded := self.decoder(code)).shape != blank.shape:
            raise InputError(
                f"Expected the decoder to return images of shape {blank.shape[1:]}, like the "
                f"encoder's input. Received: {decoded.shape[1:]}."
            )
        self.latent_dim = int(code.shape[1])

    def decode(self, codes: Any) -> np.ndarray:
        """Returns g(z) in `value_range`: [..., l] -> [..., H, W, C].

        Args:
            codes: Points in the latent space.

        Returns:
            An image for each.

        Examples:
            >>> model.decode(model.encode(images)).shape
            (8, 28, 28, 1)
        """
        codes = np.asarray(codes, np.float32)
        flat = in_batches(
            never_alone(self.graphs.of(self._decoded)), codes.reshape(-1, self.latent_dim)
        )
        return flat.reshape(*codes.shape[:-1], *flat.shape[1:])

    def _decoded(self, z: tf.Tensor) -> tf.Tensor:
        return self.kind.from_network(f32(self.decoder(z, training=False)))
