"""Bayesian prototypes for vectors, in closed form. Ours; the paper names them as its next step.

The classes share one covariance. Once that is whitened, a class's mean has a Gaussian posterior,
whose deviation is the examples' over the root of their number. A prototype is a draw from it.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from prob_psenn_tf import linear_algebra
from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.folds import ONE_GROUP_EACH, Folds, sets_kept
from prob_psenn_tf.training.heads.out_of_fold import OutOfFold
from prob_psenn_tf.training.heads.outliers import without_outliers

SHRINKAGES = (0.001, 0.03, 0.2, 0.5, 0.8, 0.95)
"""How far the covariance may be moved towards the identity."""

_DESCRIPTIVE = 16
"""Axes beyond the c - 1 that part the means. They change no answer, but tell examples apart."""

_MANY_FOLDS = 15
"""For classes with fewer examples than this, where a fifth less makes a clearly worse head."""

_AT_A_TIME = 4096


@dataclasses.dataclass(frozen=True, eq=False)
class Posterior:
    """A linear encoder, (x - centre) @ kernel, and each class's [c, l] mean and deviation."""

    centre: np.ndarray
    kernel: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def encode(self, x: np.ndarray) -> np.ndarray:
        starts = range(0, max(len(x), 1), _AT_A_TIME)
        return np.concatenate(
            [(x[at : at + _AT_A_TIME] - self.centre) @ self.kernel for at in starts]
        )

    def distances(self, x: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """To the prototypes that [N, c, l] `noise` draws: [n, N, c]."""
        z, r = self.encode(x), self.means + self.deviations * noise
        d = z @ (-2 * r.reshape(-1, r.shape[-1]).T)
        d += np.square(z).sum(axis=1, keepdims=True)
        d += np.square(r).sum(axis=-1).ravel()
        return d.reshape(len(z), *r.shape[:2])

    def scaled(self, factor: float) -> "Posterior":
        arrays = (factor * array for array in (self.kernel, self.means, self.deviations))
        return Posterior(self.centre, *arrays)


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    """A posterior, its [N, c, l] noise, and how it did out of fold."""

    posterior: Posterior
    noise: np.ndarray
    scaling: Scaling
    out_of_fold: OutOfFold | None

    def tried(self) -> OutOfFold:
        if not self.out_of_fold:
            raise InputError(ONE_GROUP_EACH)
        return self.out_of_fold


def folds_for(examples: Uncorrected) -> Folds:
    folds = Folds.of(examples)
    is_small = np.median(folds.sizes(folds.is_kept)) < _MANY_FOLDS
    return Folds.of(examples, _MANY_FOLDS) if is_small else folds


def fit(
    x: np.ndarray,
    folds: Folds,
    shares: ClassShares,
    sets: int,
    seed: int,
    points: bool = False,
    *,
    answered: np.ndarray | None = None,
    most_axes: int | None = None,
) -> Fit:
    """Chooses the shrinkage and the temperature by the likelihood of out-of-fold answers.

    With `points`, each class has one prototype, at its posterior's mean. `answered` are the vectors
    to answer out of fold, if they are not those that train. `most_axes` limits the codes' size.
    """
    real = x if answered is None else answered
    folds = without_outliers(x, folds)
    labels, classes = folds.labels, len(shares.counted)
    size = min(classes - 1 + _DESCRIPTIVE, most_axes or x.shape[1], x.shape[1])
    noise = paired_noise((sets, classes, size + 1), seed)

    def counts(among: np.ndarray) -> np.ndarray:
        return np.full(classes, np.inf) if points else folds.sizes(among)

    finals = list(candidates(x, labels, folds.is_kept, size))
    if not folds.is_tried.any():  # Each class is one group.
        return Fit(
            _with_doubt(finals[-1], 1, counts(folds.is_kept)), noise, Scaling.of(shares), None
        )
    rounds = [
        (is_held, counts(trains), list(candidates(x, labels, trains, size)))
        for trains, is_held in folds.pairs()
    ]
    few, every = noise[: sets_kept(len(x), classes)], np.flatnonzero(folds.is_tried)
    some = every[temperature.sample((len(every), len(few), classes))]

    def spread_at(choice: int) -> float:
        """Of the held-out examples about their classes' means, at a shrinkage."""
        kept = ((held & folds.is_kept, options[choice]) for held, _, options in rounds)
        residuals = np.concatenate(
            [head.encode(real[rows]) - head.means[labels[rows]] for rows, head in kept]
        )
        return float(np.sqrt(np.square(residuals[:, : classes - 1]).mean()) + 1e-6)

    def out_of_fold_distances(choice: int, rows: np.ndarray) -> np.ndarray:
        d = np.empty((len(rows), len(few), classes), np.float32)
        for is_held, sizes, options in rounds:
            head = _with_doubt(options[choice], spreads[choice], sizes)
            d[is_held[rows]] = head.distances(real[rows[is_held[rows]]], few)
        return d

    spreads = list(map(spread_at, choices := range(len(finals))))
    heats = [
        temperature.of_distances(out_of_fold_distances(choice, some), folds.original[some], shares)
        for choice in choices
    ]
    best = min(choices, key=lambda choice: heats[choice].loss)
    d, heat = out_of_fold_distances(best, every) / heats[best].value, heats[best].value
    final = _with_doubt(finals[best], spreads[best], counts(folds.is_kept)).scaled(heat**-0.5)
    out_of_fold = OutOfFold.of(folds, d, final.distances(real, few).astype(np.float32), shares)
    return Fit(final, noise, out_of_fold.scaling, out_of_fold)


def candidates(
    x: np.ndarray, labels: np.ndarray, chosen: np.ndarray, size: int
) -> Iterator[Posterior]:
    """For each shrinkage, the encoder to `size` axes and the means that the `chosen` rows give."""
    rows, classes = np.flatnonzero(chosen), labels.max() + 1
    means = np.stack([x[rows[labels[rows] == i]].mean(0, np.float64) for i in range(classes)])
    centre = means.mean(axis=0)
    is_wide = len(rows) + size < x.shape[1]
    values, axes = (_axes_of_rows if is_wide else _axes_of_columns)(x, labels, rows, means)
    mean_value = values.sum() / x.shape[1]
    for shrinkage in SHRINKAGES:
        whitening = axes / np.sqrt((1 - shrinkage) * values + shrinkage * (mean_value + 1e-6))
        parting = np.linalg.svd((means - centre) @ whitening, full_matrices=False)[2][: classes - 1]
        basis = np.linalg.qr(np.hstack([parting.T, np.eye(len(values), size)])[:, :size])[0]
        kernel = np.pad(whitening @ basis, [(0, 0), (0, 1)])  # The last is for the handicaps.
        yield Posterior(centre, kernel, (means - centre) @ kernel, np.zeros(0))


def _axes_of_columns(
    x: np.ndarray, labels: np.ndarray, rows: np.ndarray, means: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The falling variances within a class, and their [F, F] axes, from the covariance matrix."""
    within = np.zeros((x.shape[1],) * 2)
    for block in np.split(rows, range(_AT_A_TIME, len(rows), _AT_A_TIME)):
        residuals = x[block] - means[labels[block]]
        within += residuals.T @ residuals / max(len(rows) - len(means), 1)
    unit = _units(np.diag(within), means)
    values, axes = np.linalg.eigh(within * unit * unit[:, None])
    return np.maximum(values[::-1], 0), unit[:, None] * axes[:, ::-1]


def _axes_of_rows(
    x: np.ndarray, labels: np.ndarray, rows: np.ndarray, means: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same for few rows. Axes outside their span would part no classes, and are left out."""
    residuals = (x[rows] - means[labels[rows]]) / np.sqrt(max(len(rows) - len(means), 1))
    unit = _units(np.square(residuals).sum(axis=0), means)
    span = linear_algebra.span(unit * (x[rows] - means.mean(axis=0)), _DESCRIPTIVE)
    values, axes = linear_algebra.principal_axes(unit * residuals, span)
    return values, unit[:, None] * axes


def _units(within: np.ndarray, means: np.ndarray) -> np.ndarray:
    """What standardises each column, so that its unit does not matter. 0 for a constant one."""
    variance = within + means.var(axis=0)
    is_constant = variance <= np.square(1e-7 * means.mean(axis=0))
    return np.where(is_constant, 0, 1 / np.sqrt(variance + is_constant))


def handicaps(variances: np.ndarray) -> np.ndarray:
    """A spare coordinate for each class, given the [c] total variances of their prototypes.

    The wider a class's draws are, the farther they are from every input, so a class with few
    examples would seldom be the answer. This moves the others as far away.
    """
    return np.sqrt(variances.max() - variances)


def paired_noise(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Each draw is followed by its opposite, so that the prototypes' mean is the posterior's."""
    half = np.random.default_rng(seed).normal(size=((shape[0] + 1) // 2, *shape[1:]))
    return np.stack([half, -half], axis=1).reshape(-1, *shape[1:])[: shape[0]]


def _with_doubt(head: Posterior, spread: float, counts: np.ndarray) -> Posterior:
    """Scaled so that a squared distance is the negative log density of a Gaussian of `spread`."""
    means, deviations = head.means.copy(), np.zeros(head.means.shape)
    deviations[:, : min(len(counts), means.shape[1]) - 1] = spread / np.sqrt(counts[:, None])
    means[:, -1] = handicaps(np.square(deviations).sum(axis=1))
    return Posterior(head.centre, head.kernel, means, deviations).scaled(0.5**0.5 / spread)
