"""Trains one run through `fit`, and adds what a run has: checkpoints, a log and a record."""

import math
import sys
import time

import numpy as np

import prob_psenn_tf as pp
from experiments.runs import checks, environment, heartbeat, one_class_report, report, saving, store
from experiments.runs.checkpoint import Checkpoint
from prob_psenn_tf import notices
from prob_psenn_tf.data import NAMES, Dataset
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.models.one_class import OneClass
from prob_psenn_tf.models.protocols import MeasuresExplanations
from prob_psenn_tf.training import fitting
from prob_psenn_tf.training.callbacks import ToTensorBoard

_EXPLAINED = 500
"""How many validation images a model that can measure its explanations does so on."""

Tested = tuple[dict[str, float], dict[str, np.ndarray], list[str]]
"""A record's metrics, its outputs for each test example, and its report in words."""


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
    saving.save(model, run.folder)

    heartbeat.doing("testing")
    if isinstance(model, OneClass):
        metrics, outputs, words = _test_one_class(model, data)
    else:
        metrics, outputs, words = _test(run, model, data, checkpoint)
    metrics["training_seconds"] = round(seconds, 1)
    content = {
        **({"accuracies": words} if words else {}),
        **run.recipe(),
        **({"corrections": data.corrections} if data.corrections else {}),
        "metrics": metrics,
        "environment": {**provenance, "finished": time.strftime("%FT%TZ", time.gmtime())},
        "history": checkpoint.history,
    }
    store.write_record(run.folder, content, outputs)
    (run.folder / store.CHECKPOINT).unlink(missing_ok=True)


def _test(run: store.Run, model: pp.Classifier, data: Dataset, checkpoint: Checkpoint) -> Tested:
    test = data.uncorrected("test")
    assessment = model.assess(test.split.images)
    tested = report.Outcomes.of(test, assessment.probabilities, assessment.labels)
    outputs = {"labels": tested.labels, "probabilities": assessment.probabilities}
    outputs |= {"correct": tested.right, **assessment.scores}

    validation = _validation(model, data)
    metrics = {
        "test_accuracy": 100 * float(outputs["correct"].mean()),
        "validation_accuracy": round(100 * float(validation.right.mean()), 4),
        "parameters": sum(math.prod(weight.shape) for weight in model.trainable_weights),
    }
    if isinstance(model, MeasuresExplanations):
        metrics |= model.explanation_quality(data.validation.images[:_EXPLAINED])
    if isinstance(model, pp.ProbPSENN):
        if (agreement := model.explainer().agreement(assessment.answers.codes)) is not None:
            metrics["stand_in_agreement"] = 100 * agreement
        if fidelity := model.reference.fitted.fidelity:
            metrics["fidelity"] = fidelity.share
    words = [] if data.name in NAMES else _in_words(model, data, validation, tested)
    if run.config.reported_epoch == "best" and not run.config.is_cross_validated:
        # This replaces the weights of `model`, so all else is measured before it.
        (last := checkpoint.model).set_weights(checkpoint.best.last_weights)
        answers = last.run(last.call, model.kind.batch(test.split.images)).argmax(axis=1)
        metrics["last_test_accuracy"] = 100 * float(np.mean(answers == tested.labels))
        metrics["reported_epoch"] = int(np.argmax(checkpoint.history["val_accuracy"])) + 1
    return metrics, outputs, words


def _test_one_class(model: OneClass, data: Dataset) -> Tested:
    """An answer is right if it flags a defect, or passes a normal example."""
    test = data.test.take(~model.reference.current(Seen).among(data.test))
    with notices.muted():  # It is no news that defects are unlike the training data.
        assessment = model.assess(test.images)
    assert assessment.decision
    correct = assessment.decision.abstain == (test.labels > 0)
    outputs = {"labels": test.labels, "correct": correct, **assessment.scores}
    words = [
        *one_class_report.of_held_out(model.reference.current(CalibrationSet)),
        *report.left_out(len(data.test) - len(test)),
        *one_class_report.lines(model, test, data.class_names, assessment),
        *report.assumptions(data.train.groups, is_corrected=False),
    ]
    return {"test_accuracy": 100 * float(correct.sum() / max(len(test), 1))}, outputs, words


def _in_words(
    model: pp.Classifier, data: Dataset, validation: report.Outcomes, tested: report.Outcomes
) -> list[str]:
    """The user's own test split may hold copies of training images, which this leaves out."""
    test, fitted = data.uncorrected("test").split, model.reference.fitted
    is_new = ~fitted.seen.among(test) if fitted.seen else np.ones(len(test), bool)
    lines = report.of_held_out(fitted.calibration, data.class_names)
    if not (fitted.calibration and fitted.calibration.out_of_fold):
        lines += [f"Validation accuracy: {report.figure(validation.right, validation.groups)}"]
    return [
        *lines,
        *report.left_out(int(np.sum(~is_new))),
        *report.lines("Test accuracy", tested.take(is_new), data.class_names),
        *report.assumptions(data.train.groups, bool(data.originals)),
        *checks.of_training(model),
    ]


def _validation(model: pp.Classifier, data: Dataset) -> report.Outcomes:
    """The out-of-fold answers, or else those for the validation split."""
    if (calibration := model.reference.fitted.calibration) and calibration.out_of_fold:
        return report.Outcomes.held_out(calibration, model.num_classes)
    examples = data.uncorrected("validation")
    assessment = model.assess(examples.split.images)
    return report.Outcomes.of(examples, assessment.probabilities, assessment.labels)
