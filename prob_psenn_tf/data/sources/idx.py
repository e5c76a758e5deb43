"""Reads the IDX files that MNIST and its relatives are published as."""

import gzip
import zlib
from importlib.resources.abc import Traversable

import numpy as np

from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.errors import InputError


def file_names(prefix: str) -> tuple[str, str]:
    """The names of a split's images and labels, without ".gz"."""
    return f"{prefix}-images-idx3-ubyte", f"{prefix}-labels-idx1-ubyte"


def read_split(folder: Traversable, prefix: str) -> Split:
    image_file, label_file = (_find(folder, name) for name in file_names(prefix))
    images, labels = _read(image_file, rank=3), _read(label_file, rank=1)
    if len(images) != len(labels):
        raise InputError(
            f"{image_file} has {len(images)} images but {label_file} has {len(labels)} labels. "
            "Download both again."
        )
    return Split(images[..., None], labels)


def _find(folder: Traversable, name: str) -> Traversable:
    # Some unpackers restore the name stored in MNIST's archives, which has a dot before "idx".
    for candidate in (f"{name}.gz", name, name.replace("-idx", ".idx")):
        if (folder / candidate).is_file():
            return folder / candidate
    raise FileNotFoundError(f"{folder} lacks {name}.gz. Put it there, gzipped or not.")


def _read(path: Traversable, rank: int) -> np.ndarray:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.name.endswith(".gz") else content
        if content[:4] != bytes([0, 0, 8, rank]):
            raise InputError("wrong header")
        shape = np.frombuffer(content, ">u4", count=rank, offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + 4 * rank).reshape(shape)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is not a whole IDX file ({error}). Download it again.") from None
