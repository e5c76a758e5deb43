"""A training step against PyTorch's and the matrix-product rate, and deformation against SciPy."""

import dataclasses
import functools
import importlib.util
import math
import time
import warnings
from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf
from scipy import ndimage

import prob_psenn_tf as pp
from baselines.configs import PSENNConfig
from experiments.studies.speed.timing import line, seconds
from prob_psenn_tf import machine
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.training import stepping
from prob_psenn_tf.training.batches import Feed, in_order
from prob_psenn_tf.training.config import Config, ProbPSENNConfig
from prob_psenn_tf.training.heads import choosing

_BATCH, _STEPS, _SIDE = Config.batch_size, 50, 1024

_PEER = "experiments.studies.speed.torch_peer"

_CASES = {
    "MLP training step": ProbPSENNConfig(autoencoder="mlp"),
    "CNN training step": ProbPSENNConfig(),
    "PSENN training step: 250 images, deformed": PSENNConfig(),
}


def steps(data: Dataset, rounds: int) -> Iterator[dict[str, str]]:
    """Steps of `fit`, on the models and the input pipeline that a run uses."""
    from_torch = importlib.util.find_spec("torch") and importlib.import_module(_PEER)
    if not from_torch:
        warnings.warn("PyTorch's steps are left out: pip install '.[peers]'.", stacklevel=1)
    square = tf.random.uniform((_SIDE, _SIDE))
    products = [functools.partial(f, square, square) for f in (tf.matmul, _compiled_product)]
    squares = [*products, *([from_torch.product(_SIDE)] if from_torch else [])]
    peak = 2 * _SIDE**3 / min(seconds(*squares, rounds=5 * rounds))

    for title, config in _CASES.items():
        split = data.train.take(np.arange(_STEPS * config.batch_size) % len(data.train))
        batches, precisions = in_order(split, config.batch_size), ["float32"]
        precisions += ["bfloat16"] * machine.has_bfloat16()
        models = [
            choosing.by_epochs(dataclasses.replace(config, precision=p)).compiled_model(data)
            for p in precisions
        ]
        works: list[Callable[[], object]] = [
            functools.partial(keras.Model.fit, model, batches, shuffle=False, verbose=0)
            for model in models
        ]
        for setting in from_torch.SETTINGS if from_torch else ():
            works.append(from_torch.epoch(config, split.images, split.labels, *setting))  # type: ignore[union-attr]
        seconds(*works)
        times = [1000 * taken / _STEPS for taken in seconds(*works, rounds=rounds)]
        ours, halved, peers = times[0], times[1 : len(models)], times[len(models) :]
        if peers:
            how = "compiled" if min(peers) == peers[-1] else "eager"
            baseline = f"{min(peers):.1f} ms in PyTorch, {how}"
            yield line(
                title, f"{ours:.1f} ms", baseline, f"{min(peers) / ours:.2f}x the steps a second"
            )
        rate = 1000 * config.batch_size * operations_per_image(models[0]) / ours
        yield line(
            "Its arithmetic" if peers else f"{title}, {ours:.1f} ms",
            f"{rate / 1e9:.1f} GFLOP/s",
            f"{peak / 1e9:.1f} GFLOP/s of matrix products",
            f"{rate / peak:.0%}",
        )
        for taken in halved:
            result = f"{ours / taken:.2f}x the steps a second"
            yield line(
                "The same in bfloat16", f"{taken:.1f} ms", f"{ours:.1f} ms in float32", result
            )


@tf.function(jit_compile=True)
def _compiled_product(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return a @ b


def dense_products(rounds: int) -> dict[str, str]:
    """The three products of one of the MLP's layers in a step, as we take them and under XLA."""
    x, kernel = tf.random.uniform((_BATCH, 1000)), tf.random.uniform((1000, 1000))

    def three(x: tf.Tensor, kernel: tf.Tensor) -> list[tf.Tensor]:
        y = x @ kernel
        return [tf.matmul(y, kernel, transpose_b=True), tf.matmul(x, y, transpose_a=True)]

    works = (
        functools.partial(tf.function(three, jit_compile=jit), x, kernel) for jit in (False, True)
    )
    ours, xla = (1000 * taken for taken in seconds(*works, rounds=10 * rounds))
    result = f"{xla / ours:.2f}x the products a second"
    return line(
        "An MLP layer's matrix products", f"{ours:.1f} ms", f"{xla:.1f} ms under XLA", result
    )


def host_share(data: Dataset, rounds: int) -> dict[str, str]:
    """Under XLA, as on a GPU, and on batches so small that only the host's work is left."""
    small = data.with_images(lambda split: split.images[:, ::14, ::14])
    config = ProbPSENNConfig(batch_size=1, train_samples=1, autoencoder="cnn", latent_dim=2)
    split = small.train.take(np.arange(10 * _STEPS))
    ours, single = (
        min(_epoch_seconds(config, small, split, count, rounds)) * 1000 / len(split)
        for count in (stepping.STEPS_ON_A_GPU, 1)
    )
    return line(
        f"The host's share of a step, {stepping.STEPS_ON_A_GPU} to a call",
        f"{ours:.2f} ms",
        f"{single:.2f} ms, one to a call",
        f"{single / ours:.1f}x the steps a second",
    )


def _epoch_seconds(
    config: Config, data: Dataset, split: Split, steps: int, rounds: int
) -> np.ndarray:
    """Of each epoch but the first, which compiles."""
    model, ends = choosing.by_epochs(config).compiled_model(data, steps), []
    model.jit_compile = True
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    stepping.fit(
        model,
        Feed(choosing.by_epochs(config).schedule, split),
        [clock],
        epochs=rounds + 1,
        verbose=0,
    )
    return np.diff(ends)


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
