import numpy as np
import pytest
import tensorflow as tf

from prob_psenn_tf.networks.upsampling import ToPixels


@pytest.mark.parametrize(("channels", "padding"), [(1, (1, 1)), (3, (0, 1)), (1, (1, 0))])
def test_training_has_the_values_and_gradients_of_kerass_layer(channels, padding):
    layer = ToPixels(channels, 3, 2, "same", padding, activation="tanh", bias_initializer="normal")
    x, results = tf.random.normal((2, 3, 4, 5)), []
    for training in (True, False):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = layer(x, training=training)
            loss = tf.sin(y)
        results.append([y, *tape.gradient(loss, [x, *layer.weights])])
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
