"""Finds the ways in which tables that name images may label them."""

import collections
import dataclasses
from collections.abc import Mapping, Sequence

from prob_psenn_tf import notices
from prob_psenn_tf.data.sources import labels, sheets, tables, titles
from prob_psenn_tf.data.sources.finder import is_number
from prob_psenn_tf.data.sources.labelling import Labelling
from prob_psenn_tf.data.sources.split_column import TRUTHS, is_true_or_false
from prob_psenn_tf.data.sources.tables import Table
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

Cells = Mapping[Table, Sequence[str]]
"""A label for each row of each table that has them. An empty one is missing."""

_MOST_DIFFERENT = 0.8
"""Of a column's cells, if it is to hold classes."""


def labellings(every: Sequence[Table], setting: str | None) -> list[Labelling]:
    """By the user's word, or else by a usual title, or else by any column whose cells repeat."""
    if setting is not None:
        return [dataclasses.replace(_as_set(every, setting), is_titled=True)]
    usual = {table: titles.usual(table.sheet.titles, titles.LABEL) for table in every}
    usual = {t: [x for x in own if x != t.group_title] for t, own in usual.items() if own}
    if usual and all(len(own) == 1 for own in usual.values()):  # Tables may differ in their titles.
        cells = {table: table.sheet.words(own[0]) for table, own in usual.items()}
        found = [_labelling(cells, next(iter(usual.values()))[0])]
    else:
        found = _by_titles(every, [title for own in usual.values() for title in own])
    if found := _distinct([one for one in found if one.labels or one.refusal]):
        return [dataclasses.replace(one, is_titled=True) for one in found]
    free = [title for table in every for title in table.free if not _is_a_size(table, title)]
    one_hot = _one_hot_titles(every)
    found = _by_titles(every, [title for title in free if title not in one_hot], only_classes=True)
    found += [_of_one_hot(every, one_hot)] if one_hot else []
    return _distinct(found)


def of_groups(every: Sequence[Table]) -> list[Labelling]:
    """A column titled "group" or "subject" may hold classes, if it has few values."""
    own = [table.group_title for table in every if table.group_title]
    found = _by_titles(every, titles.usual(own, {"group", "subject"}))
    return [one for one in found if 1 < len(one.classes) ** 2 <= len(one.labels)]


def warn_of_groups(table: Table, chosen: Labelling) -> None:
    """Of a column that may name what was photographed."""
    own = [chosen.labels.get(file, "") for file in table.files]
    for title in table.free:
        cells = table.sheet.words(title)
        kinds = len(set(cells))
        is_pure = len(set(zip(cells, own, strict=True))) < 1.2 * kinds
        if is_pure and 2 * len(set(own)) < kinds < 0.8 * len(cells):
            notices.warn(
                f"The column {title} repeats. If it names what was photographed, pass "
                f'`group_column="{title}"`, or the same thing will be trained on and tested.'
            )


def _as_set(every: Sequence[Table], setting: str) -> Labelling:
    if cells := _cells(every, setting):
        return _labelling(cells, setting)
    known = list(dict.fromkeys(title for table in every for title in table.sheet.titles))
    several = [titles.named(known, piece) for piece in setting.split(",")]
    if not all(several):
        raise titles.no_such_column(known, setting, "label_column")
    return _of_one_hot(every, list(filter(None, several)))


def _cells(every: Sequence[Table], title: str) -> Cells:
    own = {table: titles.named(table.sheet.titles, title) for table in every}
    return {table: table.sheet.words(own) for table, own in own.items() if own}


def _by_titles(
    every: Sequence[Table], candidates: Sequence[str], only_classes: bool = False
) -> list[Labelling]:
    columns = {title: _cells(every, title) for title in dict.fromkeys(candidates)}
    return [
        _labelling(cells, title)
        for title, cells in columns.items()
        if not only_classes or _may_be_classes(cells)
    ]


def _may_be_classes(cells: Cells) -> bool:
    pairs = {
        (file or row, label)
        for table, own in cells.items()
        for row, (file, label) in enumerate(zip(table.files, own, strict=True))
        if label
    }
    return 1 < len({label for _, label in pairs}) <= _MOST_DIFFERENT * len(pairs)


def _is_a_size(table: Table, title: str) -> bool:
    is_titled = titles.plain(title) in ("width", "height")
    return is_titled and all(map(is_number, filter(None, table.sheet.words(title))))


