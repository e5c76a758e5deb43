"""A backbone's features of many images, computed once for each file."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import progress
from prob_psenn_tf.data import cache
from prob_psenn_tf.data.photos import PhotoFiles
from prob_psenn_tf.inputs.batching import copied

_BATCH_SIZE = 4


class Embedder:
    """Runs `backbone` under XLA, on batches of one size so that it compiles once."""

    def __init__(self, backbone: keras.Layer) -> None:
        self.backbone, self.compiled = (
            backbone,
            tf.function(backbone, jit_compile=True, autograph=False),
        )

    def __call__(self, images: Any) -> np.ndarray:
        """[n, H, W, 3] images, 0 to 255 -> [n, F]. `PhotoFiles` go through the cache."""
        if isinstance(images, PhotoFiles):

            def of_files(paths: Sequence[Path]) -> Any:
                return self._batch([images.read(path) for path in paths])

            kind, paths = f"{self.identity()} {images.read}", list(images.sources)
            with cache.opened(kind) as kept, progress.bar(len(paths), "Embedding") as bar:
                return np.stack(kept(paths, of_files, _BATCH_SIZE, bar.update))
        features = []
        with progress.bar(len(images), "Embedding") as bar:
            for start in range(0, len(images), _BATCH_SIZE):
                features.append(self._batch(images[start : start + _BATCH_SIZE]))
                bar.update(len(features[-1]))
        return np.concatenate(features)

    def identity(self) -> str:
        """A digest of the backbone's weights and structure, without Keras's numbering of names."""
        config = json.dumps(keras.saving.serialize_keras_object(self.backbone)["config"])
        digest = hashlib.sha256(re.sub(r'_\d+(?=")|, "shared_object_id": \d+', "", config).encode())
        for weight in self.backbone.weights:
            digest.update(np.ascontiguousarray(weight.numpy()).data)
        return digest.hexdigest()

    def _batch(self, images: Any) -> np.ndarray:
        x = np.asarray(images, np.float32)
        features = self.compiled(np.resize(x, (_BATCH_SIZE, *x.shape[1:])))
        return copied(features)[: len(x)].astype(np.float32)
