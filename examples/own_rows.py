"""A dataset, an autoencoder and a model of your own, for the binaries.

prob-psenn table1 --import=examples/own_rows.py --datasets=low_digits --seeds=1 \
  --configurations=narrow,linear
"""

import dataclasses
import math

import keras
import tensorflow as tf
from keras import layers

import experiments
import prob_psenn_tf as pp


@pp.register_dataset
def low_digits():
    train = pp.load_dataset("digits", image_size=8).train
    return pp.data.assemble("012", train.take(train.labels < 3))


@pp.register_autoencoder
def one_layer(image_shape, latent_dim):
    encoder = [keras.Input(image_shape), layers.Flatten(), layers.Dense(latent_dim)]
    decoder = [keras.Input((latent_dim,)), layers.Dense(math.prod(image_shape), "tanh")]
    return keras.Sequential(encoder), keras.Sequential([*decoder, layers.Reshape(image_shape)])


experiments.add_row("narrow", autoencoder="one_layer", latent_dim=4, learning_rate=0.03)


@keras.saving.register_keras_serializable("examples")
class Linear(pp.Classifier):
    def __init__(self, num_classes, nll_weight=1.0, **kwargs):
        super().__init__(num_classes, {"nll": nll_weight}, **kwargs)
        self.head = keras.Sequential([layers.Flatten(), layers.Dense(num_classes)])

    def build_parts(self, blank):
        self.head(blank)

    def probabilities(self, x, training):
        return tf.nn.softmax(self.head(x))

    def forward(self, x, y, training):
        logits = self.head(x)
        nll = tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits)
        return tf.nn.softmax(logits), {"nll": nll}


@pp.register_model  # This makes it a row too, and each of its fields a flag.
@dataclasses.dataclass(frozen=True)
class LinearConfig(pp.Config):
    model = "linear"

    nll_weight: float = 1.0

    def build(self, data):
        return Linear(**self.arguments(data))
