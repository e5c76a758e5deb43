"""The tables on the recommended preset: its results and its ablation."""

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

_ROWS: tuple[str, ...] = (
    "accuracy",
    "ece",
    "validity",
    "coverage_equal",
    "coverage_all",
    "set_aside",
)
_ROWS += (*(f"auroc_novelty:{dataset}" for dataset in paper.DATASETS), "training_minutes")
_HEADLINE = 3
"""The README shows this many of those rows."""


def results(lines: Lines) -> list[Table]:
    """From the lines of `compare`."""

    runs = {
        dataset: [x for x in lines if (x["name"], x["label"]) == ("recommended", dataset)]
        for dataset in paper.DATASETS
    }
    rows, data = [], []
    for metric in _ROWS:
        rows.append([comparison.title(metric)])
        for dataset, own in runs.items():
            text, summary = comparison.cell(own, metric)
            rows[-1].append(text)
            data.append({"metric": metric, "dataset": dataset} | dataclasses.asdict(summary))
    header = ["", *map(dataset_title, runs)]
    seeds = count(len(runs[paper.DATASETS[0]]), "seed")
    note = f"Test split; mean ± standard deviation over {seeds}. Arrows point to better."
    title = "The recommended preset"
    short_data = data[: _HEADLINE * len(paper.DATASETS)]
    return [
        Table("recommended", title, header, rows, data, [note]),
        Table("recommended_headline", title, header, rows[:_HEADLINE], short_data, [note]),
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
