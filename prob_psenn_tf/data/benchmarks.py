"""The paper's datasets, from IDX files or through TFDS, and the digits that need neither."""

import dataclasses
import string
from pathlib import Path

import numpy as np
from PIL import Image

from prob_psenn_tf.data import download, idx
from prob_psenn_tf.data.dataset import Dataset, Split, assemble
from prob_psenn_tf.errors import InputError


@dataclasses.dataclass(frozen=True)
class Benchmark:
    tfds_name: str
    class_names: tuple[str, ...]
    homepage: str
    prefixes: tuple[str, str] = ("train", "t10k")
    transposed: bool = False


BENCHMARKS = {
    "mnist": Benchmark("mnist", tuple(string.digits), "https://github.com/cvdfoundation/mnist"),
    "fashion_mnist": Benchmark(
        "fashion_mnist",
        (
            "T-shirt/top",
            "Trouser",
            "Pullover",
            "Dress",
            "Coat",
            "Sandal",
            "Shirt",
            "Sneaker",
            "Bag",
            "Ankle boot",
        ),
        "https://github.com/zalandoresearch/fashion-mnist",
    ),
    "kmnist": Benchmark(
        "kmnist",
        ("o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"),
        "https://github.com/rois-codh/kmnist",
    ),
    "emnist": Benchmark(
        "emnist/balanced",
        tuple(string.digits + string.ascii_uppercase + "abdefghnqrt"),
        "https://www.nist.gov/itl/products-and-services/emnist-dataset",
        prefixes=("emnist-balanced-train", "emnist-balanced-test"),
        transposed=True,
    ),
}


def load_benchmark(name: str, data_dir: Path | None) -> Dataset:
    """Reads `data_dir/name` if that folder exists, and otherwise goes through TFDS."""
    benchmark = BENCHMARKS[name]
    if data_dir is not None and not data_dir.is_dir():
        raise FileNotFoundError(
            f"The data folder {data_dir} does not exist. Correct `data_dir` or PROB_PSENN_DATA_DIR."
        )
    if data_dir is not None and (data_dir / name).is_dir():
        splits = [idx.read_split(data_dir / name, prefix) for prefix in benchmark.prefixes]
    else:
        try:
            splits = download.through_tfds(benchmark.tfds_name)
        except ConnectionError as error:
            files = [f"{file}.gz" for p in benchmark.prefixes for file in idx.file_names(p)]
            raise ConnectionError(
                f"Could not download {name} ({error}). Get {', '.join(files)} from "
                f"{benchmark.homepage}, put them in {Path(data_dir or 'DIR') / name}, and pass "
                f"`data_dir={str(data_dir or 'DIR')!r}` or set PROB_PSENN_DATA_DIR."
            ) from None
    if max(split.labels.max() for split in splits) >= len(benchmark.class_names):
        raise InputError(f"The labels in {data_dir}/{name} are not {name}'s. Replace the files.")
    train, test = map(upright, splits) if benchmark.transposed else splits
    return assemble(benchmark.class_names, train, test=test)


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
