"""Finds rows that are nearly the same, such as repeated measurements of one sample.

Such a row has a few neighbours that are far nearer than its next one. By chance that is rare,
unless the rows lie along a line.
"""

import numpy as np

_JUMP, _NEIGHBOURS, _FEWEST_COLUMNS = 5, 24, 3
_PROBES, _EVIDENCE, _AXES, _AT_A_TIME = 200, 0.1, 32, 2**22


def pairs(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[P, 2] indices. None, unless a tenth of the rows have such neighbours in their class."""
    none = np.empty((0, 2), int)
    if vectors.shape[1] < _FEWEST_COLUMNS:
        return none
    x = _sketched(vectors)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    stride = max(1, len(x) // _PROBES)
    probed = np.concatenate([_close(x, rows[::stride], rows) for rows in members])
    if len(np.unique(probed[:, 0])) < _EVIDENCE * sum(len(rows[::stride]) for rows in members):
        return none
    return np.concatenate([_close(x, rows, rows) for rows in members])


def _sketched(vectors: np.ndarray) -> np.ndarray:
    """Each column in its own unit, and at most 32 of them. A stray value sets no unit."""
    sample = vectors[:: max(1, len(vectors) // 1000)].astype(float)
    low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
    units = np.where(high > low, high - low, np.maximum(np.ptp(sample, axis=0), 1e-30))
    axes = np.diag(1 / units)
    if len(units) > _AXES:
        axes = np.random.default_rng(0).normal(size=(len(units), _AXES)) / units[:, None]
    blocks = np.array_split(vectors, 1 + vectors.size // _AT_A_TIME)
    return np.concatenate([(block - centre) @ axes for block in blocks])


def _close(x: np.ndarray, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Pairs each of `rows` with its neighbours up to the last jump in their distances."""
    count, others, found = min(_NEIGHBOURS, len(among) // 2), x[among], [np.empty((0, 2), int)]
    for block in (
        np.array_split(rows, 1 + len(rows) * len(among) // _AT_A_TIME) if count > 1 else ()
    ):
        squares = np.square(others).sum(axis=1) - 2 * x[block] @ others.T
        near = among[np.argpartition(squares, count)[:, : count + 1]]
        distances = np.linalg.norm(x[near] - x[block, None], axis=-1)
        order = distances.argsort(axis=1)
        near, distances = (np.take_along_axis(each, order, axis=1) for each in (near, distances))
        jumps = (distances[:, 1:] > _JUMP * distances[:, :-1]) & (distances[:, :-1] > 0)
        row, rank = np.nonzero(np.cumsum(jumps[:, ::-1], axis=1)[:, ::-1])
        found.append(np.column_stack([block[row], near[row, rank]]))
    return np.concatenate(found)
