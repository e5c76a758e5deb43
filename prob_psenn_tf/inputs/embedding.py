"""What a backbone sees in many images, computed on every core and once for each file."""

import dataclasses
import functools
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import progress
from prob_psenn_tf.data import cache
from prob_psenn_tf.data.photos import PhotoFiles
from prob_psenn_tf.inputs.sight import Backbone

_BATCH_SIZE, _IN_FLIGHT, _SAVED_EVERY = 4, 2, 32
"""While one batch is computed on all of TensorFlow's threads, the next is decoded."""


@dataclasses.dataclass(frozen=True, eq=False)
class Embedder:
    """Runs `backbone` under XLA, on batches of one size so that it compiles once.

    An image's record has its "features". With `patches` it also has those, as bytes, with the
    "scale" of each and the "attention" on it.
    """

    backbone: Backbone
    patches: bool = False

    def features(self, images: Any) -> np.ndarray:
        """[n, H, W, 3] images, 0 to 255 -> [n, F]."""
        return self.records(images, lambda record: record["features"].copy())

    def records(
        self, images: Any, taken: Callable[[Any], Any] = lambda record: record
    ) -> np.ndarray:
        """What is `taken` from each image's record. Files go through the cache."""
        with progress.bar(len(images), "Embedding") as bar:
            if not isinstance(images, PhotoFiles):
                parts = (
                    images[at : at + _SAVED_EVERY] for at in range(0, len(images), _SAVED_EVERY)
                )
                return np.stack(
                    [taken(one) for part in parts for one in self._records(part, bar.update)]
                )

            def of_files(paths: Sequence[Any]) -> Any:
                return self._records(dataclasses.replace(images, sources=paths))

            # A record with patches serves a model that needs none, but not the other way round.
            kinds = [f"{self.identity} {images.read} {p}" for p in (self.patches, True)]
            with cache.opened(*kinds) as kept:
                return np.stack(
                    kept(list(images.sources), of_files, _SAVED_EVERY, bar.update, taken)
                )

    @functools.cached_property
    def identity(self) -> str:
        """A digest of the backbone's weights and structure, without Keras's numbering of names."""
        config = json.dumps(keras.saving.serialize_keras_object(self.backbone)["config"])
        digest = hashlib.sha256(re.sub(r'_\d+(?=")|, "shared_object_id": \d+', "", config).encode())
        for weight in self.backbone.weights:
            digest.update(np.ascontiguousarray(weight.numpy()).data)
        return digest.hexdigest()

    def record(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        """The fields of a batch's records, as TensorFlow code that has a gradient."""
        if not self.patches:
            return {"features": tf.cast(self.backbone(images), tf.float32)}
        features, patches, attention = self.backbone.sight(images)
        patches = tf.cast(patches, tf.float32)
        scale = tf.stop_gradient(tf.reduce_max(tf.abs(patches), axis=-1) / 127 + 1e-30)
        levels = patches / scale[..., None]
        return {
            "features": tf.cast(features, tf.float32),
            "patches": levels + tf.stop_gradient(tf.round(levels) - levels),
            "scale": scale,
            "attention": tf.zeros_like(scale) if attention is None else attention,
        }

    @functools.cached_property
    def _compiled(self) -> Any:
        graph = tf.function(self.record, jit_compile=True, autograph=False)
        return graph.get_concrete_function(tf.TensorSpec((_BATCH_SIZE, *self.backbone.size, 3)))

    def _records(self, images: Any, advance: Any = lambda count: None) -> np.ndarray:
        outputs = self._compiled.structured_outputs
        fields = [
            (k, "i1" if k == "patches" else "f4", tuple(v.shape[1:])) for k, v in outputs.items()
        ]
        records = np.empty(len(images), fields)

        def fill(start: int) -> int:
            x = np.asarray(images[start : start + _BATCH_SIZE], np.float32)
            said = self._compiled(tf.constant(np.resize(x, (_BATCH_SIZE, *x.shape[1:]))))
            for name, values in said.items():
                own = values.numpy()[: len(x)]
                records[name][start : start + len(x)] = np.round(own) if name == "patches" else own
            return len(x)

        pool = ThreadPoolExecutor(_IN_FLIGHT)
        try:
            for count in pool.map(fill, range(0, len(images), _BATCH_SIZE)):
                advance(count)
        finally:
            pool.shutdown(cancel_futures=True)
        return records
