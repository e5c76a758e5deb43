"""Checks that need several devices. test_devices.py runs this in a process of its own."""

from experiments.runs import runtime

runtime.start(threads=1)

import keras  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

import baselines  # noqa: E402
import prob_psenn_tf as pp  # noqa: E402
from experiments.studies.speed import two_devices  # noqa: E402
from tests.helpers import SHAPE, autoencoder, batch  # noqa: E402


class Unsampled(pp.ProbPSENN):
    """Each replica would draw prototypes of its own."""

    def prototype_sets(self, training=False):
        return super().prototype_sets()


def senn():
    layers = keras.layers
    relevance = [keras.Input(SHAPE), layers.Flatten(), layers.Dense(9), layers.Reshape((3, 3))]
    return baselines.SENN(*autoencoder(), keras.Sequential(relevance), 3)


MODELS = (
    lambda: Unsampled(*autoencoder(), 3),
    lambda: baselines.PSENN(*autoencoder(output="sigmoid"), 3, 4),
    senn,
    lambda: baselines.BlackBox(autoencoder()[0], 3),
)


def uneven_batches():
    """Of 4, 3 and 1 images. The last leaves a replica empty."""
    rows = tf.data.Dataset.from_tensor_slices(batch(8))
    return rows.batch(4).take(1).concatenate(rows.skip(4).batch(3))


strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
for make in MODELS:
    single = make()
    single.compile(keras.optimizers.SGD(1e-3))
    with strategy.scope():
        mirrored = make()
        mirrored.compile(keras.optimizers.SGD(1e-3))
    mirrored.set_weights(single.get_weights())
    theirs, ours = (
        m.fit(uneven_batches(), shuffle=False, verbose=0).history for m in (single, mirrored)
    )
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-4, err_msg=name)
    for a, b in zip(mirrored.get_weights(), single.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-5)

two_devices.MODELS = {"Black box": two_devices.MODELS["Black box"]}
(line,) = two_devices.compare("CPU:0", "CPU:1", epochs=2, backbone="")
assert line["Agree"] == "yes", line
assert line["Accuracy, CPU:0"] == line["Accuracy, CPU:1"], line
