"""Trains one run, from its checkpoint if it has one, and stores the result."""

import dataclasses
import math
import sys
import time
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from experiments.runs import checkpoint, environment, files, models, store
from experiments.runs.config import Config
from prob_psenn_tf import optimizers, sampling
from prob_psenn_tf.batching import in_batches
from prob_psenn_tf.classifier import Classifier
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.outputs import probabilities_and_uncertainties

_EXPLAINED = 500
"""How many validation images a model that can measure its explanations does so on."""


def train(run: store.Run, data: Dataset) -> None:
    """Leaves a model and a record in `run.folder`. The caller holds the run's lock."""
    if data.fingerprint() != run.fingerprint:
        raise ValueError(f"{run.config.dataset} has changed since the sweep began. Start it again.")
    files.remove_partial(run.folder)
    provenance = {"command": environment.command(run.config), **environment.describe()}
    data, held_out = without_held_out(run.config, data)
    trained = compiled_model(run.config, data)
    progress = _fit(run, trained, data)

    model = models.build(run.config, data)  # Not compiled, so the file holds no optimizer state.
    model.set_weights(progress.best_weights or trained.get_weights())
    accuracies = progress.history["val_accuracy"]
    epoch = int(np.argmax(accuracies)) if progress.best_weights else -1
    if hasattr(model, "fit_reference"):
        model.fit_reference(data.train.images, data.train.labels)
    if hasattr(model, "fit_novelty") and len(held_out):
        model.fit_novelty(data.train.images, data.train.labels, held_out=held_out.images)
    with files.atomic(run.folder / store.MODEL) as temporary:
        model.save(temporary)

    outputs = _outputs(model, data.test)
    quality = {}
    if hasattr(model, "explanation_quality"):
        quality = model.explanation_quality(data.validation.images[:_EXPLAINED])
    if progress.best_weights:
        last = in_batches(trained, data.test.images).argmax(axis=1) == data.test.labels
        quality |= {"reported_epoch": epoch + 1, "last_test_accuracy": 100 * float(last.mean())}
    content = {
        "identity": run.identity,
        "recipe": run.config.recipe,
        "config": run.config.as_dict(),
        "fingerprint": run.fingerprint,
        "metrics": {
            "test_accuracy": 100 * float(outputs["correct"].mean()),
            "validation_accuracy": round(100 * accuracies[epoch], 4),
            "parameters": sum(math.prod(weight.shape) for weight in model.trainable_weights),
            "training_seconds": round(progress.seconds, 1),
            **quality,
        },
        "environment": {**provenance, "finished": time.strftime("%FT%TZ", time.gmtime())},
        "history": progress.history,
    }
    store.write_record(run.folder, content, outputs)
    (run.folder / store.CHECKPOINT).unlink()


def without_held_out(config: Config, data: Dataset) -> tuple[Dataset, Split]:
    """The data that a run trains on, and the training images that it keeps back for abstention."""
    kept, held_out = sampling.hold_out(data.train, getattr(config, "held_out", 0))
    return dataclasses.replace(data, train=kept), held_out


def compiled_model(config: Config, data: Dataset) -> Classifier:
    keras.utils.set_random_seed(config.seed)
    model = models.build(config, data)
    rate: float | optimizers.Triangle = config.learning_rate
    if config.schedule == "triangle":
        rate = optimizers.Triangle(config.learning_rate, models.total_steps(config, data))
    name = getattr(config, "optimizer", "adam")
    # A metric given by name makes its variables inside the first step, which is then traced twice.
    accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
    model.compile(optimizers.build(model, name, rate, config.weight_decay), metrics=[accuracy])
    return model


def _outputs(model: Classifier, split: Split) -> dict[str, np.ndarray]:
    """What the model says about each example."""
    probabilities, uncertainties = probabilities_and_uncertainties(model, split.images)
    correct = probabilities.argmax(axis=1) == split.labels
    return {
        "labels": split.labels,
        "probabilities": probabilities,
        "correct": correct,
    } | uncertainties


def _fit(run: store.Run, model: Classifier, data: Dataset) -> checkpoint.Progress:
    config = run.config
    weights = np.ones(len(data.train), np.float32)
    if config.class_weight == "balanced":
        weights = sampling.balancing_weights(data.train.labels)
    with tf.device("CPU"):
        train = list(map(tf.constant, (*_arrays(data.train), weights)))
        unseen = list(map(tf.constant, _arrays(data.validation)))
    validation = sampling.batched(unseen, np.arange(len(data.validation)), config.batch_size)
    length = len(data.train)
    if config.min_steps is not None:  # A short last batch would upset batch normalisation.
        length = models.total_steps(config, data) // config.epochs * config.batch_size

    progress = checkpoint.restore(run, model)
    if progress.epochs:
        print(f"Resuming after epoch {progress.epochs}.", file=sys.stderr)
    for epoch in range(progress.epochs, config.epochs):
        started = time.monotonic()
        order = sampling.order(len(data.train), length, config.seed, epoch)
        history = model.fit(
            sampling.batched(train, order, config.batch_size),
            validation_data=validation,
            initial_epoch=epoch,
            epochs=epoch + 1,
            callbacks=[_StopIfNotFinite()],
            shuffle=False,
            verbose=0,
        ).history
        logs = {name: values[0] for name, values in history.items()}
        seconds = time.monotonic() - started
        progress = progress.after_epoch(logs, seconds)
        if config.reported_epoch == "best" and np.argmax(progress.history["val_accuracy"]) == epoch:
            progress = dataclasses.replace(progress, best_weights=tuple(model.get_weights()))
        checkpoint.save(run, model, progress)
        _report(progress.epochs, config.epochs, logs, seconds)
    return progress


def _arrays(split: Split) -> tuple[np.ndarray, np.ndarray]:
    return split.images, split.labels


def _report(done: int, total: int, logs: dict[str, float], seconds: float) -> None:
    shown = (name for name in logs if name == "val_accuracy" or not name.startswith("val_"))
    values = "  ".join(f"{name} {logs[name]:.4g}" for name in shown)
    line = f"Epoch {done}/{total}  {values}  ({seconds * (total - done) / 60:.1f} min left)"
    print(line, file=sys.stderr, flush=True)


class _StopIfNotFinite(keras.callbacks.Callback):
    """Checks after each step: one step later, the weights have spread a NaN to every term."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            terms = [name for name in self.model.term_weights if not math.isfinite(logs[name])]
            raise FloatingPointError(
                f"The loss is not finite in epoch {self.epoch + 1}, step {batch + 1}: "
                f"{', '.join(terms) or 'the weighted sum of its terms'}. "
                "Lower --learning_rate or the loss weights."
            )

    on_test_batch_end = on_train_batch_end
