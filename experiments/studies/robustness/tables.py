"""The tables of `robustness`."""

from collections.abc import Iterator
from typing import Any

from experiments.studies.comparison.tables import MODELS as TITLES
from experiments.studies.formats import Lines, Table, count, dataset_title, number
from experiments.studies.lines import in_order

MODELS = ("prob_psenn", "recommended", "psenn", "senn", "black_box")

_ATTACKS = {
    "error": "Error",
    "unnoticed_error": "Unnoticed error",
    "reordered": "Reordered",
    "replaced": "Replaced",
    "contradicted": "Contradicted",
}

Row = tuple[dict[str, str], dict[str, float]]
"""What a row is of, and its percentages, each under its heading."""


def build(lines: Lines) -> list[Table]:
    lines = in_order(lines, MODELS)

    def changes(line: dict[str, Any], metric: str, attacked: bool) -> dict[str, float]:
        points = (p for p in line["metrics"]["changes"] if (p["change"] == "attack") == attacked)
        return {_heading(p["change"], p["level"]): p[metric] for p in points}

    def attack(line: dict[str, Any], name: str) -> dict[str, float]:
        points = (p for p in line["metrics"]["attacks"] if p["attack"] == name)
        return {_heading("attack", p["size"]): p["success"] for p in points}

    def unnoticed() -> Iterator[Row]:
        for line in lines:
            yield _of(line, Attack="blind"), changes(line, "unnoticed_error", True)
            yield _of(line, Attack="knowing"), attack(line, "unnoticed_error")

    explaining = [line for line in lines if attack(line, "reordered")]
    tables = {
        ("accuracy", "Accuracy (%) by the attack's size"): [
            (_of(line), changes(line, "accuracy", True)) for line in lines
        ],
        ("distortions", "Accuracy (%) on distorted images"): [
            (_of(line), changes(line, "accuracy", False)) for line in lines
        ],
        ("set_aside", "Distorted images that any alarm sets aside (%)"): [
            (_of(line), changes(line, "set_aside", False)) for line in lines
        ],
        ("unnoticed", "Wrong answers that are not set aside (%), by the attack's size"): list(
            unnoticed()
        ),
        ("explanations", "Explanations changed while the answer stays (%), by the attack's size"): [
            ({"Goal": _ATTACKS[name]} | _of(line), attack(line, name))
            for name in list(_ATTACKS)[2:]
            for line in explaining
        ],
        ("order", "Pairs of prototypes reordered (%) by distortions"): [
            (_of(line), changes(line, "reordered", False)) for line in explaining
        ],
    }
    built = [_table(*heading, rows, _note(lines)) for heading, rows in tables.items() if rows]
    return [*built, _strength(lines)]


def _of(line: dict[str, Any], **more: str) -> dict[str, str]:
    return {"Data": dataset_title(line["label"]), "Model": TITLES[line["name"]], **more}


def _heading(change: str, level: float) -> str:
    if not level:
        return "Unchanged"
    return f"{level}" if change == "attack" else f"{change.capitalize()} {level}"


def _note(lines: Lines) -> str:
    return f"{count(lines[0]['images'], 'test image')}, seed 0."


def _table(name: str, title: str, rows: list[Row], note: str) -> Table:
    cells = [[*of.values(), *(number(v, 1) for v in values.values())] for of, values in rows]
    data = [{**of, **values} for of, values in rows]
    return Table(f"robustness_{name}", title, list(data[0]), cells, data, [note])


def _strength(lines: Lines) -> Table:
    rows, data = [], []
    for line in lines:
        checked = {p["attack"]: p for p in line["metrics"]["attacks"] if "longer" in p}
        data += [_of(line) | point for point in checked.values()]
        cells = {
            name: f"{p['success']:.1f} to {p['longer']:.1f} at {p['size']}"
            for name, p in checked.items()
        }
        rows.append([*_of(line).values(), *(cells.get(name, "") for name in _ATTACKS)])
    title = f"Success (%) with {lines[0]['steps']} steps, and with more, at one size"
    header = [*_of(lines[0]), *_ATTACKS.values()]
    return Table("robustness_strength", title, header, rows, data, [_note(lines)])
