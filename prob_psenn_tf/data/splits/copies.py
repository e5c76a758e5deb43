"""Finds copies: images that are the same, also when saved again, mirrored, turned or brightened.

Each image is compared with a few candidates that random projections put near it, so the search
takes about n log n steps however alike the images are.
"""

import hashlib
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf import progress
from prob_psenn_tf.data.images.decode import SKETCH, as_pil

_UNEXPLAINED = 0.12
"""The most of a copy's contrast that a change of brightness may leave unexplained."""

_UNEXPLAINED_DETAIL = 0.5
"""The same for its fine detail, which tells apart like things that lie on one background."""

_TREES, _LEAF, _CANDIDATES, _FREQUENCIES, _AT_A_TIME = 6, 16, 2, 6, 2048


def groups(images: Any) -> np.ndarray:
    """For each 0-255 image, the index of its first copy. Embeddings must be equal."""
    if len(images.shape) == 2:
        return firsts(digests(images))
    sketches = []
    with progress.bar(len(images), "Looking for copies") as bar:
        for index in range(len(images)):
            small = as_pil(images[index]).resize(SKETCH, Image.Resampling.BILINEAR)
            sketches.append(np.asarray(small.convert("RGB")))
            bar.update()
    return of_sketches(np.stack(sketches))


def of_sketches(sketches: np.ndarray) -> np.ndarray:
    """As `groups`, for [n, 32, 32, 3] sketches."""
    same = firsts(digests(sketches))
    distinct = np.unique(same)
    grey = sketches[distinct].sum(axis=-1, dtype=np.uint16)
    pairs = _candidates(np.concatenate([_descriptors(part) for part in _parts(grey)]))
    for turn in range(_TREES):  # In turns, so that pairs which are linked already can be skipped.
        unlinked = pairs[turn::_TREES][np.not_equal(*same[distinct[pairs[turn::_TREES].T]])]
        are_copies = np.concatenate([_are_copies(*grey[part.T]) for part in _parts(unlinked)])
        same = linked(same, distinct[unlinked[are_copies]])
    return same


def digests(rows: Any) -> np.ndarray:
    """64 bits of each row's content."""
    hashes = (hashlib.sha256(rows[index].tobytes()).digest()[:8] for index in range(len(rows)))
    return np.frombuffer(b"".join(hashes), "<u8")


def firsts(values: np.ndarray) -> np.ndarray:
    """For each value, the index of the first that equals it."""
    _, places, kinds = np.unique(values, return_index=True, return_inverse=True)
    return places[kinds]


def linked(first: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Joins the groups in `first` that any of [P, 2] pairs of indices connects."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and not needed to predict.

    links = coo_array((np.ones(len(pairs)), tuple(first[pairs].T)), (len(first), len(first)))
    return firsts(csgraph.connected_components(links, directed=False)[1][first])


def _parts(array: np.ndarray) -> list[np.ndarray]:
    return np.split(array, range(_AT_A_TIME, len(array), _AT_A_TIME))


def _unit(x: np.ndarray) -> np.ndarray:
    """Each [H, W] image with mean 0 and length 1."""
    x = x - x.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    return x / (np.linalg.norm(x, axis=(1, 2), keepdims=True) + 1e-6)


def _descriptors(grey: np.ndarray) -> np.ndarray:
    """The strengths of the lowest frequencies, in a form that no mirroring or turn changes."""
    from scipy.fft import dctn

    low = np.abs(dctn(_unit(grey), axes=(1, 2), norm="ortho")[:, :_FREQUENCIES, :_FREQUENCIES])
    turned, upper = low.swapaxes(1, 2), np.triu(np.ones(low.shape[1:], bool))
    return np.where(upper, np.maximum(low, turned), np.minimum(low, turned)).reshape(len(low), -1)


def _candidates(points: np.ndarray) -> np.ndarray:
    """[P, 2] indices: each point, and its nearest of those that some tree puts beside it."""
    count, random, pairs = len(points), np.random.RandomState(0), [np.empty((0, 2), int)]
    for _ in range(_TREES if count > 1 else 0):
        leaf, order = np.zeros(count, int), np.arange(count)
        for level in range(1, max(1, int(np.ceil(np.log2(count / _LEAF)))) + 2):
            order = np.lexsort((points @ random.normal(size=points.shape[1]), leaf))
            leaf[order] = np.arange(count) * 2**level // count
        steps = [step for step in range(-_LEAF, _LEAF + 1) if step % count]
        others = np.stack([np.roll(order, step) for step in steps], axis=1)
        gaps = np.stack(
            [np.square(points[o] - points[order]).sum(axis=1) for o in others.T], axis=1
        )
        for rank in gaps.argsort(axis=1)[:, :_CANDIDATES].T:
            near = gaps[np.arange(count), rank] < (2 * _UNEXPLAINED) ** 2
            pairs.append(np.stack([order, others[np.arange(count), rank]], axis=1)[near])
    return np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0)


def _are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of [P, H, W] pairs. Either may be the brighter, so either may explain the other."""
    a, b = _unit(first), _unit(second)
    views = np.stack([np.rot90(x, turns, (1, 2)) for x in (b, b[:, ::-1]) for turns in range(4)])
    b = views[np.einsum("phw,vphw->vp", a, views).argmax(axis=0), np.arange(len(a))]
    return (_explains(a, b) | _explains(b, a)) & a.any(axis=(1, 2)) & b.any(axis=(1, 2))


def _explains(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether some smooth curve of brightness takes `a` to `b`."""
    from scipy.ndimage import laplace

    powers = np.stack([a, _unit(a * a), _unit(a * a * a)], axis=1).reshape(len(a), 3, a[:1].size)
    gram = powers @ powers.swapaxes(1, 2) + 1e-5 * np.eye(3, dtype=np.float32)
    weights = np.linalg.solve(gram, powers @ b.reshape(len(a), powers.shape[2], 1))
    rest = b - (weights * powers).sum(axis=1).reshape(b.shape)
    detail = [np.linalg.norm(laplace(x, axes=(1, 2)), axis=(1, 2)) for x in (rest, b)]
    coarse = np.linalg.norm(rest, axis=(1, 2)) <= _UNEXPLAINED
    return coarse & (detail[0] <= _UNEXPLAINED_DETAIL * detail[1])
