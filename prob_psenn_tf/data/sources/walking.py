"""Walks a folder, past what a system and its tools left there."""

import os
from pathlib import Path
from typing import NamedTuple

from prob_psenn_tf import notices

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin"}
_CLUTTER |= {"system volume information", "@eadir"}


class Contents(NamedTuple):
    """Paths from the folder that was walked, in order of name.

    Attributes:
        ignored: Hidden files and folders, a system's clutter, our own runs and links that loop.
    """

    files: list[str]
    folders: list[str]
    ignored: list[str]


def contents(root: Path) -> Contents:
    found = Contents([], [], [])

    def visit(folder: Path, prefix: str, above: tuple[Path, ...]) -> None:
        above = (*above, folder.resolve())
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            name = prefix + entry.name
            if entry.name.startswith((".", "~$")) or entry.name.lower() in _CLUTTER:
                found.ignored.append(name)
            elif not os.path.isdir(entry):
                found.files.append(name)
            elif _is_a_workdir(path := Path(entry)) or _loops(path, above):
                found.ignored.append(name)
            else:
                found.folders.append(name)
                visit(path, f"{name}/", above)

    visit(root, "", ())
    return found


def walk(folder: Path) -> list[Path]:
    """Every file that a person put in `folder` or below it."""
    return [folder / name for name in contents(folder).files]


def _is_a_workdir(folder: Path) -> bool:
    """A run's folder, or a sweep's, which an earlier release let people put in their dataset."""
    return any(map(Path.exists, (folder / ".lock", *folder.glob("runs/*/.lock"))))


def _loops(path: Path, above: tuple[Path, ...]) -> bool:
    """Whether `path` is a link to one of the folders `above`, or leads to one by further links."""
    if not path.is_symlink():
        return False
    target = path.resolve()
    loops = any(folder.is_relative_to(target) for folder in above) or any(
        link.is_symlink() and link.is_dir() and link.resolve() in above for link in target.iterdir()
    )
    if loops:
        notices.warn(f"Skipped {path}, a link that leads back to where it is.")
    return loops
