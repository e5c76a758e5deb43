"""The paper's datasets, from a data folder or downloaded, and the digits that need neither."""

import dataclasses
import string
import zipfile
from importlib.resources.abc import Traversable
from pathlib import Path

import numpy as np
from PIL import Image

from prob_psenn_tf.data.dataset import Dataset, Split
from prob_psenn_tf.data.sources import download, idx, tfds
from prob_psenn_tf.data.splits.dividing import assemble
from prob_psenn_tf.errors import InputError


@dataclasses.dataclass(frozen=True)
class Benchmark:
    """`checksums` has the SHA-256 of each file at `host`: four IDX files, or a zip of them."""

    class_names: tuple[str, ...]
    homepage: str
    host: str
    checksums: dict[str, str]
    prefixes: tuple[str, str] = ("train", "t10k")
    transposed: bool = False
    tfds_config: str = ""


def _names(prefixes: tuple[str, str]) -> list[str]:
    return [f"{name}.gz" for prefix in prefixes for name in idx.file_names(prefix)]


def _idx_files(*checksums: str) -> dict[str, str]:
    return dict(zip(_names(Benchmark.prefixes), checksums, strict=True))


_GARMENTS = "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"

BENCHMARKS = {
    "mnist": Benchmark(
        tuple(string.digits),
        "https://github.com/cvdfoundation/mnist",
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        _idx_files(
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ),
    ),
    "fashion_mnist": Benchmark(
        tuple(_GARMENTS.split(",")),
        "https://github.com/zalandoresearch/fashion-mnist",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        _idx_files(
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ),
    ),
    "kmnist": Benchmark(
        ("o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"),
        "https://github.com/rois-codh/kmnist",
        "http://codh.rois.ac.jp/kmnist/dataset/kmnist/",
        _idx_files(
            "7112ba9ec422d98de4885262d4a4dff14cc4fefb81c11ace8bf563a8255df5c3",
            "2a16eeae62da984b8bd24fa32e31d47291f01dac3fe84d5594f304f71e7d374b",
            "76fbd229ce87db80dd281af5e6670de4ad0e42fb30a7bd643972994c47c1f42e",
            "a11dc742be8e781a40a92f53d6a4957e7b7d36df2faa097659131ebfd8fd60c6",
        ),
    ),
    "emnist": Benchmark(
        tuple(string.digits + string.ascii_uppercase + "abdefghnqrt"),
        "https://www.nist.gov/itl/products-and-services/emnist-dataset",
        "https://biometrics.nist.gov/cs_links/EMNIST/",
        {"gzip.zip": "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e"},
        prefixes=("emnist-balanced-train", "emnist-balanced-test"),
        transposed=True,
        tfds_config="balanced",
    ),
}


def load_benchmark(name: str, data_dir: Path | None) -> Dataset:
    """Reads `data_dir/name` if that folder exists, and otherwise downloads the files."""
    benchmark = BENCHMARKS[name]
    if data_dir is not None and not data_dir.is_dir():
        raise FileNotFoundError(
            f"The data folder {data_dir} does not exist. Correct `data_dir` or PROB_PSENN_DATA_DIR."
        )
    folder: Traversable
    if data_dir is not None and (data_dir / name).is_dir():
        folder = data_dir / name
        in_tfds = folder / benchmark.tfds_config
        if not any(folder.glob("*-ubyte*")) and tfds.prepared_in(in_tfds):
            return of_tfds(name, tfds.builder_of(str(in_tfds), None))
    else:
        folder = _downloaded(name, data_dir or Path("DIR"))
    splits = [idx.read_split(folder, prefix) for prefix in benchmark.prefixes]
    return _assembled(name, splits, folder)


def name_in(builder: tfds.Builder) -> str | None:
    """Which of the paper's datasets a dataset of TensorFlow Datasets is, if any."""
    benchmark = BENCHMARKS.get(builder.name)
    is_ours = benchmark and benchmark.tfds_config == (builder.info.config_name or "")
    return str(builder.name) if is_ours else None


def of_tfds(name: str, builder: tfds.Builder) -> Dataset:
    """With the class names, the splits and so the fingerprint that its own files give."""
    tfds.prepare(builder)
    splits = [tfds.grey_split(builder, split) for split in ("train", "test")]
    return _assembled(name, splits, builder.data_dir)


def _assembled(name: str, splits: list[Split], folder: object) -> Dataset:
    benchmark = BENCHMARKS[name]
    if max(split.labels.max() for split in splits) >= len(benchmark.class_names):
        raise InputError(f"The labels in {folder} are not {name}'s. Replace the files.")
    train, test = map(upright, splits) if benchmark.transposed else splits
    return assemble(benchmark.class_names, train, test=test)


def _downloaded(name: str, data_dir: Path) -> Traversable:
    benchmark = BENCHMARKS[name]
    try:
        paths = [download.fetched(name, benchmark.host, *f) for f in benchmark.checksums.items()]
    except ConnectionError as error:
        raise ConnectionError(
            f"Could not download {name} ({error}). Try again later, or get "
            f"{', '.join(_names(benchmark.prefixes))} from {benchmark.homepage}, put them in "
            f"{data_dir / name}, and pass `data_dir={str(data_dir)!r}` or set PROB_PSENN_DATA_DIR."
        ) from None
    return zipfile.Path(paths[0], "gzip/") if paths[0].suffix == ".zip" else paths[0].parent


def upright(split: Split) -> Split:
    """Undoes the transposition that EMNIST's images are stored with."""
    return Split(split.images.transpose(0, 2, 1, 3), split.labels)


def load_digits() -> Dataset:
    """scikit-learn's 1,797 handwritten digits, enlarged from 8x8 to 28x28."""
    from sklearn import datasets  # Slow to import, and only needed here.

    pixels, labels = datasets.load_digits(return_X_y=True)
    small = np.round(pixels * 255 / 16).astype(np.uint8).reshape(-1, 8, 8)
    large = [Image.fromarray(image).resize((28, 28), Image.Resampling.BICUBIC) for image in small]
    return assemble(string.digits, Split(np.array(large)[..., None], labels))
