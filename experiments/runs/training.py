"""Trains one run through `fit`, and adds what a run has: checkpoints, a log and a record."""

import math
import sys
import time

import numpy as np

import prob_psenn_tf as pp
from experiments.runs import accuracy, environment, heartbeat, store
from experiments.runs.checkpoint import Checkpoint
from prob_psenn_tf.data import NAMES, Dataset
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.protocols import MeasuresExplanations
from prob_psenn_tf.training import fitting
from prob_psenn_tf.training.callbacks import ToTensorBoard

_EXPLAINED = 500
"""How many validation images a model that can measure its explanations does so on."""


def train(run: store.Run, data: Dataset) -> None:
    """Leaves a model and a record in `run.folder`. The caller holds the run's lock."""
    if data.fingerprint() != run.fingerprint:
        raise InputError(f"{run.config.dataset} has changed since the sweep began. Start it again.")
    if strangers := [path.name for path in run.strangers()]:
        print(f"Setting aside {', '.join(strangers)}: damaged or changed.", file=sys.stderr)
        store.set_aside(run.folder, strangers)
    provenance = {"command": environment.command(run.config), **environment.describe()}
    checkpoint, started = Checkpoint(run), time.monotonic()
    heartbeat.doing("training")
    logs = [ToTensorBoard(run.folder / store.TENSORBOARD)] if run.setup.tensorboard else []
    if run.config.is_cross_validated:  # The cache keeps what is slow, so there is no checkpoint.
        model = fitting.train(run.config, data, verbose=0, callbacks=logs)
    else:
        callbacks = [*logs, checkpoint]
        model = fitting.train(
            run.config, data, resume=checkpoint.restore, verbose=0, callbacks=callbacks
        )
    seconds = time.monotonic() - started if run.config.is_cross_validated else checkpoint.seconds
    model.optimizer, model.compiled = None, False  # Its state would triple the file.
    model.save(run.folder / store.MODEL)
    model.reference.save_examples(run.folder / store.EXAMPLES)

    heartbeat.doing("testing")
    assessment, labels = model.assess(data.test.images), data.test.labels
    outputs = {"labels": labels, "probabilities": assessment.probabilities}
    outputs |= {"correct": assessment.labels == labels, **assessment.scores}
    accuracies = checkpoint.history.get("val_accuracy") or [_tried(model, data)[0].mean()]
    keeps_best = run.config.reported_epoch == "best" and not run.config.is_cross_validated
    validation = accuracies[epoch := int(np.argmax(accuracies)) if keeps_best else -1]
    if any(map(run.config.as_dict().get, ("fit_mixtures", "calibrate"))):  # They follow training.
        validation = np.mean(model.assess(data.validation.images).labels == data.validation.labels)
    metrics = {
        "test_accuracy": 100 * float(outputs["correct"].mean()),
        "validation_accuracy": round(100 * float(validation), 4),
        "parameters": sum(math.prod(weight.shape) for weight in model.trainable_weights),
        "training_seconds": round(seconds, 1),
    }
    if isinstance(model, MeasuresExplanations):
        metrics |= model.explanation_quality(data.validation.images[:_EXPLAINED])
    if isinstance(model, pp.ProbPSENN):
        if (agreement := model.explainer().agreement(assessment.answers.codes)) is not None:
            metrics["stand_in_agreement"] = 100 * agreement
        if fidelity := model.reference.fitted.fidelity:
            metrics["fidelity"] = fidelity.share
    words = {} if data.name in NAMES else {"accuracies": _in_words(model, data, assessment.labels)}
    if keeps_best:  # This replaces the weights of `model`, so all else is measured before it.
        (last := checkpoint.model).set_weights(checkpoint.best.last_weights)
        answers = last.run(last.call, model.kind.batch(data.test.images)).argmax(axis=1)
        metrics["last_test_accuracy"] = 100 * float(np.mean(answers == labels))
        metrics["reported_epoch"] = epoch + 1
    content = {
        **words,
        **run.recipe(),
        **({"corrections": data.corrections} if data.corrections else {}),
        "metrics": metrics,
        "environment": {**provenance, "finished": time.strftime("%FT%TZ", time.gmtime())},
        "history": checkpoint.history,
    }
    store.write_record(run.folder, content, outputs)
    (run.folder / store.CHECKPOINT).unlink(missing_ok=True)


def _in_words(model: pp.Classifier, data: Dataset, test_answers: np.ndarray) -> list[str]:
    """The user's own test split may hold copies of training images, which this leaves out."""
    test, seen, calibration = (
        data.test,
        model.reference.fitted.seen,
        model.reference.fitted.calibration,
    )
    title = "Cross-validated" if calibration and calibration.out_of_fold else "Validation"
    new = ~seen.among(test) if seen else np.ones(len(test), bool)
    columns = (test_answers == test.labels)[new], test.labels[new], test.groups[new]
    return [
        f"{title} accuracy: {accuracy.figure(*_tried(model, data))}",
        *accuracy.left_out(int(np.sum(~new))),
        *accuracy.lines("Test accuracy", *columns, data.class_names),
    ]


def _tried(model: pp.Classifier, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Whether each answer is right, and its group: out of fold, or else on the validation split."""
    if (calibration := model.reference.fitted.calibration) and calibration.out_of_fold:
        return calibration.right, calibration.groups
    assessment = model.assess(data.validation.images)
    return assessment.labels == data.validation.labels, data.validation.groups
