"""Opens a trained model, given its run folder or its file."""

import os
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.saving import EXAMPLES, MODEL

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier

_FIX = "Pass a finished run's folder, or a .keras file of one of this package's models."


def is_onnx(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".onnx"


def load(path: str | os.PathLike[str]) -> Any:
    """Opens a run folder's model with its training examples, a .keras file or an .onnx export.

    For a baseline, import `baselines` first. The model has no optimizer: compile it to train on.

    Args:
        path: A run folder, a .keras file or an .onnx file.

    Returns:
        The model. For an .onnx file, it has only `assess`, `read_image` and `class_names`.

    Examples:
        >>> pp.load("examples/mnist.keras").class_names[:3]
        ('0', '1', '2')
    """
    if is_onnx(path):
        from prob_psenn_tf.serving.exported import Exported

        if not (file := Path(path).expanduser()).is_file():
            raise FileNotFoundError(f"There is no {file}. Check the path.")
        return Exported(file)
    return _keras_model(path)


def _keras_model(path: str | os.PathLike[str]) -> "Classifier":
    file = model_file(path)
    import keras

    from prob_psenn_tf.models.classifier import Classifier

    try:
        model = keras.models.load_model(file, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises many kinds, with the whole config in the message.
        cause = str(error).rpartition("Exception encountered: ")[2].partition("\n")[0][:300]
        if "Could not locate" in cause:
            cause = (
                f"{cause.partition('. ')[0]}. Name the module that defines it with `import`. It "
                "must be decorated with @keras.saving.register_keras_serializable()."
            )
        raise InputError(f"Cannot load {file}: {cause}") from error
    if not isinstance(model, Classifier):
        raise InputError(f"{file} holds a {type(model).__name__}. {_FIX}")
    model.check_weights()
    if (examples := Path(path, EXAMPLES).expanduser()).exists():
        model.reference.attach_examples(examples)
    return model


def model_file(path: str | os.PathLike[str]) -> Path:
    """Checks what it can without TensorFlow, which is slow to start."""
    file = Path(path).expanduser()
    if is_onnx(file):
        raise InputError(f"{file} can only predict. For anything else, pass its run's folder.")
    file = file / MODEL if file.is_dir() else file
    if not file.is_file():
        raise FileNotFoundError(f"There is no {file}. {_FIX}")
    try:
        with zipfile.ZipFile(file) as archive:
            archive.getinfo("model.weights.h5")  # Keras's other formats could hold pickles.
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{file} is not a whole Keras model. {_FIX}") from None
    return file
