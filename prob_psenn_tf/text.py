"""Names from a user's files, made fit to print, to draw and to put in a spreadsheet."""

import os
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"(?![+-]?[\d.]+$)[=+\-@\t\r]")


def printable(name: object) -> str:
    r"""Spells out the bytes of a file name that is not UTF-8, as in caf\xe9."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) - 0xDC00:x}", str(name))


def csv_row(values: Iterable[object]) -> list[object]:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    cells = (printable(value) if isinstance(value, str) else value for value in values)
    return [f"'{v}" if isinstance(v, str) and _FORMULA.match(v) else v for v in cells]


def byte_order_mark(text: str) -> str:
    """What a CSV with this text must start with for Excel to read it as UTF-8."""
    return "" if text.isascii() else "\ufeff"


def without_common_folder(names: Sequence[str]) -> list[str]:
    """Makes the absolute paths among `names` relative, so that they tell nothing of the machine."""
    folders = [os.path.dirname(name) for name in names if os.path.isabs(name)]
    common = os.path.commonpath(folders) if folders else ""
    return [os.path.relpath(name, common) if os.path.isabs(name) else name for name in names]


def percent(share: float) -> str:
    """A probability, which is never rounded to certainty."""
    return "over 99%" if share > 0.995 else "under 1%" if share < 0.005 else f"{share:.0%}"


def some_of(names: Sequence[object], separator: str = ", ", most: int = 20) -> str:
    more = [f"and {len(names) - most:,} more"] if len(names) > most else []
    return separator.join([*map(str, names[:most]), *more])
