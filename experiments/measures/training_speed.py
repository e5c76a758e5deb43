"""A training step against the core's matrix-product rate, and elastic deformation against SciPy."""

import functools
import math
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf
from scipy import ndimage

import prob_psenn_tf as pp
from baselines.configs import PSENNConfig
from experiments.measures.timing import line, seconds
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.training import fitting
from prob_psenn_tf.training.batches import in_order
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

_BATCH, _STEPS, _SIDE = Config.batch_size, 30, 1024

# Title, config, and optimizer if not a run's own.
_CASES = (
    ("MLP training step", ProbPSENNConfig(autoencoder="mlp"), None),
    ("The same with Keras's own Adam", ProbPSENNConfig(autoencoder="mlp"), "adam"),
    ("CNN training step", ProbPSENNConfig(), None),
    ("PSENN training step: 250 images, deformed", PSENNConfig(), None),
)


def steps(data: Dataset, rounds: int) -> Iterator[dict[str, str]]:
    """Steps of `fit`, on the models and the input pipeline that a run uses."""
    square = tf.random.uniform((_SIDE, _SIDE))

    def products() -> None:
        for _ in range(10):
            tf.matmul(square, square).numpy()

    for title, config, optimizer in _CASES:
        order = np.arange(_STEPS * config.batch_size) % len(data.train)
        batches = in_order(data.train.take(order), config.batch_size)
        model = fitting.compiled_model(config, data)
        if optimizer:
            model.compile(optimizer)
        model.fit(batches.take(2), shuffle=False, verbose=0)
        fit = functools.partial(model.fit, batches, shuffle=False, verbose=0)
        stepping, multiplying = seconds(fit, products, rounds=rounds)
        rate = len(order) * operations_per_image(model) / stepping
        peak = 10 * 2 * _SIDE**3 / multiplying
        yield line(
            title,
            f"{1000 * stepping / _STEPS:.1f} ms, {rate / 1e9:.1f} GFLOP/s",
            f"{peak / 1e9:.1f} GFLOP/s of matrix products",
            f"{rate / peak:.0%}",
        )


def operations_per_image(model: keras.Model) -> int:
    """The autoencoder's multiplications and additions in training, forward and backward."""
    products = []
    for layer in (*model.encoder.layers, *model.decoder.layers):
        if layer.weights:
            transposed = isinstance(layer, keras.layers.Conv2DTranspose)
            positions = math.prod((layer.input if transposed else layer.output).shape[1:-1])
            products.append(positions * math.prod(layer.kernel.shape))
    return 2 * (3 * sum(products) - products[0])  # The images need no gradient.


def deformation(data: Dataset, rounds: int) -> dict[str, str]:
    images = data.train.images[:_BATCH].astype(np.float32) / 255
    layer, rng = pp.ElasticDeformation(), np.random.default_rng(0)
    deform = tf.function(lambda x: layer(x, training=True))
    grid = np.indices(images.shape[1:3])

    def with_scipy() -> None:
        for image in images[..., 0]:
            noise = rng.uniform(-1, 1, grid.shape)
            fields = [ndimage.gaussian_filter(n, layer.sigma, mode="constant") for n in noise]
            ndimage.map_coordinates(image, grid + layer.alpha * np.stack(fields), order=1)

    ours, baseline = seconds(lambda: deform(images).numpy(), with_scipy, rounds=6 * rounds)
    return line(
        f"Elastic deformation of {_BATCH} images",
        f"{1000 * ours:.1f} ms",
        f"{1000 * baseline:.1f} ms in a SciPy loop",
        f"{baseline / ours:.1f}x",
    )
