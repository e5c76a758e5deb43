"""Gaussian kernel density estimates of sampled distances, and how much two of them overlap."""

import math

import numpy as np
from scipy.special import ndtr

REACH = 3.5
"""A kernel is taken to end this many bandwidths from its sample. 0.02% of it lies beyond."""

_GRID_VALUES = 2**18  # Kernel values held at a time: few enough to stay in the cache.


def bandwidth(samples: np.ndarray) -> np.ndarray:
    """Scott's rule, as in `scipy.stats.gaussian_kde`, floored: [..., N] -> [..., 1]."""
    scott = samples.std(axis=-1, ddof=1, keepdims=True) * samples.shape[-1] ** -0.2
    return np.maximum(scott, 1e-6 * (1e-3 + np.abs(samples[..., :1])))


def kde(samples: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The density of [..., N] samples at [..., G] points: [..., G]."""
    h = bandwidth(samples)
    centre = samples[..., :1]  # Subtracted first, so that float32 is enough.
    points, kernels = (((v - centre) / (h * 2**0.5)).astype(np.float32) for v in (grid, samples))
    exponent = np.square(points[..., None, :] - kernels[..., :, None])  # [..., N, G]
    return np.exp(-np.minimum(exponent, 40)).mean(axis=-2) / (h * math.sqrt(2 * math.pi))


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The integral of min(density of a, density of b), for P pairs of samples: [P, N] -> [P]."""
    n = a.shape[-1]
    # N samples span at most sqrt(2N) standard deviations, so this many points are never more than
    # half a bandwidth apart on an interval that lies within both densities.
    points = math.ceil(2 * (math.sqrt(2 * n) * n**0.2 + 2 * REACH))
    (low_a, high_a), (low_b, high_b) = support(a), support(b)
    low = np.maximum(low_a, low_b)
    step = np.maximum(np.minimum(high_a, high_b) - low, 0) / points  # [P, 1]

    result = np.empty(len(a))
    size = max(1, _GRID_VALUES // (n * points))
    for start in range(0, len(a), size):
        part = slice(start, start + size)
        grid = low[part] + step[part] * (np.arange(points) + 0.5)
        result[part] = np.minimum(kde(a[part], grid), kde(b[part], grid)).sum(-1) * step[part, 0]
    return np.minimum(result, 1)


def overlap_bound(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A cheap upper bound on `overlap`, for samples that broadcast: [..., N] -> [...].

    For any t, the overlap is at most one density's mass above t plus the other's below it.
    """
    h_a, h_b = bandwidth(a), bandwidth(b)
    t = (a.mean(-1, keepdims=True) * h_b + b.mean(-1, keepdims=True) * h_a) / (h_a + h_b)
    mass = ndtr((a - t) / h_a).mean(-1) + ndtr((t - b) / h_b).mean(-1)
    return np.minimum(mass, 2 - mass)


def support(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the density of [..., N] samples begins and ends: [..., 1] each."""
    margin = REACH * bandwidth(samples)
    return samples.min(-1, keepdims=True) - margin, samples.max(-1, keepdims=True) + margin
