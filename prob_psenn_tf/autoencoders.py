"""Encoder and decoder pairs for any image shape."""

from prob_psenn_tf.networks.autoencoders import cnn, mlp, pooling_cnn

__all__ = ["cnn", "mlp", "pooling_cnn"]
