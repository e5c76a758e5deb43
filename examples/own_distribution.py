"""A prototype distribution of your own: this one is a Laplace, whose tails are heavier.

python examples/own_distribution.py
"""

import keras
import tensorflow as tf

import prob_psenn_tf as pp


@keras.saving.register_keras_serializable("examples")
class Laplace(keras.layers.Layer):
    def build(self, shape):  # (c, l)
        self.loc = self.add_weight(shape, keras.initializers.RandomNormal(stddev=1.0))
        self.log_scale = self.add_weight(shape, keras.initializers.Constant(-1.0))

    def noise(self, count, seed):
        u = tf.random.stateless_uniform((2, count, *self.loc.shape), seed, minval=1e-7)
        return tf.math.log(u[0] / u[1])

    def samples(self, noise):  # [count, c, l]
        return self.loc + tf.exp(self.log_scale) * noise

    def log_prob(self, z):  # [B, l] -> [B, c]
        scale = tf.exp(self.log_scale)
        return -tf.reduce_sum(tf.abs(z[:, None] - self.loc) / scale + tf.math.log(2 * scale), -1)


data = pp.load_dataset("digits", image_size=8)
model = pp.ProbPSENN(*pp.autoencoders.mlp(data.image_shape), num_classes=10, prototypes=Laplace())
model.compile(keras.optimizers.Adam(1e-3))
model.fit(data.train.images, data.train.labels, epochs=2, batch_size=128, verbose=2)
model.fit_reference(data.train.images, data.train.labels)
print(model.explain(data.test.images[0]))
