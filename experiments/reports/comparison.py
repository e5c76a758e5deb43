"""The tables of `compare`: one for each dataset, with a column for each model."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from experiments.reports.formats import Summary, Table, count, dataset_title, number, plus_minus

MODELS = {
    "prob_psenn": "Prob-PSENN",
    "psenn": "PSENN",
    "senn": "SENN",
    "black_box": "Black box",
}

# Title and decimals. A metric named "auroc_entropy:kmnist" is "auroc_entropy" against K-MNIST.
_ROWS = {
    "accuracy": ("Accuracy (%) ↑", 2),
    "nll": ("NLL ↓", 3),
    "ece": ("Expected calibration error (%) ↓", 2),
    "parameters": ("Parameters", 0),
    "training_minutes": ("Training time (min)", 1),
    "aurc_entropy": ("Risk-coverage area, by entropy (%) ↓", 3),
    "aurc_u_e": ("Risk-coverage area, by U_E (%) ↓", 3),
    "accuracy95_entropy": ("Accuracy at 95% coverage, by entropy (%) ↑", 2),
    "accuracy95_u_e": ("Accuracy at 95% coverage, by U_E (%) ↑", 2),
    "auroc_entropy": ("AUROC against {}, by entropy ↑", 3),
    "auroc_u_e": ("AUROC against {}, by U_E ↑", 3),
    "fpr95_entropy": ("FPR at 95% TPR against {}, by entropy (%) ↓", 1),
    "fpr95_u_e": ("FPR at 95% TPR against {}, by U_E (%) ↓", 1),
    "prototypes": ("Prototypes", 0),
    "classes_covered": ("Classes with a prototype", 0),
    "validity": ("Prototype validity (%) ↑", 1),
    "coverage_equal": ("Coverage, at PSENN's number of prototypes ↓", 3),
    "coverage_all": ("Coverage, with all prototypes ↓", 3),
}


def build(lines: Sequence[dict[str, Any]]) -> list[Table]:
    """Each line has a run's `config` and its `metrics`."""
    by_dataset: dict[str, list[dict[str, Any]]] = {}
    for line in lines:
        by_dataset.setdefault(line["label"], []).append(line)
    return [_table(label, group) for label, group in by_dataset.items()]


def _table(label: str, lines: Sequence[dict[str, Any]]) -> Table:
    runs = {model: [x for x in lines if x["config"]["model"] == model] for model in MODELS}
    measured = sorted({metric for line in lines for metric in line["metrics"]})
    rows, data = [], []
    for kind, (title, digits) in _ROWS.items():
        for metric in (m for m in measured if m.partition(":")[0] == kind):
            rows.append([title.format(dataset_title(metric.partition(":")[2]))])
            for model, own in runs.items():
                cell = Summary.of(run["metrics"].get(metric) for run in own)
                many = cell.n > 1
                text = (
                    plus_minus(cell.mean, cell.std, digits) if many else number(cell.mean, digits)
                )
                rows[-1].append(text if cell.n else "")
                data.append({"metric": metric, "model": model} | dataclasses.asdict(cell))

    epochs = ", ".join(f"{MODELS[m]} {own[0]['config']['epochs']}" for m, own in runs.items())
    note = (
        f"Test split, {count(len(runs['psenn']), 'seed')}. Epochs: {epochs}. Arrows point to "
        "better; a blank is something that the model does not have."
    )
    title = f"All models on {dataset_title(lines[0]['config']['dataset'])}"
    return Table(f"compare_{label}", title, ["", *MODELS.values()], rows, data, [note])
