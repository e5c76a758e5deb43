"""Lists a folder of images: chooses between its folders and its tables, or refuses to guess."""

import dataclasses
import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from prob_psenn_tf.data import account
from prob_psenn_tf.data.account import Account
from prob_psenn_tf.data.request import NONE, UNSPLIT, Columns, Request
from prob_psenn_tf.data.sources import (
    examples,
    folders,
    gathering,
    inventory,
    label_column,
    labelling,
    labels,
    layout,
    masks,
    normal,
    sheets,
    tables,
    titles,
    vector_tables,
)
from prob_psenn_tf.data.sources.gathering import Gathered
from prob_psenn_tf.data.sources.inventory import Inventory
from prob_psenn_tf.data.sources.labelling import Labelling
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.data.sources.masks import Masks
from prob_psenn_tf.data.sources.split_names import as_a_setting, split_in
from prob_psenn_tf.data.sources.tables import Table
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


def of_table(path: Path, request: Request) -> Listed:
    """Its files are looked for in its folder and below."""
    if request.columns.label_table is not None:
        raise InputError("It is a table already. Leave out `label_table`.")
    if request.columns.file_column == NONE:
        return _of_vectors(sheets.read(path, path.name), request)
    columns = dataclasses.replace(request.columns, label_table=path.name)
    return of_folder(path.parent, dataclasses.replace(request, columns=columns))


def of_folder(root: Path, request: Request) -> Listed:
    columns, found = request.columns, inventory.of(root := Path(os.path.abspath(root)))
    if not request.conventions.finds_tables and columns.label_table is None:
        columns = dataclasses.replace(columns, label_table=NONE)
    its_masks = masks.find(root, found.images, columns.mask_pattern)
    gathered = gathering.gather(found, list(its_masks.twins), columns)
    if columns.label_table not in (None, NONE) and not (gathered.tables or gathered.unread):
        return _of_vectors(gathered.without_images, request)
    in_tables = {m: file for t in gathered.tables for file, own in t.masks.items() for m in own}
    its_masks = dataclasses.replace(its_masks, twins=its_masks.twins | in_tables)
    try:
        _check_settings(gathered, columns)
        chosen = _choice(found, its_masks, gathered, dataclasses.replace(request, columns=columns))
    except InputError as error:
        is_clear = gathered.tables or gathered.unread or "\n" in str(error)
        hint = "" if is_clear else _hint(found, its_masks, gathered)
        raise InputError(f"{error}{hint}") from None
    listed = examples.listed(root, chosen, gathered.tables, columns, its_masks.twins)
    if not chosen.is_by_folders:
        _check_single(listed, request)
    if not (request.splits == UNSPLIT or request.known_classes or columns.split_column == NONE):
        _check_no_split_is_lost(listed, chosen, gathered.tables, columns)
    used = {*chosen.labels, *its_masks.twins}
    embedded = [name for table in gathered.tables for name in table.embedded]
    unlabelled = [name for name in (*found.images, *embedded) if name not in used]
    entries: Account = (
        *listed.account,
        *account.left_out(f"image(s) {_why_unused(chosen)}", unlabelled),
        *gathered.account_of_others(chosen.is_by_folders),
        *found.account_of_others(chosen.is_by_folders),
    )
    return dataclasses.replace(listed, account=entries)


def _why_unused(chosen: Labelling) -> str:
    has_splits = chosen.is_by_folders and any(
        split_in(folder) for folder in next(iter(chosen.labels)).split("/")[:-1]
    )
    return "without a label" + ", or outside the splits that `split_names` names" * has_splits


def own_splits(root: Path) -> dict[str, str]:
    """The split folder that each image is in. Empty if there are none, or only one."""
    try:
        places = layout.of(inventory.of(root).images).places
    except InputError:  # A table's files may lie in any folders.
        return {}
    homes = {name: place.split for name, place in places.items()}
    return homes if len(set(homes.values())) > 1 else {}


