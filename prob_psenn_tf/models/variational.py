"""Encoding uncertainty, which Sec. 7 leaves for later: the encoder gives a Gaussian of codes.

As in the authors' later code, training samples the code and a prediction takes its mean. The two
measures of that Gaussian's effect are ours.
"""

import math
from typing import Any

import keras
import tensorflow as tf

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.answering import calibrated
from prob_psenn_tf.method import head
from prob_psenn_tf.method.uncertainty import entropy
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.terms import Terms, f32
from prob_psenn_tf.networks.autoencoders import code_layer

_NO_ENTROPY = 1e-12
"""Below this an entropy is rounding, and so is any share of it."""


@keras.saving.register_keras_serializable("prob_psenn_tf")
class GaussianCodes(keras.layers.Dense):
    """An encoder's last layer. Its output is the codes' mean, so it serves as any encoder's."""

    save_own_variables = keras.Layer.save_own_variables  # Dense's would leave out the scales.
    load_own_variables = keras.Layer.load_own_variables

    def build(self, shape: tuple[int, ...]) -> None:
        super().build(shape)
        self.scale_kernel = self.add_weight(self.kernel.shape, "zeros", name="scale_kernel")
        self.scale_bias = self.add_weight((self.units,), "zeros", name="scale_bias")

    def log_scale(self, hidden: tf.Tensor) -> tf.Tensor:
        return f32(hidden) @ f32(self.scale_kernel) + f32(self.scale_bias)

    def stretch(self, factor: float) -> None:
        """Multiplies every sampled code by `factor`."""
        self.kernel.assign(self.kernel * factor)
        self.bias.assign(self.bias * factor)
        self.scale_bias.assign_add([math.log(factor)] * self.units)


def with_gaussian_codes(encoder: keras.Model) -> keras.Model:
    """The encoder, with its codes as the means of Gaussians of scale 1."""
    if (last := code_layer(encoder)) is None or not last.use_bias:
        raise InputError(
            "`variational` needs a Sequential encoder that ends in a linear Dense layer with a "
            "bias. Add one."
        )
    layers = [keras.Input(encoder.input_shape[1:]), *encoder.layers[:-1], GaussianCodes(last.units)]
    result = keras.Sequential(layers, name=encoder.name)
    layers[-1].kernel.assign(last.kernel)
    layers[-1].bias.assign(last.bias)
    return result


@keras.saving.register_keras_serializable("prob_psenn_tf")
class VariationalPSENN(ProbPSENN):
    """Takes `ProbPSENN`'s arguments, with an encoder `with_gaussian_codes`.

    Args:
        kl_weight: Weight of KL, the divergence of an input's Gaussian from the standard one.
    """

    def __init__(self, *args: Any, kl_weight: float = 0.05, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.term_weights["kl"] = kl_weight

    def build_parts(self, blank: tf.Tensor) -> None:
        super().build_parts(blank)
        shape = (self.inference_samples, self.latent_dim)  # Stored, as the prototypes' noise is.
        self.code_noise = self.add_weight(shape, name="code_noise", trainable=False)
        self.code_noise.assign(keras.random.normal(shape, seed=self.seed_generator))

    def code_gaussians(self, x: tf.Tensor, training: bool = False) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the means and the logs of the scales: [B, l] each."""
        *layers, last = self.encoder.layers
        for layer in layers:
            x = layer(x, training=training)
        return f32(last(x)), last.log_scale(x)

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        mean, log_scale = self.code_gaussians(x, training)
        noise = keras.random.normal(tf.shape(mean), seed=self.seed_generator) if training else 0.0
        p, terms = self.forward_from_codes(x, y, mean + tf.exp(log_scale) * noise, training)
        kl = tf.reduce_sum((mean**2 + tf.exp(2 * log_scale) - 1) / 2 - log_scale, axis=1)
        return p, terms | {"kl": kl}

    def answers(self, images: tf.Tensor) -> Answers:
        # The encoder runs here and again in `super()`, which spares the paper's model a hook.
        mean, log_scale = self.code_gaussians(self.to_network(images))
        z = mean[:, None] + tf.exp(log_scale)[:, None] * self.code_noise  # [B, M, l]
        d = self.phi(tf.reshape(z, (-1, self.latent_dim)), self.prototype_sets())
        d = calibrated(d, self.scaling)
        p = tf.reshape(head.prediction(tf.cast(d, tf.float64)), (-1, z.shape[1], self.num_classes))
        answers = super().answers(images)
        return answers._replace(scores=answers.scores | encoding_uncertainty(p))


def encoding_uncertainty(p: tf.Tensor) -> dict[str, tf.Tensor]:
    """From the [B, M, c] predictions of M sampled codes, each a mean over the prototype sets.

    `encoding` is the mutual information of class and code, over log c. `encoding_share` is that as
    a share of the entropy when both codes and prototypes are sampled.
    """
    whole = entropy(tf.reduce_mean(p, axis=1))
    encoding = tf.nn.relu(whole - tf.reduce_mean(entropy(p), axis=1))
    return {"encoding": encoding, "encoding_share": encoding / tf.maximum(whole, _NO_ENTROPY)}
