"""Writes files in one step, and replaces only what we wrote and nobody has changed since.

A hidden ledger in each folder has a line for each thing that we put there: a digest of its name and
content. A line is added before its file takes its place, and lines are only ever added, so neither
a crash nor a second writer needs a lock.
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import printable

LEDGER = ".prob-psenn"

_PARTIAL = f"{LEDGER}-partial-"

Place = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(place: Place, force: bool = False) -> Iterator[Path]:
    """Yields a path to write a file or a folder at, which then takes `place` in one step.

    With `force`, the caller answers for whatever is there, and the ledger is left alone.
    """
    path = Path(os.path.abspath(place))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(path.parent)
        with _scratch(path.parent) as scratch:
            yield (new := Path(scratch, path.name))
            for file in _files(new):
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            if not force:
                if not may_replace(path) and _line(path) != _line(new):
                    raise _not_ours(place)
                _enter(_line(new), path.parent)
            if path.exists() and path.is_dir() == new.is_dir():
                _copy_permissions(path, new)
            if new.is_dir() and path.exists():
                path.replace(Path(tempfile.mkdtemp(dir=scratch), path.name))
            new.replace(path)
    except OSError as error:
        if not error.strerror:
            raise
        fix = "Put that right, or write elsewhere."
        raise OSError(f"Cannot write {place}: {error.strerror}. {fix}") from None


def write_text(path: Place, text: str, force: bool = False) -> None:
    with replacing(path, force) as new:
        new.write_bytes(printable(text).encode())


def may_replace(path: Path) -> bool:
    """Whether nothing would be lost: it is absent, empty, or as we wrote it."""
    if not path.exists():
        return True
    if path.is_file() or path.is_dir():
        is_empty = not any(path.iterdir()) if path.is_dir() else not path.stat().st_size
        return is_empty or _line(path) in _lines(path.parent)
    return False


def check(*paths: Path) -> None:
    """Refuses at once what `replacing` would refuse after the work is done."""
    for path in paths:
        if not may_replace(Path(os.path.abspath(path))):
            raise _not_ours(path)


def check_outside(output: Place, data: Place, flag: str) -> None:
    """Refuses to write at or inside `data`, where the next reading would take it for data."""
    inner, outer = Path(output).expanduser(), Path(data).expanduser()
    for spelled in (os.path.abspath, os.path.realpath):  # A class folder may be a link.
        if outer.exists() and Path(spelled(inner)).is_relative_to(spelled(outer)):
            raise InputError(f"{output} is, or lies in, the data {data}. Choose another `{flag}`.")


def adopt(path: Path) -> None:
    """Enters a file that its own content proves to be ours."""
    _enter(_line(path), path.parent)


@contextlib.contextmanager
def _scratch(folder: Path) -> Iterator[str]:
    """A hidden folder, which is locked for as long as its writer lives."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=_PARTIAL) as scratch, _locking(scratch):
        yield scratch


def _remove_abandoned(folder: Path) -> None:
    """Removes what killed writers left. An empty folder may be about to be locked."""
    for path in folder.glob(f"{_PARTIAL}*"):
        with contextlib.suppress(OSError):
            if any(path.iterdir()):
                with _locking(path) as is_ours:
                    if is_ours:
                        shutil.rmtree(path)


@contextlib.contextmanager
def _locking(folder: Place) -> Iterator[bool]:
    """Yields whether it got the lock, which the system releases when its holder dies."""
    descriptor, is_locked = os.open(folder, os.O_RDONLY), False
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_locked = True
        yield is_locked
    finally:
        os.close(descriptor)


def _copy_permissions(old: Path, new: Path) -> None:
    """So that nobody can read the new one who could not read the old."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode) | stat.S_IWUSR
    try:
        os.chown(new, -1, status.st_gid)
    except OSError:
        mode &= ~stat.S_IRWXG
    with contextlib.suppress(OSError):  # Some file systems have no permissions.
        new.chmod(mode)


def _not_ours(path: Place) -> InputError:
    return InputError(
        f"{path} would be lost: prob-psenn has no note of writing it, or it has changed since. "
        "Move or delete it, or write elsewhere."
    )


def _files(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, [path, *path.rglob("*")]))


def _line(path: Path) -> bytes:
    digest = hashlib.sha256()
    for file in _files(path):
        with file.open("rb") as content:
            name = os.fsencode(file.relative_to(path.parent))
            digest.update(name + b"\0" + hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:32].encode()


def _lines(folder: Path) -> list[bytes]:
    return (folder / LEDGER).read_bytes().split() if (folder / LEDGER).exists() else []


def _enter(line: bytes, folder: Path) -> None:
    # In a shared folder the ledger may be another user's. Then we just cannot replace this later.
    with contextlib.suppress(PermissionError):
        if line not in _lines(folder):
            with (folder / LEDGER).open("ab") as ledger:
                ledger.write(line + b"\n")
