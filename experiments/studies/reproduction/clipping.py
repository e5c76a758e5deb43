"""The table of what clipping INT is worth."""

import dataclasses
from collections.abc import Mapping

from experiments.runs.store import Record
from experiments.studies.formats import Summary, Table, dataset_title, plus_minus
from experiments.studies.reproduction import paper
from experiments.studies.reproduction.tables import model_title
from prob_psenn_tf.training.config import Config, ProbPSENNConfig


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
