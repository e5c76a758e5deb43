"""A finished table, and how it is written as Markdown, CSV and LaTeX."""

import csv
import dataclasses
import io
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prob_psenn_tf import files
from prob_psenn_tf.text import byte_order_mark, csv_row

Lines = Sequence[dict[str, Any]]
"""What a verb has measured, one dict for each run or method."""

DASH = "\N{EN DASH}"

_DATASET_TITLES = {
    "mnist": "MNIST",
    "fashion_mnist": "Fashion-MNIST",
    "kmnist": "K-MNIST",
    "emnist": "EMNIST",
}


@dataclasses.dataclass(frozen=True)
class Table:
    """`header` and `rows` are for people. `data`, one dict per line of the CSV, is for programs."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    data: Sequence[Mapping[str, object]]
    notes: Sequence[str] = ()

    def markdown(self) -> str:
        from tabulate import tabulate

        header, *rows = ([_markdown(cell) for cell in row] for row in (self.header, *self.rows))
        body = tabulate(rows, header, "github", disable_numparse=True)
        return (
            "\n\n".join([f"**{_markdown(self.title)}**", body, *map(_markdown, self.notes)]) + "\n"
        )

    def latex(self) -> str:
        """A `table` environment. It needs the booktabs and graphicx packages."""
        from tabulate import tabulate

        header, *rows = ([_latex(cell) for cell in row] for row in (self.header, *self.rows))
        body = tabulate(rows, header, "latex_raw", disable_numparse=True)
        for rule in ("toprule", "midrule", "bottomrule"):
            body = body.replace("\\hline\n", f"\\{rule}\n", 1)
        notes = [f"\\par\\smallskip{{\\footnotesize {_latex(note)}}}" for note in self.notes]
        shrink = "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%"
        lines = ["\\begin{table}", "\\centering", f"\\caption{{{_latex(self.title)}}}", shrink]
        return "\n".join([*lines, body + "}", *notes, "\\end{table}\n"])

    def csv(self) -> str:
        return csv_text([self.data[0], *(line.values() for line in self.data)])

    def write(self, folder: Path) -> None:
        for suffix, text in (
            (".md", self.markdown()),
            (".csv", self.csv()),
            (".tex", self.latex()),
        ):
            files.write_text(folder / f"{self.name}{suffix}", text)


@dataclasses.dataclass(frozen=True)
class Summary:
    """The mean and sample standard deviation over seeds; `None` where there are too few."""

    mean: float | None
    std: float | None
    n: int

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Summary":
        known = [value for value in values if value is not None]
        mean = round(statistics.fmean(known), 6) if known else None
        return cls(mean, round(statistics.stdev(known), 6) if len(known) > 1 else None, len(known))

    def text(self, digits: int = 2) -> str:
        return f"{plus_minus(self.mean, self.std, digits)} (n={self.n})"


def plus_minus(mean: float | None, std: float | None, digits: int = 2) -> str:
    return DASH if mean is None else f"{number(mean, digits)} ± {number(std, digits)}"


def number(value: float | None, digits: int = 2) -> str:
    return DASH if value is None else f"{value:,.{digits}f}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def dataset_title(dataset: str) -> str:
    return _DATASET_TITLES.get(dataset, dataset)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(csv_row, rows))
    return byte_order_mark(text.getvalue()) + text.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"[\\|*`\[\]$]|<(?![= ])|(?<!\w)_|&(?=\S)", r"\\\g<0>", " ".join(text.split()))


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "±": r"$\pm$", "≤": r"$\le$", DASH: "--"}
    | {"↑": r"$\uparrow$", "↓": r"$\downarrow$"}
)


def _latex(text: str) -> str:
    return text.translate(_LATEX).replace(r"U\_E", "$U_E$")
