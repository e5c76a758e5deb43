"""Point prototypes, as in PSENN, for comparing a head with and without the paper's idea."""

import keras
import tensorflow as tf

from prob_psenn_tf.method.prototypes import GaussianPrototypes


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PointPrototypes(GaussianPrototypes):
    """Every draw is the mean. INT still pulls the codes towards it, as PSENN's R2 does."""

    def samples(self, noise: tf.Tensor) -> tf.Tensor:
        return super().samples(tf.zeros_like(noise))
