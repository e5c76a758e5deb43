"""What only some models can do. Ask with `isinstance`."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from prob_psenn_tf.explain.answer import Answer


@runtime_checkable
class Explains(Protocol):
    def explain(self, image: Any, *args: Any, **kwargs: Any) -> Answer: ...


@runtime_checkable
class HasReference(Protocol):
    def fit_reference(self, images: Any, labels: Any = None) -> None: ...


@runtime_checkable
class HasPrototypes(Protocol):
    def decoded_prototypes(self) -> tuple[np.ndarray, np.ndarray]: ...

    def distances(self, images: Any) -> np.ndarray: ...


@runtime_checkable
class MeasuresExplanations(Protocol):
    def explanation_quality(self, images: np.ndarray) -> dict[str, float]: ...


@runtime_checkable
class HasConcepts(Protocol):
    concept_names: tuple[str, ...] | None

    def relevances(self, images: Any) -> np.ndarray: ...

    def encode(self, images: Any) -> np.ndarray: ...
