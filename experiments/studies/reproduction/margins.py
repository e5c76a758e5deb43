"""The table behind the paper's claims on accuracy: how far each Prob-PSENN is above PSENN."""

from typing import Any

from experiments.studies.formats import DASH, Table, dataset_title
from experiments.studies.reproduction import paper
from experiments.studies.reproduction.tables import model_title
from prob_psenn_tf.training.config import ProbPSENNConfig

_RIVALS = {"our PSENN": "mean", "the published PSENN": "paper_mean"}
"""The column of Table 1 that holds each one's accuracy."""


def build(table1: Table) -> Table:
    cells: dict[Any, Any] = {(c["configuration"], c["dataset"]): c for c in table1.data}
    models = [name for name, c in paper.CONFIGURATIONS.items() if isinstance(c, ProbPSENNConfig)]
    header = ["Model", "Minus"]
    for dataset in paper.DATASETS:
        header += [dataset_title(dataset), "Paper"]

    rows, data = [], []
    for rival, column in _RIVALS.items():
        for name in models:
            rows.append([model_title(name), rival])
            for dataset in paper.DATASETS:
                model, psenn = cells[name, dataset], cells[paper.BASELINE, dataset]
                margins = {
                    "margin": _minus(model["mean"], psenn[column]),
                    "paper_margin": _minus(model["paper_mean"], psenn["paper_mean"]),
                }
                rows[-1] += [DASH if gap is None else f"{gap:+z.2f}" for gap in margins.values()]
                data.append({"configuration": name, "minus": rival, "dataset": dataset} | margins)
    title = f"Test accuracy minus that of {model_title(paper.BASELINE)}, in points"
    note = "Differences of the means in Table 1, which gives each one's n."
    return Table("margins", title, header, rows, data, [note])


def _minus(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else round(first - second, 6)