def _of_vectors(every: Sequence[sheets.Sheet], request: Request) -> Listed:
    if len(filled := [sheet for sheet in every if len(sheet.frame)]) != 1:
        names = some_of([sheet.name for sheet in every])
        raise InputError(f"No row of {names} names an image. Give it a column of files.")
    listed = vector_tables.listed(filled[0], request.columns, request.vector_columns)
    _check_single(listed, request)
    return listed


def _check_no_split_is_lost(
    listed: Listed, chosen: Labelling, every: Sequence[Table], columns: Columns
) -> None:
    """Tables that share the images out may be splits, whatever they are called."""
    homes = set(listed.splits)
    if columns.split_names is not None and not {"train", "test"} <= homes:
        raise InputError("No folders, tables or cells are called as `split_names` says. Check it.")
    if columns.split_names is not None:
        return
    some = [table for table in every if len(set(table.files) - {""}) < len(listed.ids)]
    shares = [set(table.files) & set(chosen.labels) for table in some]
    is_divided = len(some) in (2, 3) and sum(map(len, shares)) == len(set().union(*shares))
    are_shards = all(table.own_split == "train" for table in some)
    if (
        homes == {"train"}
        and is_divided
        and sum(map(len, shares)) == len(listed.ids)
        and not are_shards
    ):
        names = [posixpath.basename(table.name) for table in some]
        raise InputError(
            f"{some_of(names, ' and ')} share its images out. If they are its splits, pass "
            f'{as_a_setting(names)}. To have them split anew, pass `split_column="{NONE}"`.'
        )


def _check_single(listed: Listed, request: Request) -> None:
    if not set(listed.class_names) <= set(request.known_classes):
        labels.check_single(listed.class_names)


def _check_settings(gathered: Gathered, columns: Columns) -> None:
    if gathered.tables:
        return tables.check_settings([table.sheet for table in gathered.tables], columns)
    named = (columns.file_column, columns.label_column, columns.group_column, columns.split_column)
    if set(named) - {None, NONE}:
        for cause in gathered.unread.values():
            raise InputError(cause)
        raise InputError("No table in it has those columns and names its images. Check them.")


def _choice(found: Inventory, its_masks: Masks, gathered: Gathered, request: Request) -> Labelling:
    columns, every = request.columns, gathered.tables
    is_named = columns.label_table not in (None, NONE)
    wants_folders = columns.label_column == NONE or columns.class_level is not None
    wants_table = not wants_folders and (is_named or columns.label_column is not None)
    by_tables = [] if wants_folders else label_column.labellings(every, columns.label_column)
    by_folders, empty, obstacle = _by_folders(found, its_masks, columns)
    if whole := _all_normal(found, its_masks, [*by_folders, *by_tables], columns):
        return whole
    if not (every or obstacle or empty) and (flat := _flat(found, its_masks, gathered, request)):
        return flat
    if is_named and wants_folders:
        by_folders = [_within(one, every) for one in by_folders]

    completed = [own for one in by_folders for t in by_tables if (own := _completed(one, t))]
    if len(completed) == 1:
        fitting = completed
    elif wants_table or (by_tables and not any(map(_has_classes, by_folders))):
        fitting = by_tables
    else:
        fitting = _rivals(by_folders, by_tables, every)
    guesses = [] if by_tables or wants_folders else label_column.of_groups(every)
    guesses = [g for g in guesses if not any(map(g.agrees_with, by_folders))]
    known = labelling.of_known_classes([*fitting, *guesses], request.known_classes)
    if not known and (len(fitting) > 1 or guesses):
        usable = [one for one in fitting if not one.is_by_folders or _has_classes(one)]
        raise labelling.undecided([*usable, *guesses])
    if not (fitting or known):
        raise _no_labels(every) if every or not obstacle else obstacle
    chosen = known or fitting[0]

    if not (known or wants_folders):
        _check_nothing_is_skipped(chosen, gathered, found)
    if chosen.is_by_folders:
        if its_masks.doubtful and not (known or completed):
            raise _masks_or_drawings(its_masks)
        if request.splits != UNSPLIT:
            if every and not (wants_folders or columns.normal or _has_classes(chosen)):
                raise _no_labels(every)
            if not (columns.normal or _has_classes(chosen) or empty) and chosen.labels:
                _check_one_class(chosen, found, its_masks, gathered)
            folders.check(chosen, empty)
    return chosen


