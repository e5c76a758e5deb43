"""The tables on the INT floor: how a run without it can be kept safe, and what it is worth."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from experiments.reports import paper
from experiments.reports.formats import Table, dataset_title, number, plus_minus
from experiments.reports.tables import model_title
from experiments.runs.store import Record
from prob_psenn_tf.training.config import Config

_REMEDIES: dict[str, dict[str, Any]] = {
    "None": {},
    "--min_scale=0.05": {"min_scale": 0.05},
    "--scale_start=2": {"scale_start": 2.0},
}
_LATE = 10
"""The epochs, counted from the end, in which runs have been seen to fall apart."""


def trial(records: Mapping[Config, Record]) -> Table:
    """Validation figures alone, since a rule is chosen from them."""
    start = dataclasses.replace(paper.FAITHFUL["prob_psenn_l10_mlp"], dataset="fashion_mnist")
    rows, data = [], []
    for remedy, settings in _REMEDIES.items():
        if record := records.get(dataclasses.replace(start, **settings)):
            history = record.content["history"]
            accuracy = [100 * share for share in history["val_accuracy"]]
            figures = {
                "best": max(accuracy),
                "last": accuracy[-1],
                "worst_late": min(accuracy[-_LATE:]),
                "int": history["int"][-1],
            }
            rows.append([remedy, *map(number, figures.values())])
            data.append({"remedy": remedy} | {key: round(v, 6) for key, v in figures.items()})
    header = ["Change", "Best epoch", "Last epoch", f"Worst of the last {_LATE}", "Last INT"]
    note = "Validation accuracy (%) of the MLP (l=10) on Fashion-MNIST; seed 0, 30 epochs."
    return Table("collapse", "Late epochs without the floor", header, rows, data, [note])


def worth(table1: Table, records: Mapping[Config, Record]) -> Table:
    """Each cell of Table 1 that has also been run without the floor."""
    rows, data = [], []
    cells: Any = table1.data
    for cell in cells:
        name, dataset = cell["configuration"], cell["dataset"]
        if name.startswith("prob_psenn") and (
            record := records.get(dataclasses.replace(paper.FAITHFUL[name], dataset=dataset))
        ):
            keys = ("test_accuracy", "reported_epoch", "last_test_accuracy")
            accuracy, epoch, last = (round(record.metrics[key], 6) for key in keys)
            theirs, floored = (
                plus_minus(cell[f"{whose}mean"], cell[f"{whose}std"]) for whose in ("paper_", "")
            )
            ours = number(accuracy), str(epoch), number(last)
            rows.append([model_title(name), dataset_title(dataset), theirs, floored, *ours])
            data.append(cell | {"unfloored": accuracy, "epoch": epoch, "unfloored_last": last})
    header = ["Model", "Data", "Paper", "With the floor", "Without", "Its epoch", "Its last epoch"]
    note = "Test accuracy (%). With the floor: Table 1's runs. Without: seed 0."
    return Table("floor", "What the floor is worth", header, rows, data, [note])
