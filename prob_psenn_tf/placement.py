"""Where TensorFlow computes now, which a machine's cards alone do not say."""

import tensorflow as tf


def device() -> str:
    """It follows the visible devices, and any `tf.device` block around the call."""
    with tf.init_scope():
        return str(tf.add(0.0, 0.0).device)


def is_on_gpu() -> bool:
    return tf.DeviceSpec.from_string(device()).device_type == "GPU"


def jit_compile() -> str | bool:
    """For `compile`. Keras's "auto" turns XLA on for a card that is hidden, which slows the CPU."""
    return "auto" if is_on_gpu() else False
