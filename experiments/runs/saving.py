"""Writes a model into its run folder, with all that stays beside it."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.runs import store
from prob_psenn_tf import files
from prob_psenn_tf.data.splits.grouping import JOINT
from prob_psenn_tf.decisions.calibration_set import UNKNOWN, CalibrationSet
from prob_psenn_tf.text import byte_order_mark, csv_row

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier


def save(model: "Classifier", folder: Path) -> None:
    model.optimizer, model.compiled = None, False  # Its state would triple the file.
    model.save(folder / store.MODEL)
    model.reference.save_examples(folder / store.EXAMPLES)
    if (calibration := model.reference.fitted.calibration) and calibration.count:
        rows = _rows(calibration, model.class_names)
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(csv_row, rows))
        files.write_text(
            folder / store.HELD_OUT, byte_order_mark(text.getvalue()) + text.getvalue()
        )


def _rows(calibration: CalibrationSet, names: Sequence[str]) -> Iterator[list[object]]:
    every_class = [f"p_{name}" for name in names[: calibration.probabilities.shape[1]]]
    yield ["file", "group", "label", "prediction", "probability", "novelty", "note", *every_class]
    answers, confidence = calibration.answers, calibration.confidence
    for row in calibration.ids.argsort():
        file, group = (
            x[row].decode(errors="surrogateescape")
            for x in (calibration.ids, calibration.group_names)
        )
        label = calibration.labels[row]
        notes = {
            "corrected": calibration.corrected[row],
            "could not be held out": calibration.seen[row],
            "unknown class": label == UNKNOWN,
        }
        yield [
            file,
            group.replace(JOINT, " + ") or calibration.groups[row],
            "" if label == UNKNOWN else names[label],
            names[answers[row]],
            f"{confidence[row]:.4f}",
            f"{calibration.novelty[row]:.4f}",
            "; ".join(note for note, applies in notes.items() if applies),
            *(f"{p:.6f}" for p in calibration.probabilities[row]),
        ]
