"""Lists the images of a chosen labelling, with the splits, groups and masks that tables add."""

import collections
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.data import account
from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import folders, label_column, labels
from prob_psenn_tf.data.sources.labelling import Labelling
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.data.sources.split_names import split_in
from prob_psenn_tf.data.sources.tables import Table
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


class _Column(NamedTuple):
    """A value for each example, and the tables that gave them."""

    values: list[str]
    tables: Sequence[Table] = ()


def listed(
    root: Path,
    chosen: Labelling,
    every: Sequence[Table],
    columns: Columns,
    twins: Mapping[str, str | None],
) -> Listed:
    """Its account has the labelled images, the masks and these tables. `twins` are of masks."""
    if chosen.refusal:
        raise InputError(chosen.refusal)
    if not (ids := list(chosen.labels)):
        raise InputError("No image has a label. Give it a folder for each class, or add labels.")
    own = [table for table in every if table.name in chosen.tables]
    others = [table for table in every if table.name not in chosen.tables]
    class_names, indices = labels.classes_of(list(chosen.labels.values()))
    if chosen.is_by_folders:
        class_names = tuple(chosen.classes)
        indices = _indices(class_names, chosen.labels.values())
    splits, groups = _splits(chosen, own, others, columns), _groups(ids, own, others)
    if groups is None and columns.group_pattern is None and columns.group_column is None:
        for table in own:
            label_column.warn_of_groups(table, chosen)
        folders.warn_of_groups(chosen)
    embedded = {name: image for table in own for name, image in table.embedded.items()}
    masks = _masks(chosen, every, twins)

    uses = {table.name: ["labels"] for table in own}
    for role, column in (("splits", splits), ("groups", groups)):
        for table in column.tables if column else ():
            uses.setdefault(table.name, []).append(role)
    by_use = collections.defaultdict(list)
    for name, roles in uses.items():
        by_use[" and ".join(roles)].append(name)
    unused = [table.name for table in every if table.name not in uses]
    own_masks = sorted({*twins, *(mask for some in masks.values() for mask in some)} - set(ids))
    return Listed(
        [embedded[name] if name in embedded else root / name for name in ids],
        indices,
        class_names,
        np.array(ids),
        np.array(splits.values),
        labels.in_one_spelling(groups.values) if groups else None,
        None if embedded else root,
        masks=masks,
        account=(
            account.Entry(f"image(s), labelled by {chosen.source}", len(ids)),
            *account.used("mask(s), kept beside their images as regions", own_masks, True),
            *(
                e
                for use, names in by_use.items()
                for e in account.used(f"table(s) of {use}", names)
            ),
            *account.left_out("other table(s) of these images", unused),
            *account.left_out("other column(s)", _other_columns(chosen, own), False),
        ),
    )


def _other_columns(chosen: Labelling, own: Sequence[Table]) -> list[str]:
    """Those that could have held the classes, and do not."""
    titles = dict.fromkeys(title for table in own for title in table.free)
    used = str(chosen.settings.get("label_column", ""))
    return [title for title in titles if title not in (used, *used.split(","))]


def _indices(class_names: Sequence[str], own: Iterable[str]) -> np.ndarray:
    index_of = {name: index for index, name in enumerate(class_names)}
    return np.array([index_of[label] for label in own])


