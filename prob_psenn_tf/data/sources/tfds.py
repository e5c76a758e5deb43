"""Lists a dataset of TensorFlow Datasets (TFDS), given its name or its prepared folder.

A prepared dataset is read without TensorFlow, which fixes its threads and devices at its first
computation. So a binary can still choose them once it has seen the data.
"""

import contextlib
import difflib
import functools
import hashlib
import io
import itertools
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from prob_psenn_tf import progress
from prob_psenn_tf.data import account
from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.data.images import photos
from prob_psenn_tf.data.images.formats import Stored
from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import split_names, titles
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.data.storage import cache
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

PREFIX = "tfds:"

UNLABELLED = -1
"""The label that TFDS gives to an example whose class is withheld."""

_INFO, _VERSION = "dataset_info.json", "[0-9]*.[0-9]*.[0-9]*"
_LOOKED_AT = 21

Builder = Any
"""A `tfds.core.DatasetBuilder`. TFDS is slow to import, so its types are not named here."""


class Keys(NamedTuple):
    """The names of the features that we read."""

    image: str
    label: str
    group: str | None = None


class Example(NamedTuple):
    content: bytes
    label: int
    group: str


def prepared_in(folder: Path) -> list[Path]:
    """The latest version of each configuration, if `folder` is where TFDS keeps one dataset."""
    for pattern in (_INFO, f"{_VERSION}/{_INFO}", f"*/{_VERSION}/{_INFO}"):
        # Hugging Face's folders have an info file of the same name, but no file of features.
        found = [p.parent for p in folder.glob(pattern) if p.with_name("features.json").exists()]
        if found:
            found.sort(key=lambda path: [int(n) for n in path.name.split(".") if n.isdecimal()])
            return sorted({path.parent: path for path in found}.values())
    return []


def is_meant(name: str) -> bool:
    return name.startswith(PREFIX) or bool(name and prepared_in(Path(name).expanduser()))


def builder_of(name: str, data_dir: Path | None) -> Builder:
    """Of `tfds:NAME`, or of a prepared folder. Nothing is downloaded yet."""
    import tensorflow_datasets as tfds

    if not name.startswith(PREFIX):
        first, *others = found = prepared_in(Path(name).expanduser())
        if others:
            raise InputError(f"{name} holds several datasets: {some_of(found)}. Name one.")
        with _reported(f"Cannot read {first}", "Prepare it again."):
            return tfds.builder_from_directory(first)
    own_name = name.removeprefix(PREFIX)
    with _reported(f"Cannot find {name}", "Write it as tfds:NAME, or tfds:NAME/CONFIG:VERSION."):
        try:
            return tfds.builder(own_name, data_dir=data_dir, try_gcs=False)
        except tfds.core.registered.DatasetNotFoundError:
            known = tfds.list_builders(with_community_datasets=False)
            close = difflib.get_close_matches(own_name, known, n=1)
            fix = f"Did you mean {PREFIX}{close[0]}?" if close else "Check its catalog."
            raise InputError(
                f"TensorFlow Datasets has no {own_name!r}. {fix} For a dataset of your own, pass "
                "the folder that it was prepared in as `data_dir`."
            ) from None


def prepare(builder: Builder) -> None:
    """Downloads the dataset, unless it is there. That may start TensorFlow."""
    import tensorflow_datasets as tfds

    if builder.is_prepared():
        return
    manual_folder = Path(builder.data_dir_root, "downloads", "manual")
    if builder.MANUAL_DOWNLOAD_INSTRUCTIONS and not any(manual_folder.glob("*")):
        raise InputError(
            f"{PREFIX}{builder.name} needs a manual download. Put its files in {manual_folder}, as "
            f"https://www.tensorflow.org/datasets/catalog/{builder.name} says, and try again."
        )
    fix = "Try again later, or give the path of a folder where it is prepared."
    with (
        _reported(f"Could not download and prepare {PREFIX}{builder.name}", fix),
        contextlib.redirect_stdout(io.StringIO()),  # Its bars, on standard error, still show.
    ):
        settings = tfds.download.DownloadConfig(try_download_gcs=False)
        builder.download_and_prepare(download_config=settings)


