"""A linear map that makes the covariance of features within a class the identity."""

from typing import NamedTuple

import numpy as np

from prob_psenn_tf import linear_algebra

_RIDGE = 1e-3
_FOR_EACH_ROW = 4
"""With more columns than this for each row, a map is kept as two thin factors."""


class Whitening(NamedTuple):
    """x @ matrix; or where there is a `diagonal`, x * diagonal - x @ matrix @ back."""

    matrix: np.ndarray
    diagonal: np.ndarray
    back: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        y = x @ self.matrix
        return x * self.diagonal - y @ self.back if self.diagonal.size else y


def fit(
    labels: np.ndarray, features: np.ndarray, negligible: float = 0
) -> tuple[Whitening, np.ndarray]:
    """Returns the map, and the [c, F] whitened means. `labels` must hold every class.

    Ledoit and Wolf's shrinkage keeps the covariance invertible with fewer rows than features.
    """
    values = features.astype(np.float64)
    means = np.stack([values[labels == label].mean(axis=0) for label in np.unique(labels)])
    scale = values.std(axis=0) + negligible
    scale[scale <= 1e-7 * np.abs(means).max(axis=0)] = 1  # A constant, but for rounding.
    residuals = (values - means[labels]) / scale
    is_wide = len(scale) > _FOR_EACH_ROW * len(values)
    whitening = (_factored if is_wide else _dense)(residuals, scale)
    return whitening, whitening(means)


def _dense(residuals: np.ndarray, scale: np.ndarray) -> Whitening:
    from scipy.linalg import solve_triangular  # Slow to import, and not needed to predict.
    from sklearn.covariance import ledoit_wolf

    covariance, _ = ledoit_wolf(residuals, assume_centered=True)
    cholesky = np.linalg.cholesky(covariance + _RIDGE * np.eye(len(scale)))
    matrix = solve_triangular(cholesky, np.diag(1 / scale), lower=True).T
    return Whitening(matrix.astype(np.float32), np.empty(0), np.empty(0))


def _factored(residuals: np.ndarray, scale: np.ndarray) -> Whitening:
    """The same distances. Outside the rows' span, the shrunk covariance is one number, `floor`."""
    count, size = residuals.shape
    span = linear_algebra.span(residuals)
    variances, axes = linear_algebra.principal_axes(residuals / np.sqrt(count), span)

    # Ledoit and Wolf (2004), Lemmas 3.2 to 3.4, with the norms taken from the eigenvalues.
    mean, squared_norm = variances.sum() / size, np.square(variances).sum()
    from_identity = squared_norm - size * mean**2
    error = (np.square(np.square(residuals).sum(axis=1)).mean() - squared_norm) / count
    shrinkage = min(error, from_identity) / from_identity if from_identity > 0 else 0.0

    floor = shrinkage * mean + _RIDGE
    less = floor**-0.5 - ((1 - shrinkage) * variances + floor) ** -0.5
    factors = axes / scale[:, None], floor**-0.5 / scale, less[:, None] * axes.T
    return Whitening(*(factor.astype(np.float32) for factor in factors))
