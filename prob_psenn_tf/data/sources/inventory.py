"""Sorts a folder's files by what they are."""

import collections
import dataclasses
import posixpath
from pathlib import Path

from prob_psenn_tf.data import account
from prob_psenn_tf.data.account import Account
from prob_psenn_tf.data.images import formats
from prob_psenn_tf.data.sources import sheets, walking

ARCHIVE = "archive(s), which must be unpacked to be read"
WORKBOOK = "workbook(s), which must be saved as .xlsx or CSV to be read"
DICOM = "DICOM file(s), which must be converted to PNG or TIFF to be read"
_ARRAYS = "file(s) of arrays, which are read only when named as the dataset"
_SIDECAR = "file(s) of notes on one image each"
_TEXT = "file(s) of text or code"
_OTHER = "file(s) in no format that we read"

_SUFFIXES = {
    ARCHIVE: (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar"),
    WORKBOOK: (".xls", ".xlsm", ".xlsb", ".ods", ".numbers"),
    DICOM: (".dcm", ".dicom"),
    _ARRAYS: (".npz",),
    _TEXT: (".md", ".rst", ".yaml", ".yml", ".html", ".py", ".ipynb", ".log"),
}


@dataclasses.dataclass(frozen=True)
class Inventory:
    """Every name is a path from `root`.

    Attributes:
        tables: Files that may be tables. None has been read.
        others: The remaining files, under the words for what they are.
    """

    root: Path
    images: list[str]
    tables: list[str]
    others: dict[str, list[str]]
    folders: list[str]
    ignored: list[str]

    @property
    def documents(self) -> list[str]:
        """The files that cannot be images in a format that we do not read."""
        return [*self.tables, *self.others.get(_SIDECAR, []), *self.others.get(_TEXT, [])]

    @property
    def may_hold_labels(self) -> list[str]:
        """The files that are not read, and may hold labels or the other classes."""
        kinds = (ARCHIVE, WORKBOOK, DICOM, _SIDECAR)
        return [name for kind in kinds for name in self.others.get(kind, [])]

    def account_of_others(self, deserve_warning: bool) -> Account:
        entries = (account.left_out(k, names, deserve_warning) for k, names in self.others.items())
        hidden = account.left_out("hidden or system file(s) and folder(s)", self.ignored, False)
        return (*(entry for own in entries for entry in own), *hidden)


def of(root: Path) -> Inventory:
    files, folders, ignored = walking.contents(root)
    images, tables, others = [], [], collections.defaultdict(list)
    for name in files:
        suffix = posixpath.splitext(name)[1].lower()
        if suffix in sheets.SUFFIXES:
            tables.append(name)
        elif suffix in formats.EXTENSIONS or formats.is_image(root / name):
            images.append(name)
        else:
            others[kind_of(root / name)].append(name)
    stems = set(map(stem_of, images))
    sidecars = [name for name in tables if {stem_of(name), stem_of(stem_of(name))} & stems]
    if len(sidecars) > 2:  # One or two tables may share their names with images by chance.
        others[_SIDECAR], tables = sidecars, sorted(set(tables) - set(sidecars))
    return Inventory(root, images, tables, dict(others), folders, ignored)


def kind_of(path: Path) -> str:
    """Of a file that is neither an image nor a table."""
    for kind, suffixes in _SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return kind
    return DICOM if formats.is_dicom(path) else _OTHER


def stem_of(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]
