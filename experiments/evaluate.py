"""Measures a trained model on one split, and with --output writes the review page for it.

  prob-psenn evaluate --checkpoint=my_run --dataset=my_images --output=report.html

It leads with the model's own held-out answers, which rest on more examples than a test split. The
images of a class that the model does not have are counted by how many of them it sets aside. A
model of one class gets its false alarms, and the share that it finds of each other class.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments.runs import checks, heartbeat, loading, one_class_report, report, store
from experiments.shell import cli, reviewing
from experiments.shell import flags as shared_flags
from experiments.studies.formats import DASH, number
from prob_psenn_tf import notices
from prob_psenn_tf.data import regions
from prob_psenn_tf.data.dataset import SPLITS, Dataset, Split, Uncorrected, joined
from prob_psenn_tf.decisions.abstention import lowest_rate
from prob_psenn_tf.decisions.calibration_set import UNKNOWN, CalibrationSet
from prob_psenn_tf.text import printable, some_of

if TYPE_CHECKING:
    from prob_psenn_tf.assessment import Assessment
    from prob_psenn_tf.models.classifier import Classifier
    from prob_psenn_tf.models.one_class import OneClass

FLAGS = flags.FLAGS

_USUAL_RATE = 0.05

Measured = tuple[list[str], Dataset, Split]
"""A report in words, its dataset, and the examples that its page shows."""


def define_flags() -> None:
    reviewing.define_flags(None)
    flags.DEFINE_enum("split", "test", [*SPLITS, "all"], "Use all for a folder of new images.")
    shared_flags.define_fields(["regions"])


def main(_: list[str]) -> None:
    output, model = FLAGS.output and reviewing.output(), shared_flags.model()
    record = loading.record_of(FLAGS.checkpoint)
    name = reviewing.dataset_name(record)
    from prob_psenn_tf.models.one_class import OneClass

    with heartbeat.beating():
        if isinstance(model, OneClass):
            lines, data, shown = _of_one_class(model, record, name)
        else:
            lines, data, shown = _of_classes(model, record, name)
        print(*map(printable, lines), sep="\n", flush=True)
        if output and len(shown):
            _write_page(model, data, shown, record, name)
            print(f"Report in {output}")


def _of_classes(model: "Classifier", record: store.Record | None, name: str) -> Measured:
    data = _with_regions(_dataset(model, record, name), record, name)
    label_of, examples = reviewing.model_labels(model, data), _examples(data)
    calibration = model.reference.fitted.calibration
    lines = report.of_held_out(calibration, model.class_names)
    is_unseen = FLAGS.split in ("test", "all")
    if is_unseen:
        is_new = reviewing.new_examples(model, examples.split)
        examples = examples.take(is_new)
        lines += report.left_out(int(np.sum(~is_new)))
    elif FLAGS.split == "train" or (calibration and calibration.out_of_fold):
        lines += ["The model trained on these images, so the figures flatter it."]

    is_known = label_of[examples.split.labels] != UNKNOWN
    known, unknown = examples.take(is_known), examples.split.take(~is_known)
    if is_known.any():
        inputs, ours = model.kind.prepared(known.split.images), _in_its_labels(known, label_of)
        assessment = model.assess(inputs, **shared_flags.promise())
        lines += _summary(assessment, ours, model.class_names)
        lines += _of_regions(model, ours.split, assessment) if is_unseen else []
    if len(unknown):
        lines += [_of_unknown(model, unknown, data.class_names)]
    lines += report.assumptions(examples.split.groups, bool(data.originals))
    return [*lines, *checks.of_training(model)], data, known.corrected()


def _of_one_class(model: "OneClass", record: store.Record | None, name: str) -> Measured:
    """Another dataset than the run's own is used whole, unless a split is named."""
    if FLAGS["split"].present or reviewing.is_own(record, name):
        data = _dataset(model, record, name)
    else:
        data = reviewing.unsplit_dataset(model, record, name)
    data = _with_regions(reviewing.with_normal_first(model, data), record, name)
    split = _examples(data).corrected()
    lines = one_class_report.of_held_out(model.reference.current(CalibrationSet))
    if FLAGS.split in ("test", "all"):
        is_new = reviewing.new_examples(model, split)
        split, lines = split.take(is_new), lines + report.left_out(int(np.sum(~is_new)))
    else:
        lines += ["The model trained on these images, so the figures flatter it."]
    with notices.muted():  # It is no news that defects are unlike the training data.
        assessment = model.assess(model.kind.prepared(split.images), **shared_flags.promise())
    lines += one_class_report.lines(model, split, data.class_names, assessment)
    return [*lines, *report.assumptions(split.groups, is_corrected=False)], data, split


def _with_regions(data: Dataset, record: store.Record | None, name: str) -> Dataset:
    """Those of --regions; or else the run's own, or the masks beside the images."""
    source = FLAGS.regions
    if source is None and record and reviewing.is_own(record, name):
        source = loading.regions_of(record)
    return regions.attached(data, source)


def _of_regions(model: "Classifier", split: Split, assessment: "Assessment") -> list[str]:
    from prob_psenn_tf.models.part_psenn import PartPSENN

    if not (isinstance(model, PartPSENN) and assessment.answers.matches) or split.regions is None:
        return []
    hits = model.region_hits(split, assessment.answers.matches)
    title = "How often the evidence lies inside the regions of these photos"
    return checks.of_regions(title, hits, model.class_names)


