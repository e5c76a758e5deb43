"""Opens a trained model, given its run folder or its file."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.runs import runtime, store
from prob_psenn_tf.data import Dataset, loading
from prob_psenn_tf.data.request import Request, Splitting
from prob_psenn_tf.errors import InputError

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
        raise InputError(f"{path} is not a whole Keras model. {fix}") from None

    runtime.start()
    import keras

    from prob_psenn_tf.models.classifier import Classifier

    try:
        model = keras.models.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises many kinds, with the whole config in the message.
        cause = str(error).rpartition("Exception encountered: ")[2].partition("\n")[0][:300]
        if "Could not locate" in cause:
            cause = f"{cause.partition('. ')[0]}. Name the module that defines it with `import`."
        raise InputError(f"Cannot load {path}: {cause}") from None
    if not isinstance(model, Classifier):
        raise InputError(f"{path} holds a {type(model).__name__}. {fix}")
    model.check_weights()
    return model


def load_dataset_for(
    model: "Classifier", name: str, data_dir: str | None, splitting: Splitting = "usual"
) -> Dataset:
    """A dataset, read as a trained model takes it."""
    request = Request(splitting=splitting)
    if len(model.example_shape) > 1:
        height, width, channels = model.image_shape
        crop = model.backbone is not None
        request = Request((height, width), channels, None, model.reading, crop, splitting)
    return loading.load(name, data_dir, request)


def record_of(checkpoint: str | Path) -> store.Record | None:
    path = Path(checkpoint).expanduser()
    folder = path.parent if path.name == store.MODEL else path
    return store.read_record(folder) if folder.is_dir() else None


def dataset_of(stored: Mapping[str, Any], folder: Path) -> str:
    """The name of the dataset in a run's recipe, or a path to it that holds from anywhere."""
    name = stored["config"]["dataset"]
    if loading.path_of(name) is None:
        return str(name)
    places = [stored.get("dataset_path", name), name]
    places += [above / name for above in folder.resolve().parents]
    return next((str(place) for place in places if Path(place).expanduser().exists()), name)
