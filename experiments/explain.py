"""Explains predictions, in words and in pictures.

prob-psenn explain --checkpoint=my_run --output=explanation.png photo.jpg
prob-psenn explain --checkpoint=my_run --output=explanations a.jpg more_photos/
prob-psenn explain --checkpoint=my_run --dataset=digits --index=0
"""

import functools
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from absl import flags

from experiments.runs.loading import record_of
from experiments.shell import cli, reviewing
from experiments.shell import flags as shared_flags
from experiments.shell.inputs import Inputs
from prob_psenn_tf import files
from prob_psenn_tf.data.images.photos import PhotoFiles
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.protocols import Explains
from prob_psenn_tf.text import printable

FLAGS = flags.FLAGS

_LONGEST_NAME = 255 - len(".png")


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_promise()
    flags.DEFINE_string(
        "output",
        None,
        "The picture: .png, .pdf or .svg (default: explanation.png). "
        "For several files, a folder (default: explanations).",
    )
    shared_flags.define_dataset("Explain a test image of this dataset instead of a file.")
    flags.DEFINE_integer("index", 0, "Which test image.", lower_bound=0)


def main(arguments: list[str]) -> int:
    if bool(arguments) == bool(FLAGS.dataset):
        raise InputError("Name image files or folders, or else pass --dataset.")
    several = len(arguments) > 1 or any(map(os.path.isdir, arguments))
    output = Path(FLAGS.output or ("explanations" if several else "explanation.png")).expanduser()
    is_picture = output.suffix.lower() in (".png", ".pdf", ".svg")
    if several and is_picture:
        raise InputError(f"For several images, --output must be a folder, not {output.name!r}.")
    if not is_picture and (
        FLAGS.dataset or (output.suffix and not several and not output.is_dir())
    ):
        raise InputError(f"--output must end in .png, .pdf or .svg, not {output.name!r}.")
    for data in arguments:
        files.check_outside(output, data, "output")
    shared_flags.check_outside_datasets(output)
    if is_picture:
        files.check(output)
    inputs, model = Inputs(arguments), shared_flags.model()
    if not isinstance(model, Explains):
        raise InputError(f"A {type(model).__name__} has no explanations. Train another --model.")

    explain = functools.partial(model.explain, **shared_flags.promise())
    if FLAGS.dataset:
        test = reviewing.split_as_in_training(
            model, record_of(FLAGS.checkpoint), FLAGS.dataset
        ).test
        if FLAGS.index >= len(test):
            raise InputError(f"--index must be below {len(test)}, the number of test images.")
        is_file = isinstance(test.images, PhotoFiles)  # Then boxes are in the file's own pixels.
        image = test.images.sources[FLAGS.index] if is_file else test.images[FLAGS.index]
        _show(explain(image if is_file else model.kind.from_pixels(image)), output)
    elif is_picture:
        _show(explain(arguments[0]), output)
    else:
        folders = (path if path.is_dir() else path.parent for path in inputs.paths)
        root = os.path.commonpath(list(map(os.path.abspath, folders)))
        for file, explained in zip(inputs.files, _one_ahead(explain, inputs.files), strict=True):
            print(printable(file))
            with inputs.going_on():
                _show(explained.result(), _picture_of(output / os.path.relpath(file, root)))
    return inputs.status


def _one_ahead(work: Callable[[Path], Any], paths: Sequence[Path]) -> Iterator[Future]:
    """Another thread works on the next file while the caller draws this one."""
    with ThreadPoolExecutor(1) as pool:
        started: deque[Future] = deque()
        for path in paths:
            started.append(pool.submit(work, path))
            if len(started) > 1:
                yield started.popleft()
        yield from started


def _picture_of(path: Path) -> Path:
    """Adds .png. A name that this would make too long is cut, and kept apart by a digest."""
    name = os.fsencode(path.name)
    if len(name) > _LONGEST_NAME:
        start = name[: _LONGEST_NAME - 9].decode(errors="ignore")
        name = f"{start}-{zlib.crc32(name):08x}".encode()
    return path.with_name(f"{os.fsdecode(name)}.png")


def _show(explanation: Any, output: Path) -> None:
    print(explanation, flush=True)
    explanation.save(output)
    print(f"Drawn in {output}")


if __name__ == "__main__":
    cli.run(main, define_flags, positional=True)
