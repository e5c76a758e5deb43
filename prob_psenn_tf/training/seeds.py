"""Seeds a run, and leaves its caller's random numbers to go on as if it had not."""

import contextlib
import random
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras draws its layers' seeds from Python's global generator, so that has to be seeded.

    Python's and NumPy's states are put back. TensorFlow's and Keras's cannot be read, so they go on
    from a seed that the caller's own stream has given.
    """
    python_state, numpy_state = random.getstate(), np.random.get_state()
    was_seeded = tf.compat.v1.get_seed(None)[0] is not None
    following = int(tf.random.uniform((), maxval=2**31 - 1, dtype=tf.int32))
    keras.utils.set_random_seed(seed)  # noqa: TID251
    try:
        yield
    finally:
        keras.utils.set_random_seed(following)  # noqa: TID251
        if not was_seeded:
            tf.random.set_seed(None)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
