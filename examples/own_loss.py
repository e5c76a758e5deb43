"""A loss term of your own: this one keeps the codes near the origin.

python examples/own_loss.py
"""

import keras
import tensorflow as tf

import prob_psenn_tf as pp


@keras.saving.register_keras_serializable("examples")
class Compact(pp.ProbPSENN):
    def extra_terms(self, x, y, z, r):
        return {"norm": 0.1 * tf.reduce_sum(tf.square(z), axis=1)}


data = pp.load_dataset("digits", image_size=8)
model = Compact(*pp.autoencoders.mlp(data.image_shape), num_classes=10)
model.compile(keras.optimizers.Adam(1e-3))
model.fit(data.train.images, data.train.labels, epochs=2, batch_size=128, verbose=2)
