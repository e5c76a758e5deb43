"""Keeps a model's fitted state with its weights, and notices when those change."""

import contextlib
import dataclasses
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import files, forks, notices
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.novelty import Novelty
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.fitted.state import NAMES, Fitted, NotFittedError
from prob_psenn_tf.migrations import models as migrations

T = TypeVar("T")

FORMAT_VERSION = 3

_FIT_THEM_ALL = "`model.fit_reference(data.train, held_out=unseen_split)` fits them all."
_WATCHED_VALUES = 64


class Reference(keras.layers.Layer):
    """A layer, so that Keras saves the state with the weights. Saved files hold this class's name.

    Args:
        checksum: Of the weights of the model that holds it.
        on_change: Called when the state is replaced.
    """

    def __init__(self, checksum: "Checksum", on_change: Callable[[], object]) -> None:
        super().__init__(name="reference")
        self.fitted, self.saves_examples = Fitted(), False
        self.checksum, self.on_change = checksum, on_change
        self.built = True

    @property
    def is_stale(self) -> bool:
        return self.fitted.checksum not in (None, self.checksum.value())

    def current(self, kind: type[T]) -> T:
        """That entry, if it has been fitted and no weight has changed since."""
        fitted = self.up_to_date(kind)
        if (entry := fitted.get(kind)) is None:
            raise NotFittedError(f"The model has no reference images to compare with. {_fix(kind)}")
        return entry

    def up_to_date(self, kind: type) -> Fitted:
        """The whole state, unless a change of the weights has outdated that entry."""
        if self.is_stale or kind in self.fitted.outdated:
            raise NotFittedError(
                f"The weights have changed since the reference was fitted. {_fix(kind)}"
            )
        return self.fitted

    def add(self, *entries: Any) -> None:
        """Stores entries for today's weights, and names any that these leave outdated."""
        before, self.fitted = self.fitted, self.fitted.adding(self.checksum.value(), *entries)
        self.on_change()
        if lost := sorted(NAMES[kind] for kind in self.fitted.outdated - before.outdated):
            notices.warn(
                f"The weights have changed, so these are missing until they are fitted again: "
                f"{', '.join(lost)}. {_FIT_THEM_ALL}"
            )

    def remember(self, seen: Seen) -> None:
        """Adds to the examples that the model has seen, which no change of the weights outdates."""
        self.fitted = dataclasses.replace(self.fitted, seen=seen.joined(self.fitted.seen))

    def save_examples(self, path: Path, force: bool = False) -> None:
        """Writes what the model's own file leaves out, and keeps whatever else `path` has of it."""
        checksum = self.checksum.value()
        entries = self.fitted.adding(checksum).personal
        if path.exists() and (before := _read(path)).checksum == checksum and self.fitted.left_out:
            entries += before.personal
        if entries:
            arrays: dict[str, Any] = Fitted().adding(checksum, *entries).arrays()
            with files.replacing(path, force) as new:
                np.savez_compressed(new, **arrays, format_version=FORMAT_VERSION)

    def attach_examples(self, path: Path) -> None:
        theirs = _read(path)
        if theirs.checksum is None or theirs.checksum != self.checksum.value():
            raise InputError(f"{path} belongs to another model. Move it away.")
        self.fitted = self.fitted.adding(theirs.checksum, *theirs.personal)

    @contextlib.contextmanager
    def saving_examples(self, on: bool = True) -> Iterator[None]:
        """Within it, Keras saves the personal entries too."""
        self.saves_examples = on
        try:
            yield
        finally:
            self.saves_examples = False

    def save_own_variables(self, store: Any) -> None:
        fitted = self.fitted if self.saves_examples else self.fitted.shareable()
        for name, array in fitted.arrays().items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        arrays = {name: np.array(store[name]) for name in list(store.keys())}
        self.fitted = Fitted.from_arrays(migrations.fitted(arrays))
        self.on_change()


def _fix(kind: type) -> str:
    if kind in (Novelty, CalibrationSet):
        return "Call `model.fit_novelty(train_images, train_labels, held_out=...)`."
    return "Call `model.fit_reference(train_images, train_labels)` after training."


def _read(path: Path) -> Fitted:
    try:
        with np.load(path) as saved:
            return Fitted.from_arrays(migrations.fitted(dict(saved)))
    except Exception as error:  # Damage surfaces as any of a dozen errors of zip and NumPy.
        raise InputError(f"{path} is damaged ({error}). Restore it, or move it away.") from None


class Checksum:
    """The checksum of a model's weights, computed again only when a quick summary has changed.

    The summary has the sum of each weight's bits, which any one change moves, and a few of its
    values, which a reordering moves.
    """

    def __init__(self, model: keras.Model) -> None:
        self.model, self.checksum = model, 0
        self.summary: Callable[[], tf.Tensor] | None = None
        self.seen: bytes | None = None

    def value(self) -> int:
        if not self.model.built:
            return 0
        forks.check()
        if self.summary is None:
            self.summary = tf.function(self._summary, autograph=False).get_concrete_function()
        if (now := self.summary().numpy().tobytes()) != self.seen:
            self.seen, self.checksum = now, checksum(self.model.weights)
        return self.checksum

    def _summary(self) -> tf.Tensor:
        return tf.concat(list(map(_summary, self.model.weights)), 0)


def checksum(weights: Sequence[keras.Variable]) -> int:
    result = 0
    for weight in weights:
        result = zlib.crc32(np.ascontiguousarray(weight.numpy()).data, result)
    return result


def _summary(weight: keras.Variable) -> tf.Tensor:
    bits = tf.bitcast(tf.reshape(tf.cast(weight, tf.float32), [-1]), tf.int32)
    places = np.linspace(0, bits.shape[0] - 1, _WATCHED_VALUES).astype(np.int32)
    return tf.concat([tf.reduce_sum(bits, keepdims=True), tf.gather(bits, places)], 0)
