"""Arrays that may be too many for memory, kept in a temporary file while they are needed."""

import tempfile
import threading
import weakref

import numpy as np

_IN_MEMORY = 2**27
"""Bytes. A shelf that holds less never touches the disk."""


class Shelf:
    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self.lock = threading.Lock()
        self.places: list[tuple[int, int, np.dtype, tuple[int, ...]]] = []
        weakref.finalize(self, self.file.close)

    def put(self, array: np.ndarray) -> int:
        """Returns the number by which to `get` it."""
        with self.lock:
            self.places.append((self.file.seek(0, 2), array.nbytes, array.dtype, array.shape))
            self.file.write(array.tobytes())
            return len(self.places) - 1

    def get(self, number: int) -> np.ndarray:
        start, size, dtype, shape = self.places[number]
        with self.lock:
            self.file.seek(start)
            return np.frombuffer(self.file.read(size), dtype).reshape(shape)
