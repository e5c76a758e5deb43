"""Stores the lines that verbs such as `compare` and `benchmark` measure."""

import json
from collections.abc import Callable
from pathlib import Path

from experiments.reports import claims, comparison, photos, recommended
from experiments.reports.formats import Lines, Table, number
from experiments.runs import environment
from prob_psenn_tf import files

FORMAT_VERSION = 1


def _attributions(lines: Lines) -> list[Table]:
    header = ["Data", "Method", "Explains", "Features", "Its accuracy (%)"]
    header += ["Faithfulness ↑", "Instability ↓", "Relative instability ↓"]
    rows = [
        [x["data"], x["method"], x["explains"], str(x["features"]), number(x["accuracy"])]
        + [number(x[name], 3) for name in ("faithfulness", "instability", "relative_instability")]
        for x in lines
    ]
    sizes = ", ".join(dict.fromkeys(f"{x['examples']} of {x['data']}" for x in lines))
    samples = max(x["samples"] for x in lines)
    note = f"One seed. Means over test examples: {sizes}. LIME and SHAP draw {samples} masks."
    return [Table("attributions", "SENN beside post-hoc attributions", header, rows, lines, [note])]


def _benchmark(lines: Lines) -> list[Table]:
    columns = ("work", "ours", "baseline", "result")
    rows = [[x[column] for column in columns] for x in lines]
    data = [dict(zip(columns, row, strict=True)) for row in rows]
    return [Table("benchmark", "Speed", [c.capitalize() for c in columns], rows, data)]


TABLES: dict[str, Callable[[Lines], list[Table]]] = {
    "compare": comparison.build,
    "ablate": recommended.ablation,
    "claims": claims.build,
    "attributions": _attributions,
    "photos": photos.build,
    "benchmark": _benchmark,
}


def publish(name: str, lines: Lines, workdir: Path) -> None:
    """Prints the tables of `lines`, and writes them and NAME.json to the workdir."""
    content = {
        "format_version": FORMAT_VERSION,
        "environment": environment.describe(),
        "lines": lines,
    }
    files.write_text(workdir / f"{name}.json", json.dumps(content, indent=1) + "\n")
    for table in TABLES[name](lines):
        print(table.markdown())
        table.write(workdir / "tables")
    print(f"Written to {workdir / 'tables'}")


def merge(new: Path, old: Path) -> None:
    """Replaces `old`. Where each line is one model's, those that `new` has not measured stay.

    Weights are not published, so measuring those again would mean training them again.
    """
    content = json.loads(new.read_bytes())
    if old.exists() and old.stem in ("compare", "ablate", "claims"):
        before = json.loads(old.read_bytes())
        measured = {(line["label"], line["name"]) for line in content["lines"]}
        kept = [x for x in before["lines"] if (x["label"], x["name"]) not in measured]
        datasets = list(dict.fromkeys(x["label"] for x in before["lines"] + content["lines"]))
        lines = [{"environment": before["environment"], **x} for x in kept] + content["lines"]
        content["lines"] = sorted(lines, key=lambda line: datasets.index(line["label"]))
    files.write_text(old, json.dumps(content, indent=1) + "\n", force=True)  # It has been merged.


def read(path: Path) -> Lines:
    """The lines of a NAME.json that `publish` wrote."""
    return list(json.loads(path.read_bytes())["lines"])


def tables(path: Path) -> list[Table]:
    return TABLES[path.stem](read(path))
