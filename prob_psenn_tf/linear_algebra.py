"""Principal axes, in a time that grows in a line with the columns when the rows are fewer."""

import numpy as np


def span(rows: np.ndarray, spare: int = 0) -> np.ndarray:
    """[F, k] orthonormal axes that hold [n, F] `rows`, and `spare` more directions."""
    return np.linalg.qr(np.hstack([rows.T, np.eye(rows.shape[1], spare)]))[0]


def principal_axes(
    rows: np.ndarray, within: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of rows.T @ rows, falling, and its [F, k] eigenvectors `within` a span."""
    inner = rows if within is None else rows @ within
    values, axes = np.linalg.eigh(inner.T @ inner)
    values, axes = np.maximum(values[::-1], 0), axes[:, ::-1]
    return values, axes if within is None else within @ axes
