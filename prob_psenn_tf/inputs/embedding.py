"""What a backbone sees in many images, computed on every core and once for each file."""

import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks, forks, placement, progress
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.photos import PhotoFiles
from prob_psenn_tf.data.storage import cache
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.inputs import tracing
from prob_psenn_tf.inputs.backbone import Backbone, BackboneOutput
from prob_psenn_tf.machine import cores, has_bfloat16

_ON_A_GPU = 32
"""Images in a batch. A CPU takes one on each core, which is as fast and pads nothing."""

_SAVED_EVERY = 32
"""Images for each core."""


def usual_precision() -> str:
    """bfloat16 on a CPU that has it, unless $PROB_PSENN_PRECISION says otherwise."""
    if chosen := os.environ.get("PROB_PSENN_PRECISION"):
        checks.one_of(("float32", "bfloat16"), PROB_PSENN_PRECISION=chosen)
        return chosen
    return "bfloat16" if has_bfloat16() and not placement.is_on_gpu() else "float32"


def as_network_input(output: BackboneOutput, patches: bool) -> tf.Tensor:
    """The [B, F] features, or else the [B, P, D] patches' directions as whole numbers to 127."""
    if not patches:
        return tf.cast(output.features, tf.float32)
    _, rows, columns, width = output.patches.shape
    x = tf.reshape(tf.cast(output.patches, tf.float32), (-1, rows * columns, width))
    x *= 127 / (tf.reduce_max(tf.abs(x), axis=-1, keepdims=True) + 1e-20)
    return x + tf.stop_gradient(tf.round(x) - x)


@dataclasses.dataclass(frozen=True, eq=False)
class Embedder:
    """Runs `backbone`, under XLA if it can. It gives each image's features or `patches`."""

    backbone: Backbone
    patches: bool = False
    precision: str = dataclasses.field(default_factory=usual_precision)

    def __call__(self, images: Any) -> Any:
        """[n, H, W, 3] images, 0 to 255 -> [n, F], or else lazy [n, P, D] bytes."""
        if not self.patches:
            taken = self._each(images, lambda record: record["features"].copy())
            return np.stack(taken) if taken else np.empty((0, *self.shape), np.float32)
        spool = Spool()
        return LazyImages(
            self._each(images, lambda r: spool.put(r["patches"])), spool.get, self.shape
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """Of what one image gives."""
        (rows, columns, width), features = self._sizes.patches, self._sizes.features
        return (rows * columns, width) if self.patches else features

    @property
    def grid(self) -> tuple[int, int]:
        """The patches' rows and columns."""
        return self._sizes.patches[:2]

    @property
    def identity(self) -> str | None:
        """A digest of what the backbone computes, or `None` if its graph does not tell."""
        return tracing.digest(self._graph)

    def _each(self, images: Any, taken: Callable[[Any], Any]) -> list[Any]:
        """What is `taken` from each image's record. A dataset's files go through the cache."""
        size, results = _SAVED_EVERY * cores(), list[Any]()
        with progress.bar(len(images), "Embedding") as bar:
            if not (isinstance(images, PhotoFiles) and (identity := self.identity)):
                for start in range(0, len(images), size):
                    results += map(taken, batch := self._records(images[start : start + size]))
                    bar.update(len(batch))
                return results

            def of_files(paths: Sequence[Any]) -> Any:
                return self._records(dataclasses.replace(images, sources=paths))

            # A record with patches serves a model that needs none, but not the other way round.
            kinds = [f"{identity} {images.read} {p}" for p in (self.patches, True)]
            with cache.opened(*kinds) as kept:
                return kept.arrays(list(images.sources), of_files, size, bar.update, taken)

    def _records(self, images: Any) -> np.ndarray:
        fields = [("features", "f4", self._sizes.features), ("patches", "i1", self.shape)]
        forks.check()
        records, graph = np.empty(len(images), fields[: 1 + self.patches]), self._graph
        shape, device = tuple(graph.inputs[0].shape), placement.device()

        def fill(start: int) -> None:
            x = np.asarray(images[start : start + shape[0]], np.float32)
            with tf.device(device):  # A thread does not inherit it.
                outputs = graph(tf.constant(np.resize(x, shape)))
            features, patches = (output.numpy()[: len(x)] for output in outputs)
            records["features"][start : start + len(x)] = features
            if self.patches:
                records["patches"][start : start + len(x)] = patches.reshape(-1, *self.shape)

        pool = ThreadPoolExecutor(cores())
        try:
            list(pool.map(fill, range(0, len(images), shape[0])))
        finally:
            pool.shutdown(cancel_futures=True)
        return records

    @property
    def _is_halved(self) -> bool:
        return self.precision == "bfloat16" and self.backbone.gains_from_bfloat16

    @property
    def _sizes(self) -> BackboneOutput:
        return BackboneOutput(
            *(tuple(output.shape[1:]) for output in self._graph.structured_outputs)
        )

    @functools.cached_property
    def _graph(self) -> Any:
        see = self.backbone.in_bfloat16() if self._is_halved else self.backbone.extract

        def record(images: tf.Tensor) -> BackboneOutput:
            levels = tf.cast(tf.round(as_network_input(output := see(images), True)), tf.int8)
            return BackboneOutput(
                as_network_input(output, False), tf.reshape(levels, output.patches.shape)
            )

        size = _ON_A_GPU if placement.is_on_gpu() else 1
        self.backbone.check()
        graph = tf.function(record, jit_compile=self.backbone.compiles(), autograph=False)
        return graph.get_concrete_function(tf.TensorSpec((size, *self.backbone.size, 3)))
