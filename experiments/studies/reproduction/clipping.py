"""The tables on clipping INT: what that is worth, and how a run without it can be kept safe."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from experiments.runs.store import Record
from experiments.studies.formats import Summary, Table, dataset_title, number, plus_minus
from experiments.studies.reproduction import paper
from experiments.studies.reproduction.tables import model_title
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

_REMEDIES: dict[str, dict[str, Any]] = {
    "None": {},
    "--min_scale=0.05": {"min_scale": 0.05},
    "--scale_start=2": {"scale_start": 2.0},
}
_LATE = 10
"""The epochs, counted from the end, in which runs have been seen to fall apart."""


def trial(records: Mapping[Config, Record]) -> Table:
    """Validation figures alone, since a rule is chosen from them."""
    start = dataclasses.replace(paper.CONFIGURATIONS["prob_psenn_l10_mlp"], dataset="fashion_mnist")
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
    return Table("collapse", "Late epochs without clipping", header, rows, data, [note])


def worth(records: Mapping[Config, Record]) -> Table:
    """Table 1's Prob-PSENNs with INT clipped, and without at their best and last epoch."""
    columns = {
        "Clipped: last epoch": (paper.CLIPPED, "test_accuracy"),
        "Not clipped: best epoch": ({}, "test_accuracy"),
        "Not clipped: last epoch": ({}, "last_test_accuracy"),
    }
    rows, data = [], []
    for (row, dataset), published in paper.published().items():
        name = row.configuration
        if row.table == 1 and isinstance(paper.CONFIGURATIONS[name], ProbPSENNConfig):
            rows.append([model_title(name), dataset_title(dataset), plus_minus(*published)])
            for column, (settings, metric) in columns.items():
                seeds = (paper.Protocol().config(name, dataset, s) for s in range(paper.SEEDS))
                configs = (dataclasses.replace(config, **settings) for config in seeds)
                ours = Summary.of(records[c].metrics[metric] for c in configs if c in records)
                rows[-1].append(ours.text())
                cell = {"configuration": name, "dataset": dataset, "runs": column}
                data.append(cell | dataclasses.asdict(ours))
    note = "Test accuracy (%), as mean ± standard deviation over n seeds."
    header = ["Model", "Data", "Paper", *columns]
    return Table("clipping", "What clipping INT is worth", header, rows, data, [note])
