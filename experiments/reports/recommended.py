"""The tables on the recommended preset: its results beside its targets, and its ablation."""

import dataclasses
from typing import Any

from experiments.reports import comparison, paper
from experiments.reports.formats import Lines, Table, count, dataset_title

UNDONE: dict[str, dict[str, Any]] = {
    "Nothing": {},
    "The autoencoder": {"autoencoder": "cnn"},
    "Muon": {"optimizer": "adam"},
    "The schedule and weight decay": {
        "schedule": "constant",
        "learning_rate": 0.001,
        "weight_decay": 0.0,
    },
    "Distortion": {"augment": False},
    "Full covariance": {"covariance": "diag"},
    "l = 16": {"latent_dim": 10},
    "Lighter REC and INT": {"rec_weight": 10.0, "int_weight": 0.05},
    "The cycle loss": {"cycle_weight": 0.0},
}
"""Each change of the preset, and the settings that put the paper's choice back."""

_ABLATION_COLUMNS = ("accuracy", "nll", "ece", "validity", "coverage_all")

# For MNIST, Fashion-MNIST and K-MNIST; `None` where there is none. Empty: the paper preset's.
_TARGETS: dict[str, tuple[str | None, ...]] = {
    "accuracy": ("99.4", "93.0", "97.5"),
    "ece": ("1", "2", "2"),
    "validity": ("97", "90", "90"),
    "coverage_equal": (),
    "coverage_all": (),
    "set_aside": ("4 to 6", "4 to 6", None),
    "auroc_novelty:mnist": (None, "0.99", "0.95"),
    "auroc_novelty:fashion_mnist": ("0.99", None, "0.95"),
    "auroc_novelty:kmnist": ("0.95", "0.95", None),
    "training_minutes": ("20", "20", "20"),
}
_HEADLINE = 3
"""The README shows this many of those rows."""


def results(lines: Lines) -> list[Table]:
    """From the lines of `compare`."""

    def own(name: str, dataset: str) -> Lines:
        return [x for x in lines if (x["name"], x["label"]) == (name, dataset)]

    rows, data = [], []
    for metric, targets in _TARGETS.items():
        rows.append([comparison.title(metric)])
        for index, dataset in enumerate(paper.DATASETS):
            text, summary = comparison.cell(own("recommended", dataset), metric)
            papers, _ = comparison.cell(own("prob_psenn", dataset), metric)
            target = targets[index] if targets else papers
            rows[-1] += [text, target or ""]
            line = {"metric": metric, "dataset": dataset, "target": target}
            data.append(line | dataclasses.asdict(summary))
    header = ["", *(title for name in paper.DATASETS for title in (dataset_title(name), "Target"))]
    seeds = count(len(own("recommended", paper.DATASETS[0])), "seed")
    note = f"Test split; mean ± standard deviation over {seeds}. Arrows point to better."
    title = "The recommended preset"
    short = [[row[0], *row[1::2]] for row in rows[:_HEADLINE]]
    short_data = data[: _HEADLINE * len(paper.DATASETS)]
    return [
        Table("recommended", title, header, rows, data, [note]),
        Table("recommended_headline", title, ["", *header[1::2]], short, short_data, [note]),
    ]


def ablation(lines: Lines) -> list[Table]:
    rows, data = [], []
    for line in lines:
        cells = [comparison.cell([line], metric)[0] for metric in _ABLATION_COLUMNS]
        rows.append([line["name"], *cells])
        data.append({"undone": line["name"]} | {m: line["metrics"][m] for m in _ABLATION_COLUMNS})
    config = lines[0]["config"]
    header = ["Undone", *map(comparison.title, _ABLATION_COLUMNS)]
    note = f"Validation split, one seed, {count(config['epochs'], 'epoch')}."
    title = f"The recommended preset on {dataset_title(config['dataset'])}, less one change"
    return [Table("ablation", title, header, rows, data, [note])]
