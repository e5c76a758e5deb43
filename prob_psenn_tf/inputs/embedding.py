"""What a backbone sees in many images, computed on every core and once for each file."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from prob_psenn_tf import forks, onnx_graphs, placement, progress
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.photos import PhotoFiles
from prob_psenn_tf.data.storage import cache
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.inputs import tracing
from prob_psenn_tf.inputs.backbone import Backbone, BackboneOutput
from prob_psenn_tf.machine import cores

_ON_A_GPU = 32
"""Images in a batch. A CPU takes one on each core, which is as fast and pads nothing."""

_SAVED_EVERY = 32
"""Images for each core."""


class _Record(NamedTuple):
    """[B, F] features, [B, rows, D] bytes, and a tensor in the shape of the patches' grid."""

    features: tf.Tensor
    patches: tf.Tensor
    grid: tf.Tensor


def as_network_input(output: BackboneOutput, patches: bool, whole_row: bool = True) -> tf.Tensor:
    """The [B, F] features, or else the [B, P, D] patches' directions as whole numbers to 127.

    With `whole_row`, the whole image's features follow the patches as one row more.
    """
    features = tf.cast(output.features, tf.float32)
    if not patches:
        return features
    _, rows, columns, width = output.patches.shape
    x = tf.reshape(tf.cast(output.patches, tf.float32), (-1, rows * columns, width))
    if whole_row:
        x = tf.concat([x, features[:, None, :width]], axis=1)
    x *= 127 / (tf.reduce_max(tf.abs(x), axis=-1, keepdims=True) + 1e-20)
    return x + tf.stop_gradient(tf.round(x) - x)


@dataclasses.dataclass(frozen=True, eq=False)
class Embedder:
    """Runs `backbone`: under XLA if it can, or in int8 under ONNX Runtime.

    It gives each image's features, or else its `patches`, as `as_network_input` lays them out.
    """

    backbone: Backbone
    patches: bool = False
    whole_row: bool = True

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
        features, patches = (tuple(x.shape[1:]) for x in self._graph.structured_outputs[:2])
        return patches if self.patches else features

    @property
    def grid(self) -> tuple[int, int]:
        """The patches' rows and columns."""
        return tuple(self._graph.structured_outputs.grid.shape)

    @property
    def identity(self) -> str | None:
        """A digest of what the backbone computes, or `None` if its graph does not tell."""
        digest = tracing.digest(self._graph)
        return digest and f"{digest} {self.backbone.precision}"

    def in_int8(self) -> bytes:
        """The backbone as an ONNX file, from one image to its features and its patches."""

        def quantised() -> np.ndarray:
            spec = tf.TensorSpec((1, *self.backbone.size, 3), name="images")
            model = onnx_graphs.in_int8(onnx_graphs.converted(self._record, spec))
            return np.frombuffer(model.SerializeToString(), np.uint8)

        with cache.opened(f"{self.identity} graph") as kept:
            return kept.array(quantised).tobytes()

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
        outputs = zip(("features", "patches"), self._graph.structured_outputs, strict=False)
        fields = [(name, x.dtype.as_numpy_dtype, tuple(x.shape[1:])) for name, x in outputs]
        forks.check()
        records = np.empty(len(images), fields[: 1 + self.patches])
        shape, device, run = tuple(self._spec.shape), placement.device(), self._run

        def fill(start: int) -> None:
            x = np.asarray(images[start : start + shape[0]], np.float32)
            with tf.device(device):  # A thread does not inherit it.
                features, patches, _ = run(np.resize(x, shape))
            records["features"][start : start + len(x)] = features[: len(x)]
            if self.patches:
                records["patches"][start : start + len(x)] = patches[: len(x)]

        pool = ThreadPoolExecutor(cores())
        try:
            list(pool.map(fill, range(0, len(images), shape[0])))
        finally:
            pool.shutdown(cancel_futures=True)
        return records

    @functools.cached_property
    def _spec(self) -> tf.TensorSpec:
        """In int8 a batch would share its scales, so that an answer would depend on the others."""
        is_batched = placement.is_on_gpu() and self.backbone.precision == "float32"
        return tf.TensorSpec((_ON_A_GPU if is_batched else 1, *self.backbone.size, 3))

    @functools.cached_property
    def _run(self) -> Callable[[np.ndarray], Sequence[np.ndarray]]:
        if self.backbone.precision == "float32":
            graph = self._graph
            return lambda x: [output.numpy() for output in graph(tf.constant(x))]
        session = onnx_graphs.session(self.in_int8())
        return lambda x: session.run(None, {"images": x})

    @functools.cached_property
    def _graph(self) -> Any:
        self.backbone.check()
        graph = tf.function(self._record, jit_compile=self.backbone.compiles(), autograph=False)
        return graph.get_concrete_function(self._spec)

    def _record(self, images: tf.Tensor) -> _Record:
        output = self.backbone.extract(images)
        levels = tf.round(as_network_input(output, True, self.whole_row))
        grid = tf.zeros(output.patches.shape[1:3])
        return _Record(as_network_input(output, False), tf.cast(levels, tf.int8), grid)
