"""Reads the tables of a folder, and sets aside those that say nothing of its images."""

import dataclasses
import re
from collections.abc import Sequence

from prob_psenn_tf.data import account
from prob_psenn_tf.data.account import Account
from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import sheets, tables, titles
from prob_psenn_tf.data.sources.finder import Finder
from prob_psenn_tf.data.sources.inventory import Inventory, stem_of
from prob_psenn_tf.data.sources.sheets import Sheet
from prob_psenn_tf.data.sources.tables import Table
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

_OUR_OWN = {"prediction", "action", "probability"}
"""Columns of the tables that we write ourselves."""

_MANY_NAMES = 20


@dataclasses.dataclass
class Gathered:
    """`tables` name images.

    Attributes:
        unread: Why each file that mentions the images could not be read as their table.
        without_images: The sheets that name no image.
        of_answers: The names of tables of predictions or corrections.
        others: The names of the files that were not read, or are no tables.
    """

    tables: list[Table] = dataclasses.field(default_factory=list)
    unread: dict[str, str] = dataclasses.field(default_factory=dict)
    without_images: list[Sheet] = dataclasses.field(default_factory=list)
    of_answers: list[str] = dataclasses.field(default_factory=list)
    others: list[str] = dataclasses.field(default_factory=list)

    def account_of_others(self, deserve_warning: bool) -> Account:
        naming_none = [sheet.name for sheet in self.without_images]
        return (
            *account.left_out("file(s) that name images but could not be read", list(self.unread)),
            *account.left_out(
                "table(s) or text(s) that name no image", naming_none, deserve_warning
            ),
            *account.left_out("table(s) of answers or corrections", self.of_answers, False),
            *account.left_out("table(s) or text(s) that are not read", self.others, False),
        )


def gather(found: Inventory, masks: Sequence[str], columns: Columns) -> Gathered:
    """Reads the tables that `label_table` names, or else all."""
    setting = columns.label_table
    if setting == NONE or not (setting or found.tables):
        return Gathered(others=found.tables)
    chosen = _named(found, setting) if setting else dict.fromkeys(found.tables)
    gathered = Gathered(others=[name for name in found.tables if name not in chosen])
    finder = Finder(found.root.absolute(), found.images, set(masks))
    for name, tab in chosen.items():
        try:
            own = [s for s in sheets.read(found.root / name, name) if tab in (None, s.name)]
            read = [(sheet, tables.of(sheet, finder, columns)) for sheet in own]
        except InputError as error:
            if setting:
                raise
            if name.lower().endswith(".xlsx") or _mentions_images(found, name):
                gathered.unread[name] = str(error)
            else:
                gathered.others.append(name)
            continue
        for sheet, table in read:
            if table and not setting and _holds_answers(table):
                gathered.of_answers.append(table.name)
            elif table:
                gathered.tables.append(table)
            elif name.lower().endswith(sheets.NESTED) and _mentions_images(found, name):
                gathered.unread[name] = f"{name} is no plain table. Save it as a CSV."
            else:
                gathered.without_images.append(sheet)
    return gathered


def _named(found: Inventory, setting: str) -> dict[str, str | None]:
    """The files that a setting names, each with the sheet of it that is named, if one is."""
    chosen: dict[str, str | None] = {}
    for piece in [setting] if (found.root / setting).is_file() else setting.split(","):
        file = re.sub(r"(?<=\.xlsx)\[.*\]$", "", piece)
        fitting = [name for name in found.tables if titles.plain(name) == titles.plain(file)]
        if (found.root / file).is_file():
            fitting = [file]
        if len(fitting) != 1:
            known = f"Name one of {some_of(found.tables)}" if found.tables else "Leave it out"
            raise InputError(f"`label_table` names {piece!r}, which is not there. {known}.")
        chosen[fitting[0]] = piece if piece != file else None
    return chosen


def _holds_answers(table: Table) -> bool:
    return bool(titles.usual(table.sheet.titles, _OUR_OWN)) or "submission" in table.name.lower()


def _mentions_images(found: Inventory, name: str) -> bool:
    """Whether the images' names occur among a file's bytes. A bare number counts only in a CSV."""
    content = (found.root / name).read_bytes().replace(b"\0", b"")
    words = set(re.findall(rb"[\w-]+", content)) | set(re.findall(rb"[\w-]+\.\w+", content))
    counts_numbers = name.lower().endswith(sheets.DELIMITED)
    spellings = {
        image.rpartition("/")[2] if stem.isdecimal() and not counts_numbers else stem
        for image, stem in zip(found.images, map(stem_of, found.images), strict=True)
    }
    mentioned = [own for own in spellings if _longest_word(own) in words]
    in_words = sum(not own.isdecimal() for own in mentioned)
    return 2 * len(mentioned) > len(spellings) or in_words >= _MANY_NAMES


def _longest_word(name: str) -> bytes:
    spelled = name.encode(errors="surrogateescape")
    return max(re.findall(rb"[\w-]+(?:\.[a-zA-Z]+$)?", spelled), key=len, default=b"")
