"""Images that are read only when their pixels are needed."""

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class LazyImages:
    """Stands in for an [n, H, W, C] array. An index reads one image; a selection reads none.

    Attributes:
        sources: What `read` takes, such as paths.
        read: Returns one image of `image_shape`.
    """

    sources: Sequence[Any] | np.ndarray = dataclasses.field(repr=False)
    read: Callable[[Any], np.ndarray]
    image_shape: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.image_shape)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, selection: Any) -> Any:
        if isinstance(selection, int | np.integer):
            return self.read(self.sources[int(selection)])
        chosen = np.arange(len(self))[selection]
        return dataclasses.replace(self, sources=[self.sources[index] for index in chosen])

    def digest(self) -> bytes:
        """Differs whenever a pixel does."""
        hashes = (hashlib.sha256(self.read(source).tobytes()).digest() for source in self.sources)
        return b"".join(hashes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array([self.read(source) for source in self.sources], dtype).reshape(self.shape)
