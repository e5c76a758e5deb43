"""Runs TensorFlow code as graphs, each traced once for all batch sizes."""

import inspect
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from prob_psenn_tf import forks

T = TypeVar("T")


class Graphs:
    """Keeps what a model's own methods give, under each method itself, until `clear`."""

    def __init__(self) -> None:
        self.kept: dict[Any, Any] = {}

    def clear(self) -> None:
        self.kept.clear()

    def of(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function` as a graph of a float32 batch, and of arrays whose shapes do not change."""
        kept = self.kept if inspect.ismethod(function) else {}

        def run(batch: np.ndarray, *others: np.ndarray) -> Any:
            forks.check()
            shapes = (None, *batch.shape[1:]), *(other.shape for other in others)
            if (function, shapes) not in kept:
                graph = tf.function(function, autograph=False)
                kept[function, shapes] = graph.get_concrete_function(*map(tf.TensorSpec, shapes))
            arrays = (np.asarray(x, np.float32) for x in (batch, *others))
            return kept[function, shapes](*map(tf.constant, arrays))

        return run

    def once(self, method: Callable[..., T], *arguments: Hashable) -> T:
        if (key := (method, *arguments)) not in self.kept:
            self.kept[key] = method(*arguments)
        return self.kept[key]
