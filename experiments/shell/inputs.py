"""The files that `predict`, `explain` and `review` are given, and what becomes of a bad one."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from experiments.shell.cli import with_flags, worded
from prob_psenn_tf.data.images import formats
from prob_psenn_tf.data.sources import walking
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.machine import cores

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier


class Inputs:
    """Files and folders. One that cannot be read is named on standard error, and sets `status`."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.paths, self.status = [Path(argument) for argument in arguments], 0
        for path in self.paths:
            if not path.exists():
                raise FileNotFoundError(f"There is no {path}. Check the path.")
        self.files = [file for path in self.paths for file in self._images_in(path)]

    def read(self, model: "Classifier", at_a_time: int) -> Iterator[list[tuple[Path, np.ndarray]]]:
        """Yields the readable files in batches, each decoded on every core."""
        with ThreadPoolExecutor(cores()) as pool:
            for start in range(0, max(len(self.files), 1), at_a_time):
                files, batch = self.files[start : start + at_a_time], []
                for file, read in [(file, pool.submit(model.read_image, file)) for file in files]:
                    with self.going_on():
                        batch.append((file, read.result()))
                yield batch

    @contextlib.contextmanager
    def going_on(self) -> Iterator[None]:
        """Reports what goes wrong with one file, so that the others are still done."""
        try:
            yield
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            self._report(worded(error))

    def _images_in(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        is_image = {file: formats.is_image(file) for file in walking.walk(path)}
        for file in (file for file in is_image if not is_image[file]):
            print(f"Skipped {file}: it is not an image.", file=sys.stderr)
        if not any(is_image.values()):
            self._report(f"{path} holds no images. Check the path.")
        return [file for file in is_image if is_image[file]]

    def _report(self, error: object) -> None:
        self.status = 1
        print(f"Error: {with_flags(error)}", file=sys.stderr)
