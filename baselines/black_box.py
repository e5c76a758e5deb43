"""An ordinary classifier, to show what the explanations cost."""

from typing import Any

import keras
import tensorflow as tf

from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.terms import Terms


@keras.saving.register_keras_serializable("prob_psenn_tf")
class BlackBox(Classifier):
    """An encoder with a learned softmax layer on top, trained on cross-entropy alone.

    Args:
        encoder: From images in [-1, 1] to [B, l] features.
        num_classes: c.
        nll_weight: Weight of the cross-entropy.
        **kwargs: `class_names`, `value_range` and `augmentation`, as for `ProbPSENN`.

    Examples:
        >>> encoder, _ = pp.autoencoders.cnn((28, 28, 1))
        >>> baselines.BlackBox(encoder, num_classes=10).assess(images).probabilities.shape
        (8, 10)
    """

    saved_layers = ("encoder",)

    def __init__(
        self, encoder: keras.Model, num_classes: int, *, nll_weight: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(num_classes, {"nll": nll_weight}, **kwargs)
        self.encoder = encoder
        self.head = keras.layers.Dense(self.num_classes, name="head", dtype="float32")
        self.build_like(encoder)

    def build_parts(self, blank: tf.Tensor) -> None:
        self.head(self.encoder(blank))

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        return tf.nn.softmax(self.head(self.encoder(x, training=training)))

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        logits = self.head(self.encoder(x, training=training))
        nll = tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits)
        return tf.nn.softmax(logits), {"nll": nll}
