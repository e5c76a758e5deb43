"""The tables of `compare`: one for each dataset, with a column for each model."""

import dataclasses
from typing import Any

from experiments.studies.formats import (
    Lines,
    Summary,
    Table,
    count,
    dataset_title,
    number,
    plus_minus,
)
from experiments.studies.reproduction import paper
from experiments.studies.rows import own_rows
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import Config

MODELS = {
    "prob_psenn": "Prob-PSENN",
    "psenn": "PSENN",
    "senn": "SENN",
    "black_box": "Black box",
    "recommended": "Recommended",
    "recommended_black_box": "Its black box",
}

_FROM_TABLE1 = {"prob_psenn": "prob_psenn_l10_cnn", "psenn": paper.BASELINE}
_RECOMMENDED = {"recommended": "prob_psenn", "recommended_black_box": "black_box"}

# Title and decimals. A metric named "auroc_entropy:kmnist" is "auroc_entropy" against K-MNIST.
_ROWS = {
    "accuracy": ("Accuracy (%) ↑", 2),
    "nll": ("NLL ↓", 3),
    "ece": ("Expected calibration error (%) ↓", 2),
    "parameters": ("Parameters", 0),
    "training_minutes": ("Training time (min)", 1),
    "aurc_entropy": ("Risk-coverage area, by entropy (%) ↓", 3),
    "aurc_u_e": ("Risk-coverage area, by U_E (%) ↓", 3),
    "aurc_novelty": ("Risk-coverage area, by novelty (%) ↓", 3),
    "accuracy95_entropy": ("Accuracy at 95% coverage, by entropy (%) ↑", 2),
    "accuracy95_u_e": ("Accuracy at 95% coverage, by U_E (%) ↑", 2),
    "accuracy95_novelty": ("Accuracy at 95% coverage, by novelty (%) ↑", 2),
    "auroc_entropy": ("AUROC against {}, by entropy ↑", 3),
    "auroc_u_e": ("AUROC against {}, by U_E ↑", 3),
    "auroc_novelty": ("AUROC against {}, by novelty ↑", 3),
    "fpr95_entropy": ("FPR at 95% TPR against {}, by entropy (%) ↓", 1),
    "fpr95_u_e": ("FPR at 95% TPR against {}, by U_E (%) ↓", 1),
    "fpr95_novelty": ("FPR at 95% TPR against {}, by novelty (%) ↓", 1),
    "set_aside": ("Set aside at a rate of 5% (%)", 2),
    "accuracy_answered": ("Accuracy on the rest (%) ↑", 2),
    "foreign_set_aside": ("{} images set aside at that rate (%) ↑", 1),
    "prototypes": ("Prototypes", 0),
    "classes_covered": ("Classes with a prototype", 0),
    "validity": ("Prototype validity (%) ↑", 1),
    "judge_accuracy": ("The independent classifier's accuracy (%)", 1),
    "kept_blur": ("Class kept under blur (%) ↑", 1),
    "kept_jpeg": ("Class kept under JPEG (%) ↑", 1),
    "kept_median": ("Class kept under a median filter (%) ↑", 1),
    "patch_prototype": ("Pull of a prototype's patch (points) ↓", 1),
    "patch_real": ("Pull of a real image's patch (points)", 1),
    "counterfactual_model": ("Counterfactuals that the model accepts (%) ↑", 1),
    "counterfactual_judge": ("Counterfactuals that the independent classifier accepts (%) ↑", 1),
    "coverage": ("Coverage ↓", 3),
    "coverage_equal": ("Coverage of PSENN's classes, with as many prototypes ↓", 3),
    "coverage_all": ("Coverage of PSENN's classes, with all prototypes ↓", 3),
}


def config(column: str, **settings: Any) -> Config:
    """The run behind a column."""
    if column in own_rows():
        return dataclasses.replace(own_rows()[column], **settings)
    if column in _FROM_TABLE1:
        return dataclasses.replace(paper.CONFIGURATIONS[_FROM_TABLE1[column]], **settings)
    preset = "recommended" if column in _RECOMMENDED else "paper"
    return presets.resolve(
        {"model": _RECOMMENDED.get(column, column), "preset": preset, **settings}
    )


def title(metric: str) -> str:
    kind, _, dataset = metric.partition(":")
    return _ROWS[kind][0].format(dataset_title(dataset))


def cell(lines: Lines, metric: str) -> tuple[str, Summary]:
    """A metric over the seeds in `lines`, as text and as numbers."""
    summary = Summary.of(line["metrics"].get(metric) for line in lines)
    _, digits = _ROWS[metric.partition(":")[0]]
    if summary.std:
        return plus_minus(summary.mean, summary.std, digits), summary
    return number(summary.mean, digits) if summary.n else "", summary


def build(lines: Lines) -> list[Table]:
    """Each line has a column's `name`, a run's `config` and its `metrics`."""
    by_dataset: dict[str, list[dict[str, Any]]] = {}
    for line in lines:
        by_dataset.setdefault(line["label"], []).append(line)
    return [_table(label, group) for label, group in by_dataset.items()]


def _table(label: str, lines: Lines) -> Table:
    titles = MODELS | {x["name"]: x["name"] for x in lines if x["name"] not in MODELS}
    runs = {model: [x for x in lines if x["name"] == model] for model in titles}
    runs = {model: own for model, own in runs.items() if own}
    measured = sorted({metric for line in lines for metric in line["metrics"]})
    rows, data = [], []
    for kind in _ROWS:
        for metric in (m for m in measured if m.partition(":")[0] == kind):
            rows.append([title(metric)])
            for model, own in runs.items():
                text, summary = cell(own, metric)
                rows[-1].append(text)
                data.append({"metric": metric, "model": model} | dataclasses.asdict(summary))

    epochs = ", ".join(f"{titles[m]} {own[0]['config']['epochs']}" for m, own in runs.items())
    seeds = min(map(len, runs.values()))
    more = "".join(f" ({len(own)} for {titles[m]})" for m, own in runs.items() if len(own) > seeds)
    note = (
        f"Test split, {count(seeds, 'seed')}{more}. Epochs: {epochs}. Arrows point to better; a "
        "blank does not apply to the model, or was not measured."
    )
    heading = f"All models on {dataset_title(lines[0]['config']['dataset'])}"
    header = ["", *(titles[model] for model in runs)]
    return Table(f"compare_{label}", heading, header, rows, data, [note])
