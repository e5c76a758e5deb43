"""The table of `photos`: a column for each dataset."""

import dataclasses
from collections.abc import Mapping

from experiments.studies.formats import Lines, Summary, Table, count, number, plus_minus

# Title and decimals. A metric named "auroc:trashnet" is "auroc" against that dataset.
_ROWS = {
    "accuracy": ("Accuracy (%) ↑", 1),
    "logistic": ("Logistic regression", 1),
    "knn": ("5 nearest neighbours", 1),
    "ece": ("Expected calibration error (%) ↓", 1),
    "agreement": ("Same answer from the photos shown (%) ↑", 1),
    "auroc": ("Novelty AUROC against {} ↑", 3),
    "auroc_left_out": ("Novelty AUROC, ten classes left out ↑", 3),
    "heat_map": ("Margin removed: heat map's top quarter (%) ↑", 0),
    "heat_centre": ("Margin removed: the centre (%)", 0),
    "heat_random": ("Margin removed: at random (%)", 0),
    "few_accuracy": ("5 photos a class: accuracy (%) ↑", 1),
    "few_logistic": ("5 photos a class: logistic regression", 1),
    "few_knn": ("5 photos a class: 5 nearest neighbours", 1),
    "few_ece": ("5 photos a class: calibration error (%) ↓", 1),
}

_SUSPECTS = {
    "suspects": ("Our suspicion", 1),
    "cleanlab_self_confidence": ("cleanlab, self-confidence", 1),
    "cleanlab_normalized_margin": ("cleanlab, normalised margin", 1),
}

_HEADLINE = 4


def build(lines: Lines) -> list[Table]:
    runs = {line["label"]: [x for x in lines if x["label"] == line["label"]] for line in lines}
    rows, data = _rows(_ROWS, runs)
    sizes = "; ".join(
        f"{x['label']}, {x['images']:,} {x['split']} images" for x, *_ in runs.values()
    )
    seeds = count(len(lines) // len(runs), "seed")
    spread = f"{lines[0]['backbone']}; mean ± standard deviation over {seeds}."
    note, found = f"{spread} On {sizes}.", "Changed labels among the 5% most suspect (%)"
    maps = (
        f"Heat maps: {count(lines[0]['heat_maps'], 'image')} for each seed, other ones each time."
    )
    title, header = "The photos preset", ["", *runs]
    short = rows[:_HEADLINE], data[: _HEADLINE * len(runs)]
    return [
        Table("photos", title, header, rows, data, [f"{note} {maps}"]),
        Table("photos_headline", title, header, *short, [note]),
        Table("suspects", found, header, *_rows(_SUSPECTS, runs), [spread]),
    ]


def _rows(
    titles: dict[str, tuple[str, int]], runs: Mapping[str, Lines]
) -> tuple[list[list[str]], list[dict[str, object]]]:
    measured = sorted({metric for own in runs.values() for x in own for metric in x["metrics"]})
    rows, data = [], []
    for kind, (title, digits) in titles.items():
        for metric in (m for m in measured if m.partition(":")[0] == kind):
            rows.append([title.format(metric.partition(":")[2])])
            for dataset, own in runs.items():
                s = Summary.of(x["metrics"].get(metric) for x in own)
                text = plus_minus(s.mean, s.std, digits) if s.std else number(s.mean, digits)
                rows[-1].append(text if s.n else "")
                data.append({"metric": metric, "dataset": dataset} | dataclasses.asdict(s))
    return rows, data
