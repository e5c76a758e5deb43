"""The files that `predict`, `explain` and `review` are given, and what becomes of a bad one."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from experiments.cli import with_flags
from prob_psenn_tf.data.folders import image_files

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier


class Inputs:
    """Files and folders. One that cannot be read is named on standard error, and sets `status`."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.paths, self.status = [Path(argument) for argument in arguments], 0
        for path in self.paths:
            if not path.exists():
                raise FileNotFoundError(f"There is no {path}. Check the path.")

    def read(self, model: "Classifier") -> Iterator[tuple[Path, np.ndarray]]:
        for path in self.paths:
            file = None
            for file in image_files(path) if path.is_dir() else [path]:
                try:
                    yield file, model.read_image(file)
                except (ValueError, OSError) as error:
                    self._report(error)
            if file is None:
                self._report(f"{path} holds no images. Check the path.")

    def _report(self, error: object) -> None:
        self.status = 1
        print(f"Error: {with_flags(error)}", file=sys.stderr)
