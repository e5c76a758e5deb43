"""Renews a model's thresholds from labelled examples that it has never seen.

  prob-psenn calibrate --checkpoint=my_run --dataset=new_images --workdir=calibrated_run

It uses the whole dataset, and writes a new run folder. No weight and no probability changes.
"""

from pathlib import Path

from absl import flags

from experiments.runs import heartbeat, loading, one_class_report, report, saving, store
from experiments.shell import cli, reviewing
from experiments.shell import flags as shared_flags
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import printable

FLAGS = flags.FLAGS


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_dataset("The new labelled examples: a folder, a table or an .npz file.")
    flags.mark_flag_as_required("dataset")
    flags.DEFINE_string("workdir", "calibrated_run", "The folder for the calibrated model.")
    flags.DEFINE_boolean(
        "unseen", False, "Vouch that the examples are new, as a model's file alone cannot tell."
    )


def main(_: list[str]) -> None:
    folder = Path(FLAGS.workdir).expanduser()
    shared_flags.check_outside_datasets(folder, "workdir")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Choose another `workdir`.")
    model, record = shared_flags.model(), loading.record_of(FLAGS.checkpoint)
    from prob_psenn_tf.models.deciding import DecidingClassifier

    if not (isinstance(model, DecidingClassifier) and model.reference.fitted.calibration):
        raise InputError(
            'This model has no thresholds. Train a Prob-PSENN with `preset="recommended"`, or with '
            "`held_out=3000`."
        )
    with heartbeat.beating():
        data = reviewing.unsplit_dataset(model, record, FLAGS.dataset)
        if model.num_classes == 1:
            normal = reviewing.with_normal_first(model, data).test
            model.calibrate(normal.take(normal.labels == 0), unseen=FLAGS.unseen)
            lines = one_class_report.of_held_out(model.reference.current(CalibrationSet))
        else:
            model.calibrate(data, unseen=FLAGS.unseen)
            lines = report.of_held_out(model.reference.fitted.calibration, model.class_names)
        lines += report.assumptions(data.test.groups, is_corrected=False)
        saving.save(model, folder)
        if record:
            store.write_record(folder, record.content | {"accuracies": lines}, record.outputs)
    print(*map(printable, lines), f"Saved in {folder}", sep="\n")


if __name__ == "__main__":
    cli.run(main, define_flags)
