"""Measures a trained model on one split, and with --output writes the review page for it.

prob-psenn evaluate --checkpoint=my_run --dataset=my_images --output=report.html
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments.runs import accuracy, heartbeat, loading
from experiments.shell import cli, reviewing
from experiments.shell import flags as shared_flags
from experiments.studies.formats import DASH, number
from prob_psenn_tf.data.dataset import unsplit
from prob_psenn_tf.text import printable

if TYPE_CHECKING:
    from prob_psenn_tf.assessment import Assessment
    from prob_psenn_tf.review.findings import Collection

FLAGS = flags.FLAGS

_SPLITS = ["train", "validation", "test"]


def define_flags() -> None:
    reviewing.define_flags(None)
    flags.DEFINE_enum("split", "test", [*_SPLITS, "all"], "Use all for a folder of new images.")


def main(_: list[str]) -> None:
    output, model = FLAGS.output and reviewing.output(), shared_flags.model()
    from prob_psenn_tf.review.findings import examine

    record = loading.record_of(FLAGS.checkpoint)
    name = reviewing.dataset_name(record)
    corrected = record is not None and "corrections" in record.content
    with heartbeat.beating():
        if FLAGS.split == "all" and not (corrected and reviewing.is_own(record, name)):
            data = reviewing.unsplit_dataset(model, record, name)
        else:
            data = reviewing.split_as_in_training(model, record, name)
        wanted = [split for split in _SPLITS if FLAGS.split in (split, "all")]
        if FLAGS.split == "all" and len(data.train):
            data = unsplit(data.class_names, data.splits.values())
        data, seen = reviewing.without_seen(model, data) if "test" in wanted else (data, ())
        images = reviewing.collection(model, data, {split: data.splits[split] for split in wanted})
        inputs = model.kind.prepared(images.images)
        assessment = model.assess(inputs, **shared_flags.promise())
        lines = *accuracy.left_out(len(seen)), *_summary(assessment, images, model.class_names)
        calibration = model.reference.fitted.calibration
        if FLAGS.split == "train" or (
            FLAGS.split == "validation" and calibration and calibration.out_of_fold
        ):
            print("The model trained on these images, so the figures flatter it.")
        print(*map(printable, lines), sep="\n", flush=True)
        if output:
            about = f"{reviewing.short(name)} ({FLAGS.split} images)"
            found = examine(model, images, inputs, assessment)
            reviewing.write_page(found, about, record, data.corrections)
            print(f"Report in {output}")


def _summary(assessment: "Assessment", images: "Collection", names: Sequence[str]) -> Iterator[str]:
    from tabulate import tabulate

    from prob_psenn_tf import metrics

    labels, groups = images.labels, images.groups
    assert labels is not None
    assert groups is not None
    correct = assessment.labels == labels
    members = [labels == label for label in range(len(names))]
    balanced = np.nanmean(
        metrics.recall(metrics.confusion_matrix(labels, assessment.labels, len(names)))
    )
    yield f"Images: {len(labels):,}"
    yield from accuracy.lines("Accuracy", correct, labels, groups, names)
    yield f"Balanced accuracy: {balanced:.2%}"
    yield f"Calibration error: {metrics.calibration_error(assessment.probabilities, labels):.2%}"
    columns = {
        "Class": names,
        "Images": [str(own.sum()) for own in members],
        "Recall (%)": [_percent(correct[own]) for own in members],
    }
    if decision := assessment.decision:
        answered = ~decision.abstain
        yield f"Set aside: {decision.abstain.mean():.2%}"
        rest = accuracy.figure(correct[answered], groups[answered]) if answered.any() else DASH
        yield f"Accuracy on the rest: {rest}"
        columns["Set aside (%)"] = [_percent(decision.abstain[own]) for own in members]
        columns["Recall on the rest (%)"] = [_percent(correct[own & answered]) for own in members]
        if decision.error_rate:
            answered_as = (answered & (assessment.labels == label) for label in range(len(names)))
            columns["Wrong as an answer (%)"] = [_percent(~correct[own]) for own in answered_as]
    if assessment.shortlist is not None:
        covered = assessment.shortlist[np.arange(len(labels)), labels]
        yield f"Shortlists that hold the label: {accuracy.figure(covered, groups)}"
        yield f"Classes on a shortlist: {assessment.shortlist.sum(axis=1).mean():.2f} on average"
        columns["On the shortlist (%)"] = [_percent(covered[own]) for own in members]
    if len(columns) > 3:
        yield tabulate(columns, "keys", disable_numparse=True)
    if decision and not decision.error_rate:
        yield (
            f"The threshold sets aside {100 * decision.rate:g}% of inputs like the held-out "
            "images, over all classes together. That bounds rejections, not errors."
        )


def _percent(flags: np.ndarray) -> str:
    return number(100 * flags.mean(), 1) if len(flags) else DASH


if __name__ == "__main__":
    cli.run(main, define_flags)
