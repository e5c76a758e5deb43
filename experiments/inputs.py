"""The files that `predict`, `explain` and `review` are given, and what becomes of a bad one."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from experiments.cli import with_flags
from prob_psenn_tf.data import formats, layout
from prob_psenn_tf.errors import InputError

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
            files = list(layout.walk(path)) if path.is_dir() else [path]
            images = set(filter(formats.is_image, files)) if path.is_dir() else {path}
            for file in files:
                if file not in images:
                    print(f"Skipped {file}: it is not an image.", file=sys.stderr)
                    continue
                try:
                    yield file, model.read_image(file)
                except (InputError, OSError) as error:
                    self._report(error)
            if not images:
                self._report(f"{path} holds no images. Check the path.")

    def _report(self, error: object) -> None:
        self.status = 1
        print(f"Error: {with_flags(error)}", file=sys.stderr)
