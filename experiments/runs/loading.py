"""Opens a trained model, given its run folder or its file."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.runs import runtime, store

if TYPE_CHECKING:
    from prob_psenn_tf.classifier import Classifier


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

    import baselines  # noqa: F401 - Importing registers its models with Keras.
    from prob_psenn_tf.classifier import Classifier

    try:
        model = keras.models.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises many kinds, with the whole config in the message.
        cause = str(error).rpartition("Exception encountered: ")[2].partition("\n")[0][:300]
        raise ValueError(f"Cannot load {path}: {cause}") from None
    if not isinstance(model, Classifier):
        raise ValueError(f"{path} holds a {type(model).__name__}. {fix}")
    return model


def check_abstention(model: "Classifier", rate: float | None) -> None:
    """Refuses an --abstain_rate that the model cannot honour, before any work is done."""
    if rate is None:
        return
    if not getattr(model, "has_novelty", False):
        raise ValueError(
            "--abstain_rate needs a Prob-PSENN with held-out scores. Train one with "
            "--preset=recommended, or with --held_out=3000."
        )
    from prob_psenn_tf.conformal import threshold

    threshold(model.held_out_novelty(), rate)