def _all_normal(
    found: Inventory, its_masks: Masks, others: Sequence[Labelling], columns: Columns
) -> Labelling | None:
    """If `normal` names no class: the images in any folder of that name, or those in no class's."""
    name = columns.normal
    if name is None or any(normal.is_among(name, one.classes) for one in others):
        return None
    images = [file for file in found.images if file not in its_masks.twins]
    folders_of = {file: file.split("/")[:-1] for file in images}
    homes = {
        file: next(filter(None, (split_in(x, columns.split_names) for x in own)), "train")
        for file, own in folders_of.items()
    }
    chosen = [x for x in images if normal.is_among(name, [found.root.name, *folders_of[x]])]
    has_no_classes = all(split_in(x) for own in folders_of.values() for x in own)
    if not chosen and has_no_classes and not any(len(one.classes) > 1 for one in others):
        chosen = [file for file in images if homes[file] == "train"]
    if not chosen:
        return None
    splits = {file: homes[file] for file in chosen}
    return Labelling(dict.fromkeys(chosen, name), "`normal`", {}, splits, is_by_folders=True)


def _flat(
    found: Inventory, its_masks: Masks, gathered: Gathered, request: Request
) -> Labelling | None:
    """Images that all lie in the dataset's own folder are one class, which that folder names."""
    images = [name for name in found.images if name not in its_masks.twins]
    if not images or any("/" in name for name in images):
        return None
    is_for_one_class = len(request.known_classes) == 1
    if request.known_classes and not is_for_one_class:
        return None
    name = found.root.name
    splits = dict.fromkeys(images, "train")
    flat = Labelling(
        dict.fromkeys(images, name), "the folder's name", {}, splits, is_by_folders=True
    )
    if not is_for_one_class:
        _check_one_class(flat, found, its_masks, gathered)
    return flat


def _check_one_class(
    chosen: Labelling, found: Inventory, its_masks: Masks, gathered: Gathered
) -> None:
    """One class may be all that is left of a layout that was not understood."""
    trained = [name for name in chosen.labels if chosen.splits[name] == "train"]
    unlabelled = [x for x in found.images if x not in chosen.labels and x not in its_masks.twins]
    tables = [*gathered.unread, *(sheet.name for sheet in gathered.without_images)]
    notes = [
        name for name in tables if name.lower().endswith(".txt") and name not in gathered.unread
    ]
    unread = [name for name in (*tables, *found.may_hold_labels) if name not in notes]
    if len({posixpath.dirname(name) for name in trained}) > 1 or len(unlabelled) > len(trained):
        raise InputError(
            f"It has only one class folder, {chosen.labels[trained[0]]!r}, and other folders or "
            "images besides. Give it one folder for each class. If that one holds normal images "
            f'alone, pass `normal="{chosen.labels[trained[0]]}"`.'
        )
    normal.check_unlabelled(trained, unread)


def _by_folders(
    found: Inventory, its_masks: Masks, columns: Columns
) -> tuple[list[Labelling], list[str], InputError | None]:
    """Also the classes without an image, and why the folders cannot be classes, if so."""
    images = [name for name in found.images if name not in its_masks.twins]
    explained: set[str] = set()
    for name in (*found.images, *found.documents):
        while (name := posixpath.dirname(name)) and name not in explained:
            explained.add(name)
    try:
        empty = [folder for folder in found.folders if folder not in explained]
        own = layout.of(images, empty, columns.split_names)
    except InputError as error:
        return [], [], error
    empty = own.empty if columns.class_level in (None, 1) else []
    return folders.labellings(own, columns.class_level), empty, None


def _has_classes(by_folders: Labelling) -> bool:
    return len(folders.training_classes(by_folders)) > 1


