"""Made-up sources of labelled vectors, each untidy in its own ways."""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

_JITTER = 0.05


class Sample(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None = None


@dataclasses.dataclass(frozen=True)
class World:
    """Each class is a cloud of deviation 1, but for what the other fields say.

    Attributes:
        counts: How common each class is. They are the training rows' exact numbers if `is_exact`.
        apart: The distance between two classes' centres; about that with more classes than columns.
        hidden: The share of the last class that lies in the first one's cloud.
        random: The share of outcomes that are drawn by chance, whatever the row.
        mislabelled: The share of wrong labels among the training rows alone.
        widest: The last class's deviation.
        tails: The degrees of freedom of Student's t, in place of a Gaussian.
        is_binary: Whether each column is only yes or no.
        group_sizes: Each group's size is one of these. Its rows are nearly equal, so they are all
            right or all wrong together.
        large_are_harder: How much wider the clouds are for groups above the least size.
        copies: How many times each training row occurs.
        copies_differ: By this deviation, as repeated measurements do.
        one_sided: The share of the last class whose outcome is the first class.
        beyond: The share of the last class that lies on the far side of the first one's cloud.
        missing: The share of the values that are -999.
        later_counts: How common the classes are among the inputs to come, if that differs.
    """

    counts: tuple[float, ...]
    apart: float
    columns: int = 8
    is_exact: bool = False
    hidden: float = 0
    random: float = 0
    mislabelled: float = 0
    widest: float = 1
    tails: float | None = None
    is_binary: bool = False
    group_sizes: tuple[int, ...] = (1,)
    large_are_harder: float = 1
    copies: int = 1
    copies_differ: float = 0
    one_sided: float = 0
    beyond: float = 0
    missing: float = 0
    later_counts: tuple[float, ...] | None = None

    @property
    def shares(self) -> np.ndarray:
        return np.divide(self.counts, sum(self.counts))

    @property
    def later_shares(self) -> np.ndarray:
        counts = self.later_counts or self.counts
        return np.divide(counts, sum(counts))

    def training(self, rng: np.random.Generator) -> Sample:
        """As many groups as `counts` add up to."""
        count, classes = round(sum(self.counts)), len(self.counts)
        labels = rng.choice(classes, count, p=self.shares)
        if self.is_exact:
            labels = np.repeat(np.arange(classes), np.array(self.counts, int))
        sizes = np.resize(rng.permutation(self.group_sizes), count)
        rows, labels, _ = self._drawn(rng, labels, sizes)
        others = (labels + rng.integers(1, classes, count)) % classes
        labels = np.where(rng.random(count) < self.mislabelled, others, labels)
        groups = np.repeat(np.arange(count), sizes * self.copies)
        jitter = rng.normal(size=(len(groups), self.columns))
        if max(self.group_sizes) == 1:
            return Sample(rows[groups] + self.copies_differ * jitter, labels[groups])
        return Sample(rows[groups] + _JITTER * jitter, labels[groups], groups)

    def later(self, rng: np.random.Generator, count: int, label: int | None = None) -> Sample:
        """Independent inputs to come: of every class, or up to `count` of one."""
        shares = self.later_shares
        if label is not None and not self.random:
            shares = np.eye(len(shares))[label]
        elif label is not None:
            count = int(count / 2 / shares[label])
        sizes = rng.choice(
            self.group_sizes, count, p=np.divide(self.group_sizes, sum(self.group_sizes))
        )
        rows, labels, _ = self._drawn(rng, rng.choice(len(shares), count, p=shares), sizes)
        return (
            Sample(rows, labels)
            if label is None
            else Sample(rows[labels == label], labels[labels == label])
        )

    def chance_of_error(self, sample: Sample, answers: np.ndarray) -> np.ndarray:
        """By Bayes's rule where the clouds are plain, which is steadier than counting errors."""
        if self != World(self.counts, self.apart, self.columns):
            return answers != sample.labels
        squares = cdist(sample.rows, self._centres(), "sqeuclidean")
        truth = softmax(np.log(self.shares) - squares / 2, axis=1)
        return 1 - truth[np.arange(len(answers)), answers]

    def _drawn(self, rng: np.random.Generator, labels: np.ndarray, sizes: np.ndarray) -> Sample:
        count, last = len(labels), len(self.counts) - 1
        shape, is_last = (count, self.columns), labels == last
        noise = rng.normal(size=shape)
        if self.tails:
            noise /= np.sqrt(rng.chisquare(self.tails, (count, 1)) / self.tails)
        noise *= np.where(is_last, self.widest, 1)[:, None]
        noise *= np.where(sizes > min(self.group_sizes), self.large_are_harder, 1)[:, None]
        clouds = np.where(is_last & (rng.random(count) < self.hidden), 0, labels)
        centres = self._centres()
        rows = centres[clouds] + noise
        rows[is_last & (rng.random(count) < self.beyond)] += 2 * (centres[0] - centres[last])
        rows[rng.random(shape) < self.missing] = -999
        labels = np.where(is_last & (rng.random(count) < self.one_sided), 0, labels)
        by_chance = rng.choice(last + 1, count, p=self.shares)
        labels = np.where(rng.random(count) < self.random, by_chance, labels)
        return Sample(1.0 * (rows > 0) if self.is_binary else rows, labels)

    def _centres(self) -> np.ndarray:
        classes = len(self.counts)
        if classes == 2:  # Every column tells a little.
            return np.outer([-0.5, 0.5], np.ones(self.columns)) * self.apart / self.columns**0.5
        directions = np.eye(classes, self.columns)
        if classes > self.columns:
            directions = np.random.default_rng(0).normal(size=(classes, self.columns))
        return directions / np.linalg.norm(directions, axis=1, keepdims=True) * self.apart / 2**0.5
