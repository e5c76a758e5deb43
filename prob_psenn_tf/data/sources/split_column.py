"""Finds a table's column of splits, by its cells."""

from collections.abc import Sequence

from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import titles
from prob_psenn_tf.data.sources.sheets import Sheet
from prob_psenn_tf.data.sources.split_names import PLAIN, as_a_setting, split_in, words_of
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

TRUTHS = {"true": True, "yes": True, "1": True, "1.0": True}
TRUTHS |= {"false": False, "no": False, "0": False, "0.0": False}

_FILLERS = {"is", "in", "for", "set", "split", "data", "image", "flag"}
_MOST_SPELLINGS = 8
_TURN_OFF = f'`split_column="{NONE}"`'


def find(sheet: Sheet, free: Sequence[str], columns: Columns) -> tuple[list[str], list[str]]:
    """Those of the `free` columns that hold the splits, and each row's. Both may be empty."""
    setting, names = columns.split_column, columns.split_names
    if names is not None and setting != NONE:
        return _of_own_names(sheet, free, setting, names)
    if setting == NONE:
        return [t for t in free if _holds_splits(t, sheet.words(t)) or _is_a_flag(sheet, t)], []
    if setting is not None:
        if (title := titles.named(sheet.titles, setting)) is None:
            return [], []
        is_flag = split_in(title) and is_true_or_false(sheet.words(title))
        return [title], _of_flags(sheet, [title]) if is_flag else _of_words(sheet, title)
    fitting = [title for title in free if _holds_splits(title, sheet.words(title))]
    fitting = titles.usual(fitting, titles.SPLIT) or fitting or _half_known(sheet, free)
    if fitting:
        first, *others = (_of_words(sheet, title) for title in fitting)
        if any(other != first for other in others):
            raise titles.undecided([*fitting, NONE], "split", sheet.name)
        return fitting, first
    if not (flags := [title for title in free if _is_a_flag(sheet, title)]):
        return [], []
    splits = _of_flags(sheet, flags)
    if 2 * splits.count("train") < len(splits):  # "valid" may also mean that an image is sound.
        raise InputError(
            f"The column {flags[0]} of {sheet.name} may be a split, but it would leave few images "
            f'to train on. Pass `split_column="{flags[0]}"` if it is one, or else {_TURN_OFF}.'
        )
    return flags, splits


def _of_own_names(
    sheet: Sheet, free: Sequence[str], setting: str | None, names: str
) -> tuple[list[str], list[str]]:
    def fits(title: str) -> bool:
        meant = {split_in(cell, names) for cell in set(sheet.words(title)) - {""}}
        return len(meant) > 1 and None not in meant

    fitting = list(
        filter(None, [titles.named(sheet.titles, setting)] if setting else filter(fits, free))
    )
    if len(fitting := titles.usual(fitting, titles.SPLIT) or fitting) > 1:
        raise titles.undecided(fitting, "split", sheet.name)
    return fitting, _of_words(sheet, fitting[0], names) if fitting else []


def _half_known(sheet: Sheet, free: Sequence[str]) -> list[str]:
    """A column such as train and holdout. If no other could hold labels, train is a vehicle."""
    few = {t: cells for t in free if 1 < len(cells := set(sheet.words(t)) - {""}) <= 3}
    own = [t for t, cells in few.items() if not PLAIN.keys().isdisjoint(map(str.lower, cells))]
    has_labels = titles.usual([title for title in free if title not in own], titles.LABEL)
    return own if has_labels else []


def is_true_or_false(cells: Sequence[str]) -> bool:
    values = {cell.lower() for cell in set(cells)} - {""}
    return bool(values) and values <= TRUTHS.keys()


def _is_a_flag(sheet: Sheet, title: str) -> bool:
    """A true-or-false column named as a split. Among one-hot columns, "train" is a vehicle."""
    is_named = bool(split_in(title)) and len(set(words_of(title)) - _FILLERS) == 1
    if not (is_named and is_true_or_false(sheet.words(title))):
        return False
    others = [t for t in sheet.titles if not split_in(t) and is_true_or_false(sheet.words(t))]
    rows = zip(*map(sheet.words, [title, *others]), strict=True)
    marks = (sum(TRUTHS.get(cell.lower(), False) for cell in row) for row in rows)
    return not (title.lower() == "train" and others and all(count == 1 for count in marks))


def _holds_splits(title: str, cells: Sequence[str]) -> bool:
    """Also if only some cells are splits, or if its title is "split": those are then refused."""
    values = set(cells) - {""}
    if values and titles.plain(title) in ("split", "partition"):
        return True
    if len(values) > _MOST_SPELLINGS or len(values) == len(cells) > 3:
        return False
    meant = set(map(split_in, values))
    if titles.usual([title], titles.SPLIT):
        return bool(meant - {None})
    return len(meant - {None}) > 1


def _of_words(sheet: Sheet, title: str, names: str | None = None) -> list[str]:
    """An empty cell gives an empty split, which matters only if its row is used."""
    cells = sheet.words(title)
    values = set(cells) - {""}
    if unknown := sorted(repr(cell) for cell in values if not split_in(cell, names)):
        fix = f"Pass {as_a_setting(values)}," if len(values) in (2, 3) else "Change it,"
        raise InputError(
            f"{some_of(unknown, most=5)} in the column {title} of {sheet.name} is not train, val "
            f"or test. {fix} or pass {_TURN_OFF}."
        )
    return [split_in(cell, names) or "" for cell in cells]


def _of_flags(sheet: Sheet, flags: Sequence[str]) -> list[str]:
    """A row that no column marks is for training, or for testing if they mark the training rows."""
    meant = [str(split_in(title)) for title in flags]
    splits = ["test" if "train" in meant else "train"] * len(sheet.frame)
    for title, split in zip(flags, meant, strict=True):
        for place, cell in enumerate(sheet.words(title)):
            if TRUTHS.get(cell.lower()):
                splits[place] = split
    return splits
