"""The tables on the recommended preset: its results and its ablation."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.formats import Lines, Table, count, dataset_title
from experiments.studies.lines import in_order
from experiments.studies.reproduction import paper


class Variant(NamedTuple):
    title: str
    settings: dict[str, Any]


_NO_MIXTURES = {"components": 1, "fit_mixtures": False}
_UNREFINED = {**_NO_MIXTURES, "calibrate": False, "redraw": False}
_DIAGONAL = {"covariance": "diag"}
_SMALLER = {"latent_dim": 10}
_HEAVIER = {"rec_weight": 10.0, "int_weight": 0.05}

VARIANTS = {
    "preset": Variant("Nothing", {}),
    "autoencoder": Variant("The autoencoder", {"autoencoder": "cnn"}),
    "muon": Variant("Muon", {"optimizer": "adam"}),
    "schedule": Variant(
        "The schedule and weight decay",
        {"schedule": "constant", "learning_rate": 0.001, "weight_decay": 0.0},
    ),
    "distortion": Variant("Distortion", {"augment": False}),
    "degraded": Variant("Blur and noise", {"degraded": 0.0}),
    "covariance": Variant("Full covariance", _DIAGONAL),
    "latent_dim": Variant("l = 16", _SMALLER),
    "weights": Variant("Lighter REC and INT", _HEAVIER),
    "space": Variant("Covariance, l and weights together", _DIAGONAL | _SMALLER | _HEAVIER),
    "mixtures": Variant("Mixtures", _NO_MIXTURES),
    "em": Variant("EM: the mixtures are trained", {"fit_mixtures": False}),
    "calibration": Variant("Calibration", {"calibrate": False}),
    "redrawing": Variant("Redrawing", {"redraw": False}),
    "unrefined": Variant("All refining", _UNREFINED),
}
"""The preset; the paper's choice in place of each of its changes; and other ways to those ends."""

_ABLATION_COLUMNS = ("accuracy", "nll", "ece", "validity", "coverage", "kept_blur")
_DOUBTFUL = ("space", "calibration")
_CSV_NAMES = {"coverage": "coverage_all"}
_PICTURE_COLUMNS = ("kept_blur", "kept_jpeg", "kept_median", "patch_prototype", "patch_real")
_PICTURE_VARIANTS = ("preset", "unrefined")

_ROWS = (
    *("accuracy", "ece", "validity", "judge_accuracy", *_PICTURE_COLUMNS),
    *("counterfactual_model", "counterfactual_judge", "coverage", "set_aside"),
    *(f"auroc_novelty:{dataset}" for dataset in paper.DATASETS),
    "training_minutes",
)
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
        rows.append([comparison_tables.title(metric)])
        for dataset, own in runs.items():
            text, summary = comparison_tables.cell(own, metric)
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
    """The variants on the first line's dataset, the pictures on each, and doubts on the rest."""
    lines = in_order(lines, VARIANTS)
    main = lines[0]["label"]
    first = [line for line in lines if line["label"] == main]
    title = f"The recommended preset on {dataset_title(main)}, less one change"
    tables = [_variants("ablation", title, first, _ABLATION_COLUMNS, with_data=False)]
    if drawn := [line for line in lines if line["name"] in _PICTURE_VARIANTS]:
        title = "Do decoded prototypes owe their class to what can be seen?"
        tables += [_variants("pictures", title, drawn, _PICTURE_COLUMNS, with_data=True)]
    tried = {line["label"] for line in lines if line["name"] in _DOUBTFUL} - {main}
    if others := [x for x in lines if x["label"] in tried and x["name"] in ("preset", *_DOUBTFUL)]:
        title = "The doubtful changes, on other data"
        tables += [_variants("doubtful", title, others, _ABLATION_COLUMNS, with_data=True)]
    return tables


def _variants(
    name: str, title: str, lines: Lines, columns: Sequence[str], with_data: bool
) -> Table:
    rows, data = [], []
    for line in lines:
        place = [dataset_title(line["label"])] if with_data else []
        undone = VARIANTS[line["name"]].title
        rows.append([*place, undone, *(comparison_tables.cell([line], m)[0] for m in columns)])
        values = {_CSV_NAMES.get(m, m): line["metrics"].get(m) for m in columns}
        data.append({"undone": undone, **values, "dataset": line["label"]})
    header = [*(["Data"] if with_data else []), "Undone", *map(comparison_tables.title, columns)]
    lengths = " or ".join(dict.fromkeys(count(x["config"]["epochs"], "epoch") for x in lines))
    return Table(name, title, header, rows, data, [f"Validation split, one seed, {lengths}."])