def keys_of(builder: Builder, columns: Columns) -> Keys:
    """Refuses a dataset that is not of images with one label each."""
    import tensorflow_datasets as tfds

    features = builder.info.features
    features = dict(features.items()) if isinstance(features, tfds.features.FeaturesDict) else {}
    supervised = builder.info.supervised_keys or ()

    def key(kind: type, chosen: str | None, flag: str) -> str:
        fitting = [name for name, feature in features.items() if type(feature) is kind]
        if not fitting:
            raise InputError(
                f"{PREFIX}{builder.name} is not a dataset of images with one label each: its "
                f"features are {some_of(list(features))}. Choose one for image classification."
            )
        preferred = [name for name in fitting if name in ([chosen] if chosen else supervised)]
        first, *others = preferred or fitting
        if others or chosen not in (None, first):
            choices = " or ".join(f'`{flag}="{name}"`' for name in fitting)
            raise InputError(f"Say which feature of {PREFIX}{builder.name} to read: {choices}.")
        return first

    image = key(tfds.features.Image, columns.file_column, "file_column")
    if features[image].np_dtype != np.uint8:
        raise InputError(
            f"The images of {PREFIX}{builder.name} are not 8-bit. Pass what `tfds.load` returns to "
            "`pp.fit`, or register it as a dataset."
        )
    label = key(tfds.features.ClassLabel, columns.label_column, "label_column")
    scalars = [name for name, one in features.items() if name != label and one.shape == ()]
    if columns.group_column not in (None, NONE, *scalars):
        raise titles.no_such_column(scalars, str(columns.group_column), "group_column")
    usual = [] if columns.group_column else titles.usual(scalars, titles.GROUP)
    group = next((name for name in scalars if name in (columns.group_column, *usual)), None)
    return Keys(image, label, group)


