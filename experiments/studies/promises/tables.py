"""The table of `promises`: a row for each case."""

from experiments.studies.formats import Lines, Table, number
from experiments.studies.lines import in_order
from experiments.studies.promises.cases import CASES

_COLUMNS = {
    "error_promised": ("Error rate: promised", 0),
    "error_broken": ("broken ↓", 1),
    "answered": ("Inputs answered ↑", 1),
    "coverage_promised": ("Coverage: promised", 0),
    "coverage": ("reached", 1),
    "sensitivity_promised": ("Sensitivity: promised", 0),
    "sensitivity_broken": ("broken ↓", 1),
    "sure_right": ("Right when above 0.9 ↑", 1),
}


def build(lines: Lines) -> list[Table]:
    rows, data = [], []
    for line in in_order(lines, CASES):
        figures, asked = line["metrics"], f"{100 * line['error_rate']:g}"
        cells = (number(figures.get(name), digits) for name, (_, digits) in _COLUMNS.items())
        rows.append([CASES[line["name"]].title, asked, *cells])
        data.append({"case": line["name"], **{name: figures.get(name) for name in _COLUMNS}})
    header = ["Case", "Error rate asked", *(title for title, _ in _COLUMNS.values())]
    draws = " or ".join(dict.fromkeys(str(line["draws"]) for line in lines))
    note = (
        f"In percent, over {draws} draws of the data. A coverage of 95% was asked, and a "
        "sensitivity of 90% for the last class. A promise that is not made is refused."
    )
    return [Table("untidy", "Promises on untidy data", header, rows, data, [note])]
