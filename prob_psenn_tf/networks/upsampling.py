"""A decoder's last transposed convolution, which trains faster than Keras's."""

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ToPixels(keras.layers.Conv2DTranspose):
    """For a 3x3 kernel, stride 2 and "same" padding. Only the rounding differs from its parent's.

    oneDNN computes 16 output channels at once, and an image has one or three.
    """

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:  # XLA would compile again for each size of batch.
            return super().call(x)

        @tf.custom_gradient
        def transposed(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, object]:
            def gradients(dy: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                to_kernel = tf.compat.v1.nn.conv2d_backprop_filter
                dk = to_kernel(dy, kernel.shape, x, [1, 2, 2, 1], "SAME")
                return tf.nn.conv2d(dy, kernel, 2, "SAME"), dk

            top, left = (1 - padding for padding in self.output_padding)
            return _stamped(x, kernel)[:, top:, left:], gradients

        return self.activation(transposed(x, tf.convert_to_tensor(self.kernel)) + self.bias)


@tf.function(jit_compile=True, autograph=False)
def _stamped(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Each position stamps a 3x3 patch, and the patches overlap by one: [B, 2H, 2W, C]."""
    _, height, width, depth = x.shape
    channels = kernel.shape[2]
    flat = tf.matmul(tf.reshape(x, (-1, depth)), tf.reshape(kernel, (-1, depth)), transpose_b=True)
    p = tf.reshape(flat, (-1, height, width, 3, 3, channels))
    none, before = [0, 0], [1, 0]
    from_above = tf.pad(p[:, :-1, :, 2:], [none, before, none, none, none, none])
    p = tf.concat([p[:, :, :, :1] + from_above, p[:, :, :, 1:2]], axis=3)
    from_left = tf.pad(p[:, :, :-1, :, 2:], [none, none, before, none, none, none])
    p = tf.concat([p[..., :1, :] + from_left, p[..., 1:2, :]], axis=4)
    return tf.reshape(tf.transpose(p, (0, 1, 3, 2, 4, 5)), (-1, 2 * height, 2 * width, channels))
