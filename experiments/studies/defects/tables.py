"""The tables of `defects`."""

from experiments.studies.formats import Lines, Summary, Table, count, plus_minus

_CASES = {"none": "No regions", "five": "5 boxes a class", "all": "Every mask"}

_REGIONS = {
    "{}_inside": "The strongest part is inside the defect (%) ↑",
    "{}_beside": "It is within a patch of the defect (%) ↑",
    "{}_accuracy": "Accuracy (%) ↑",
    "tag_{}_accuracy": "Accuracy after an unmarked tag moves to the other classes (%) ↑",
}

_ONE_CLASS = {
    "auroc": "AUROC (%) ↑",
    "nearest_patch": "The same by the nearest good patch",
    "on_defect": "The box is within a patch of the defect (%) ↑",
    "alarms_0.05": "False alarms at 5% (%)",
    "found_0.05": "Defects found at 5% (%) ↑",
    "alarms_0.1": "False alarms at 10% (%)",
    "found_0.1": "Defects found at 10% (%) ↑",
    "left_out": "With classes, and one kind left out: AUROC (%) ↑",
}


def regions(lines: Lines) -> list[Table]:
    rows = [
        [title, *(_cell(lines, metric.format(case)) for case in _CASES)]
        for metric, title in _REGIONS.items()
    ]
    header = ["", *_CASES.values()]
    return [
        Table("regions", "What regions are worth", header, rows, _data(lines), _note(lines, "seed"))
    ]


def one_class(lines: Lines) -> list[Table]:
    rows = [[title, _cell(lines, metric)] for metric, title in _ONE_CLASS.items()]
    header = ["", lines[0]["label"]]
    return [Table("one_class", "One class", header, rows, _data(lines), _note(lines, "split"))]


def _cell(lines: Lines, metric: str) -> str:
    summary = Summary.of(line["metrics"].get(metric) for line in lines)
    return plus_minus(summary.mean, summary.std, 1)


def _data(lines: Lines) -> list[dict[str, object]]:
    return [{"seed": line["seed"], **line["metrics"]} for line in lines]


def _note(lines: Lines, noun: str) -> list[str]:
    return [f"{lines[0]['label']}; mean ± standard deviation over {count(len(lines), noun)}."]
