"""Trains one run through `fit`, and adds what a run has: checkpoints, a log and a record."""

import math
import os
import time

import numpy as np

import prob_psenn_tf as pp
from experiments.runs import environment, files, heartbeat, store
from experiments.runs.checkpoint import Checkpoint
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain import exemplars
from prob_psenn_tf.models.protocols import MeasuresExplanations

_EXPLAINED = 500
"""How many validation images a model that can measure its explanations does so on."""


def train(run: store.Run, data: Dataset, splitting: str = "usual") -> None:
    """Leaves a model and a record in `run.folder`. The caller holds the run's lock."""
    if data.fingerprint() != run.fingerprint:
        raise InputError(f"{run.config.dataset} has changed since the sweep began. Start it again.")
    files.remove_partial(run.folder)
    provenance = {"command": environment.command(run.config), **environment.describe()}
    checkpoint = Checkpoint(run)
    heartbeat.doing("preparing the model")
    model = pp.fit(
        data,
        preset="paper",
        verbose=0,
        callbacks=[checkpoint],
        resume=checkpoint.restore,
        tensorboard=run.folder / store.TENSORBOARD if run.setup.tensorboard else None,
        **run.config.as_dict(),
    )
    model.optimizer, model.compiled = None, False  # Its state would triple the file.
    with files.atomic(run.folder / store.MODEL) as temporary:
        model.save(temporary)

    heartbeat.doing("testing")
    said, labels = model.assess(data.test.images), data.test.labels
    outputs = {"labels": labels, "probabilities": said.probabilities}
    outputs |= {"correct": said.labels == labels, **said.scores}
    accuracies = checkpoint.history["val_accuracy"]
    epoch = int(np.argmax(accuracies)) if run.config.reported_epoch == "best" else -1
    validation = accuracies[epoch]
    if {"fit_mixtures", "calibrate"} & set(run.config.changes()):  # They follow the last epoch.
        validation = np.mean(model.assess(data.validation.images).labels == data.validation.labels)
    metrics = {
        "test_accuracy": 100 * float(outputs["correct"].mean()),
        "validation_accuracy": round(100 * float(validation), 4),
        "parameters": sum(math.prod(weight.shape) for weight in model.trainable_weights),
        "training_seconds": round(checkpoint.seconds, 1),
    }
    if isinstance(model, MeasuresExplanations):
        metrics |= model.explanation_quality(data.validation.images[:_EXPLAINED])
    if isinstance(model, pp.ProbPSENN) and model.shows_stand_ins:
        metrics["stand_in_agreement"] = 100 * exemplars.agreement(model, said.outputs["codes"])
    if isinstance(model, pp.ProbPSENN) and model.fidelity is not None:
        metrics["fidelity"] = model.fidelity
    if run.config.reported_epoch == "best":
        checkpoint.model.set_weights(checkpoint.best.last_weights)
        last = (
            checkpoint.model.run(checkpoint.model.call, model.inputs_from(data.test.images)).argmax(
                axis=1
            )
            == labels
        )
        metrics |= {"reported_epoch": epoch + 1, "last_test_accuracy": 100 * float(last.mean())}
    place = os.path.expanduser(run.config.dataset)
    content = {
        "identity": run.identity,
        "recipe": run.config.recipe,
        "config": run.config.as_dict(),
        "fingerprint": run.fingerprint,
        "splitting": splitting,
        **({"dataset_path": os.path.abspath(place)} if os.path.exists(place) else {}),
        **({"corrections": data.corrections} if data.corrections else {}),
        "metrics": metrics,
        "environment": {**provenance, "finished": time.strftime("%FT%TZ", time.gmtime())},
        "history": checkpoint.history,
    }
    store.write_record(run.folder, content, outputs)
    (run.folder / store.CHECKPOINT).unlink()