def _splits(
    chosen: Labelling, own: Sequence[Table], others: Sequence[Table], columns: Columns
) -> _Column:
    """From the labels' own tables or folders, or else from other tables, or the files' paths."""
    ids = list(chosen.labels)
    unsplit = _Column(["train"] * len(ids))
    if columns.split_column == NONE:
        return unsplit
    of_folders = [chosen.splits.get(name, "train") for name in ids]
    if set(of_folders) != {"train"} and not (columns.split_column and others):
        return _Column(of_folders)
    has_column = any(table.splits for table in own)
    if has_column or len(own) > 1:
        found = _by_file((table, _row_splits(table)) for table in own)
        homeless = [table.name for table in own if not (table.splits or table.own_split)]
        if (
            "train" in {table.own_split for table in own}
            and homeless
            and not _is_complete(ids, found)
        ):
            wanted = ",".join(table.name for table in own if table.name not in homeless)
            raise InputError(
                f"{some_of(homeless)} is of no split, and the other tables are. Put train, val or "
                f'test in its name, or pass `label_table="{wanted}"` to leave it out.'
            )
        default = "" if has_column else "train"
        values = _single(ids, found, default, "split", "split_column")
        if has_column or _divides(values):
            return _Column(values, [table for table in own if table.splits or table.own_split])
    with_column = [table for table in others if table.splits]
    for beside in (with_column, [table for table in others if table.own_split]):
        found = _by_file((table, _row_splits(table)) for table in beside)
        if _is_complete(ids, found) or (beside and columns.split_column):
            values = _single(ids, found, "", "split", "split_column")
            if _divides(values):
                return _Column(values, beside)
    return unsplit if chosen.is_by_folders else _of_paths(chosen, columns.split_names) or unsplit


def _row_splits(table: Table) -> list[str]:
    return table.splits or [table.own_split or ""] * len(table.files)


def _of_paths(chosen: Labelling, split_names: str | None) -> _Column | None:
    """The outermost level of folders that are all splits."""
    paths = [name.split("/")[:-1] for name in chosen.labels]
    for depth in range(min(map(len, paths))):
        homes = [split_in(path[depth], split_names) or "" for path in paths]
        if all(homes) and _divides(homes):
            return _Column(homes)
    return None


def _divides(splits: Sequence[str]) -> bool:
    return "train" in splits and len(set(splits)) > 1


def _groups(ids: Sequence[str], own: Sequence[Table], others: Sequence[Table]) -> _Column | None:
    """Another table's count only if it knows some of these images."""
    grouped = [table for table in own if table.group_title]
    known = set(ids)
    grouped = grouped or [t for t in others if t.group_title and not known.isdisjoint(t.files)]
    found = _by_file((table, table.groups) for table in grouped)
    return _Column(_single(ids, found, "", "group", "group_column"), grouped) if grouped else None


def _by_file(columns: Iterable[tuple[Table, Sequence[str]]]) -> dict[str, set[str]]:
    found = collections.defaultdict(set)
    for table, cells in columns:
        for file, cell in zip(table.files, cells, strict=True):
            if cell:
                found[file].add(cell)
    return dict(found)


def _is_complete(ids: Sequence[str], found: Mapping[str, set[str]]) -> bool:
    return all(len(found.get(name, ())) == 1 for name in ids)


def _single(
    ids: Sequence[str], found: Mapping[str, set[str]], default: str, role: str, flag: str
) -> list[str]:
    """Each image's one value. Without a `default`, an image that has none is refused."""
    turn_off = f'or pass `{flag}="{NONE}"`'
    for name in ids:
        if len(values := found.get(name, ())) > 1:
            both = some_of(sorted(values), " and ", 2)
            raise InputError(f"{name} has two {role}s, {both}. Remove one of its rows, {turn_off}.")
    if not default and (lacking := [name for name in ids if name not in found]):
        raise InputError(f"{some_of(lacking, most=3)} has no {role}. Fill it in, {turn_off}.")
    return [min(found.get(name, [default])) for name in ids]


def _masks(
    chosen: Labelling, every: Sequence[Table], twins: Mapping[str, str | None]
) -> dict[str, tuple[str, ...]]:
    """A file that is labelled itself is no mask."""
    pairs = {(twin, mask) for mask, twin in twins.items() if twin}
    pairs |= {(file, mask) for table in every for file, own in table.masks.items() for mask in own}
    masks = collections.defaultdict(list)
    for image, mask in sorted(pairs):
        if image in chosen.labels and mask not in chosen.labels:
            masks[image].append(mask)
    return {image: tuple(own) for image, own in masks.items()}