def _within(by_folders: Labelling, every: Sequence[Table]) -> Labelling:
    """Only the images that the tables name."""
    named = {file for table in every for file in table.files}
    own = {name: label for name, label in by_folders.labels.items() if name in named}
    splits = {name: by_folders.splits[name] for name in own}
    return dataclasses.replace(by_folders, labels=own, splits=splits)


def _completed(by_folders: Labelling, by_table: Labelling) -> Labelling | None:
    """Class folders to train on, and a table with those classes for the other splits."""
    homes = {by_folders.splits.get(name, "train") for name in by_table.labels}
    is_for_others = "train" not in homes and bool(homes) and not by_table.refusal
    if not (is_for_others and set(by_table.classes) <= folders.training_classes(by_folders)):
        return None
    return dataclasses.replace(
        by_folders,
        labels={**by_folders.labels, **by_table.labels},
        source=f"{by_folders.source} and {by_table.source}",
        tables=by_table.tables,
    )


def _rivals(
    by_folders: Sequence[Labelling], by_tables: Sequence[Labelling], every: Sequence[Table]
) -> list[Labelling]:
    """A table at the top whose titles say "file" and "label" overrules the folders."""
    if len(by_tables) == 1 and _is_stated(only := by_tables[0], every):
        is_most = 2 * len(only.labels) >= max((len(one.labels) for one in by_folders), default=0)
        is_plain = all(name.lower().endswith(sheets.DELIMITED) for name in only.tables)
        if (is_most or only.refusal) and (is_plain or not any(map(only.agrees_with, by_folders))):
            return [only]
        if is_plain:
            return [only, *by_folders]
    return [*by_folders, *(one for one in by_tables if not any(map(one.agrees_with, by_folders)))]


def _is_stated(by_table: Labelling, every: Sequence[Table]) -> bool:
    own = [table for table in every if table.name in by_table.tables and "/" not in table.name]
    file_titles = [table.file_title for table in own]
    return by_table.is_titled and bool(titles.usual(file_titles, titles.FILE | titles.ID))


def _check_nothing_is_skipped(chosen: Labelling, gathered: Gathered, found: Inventory) -> None:
    """A file that names the images may hold their labels, or those of a split."""
    is_whole = _is_stated(chosen, gathered.tables) and len(chosen.labels) >= len(found.images)
    for name, cause in gathered.unread.items():
        is_plain = name.lower().endswith(sheets.DELIMITED)
        if not (is_whole or (chosen.is_titled and not is_plain)):
            setting = ",".join(chosen.tables) or NONE
            can_do_without = chosen.tables or _has_classes(chosen)
            fix = f' To do without it, pass `label_table="{setting}"`.' if can_do_without else ""
            raise InputError(f"{cause}{fix}")


def _no_labels(every: Sequence[Table]) -> InputError:
    names = some_of([table.name for table in every], most=3)
    free = list(dict.fromkeys(title for table in every for title in table.free))
    fix = f"Name one of {some_of(free)} with `label_column`" if free else "Add a column of labels"
    return InputError(
        f"No column of {names} seems to hold classes. {fix}. If the folders are the classes, pass "
        '`class_level=1`. If all its images are normal, pass `normal="good"`.'
    )


def _masks_or_drawings(its_masks: Masks) -> InputError:
    pattern = "|".join(f"^{folder}/".replace(" ", ".") for folder in its_masks.doubtful[:20])
    return InputError(
        f"The images in {some_of(its_masks.doubtful, most=3)} may be masks of the others, or a "
        f'class. Pass `mask_pattern="{pattern}"` for masks, or else `mask_pattern="{NONE}"`.'
    )


def _hint(found: Inventory, its_masks: Masks, gathered: Gathered) -> str:
    """What else the folder holds, which may be what the user meant to train on."""
    entries = (
        *found.account_of_others(True),
        *account.left_out("mask(s)", list(its_masks.twins)),
        *gathered.account_of_others(True),
    )
    lines = [str(entry) for entry in entries if entry.deserves_warning]
    if gathered.without_images and not found.images:
        lines.append("To train on a table of numbers, name it as the `dataset`.")
    return "\n  ".join([" It also holds:", *lines]) if lines else ""
