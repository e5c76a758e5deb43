"""What became of each file of a source: trained on, used as a table or a mask, or left out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prob_psenn_tf import notices

_NAMED = 3


class Entry(NamedTuple):
    """Files, or examples, that met the same fate.

    Attributes:
        fate: What they are and what was done with them, in words.
        names: Of the first few.
        deserves_warning: Whether a user may have expected them to be used.
    """

    fate: str
    total: int
    names: tuple[str, ...] = ()
    deserves_warning: bool = False

    def __str__(self) -> str:
        more = ", ..." if self.total > len(self.names) else ""
        examples = f" ({', '.join(self.names)}{more})" if self.names else ""
        return f"{self.total:,} {self.fate}{examples}"


Account = tuple[Entry, ...]


def used(fate: str, names: Sequence[object], deserves_warning: bool = False) -> Account:
    """One entry, or none if there are no `names`."""
    entry = Entry(fate, len(names), tuple(map(str, names[:_NAMED])), deserves_warning)
    return (entry,) if len(names) else ()


def left_out(what: str, names: Sequence[object], deserves_warning: bool = True) -> Account:
    return used(f"{what}, left out", names, deserves_warning)


def warn(account: Iterable[Entry]) -> None:
    if entries := [str(entry) for entry in account if entry.deserves_warning]:
        notices.warn(f"Not every file is trained on: {'; '.join(entries)}.")
