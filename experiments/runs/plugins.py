"""Imports the modules that `--import` names, in a binary and again in each of its workers."""

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from experiments.runs import runtime
from prob_psenn_tf.errors import InputError

IMPORTED: dict[str, str] = {}
"""Each module as it was named, and the folder that the name is relative to."""


def load(names: Iterable[str], folder: str | Path = ".") -> None:
    """Each name is a module, in `folder` or installed, or the path of a .py file."""
    for name in names:
        file = Path(folder, name).resolve()
        place, module = (file.parent, file.stem) if name.endswith(".py") else (folder, name)
        if (place := str(Path(place).resolve())) not in sys.path:
            sys.path.append(place)
        with runtime.quiet_start():
            try:
                found = importlib.import_module(module).__file__
            except ModuleNotFoundError as error:
                raise InputError(
                    f"Cannot import {name}: {error}. Give `import` a module in this folder, an "
                    "installed one, or the path of a .py file."
                ) from None
        own = Path(place, f"{module}.py")
        if own.is_file() and not (found and own.samefile(found)):
            raise InputError(f"Cannot import {name}: {found} has that name. Rename your file.")
        IMPORTED[name] = str(Path(folder).resolve())