def usual_size(builder: Builder, columns: Columns) -> tuple[int, ...]:
    """(height, width): as the dataset declares, or else the median of its first images."""
    keys = keys_of(builder, columns)
    declared = tuple(builder.info.features[keys.image].shape[-3:-1])
    if None not in declared:
        return declared
    prepare(builder)
    first = itertools.islice(_examples(builder, next(iter(_homes(builder))), keys), _LOOKED_AT)
    sizes = sorted((Image.open(io.BytesIO(one.content)).size[::-1] for one in first), key=max)
    return sizes[len(sizes) // 2]


def listed(builder: Builder, columns: Columns) -> Listed:
    """With its official splits. Images stay compressed, and on disk once they are many."""
    keys = keys_of(builder, columns)
    prepare(builder)
    homes, spool = _homes(builder), Spool()
    are_photos = max(usual_size(builder, columns)) >= photos.LARGE
    root = _photo_folder(builder, keys) if are_photos else None
    ids, items, labels, splits, groups = [], [], [], [], []
    unlabelled = []
    with progress.bar(sum(builder.info.splits[n].num_examples for n in homes), "Listing") as bar:
        for split, home in homes.items():
            for index, (content, label, group) in enumerate(_examples(builder, split, keys)):
                bar.update()
                name = f"{split}/{index}"
                if label == UNLABELLED:
                    unlabelled.append(name)
                    continue
                ids.append(name)
                items.append(_file(root / name, content) if root else _kept(name, content, spool))
                labels.append(label)
                splits.append(home)
                groups.append(group)
    if "train" not in splits:
        raise InputError(f"{PREFIX}{builder.name} has no labelled training images. Choose another.")
    present, indices = np.unique(labels, return_inverse=True)
    names = builder.info.features[keys.label].names
    others = [
        account.Entry(f"image(s) of the split {name!r}, left out", info.num_examples)
        for name, info in builder.info.splits.items()
        if name not in homes
    ]
    return Listed(
        items,
        indices,
        tuple(names[label] for label in present),
        np.array(ids),
        np.array(splits),
        np.array(groups) if keys.group else None,
        root=root,
        account=(
            account.Entry(f"image(s) of {builder.info.full_name}, with their labels", len(ids)),
            *account.left_out("image(s) without a label", unlabelled, deserves_warning=False),
            *account.used("feature(s) of groups", [keys.group] if keys.group else []),
            *others,
        ),
    )


def grey_split(builder: Builder, split: str) -> Split:
    """A split of one of the paper's datasets, as its own files hold it."""
    examples = list(_examples(builder, split, Keys("image", "label")))
    images = np.stack([np.asarray(Image.open(io.BytesIO(one.content))) for one in examples])
    return Split(images[..., None], np.array([one.label for one in examples]))


def _homes(builder: Builder) -> dict[str, str]:
    """Which of our splits each official one is. A dataset's only split is its training split."""
    names = list(builder.info.splits)
    homes = split_names.homes(names) if len(names) > 1 else dict.fromkeys(names, "train")
    if "train" not in homes.values():
        raise InputError(
            f"None of the splits of {PREFIX}{builder.name} is for training: {some_of(names)}. Pass "
            "the one that you want from `tfds.load` to `pp.fit`, or register it as a dataset."
        )
    return homes


def _examples(builder: Builder, split: str, keys: Keys) -> Iterator[Example]:
    from tensorflow_datasets.proto import tf_example_pb2

    count, fix = 0, "Delete that folder, and prepare the dataset again."
    with _reported(f"Cannot read {builder.data_dir}", fix):
        for record in _records(builder, split):
            features = tf_example_pb2.Example.FromString(record).features.feature
            label, *_ = features[keys.label].int64_list.value or [UNLABELLED]
            own = features[keys.group or keys.label]
            group = b"".join(own.bytes_list.value).decode() or str(*own.int64_list.value)
            yield Example(features[keys.image].bytes_list.value[0], label, group)
            count += 1
        if count != builder.info.splits[split].num_examples:
            raise EOFError(f"some examples of its {split} split are missing")


def _records(builder: Builder, split: str) -> Iterator[bytes]:
    import tensorflow_datasets as tfds

    if builder.info.file_format not in (None, tfds.core.FileFormat.TFRECORD):
        raw = tfds.decode.DeserializeMethod.RAW_BYTES
        yield from builder.as_data_source(split, deserialize_method=raw)
        return
    for shard in builder.info.splits[split].filepaths:
        with open(shard, "rb") as file:
            while header := file.read(12):  # A TFRecord: length, checksum, content, checksum.
                length, _ = struct.unpack("<QI", header)
                yield file.read(length)
                file.seek(4, io.SEEK_CUR)


def _photo_folder(builder: Builder, keys: Keys) -> Path:
    """Photographs become files in the cache, so that their features are cached as any file's."""
    shards = sorted(Path(builder.data_dir).iterdir())
    signs = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in shards]
    digest = hashlib.sha256(repr((keys.image, signs)).encode()).hexdigest()[:16]
    folder = cache.folder() / "datasets" / f"tfds-{builder.name}-{digest}"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder.absolute()


def _file(path: Path, content: bytes) -> Path:
    """Two processes may both write it: each puts a whole one in place."""
    if not (path.is_file() and path.stat().st_size == len(content)):
        path.parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
            file.write(content)
        Path(file.name).replace(path)
    return path


def _kept(name: str, content: bytes, spool: Spool) -> Stored:
    number = spool.put(np.frombuffer(content, np.uint8))
    return Stored(name, functools.partial(_content, spool, number))


def _content(spool: Spool, number: int) -> bytes:
    return spool.get(number).tobytes()


@contextlib.contextmanager
def _reported(what: str, fix: str) -> Iterator[None]:
    """A builder is anyone's code, and may raise anything. Its messages run to many lines."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".:") or type(error).__name__
        raise InputError(f"{what}: {cause}. {fix}") from error
