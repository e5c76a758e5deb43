"""Opens a trained model, given its run folder or its file."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.runs import runtime, store
from prob_psenn_tf.data import Dataset, load_dataset

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier


def load_model(checkpoint: str | Path) -> "Classifier":
    path = Path(checkpoint).expanduser()
    path = path / store.MODEL if path.is_dir() else path
    fix = "Pass a finished run's folder, or a .keras file of one of this package's models."
    if not path.is_file():
        raise FileNotFoundError(f"There is no {path}. {fix}")
    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo("model.weights.h5")  # Keras's other formats could hold pickles.
    except (zipfile.BadZipFile, KeyError):
        raise ValueError(f"{path} is not a whole Keras model. {fix}") from None

    runtime.start()
    import keras

    from prob_psenn_tf.models.classifier import Classifier

    try:
        model = keras.models.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises many kinds, with the whole config in the message.
        cause = str(error).rpartition("Exception encountered: ")[2].partition("\n")[0][:300]
        if "Could not locate" in cause:
            cause = f"{cause.partition('. ')[0]}. Name the module that defines it with `import`."
        raise ValueError(f"Cannot load {path}: {cause}") from None
    if not isinstance(model, Classifier):
        raise ValueError(f"{path} holds a {type(model).__name__}. {fix}")
    return model


def load_dataset_for(model: "Classifier", name: str, data_dir: str | None) -> Dataset:
    """A dataset at the size and channels that a trained model takes."""
    if len(model.example_shape) == 1:
        return load_dataset(name, data_dir=data_dir)
    height, width, channels = model.image_shape
    crop = model.backbone is not None
    return load_dataset(
        name, data_dir=data_dir, image_size=(height, width), channels=channels, crop=crop
    )
