"""The table of `photos`: a column for each dataset."""

import dataclasses
from collections.abc import Mapping

from experiments.studies.formats import Lines, Summary, Table, count, number, plus_minus

# Title and decimals.
_ROWS = {
    "accuracy": ("Accuracy (%) ↑", 1),
    "logistic": ("Logistic regression", 1),
    "whole": ("Our whole-image head", 1),
    "knn": ("5 nearest neighbours", 1),
    "ece": ("Expected calibration error (%) ↓", 1),
    "auroc": ("Novelty AUROC, against the hardest other dataset ↑", 3),
    "with_whole": ("Models that have the term for the whole photo (%)", 0),
    "parts": ("Parts", 0),
    "flagged": ("Parts flagged as lying on a mark ↓", 1),
    "by_a_measure": ("Flags for size, brightness or sharpness", 1),
    "boxed": ("Photos in which a part is found (%)", 0),
    "strongest_on_body": ("The strongest part is on the bird (%) ↑", 1),
    "shown_on_body": ("Parts shown that are on the bird (%) ↑", 1),
    "consistency": ("Consistency (%) ↑", 0),
    "on_defect": ("The strongest part is at the defect (%) ↑", 0),
    "on_defect_if_right": ("The same, where the answer is right and has a box (%) ↑", 0),
    "lost_part": ("Margin lost with the strongest part grey (%) ↑", 0),
    "lost_random": ("Margin lost with a random box grey (%)", 0),
    "int8": ("Accuracy in int8 (%)", 1),
    "int8_agrees": ("Its answers that float32 leaves the same (%) ↑", 1),
}

_SUSPECTS = {
    "suspects": ("Ours", 1),
    "cleanlab_self_confidence": ("cleanlab, self-confidence", 1),
    "cleanlab_normalized_margin": ("cleanlab, normalised margin", 1),
}

_HEADLINE = 2


def build(lines: Lines) -> list[Table]:
    runs = by_label(lines)
    rows, data = by_metric(_ROWS, runs)
    kinds = {
        "folds": "photos in three folds",
        "test": "test photos",
        "validation": "validation photos",
    }
    sizes = "; ".join(
        f"{x['label']}, {x['images']:,} {kinds[x['split']]}" for x, *_ in runs.values()
    )
    seeds = count(len(lines) // len(runs), "seed")
    spread = f"{lines[0]['backbone']}; mean ± standard deviation over {seeds}."
    note, found = f"{spread} On {sizes}.", "Changed labels among the 5% most suspect (%)"
    maps = f"Boxes are painted in {count(lines[0]['painted'], 'photo')} for each seed."
    title, header = "The photos preset", ["", *runs]
    short = rows[:_HEADLINE], data[: _HEADLINE * len(runs)]
    return [
        Table("photos", title, header, rows, data, [f"{note} {maps}"]),
        Table("photos_headline", title, header, *short, [note]),
        Table("suspects", found, header, *by_metric(_SUSPECTS, runs), [spread]),
    ]


def by_label(lines: Lines) -> dict[str, Lines]:
    return {line["label"]: [x for x in lines if x["label"] == line["label"]] for line in lines}


def by_metric(
    titles: dict[str, tuple[str, int]], runs: Mapping[str, Lines]
) -> tuple[list[list[str]], list[dict[str, object]]]:
    rows, data = [], []
    for metric, (title, digits) in titles.items():
        cells = {
            name: Summary.of(x["metrics"].get(metric) for x in own) for name, own in runs.items()
        }
        if any(s.n for s in cells.values()):
            texts = (
                plus_minus(s.mean, s.std, digits) if s.std else number(s.mean, digits) * bool(s.n)
                for s in cells.values()
            )
            rows.append([title, *texts])
            data += [
                {"metric": metric, "dataset": name, **dataclasses.asdict(s)}
                for name, s in cells.items()
            ]
    return rows, data
