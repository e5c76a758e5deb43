"""What `fit` does between steps and epochs."""

import importlib.util
import os
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.protocols import HasPrototypes

_PROTOTYPES_SHOWN = 12


class KeepBest(keras.callbacks.Callback):
    """Ends training with the weights of the first epoch of the highest validation accuracy."""

    def __init__(self) -> None:
        super().__init__()
        self.accuracy = -1.0
        self.weights: list[np.ndarray] = []
        self.last_weights: list[np.ndarray] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if (accuracy := round(logs.get("val_accuracy", -1.0), 6)) > self.accuracy:
            self.accuracy, self.weights = accuracy, self.model.get_weights()

    def on_train_end(self, logs: Any = None) -> None:
        self.last_weights = self.model.get_weights()
        self.model.set_weights(self.weights or self.last_weights)


class ToTensorBoard(keras.callbacks.Callback):
    """Logs each term after each epoch, and a sheet of prototypes with a row for each class."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        super().__init__()
        if not importlib.util.find_spec("tensorboard"):
            raise InputError("`tensorboard` needs TensorBoard: pip install '.[tensorboard]'.")
        self.writer = tf.summary.create_file_writer(os.fspath(folder))

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        with self.writer.as_default(step=epoch + 1):
            for name, value in logs.items():
                split = "validation" if name.startswith("val_") else "training"
                tf.summary.scalar(f"{split}/{name.removeprefix('val_')}", value)
            has_prototypes = isinstance(self.model, HasPrototypes)
            if has_prototypes and self.model.kind.is_drawn:
                tf.summary.image("prototypes", _sheet(self.model)[None])
        self.writer.flush()


def _sheet(model: Any) -> np.ndarray:
    from prob_psenn_tf.plots import galleries  # matplotlib is slow to import.

    images, labels = model.decoded_prototypes()
    black, white = model.kind.own_range
    rows = [images[labels == label][:_PROTOTYPES_SHOWN] for label in range(model.num_classes)]
    return (galleries.mosaic(rows, white) - black) / (white - black)