def _dataset(model: "Classifier", record: store.Record | None, name: str) -> Dataset:
    is_corrected = record is not None and "corrections" in record.content
    if FLAGS.split == "all" and not (is_corrected and reviewing.is_own(record, name)):
        return reviewing.unsplit_dataset(model, record, name)
    return reviewing.split_as_in_training(model, record, name)


def _examples(data: Dataset) -> Uncorrected:
    names = [name for name in SPLITS if FLAGS.split in (name, "all")]
    splits, corrections = zip(*map(data.uncorrected, names), strict=True)
    return Uncorrected(joined(splits), np.concatenate(corrections))


def _in_its_labels(examples: Uncorrected, label_of: np.ndarray) -> Uncorrected:
    split, corrections = examples
    relabelled = dataclasses.replace(split, labels=label_of[split.labels])
    return Uncorrected(relabelled, np.where(corrections >= 0, label_of[corrections], -1))


def _summary(
    assessment: "Assessment", examples: Uncorrected, names: Sequence[str]
) -> Iterator[str]:
    from prob_psenn_tf import metrics

    outcomes = report.Outcomes.of(examples, assessment.probabilities, assessment.labels)
    confusion = metrics.confusion_matrix(outcomes.labels, outcomes.answers, len(names))
    miscalibration = metrics.calibration_error(assessment.probabilities, outcomes.labels)
    yield f"Examples: {len(outcomes.labels):,}"
    yield from map(str, assessment.sensitivities)
    yield from report.lines("Accuracy", outcomes, names)
    yield f"Balanced accuracy: {np.nanmean(metrics.recall(confusion)):.2%}"
    yield f"Calibration error: {miscalibration:.2%}"
    yield from _decisions(assessment, outcomes, names)


def _decisions(
    assessment: "Assessment", outcomes: report.Outcomes, names: Sequence[str]
) -> Iterator[str]:
    from tabulate import tabulate

    right, groups, columns = outcomes.right, outcomes.groups, {"Class": names}
    members = [outcomes.labels == label for label in range(len(names))]
    if decision := assessment.decision:
        answered = ~decision.abstain
        yield f"Set aside: {decision.abstain.mean():.2%}"
        rest = report.figure(right[answered], groups[answered]) if answered.any() else DASH
        yield f"Accuracy on the rest: {rest}"
        columns["Set aside (%)"] = [_percent(decision.abstain[own]) for own in members]
        columns["Sensitivity on the rest (%)"] = [_percent(right[x & answered]) for x in members]
        if decision.error_rate:
            answered_as = (answered & (outcomes.answers == label) for label in range(len(names)))
            columns["Wrong as an answer (%)"] = [_percent(~right[own]) for own in answered_as]
    if assessment.shortlist is not None:
        covered = assessment.shortlist[np.arange(len(right)), outcomes.labels]
        yield f"Shortlists that hold the label: {report.figure(covered, groups)}"
        yield f"Classes on a shortlist: {assessment.shortlist.sum(axis=1).mean():.2f} on average"
        columns["On the shortlist (%)"] = [_percent(covered[own]) for own in members]
    if len(columns) > 1:
        yield tabulate(columns, "keys", disable_numparse=True)
    if decision and not decision.error_rate:
        yield (
            f"About {100 * decision.rate:g}% of ordinary images are set aside, over all classes "
            "together. That says nothing about how many of the other answers are wrong."
        )


def _of_unknown(model: "Classifier", split: Split, names: Sequence[str]) -> str:
    classes = some_of([names[label] for label in np.unique(split.labels)], most=8)
    start = f"Classes that the model does not have, and that count in no figure above: {classes}."
    if not (calibration := model.reference.fitted.calibration):
        return f"{start} It cannot set an image aside, so it gets all {len(split):,} of them wrong."
    promise = shared_flags.promise()
    if not {"abstain_rate", "error_rate"} & set(promise):
        promise["abstain_rate"] = max(_USUAL_RATE, lowest_rate(len(calibration.familiar)))
    with notices.muted():  # It is no news that these are unlike the training data.
        decision = model.assess(model.kind.prepared(split.images), **promise).decision
    assert decision
    rule = "--error_rate" if decision.error_rate else "--abstain_rate"
    setting = f"{rule}={decision.error_rate or decision.rate:g}"
    share = report.figure(decision.abstain, split.groups)
    return f"{start}\nOf their images, set aside at {setting}: {share}"


def _write_page(
    model: "Classifier", data: Dataset, split: Split, record: store.Record | None, name: str
) -> None:
    from prob_psenn_tf.review.findings import examine

    images = reviewing.collection(model, data, {FLAGS.split: split})
    inputs = model.kind.prepared(images.images)
    with notices.muted():
        found = examine(model, images, inputs, model.assess(inputs, **shared_flags.promise()))
    about = f"{reviewing.short(name)} ({FLAGS.split} images)"
    reviewing.write_page(found, about, record, data)


def _percent(marks: np.ndarray) -> str:
    return number(100 * marks.mean(), 1) if len(marks) else DASH


if __name__ == "__main__":
    cli.run(main, define_flags)
