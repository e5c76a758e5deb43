"""The space in which patches are compared, which is fitted without labels and so only once."""

import dataclasses
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.extensions.part_encoder import PartEncoder
from prob_psenn_tf.extensions.patches import spots
from prob_psenn_tf.inputs.batching import batches, copied

_PHOTOS, _PATCHES = 96, 2**14
_RIDGE = 0.01


class Encoded(NamedTuple):
    """Photos' lazy [n, P, l] directions, and their [n, D] features."""

    directions: LazyImages
    features: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class PatchSpace:
    """The patches' principal axes, each over the fourth root of its variance.

    The other fields are of a sample of m patches, from which the background is learnt.

    Attributes:
        directions: [m, l].
        usual: [m], how like the patches of all photos each is, by its Mahalanobis distance.
        like_its_photo: [m], how like the mean of its own.
        like_its_border: [m], how like the mean of the patches along its own's edges.

    Those three are ranks within a photo, from 0 to 1.
    """

    centre: np.ndarray
    kernel: np.ndarray
    directions: np.ndarray
    usual: np.ndarray
    like_its_photo: np.ndarray
    like_its_border: np.ndarray

    @classmethod
    def of(cls, rows: LazyImages, grid: tuple[int, int], size: int) -> "PatchSpace":
        x = np.asarray(rows[:: -(-len(rows) // _PHOTOS)], np.float32)[:, :-1]
        x /= np.linalg.norm(x, axis=-1, keepdims=True) + 1e-6
        is_edge = ((spots(grid) == 0) | (spots(grid) == np.subtract(grid, 1))).any(axis=1)
        likenesses = [(x @ own.mean(axis=1)[..., None])[..., 0] for own in (x, x[:, is_edge])]
        x -= (centre := x.mean(axis=(0, 1)))
        flat = x.reshape(-1, x.shape[-1])
        some = np.random.default_rng(0).permutation(len(flat))[:_PATCHES]
        values, axes = np.linalg.eigh(np.float64(flat[some].T @ flat[some]))
        values, axes = np.maximum(values[::-1] / (values[-1] + 1e-12), 1e-4), axes[:, ::-1]
        along = flat @ np.float32(axes)
        usual = -(np.square(along) @ np.float32(1 / (values + _RIDGE * values.mean())))
        directions = along[some, :size] * np.float32(values[:size] ** -0.25)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-12
        ranks = (_ranks(own.reshape(x.shape[:2]))[some] for own in (usual, *likenesses))
        return cls(centre, (axes * values**-0.25)[:, :size], directions, *ranks)

    def encoder(self, shape: tuple[int, ...], whole: bool = False) -> PartEncoder:
        layer = PartEncoder(self.kernel.shape[1], whole)
        layer.build(shape)
        layer.centre.assign(self.centre)
        layer.kernel.assign(self.kernel)
        return layer

    def encoded(self, rows: LazyImages) -> Encoded:
        layer, spool = self.encoder(rows.shape), Spool()

        @tf.function(
            input_signature=[tf.TensorSpec((None, *rows.shape[1:]), tf.int8)], autograph=False
        )
        def encode(levels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            patches, features = (tf.cast(x, tf.float32) for x in (levels[:, :-1], levels[:, -1]))
            directions = tf.cast(layer.directions(patches), tf.float16)
            return directions, tf.nn.l2_normalize(features, axis=-1)

        numbers, features = list[int](), []
        for batch, _ in batches(rows):
            directions, whole = map(copied, encode(batch))
            numbers += map(spool.put, directions)
            features.append(whole)
        return Encoded(LazyImages(numbers, spool.get, directions.shape[1:]), np.vstack(features))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Within each row, and then flattened."""
    return (values.argsort(axis=1).argsort(axis=1) / values.shape[1]).ravel()