def _distinct(found: Sequence[Labelling]) -> list[Labelling]:
    """Of columns that divide the images alike, such as numbers and names, the one in words."""
    kept: list[Labelling] = []
    for one in sorted(found, key=lambda one: all(map(is_number, one.classes))):
        if not any(one.agrees_with(other) and other.agrees_with(one) for other in kept):
            kept.append(one)
    return kept


def _one_hot_titles(every: Sequence[Table]) -> list[str]:
    found = [t for table in every for t in table.free if is_true_or_false(table.sheet.words(t))]
    return list(dict.fromkeys(found)) if len(set(found)) > 1 else []


def _of_one_hot(every: Sequence[Table], classes: Sequence[str]) -> Labelling:
    cells, refusal = {}, None
    for table in every:
        if not (own := [title for title in classes if title in table.sheet.titles]):
            continue
        marked = [
            [title for title, cell in zip(own, row, strict=True) if TRUTHS.get(cell.lower())]
            for row in zip(*map(table.sheet.words, own), strict=True)
        ]
        cells[table] = [row[0] if row else labels.UNLABELLED for row in marked]
        if several := [row for row, marks in enumerate(marked) if len(marks) > 1]:
            refusal = _several_marks(table, several[0], marked[several[0]])
    labelling = _labelling(cells, ",".join(classes))
    return dataclasses.replace(labelling, refusal=refusal or labelling.refusal)


def _several_marks(table: Table, row: int, marks: Sequence[str]) -> str:
    return (
        f"{labels.SEVERAL}, and row {table.sheet.frame.index[row]} of {table.name} has "
        f"{' and '.join(marks[:3])}. Give each image one, or train on one column, as with "
        f'`label_column="{marks[0]}"`.'
    )


def _labelling(cells: Cells, title: str) -> Labelling:
    """A table in a deeper folder that labels the same images again is taken for a copy."""
    label_of: dict[str, str] = {}
    table_of: dict[str, Table] = {}
    used, refusals = [], []
    for table in sorted(cells, key=_depth):
        rows = [row for row, label in enumerate(cells[table]) if label]
        above = (table_of[table.files[row]] for row in rows if table.files[row] in table_of)
        if not rows or any(_depth(other) < _depth(table) for other in above):
            continue
        used.append(table)
        try:
            tables.check_found(table, rows)
            _check_last_column(table, cells[table])
        except InputError as error:
            refusals.append(str(error))
        for row in rows:
            if file := table.files[row]:
                label, first = cells[table][row], label_of.setdefault(file, cells[table][row])
                other = table_of.setdefault(file, table)
                if label != first and labels.meaning(label) != labels.meaning(first):
                    refusals.append(_contradiction(file, (first, label), other, table))
    names = tuple(table.name for table in used)
    column = "columns" if "," in title else f"column {title}"
    source = f"the {column} of {some_of(names, most=3)}"
    refusal = next(iter(refusals), None) or _in_two_cases(set(label_of.values()))
    return Labelling(label_of, source, {"label_column": title}, tables=names, refusal=refusal)


def _depth(table: Table) -> int:
    return table.name.count("/")


def _check_last_column(table: Table, cells: Sequence[str]) -> None:
    """A comma in a label that has no quotes puts the rest of it past the header's end."""
    *_, before, last = ["", *table.sheet.titles]
    is_past_the_end = last == sheets.untitled(len(table.sheet.titles) - 1)
    if (
        is_past_the_end
        and titles.usual([before], titles.LABEL)
        and cells is table.sheet.words(before)
    ):
        row = next((row for row, cell in enumerate(table.sheet.words(last)) if cell), None)
        if row is not None and table.sheet.words(last)[row] in cells:
            raise InputError(
                f"{labels.SEVERAL}, and row {table.sheet.frame.index[row]} of {table.name} has a "
                "second one, past the header's end. Give each image one label."
            )


def _contradiction(file: str, both: tuple[str, str], first: Table, second: Table) -> str:
    if first is second:
        return (
            f"{labels.SEVERAL}, and {file} has two rows in {first.name}: {both[0]!r} and "
            f"{both[1]!r}. Remove one."
        )
    return (
        f"{first.name} and {second.name} give {file} different labels. Pass "
        f'`label_table="{first.name}"` or `label_table="{second.name}"`.'
    )


def _in_two_cases(classes: set[str]) -> str | None:
    counts = collections.Counter(name.casefold() for name in set(map(labels.meaning, classes)))
    for name, count in counts.items():
        if count > 1:
            return f"The label {name!r} is written in more than one case. Choose one."
    return None
