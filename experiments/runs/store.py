"""Run folders: where a run lives, and how its record is written and read back."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from experiments.runs import locks
from prob_psenn_tf import files
from prob_psenn_tf.data import loading
from prob_psenn_tf.data.request import Conventions
from prob_psenn_tf.data.sources import tfds
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.migrations import runs as migrations
from prob_psenn_tf.saving import EXAMPLES, MODEL, RECORD
from prob_psenn_tf.training.config import Config, from_dict

FORMAT_VERSION = 3

OUTPUTS, CHECKPOINT, HELD_OUT = "outputs.npz", "checkpoint.npz", "held_out.csv"
LOG, TENSORBOARD = "train.log", "tensorboard"
_WRITTEN = (RECORD, OUTPUTS, MODEL, EXAMPLES, HELD_OUT, CHECKPOINT)


class DamagedRecordError(InputError):
    """A run folder's record cannot be trusted."""


@dataclasses.dataclass(frozen=True)
class Setup:
    """How a run is carried out, apart from what it trains."""

    data_dir: str | None = None
    tensorboard: bool = False
    device: str = "auto"
    tf32: bool = False


@dataclasses.dataclass(frozen=True)
class Run:
    """A config, the data it is for, and the folder that holds its files."""

    config: Config
    fingerprint: str
    folder: Path
    setup: Setup = Setup()
    conventions: Conventions = Conventions()

    @property
    def identity(self) -> str:
        return self.config.identity(self.fingerprint)

    def recipe(self) -> dict[str, Any]:
        """All that says which run this is. Its checkpoint and its record both hold it."""
        path = loading.path_of(self.config.dataset)
        folder = loading.data_folder(self.setup.data_dir)
        regions = os.path.expanduser(self.config.regions or "")
        is_tfds = self.config.dataset.startswith(tfds.PREFIX)
        return {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "config": self.config.as_dict(),
            "fingerprint": self.fingerprint,
            "conventions": dataclasses.asdict(self.conventions),
            **({"dataset_path": os.path.abspath(path)} if path else {}),
            **({"regions_path": os.path.abspath(regions)} if os.path.exists(regions) else {}),
            **({"data_dir": os.path.abspath(folder)} if folder and is_tfds else {}),
        }

    def owns(self, stored: Mapping[str, Any]) -> bool:
        """Whether a record's content, or a checkpoint's, is this run's."""
        earlier = _earlier_identities(self.config, self.fingerprint, stored)
        return stored.get("identity") in (self.identity, *earlier)

    def is_unfinished(self) -> bool:
        return not (self.folder / RECORD).exists() and self.owns(read_checkpoint(self.folder))

    def strangers(self) -> list[Path]:
        """The files that training would replace, and that are not as we wrote them."""
        if self.is_unfinished():  # It may be older than the ledger, or a copy.
            with (
                contextlib.suppress(zipfile.BadZipFile),
                zipfile.ZipFile(self.folder / CHECKPOINT) as z,
            ):
                if z.testzip() is None:
                    files.adopt(self.folder / CHECKPOINT)
        return [path for name in _WRITTEN if not files.may_replace(path := self.folder / name)]

    def lock(self) -> filelock.BaseFileLock:
        """Held by whoever writes to the folder. The system releases it if that process dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return locks.on(self.folder / ".lock")

    def is_locked(self) -> bool:
        try:
            with self.lock().acquire(blocking=False):
                return False
        except OSError as error:  # Any other trouble is for the run's worker to report.
            return isinstance(error, filelock.Timeout)


@dataclasses.dataclass(frozen=True, eq=False)
class Record:
    """A finished run: its result.json, and its outputs on each test example."""

    folder: Path
    content: dict[str, Any]
    outputs: dict[str, np.ndarray]

    @property
    def config(self) -> Config:
        return from_dict(self.content["config"])

    @property
    def fingerprint(self) -> str:
        return str(self.content["fingerprint"])

    @property
    def conventions(self) -> Conventions:
        return Conventions.from_dict(self.content["conventions"])

    @property
    def metrics(self) -> dict[str, float]:
        return dict(self.content["metrics"])

    @property
    def environment(self) -> dict[str, Any]:
        return dict(self.content["environment"])


def run_in(workdir: Path, config: Config, fingerprint: str, setup: Setup = Setup()) -> Run:
    """The run's place among those that the commands using `workdir` share."""
    stem = workdir / "runs" / f"{label(config.dataset)}-{config.model}-seed{config.seed}"
    identities = config.identity(fingerprint), *_earlier_identities(config, fingerprint, {})
    folders = [Path(f"{stem}-{identity}") for identity in identities]
    return Run(config, fingerprint, next(filter(Path.exists, folders), folders[0]), setup)


def check_apart(workdir: Path, config: Config) -> None:
    """Refuses a workdir inside the dataset, and one whose files would take the dataset's place."""
    if path := loading.path_of(config.dataset):
        for place in (workdir, *(workdir / name for name in _WRITTEN)):
            files.check_outside(place, path, "workdir")


def label(dataset: str) -> str:
    """A dataset's name or path, as part of a file name."""
    path = Path(os.path.abspath(dataset))
    if dataset.startswith(tfds.PREFIX):
        name = dataset
    elif re.fullmatch(r"\d+\.\d+\.\d+", path.name) and tfds.is_meant(dataset):
        name = f"{path.parent.name}_{path.name}"  # A prepared folder is named by its version.
    else:
        name = path.stem
    return re.sub(r"\W+", "_", name)[:40]


def write_record(
    folder: Path, content: Mapping[str, Any], outputs: Mapping[str, np.ndarray]
) -> None:
    """Writes result.json last: a run is finished exactly when that file exists."""
    with files.replacing(folder / OUTPUTS) as temporary:
        np.savez_compressed(temporary, allow_pickle=False, **outputs)
    content = {**content, "format_version": FORMAT_VERSION}
    content["checksum"] = _checksum(content, outputs)
    files.write_text(folder / RECORD, json.dumps(content, indent=1, allow_nan=False) + "\n")


def read_record(folder: Path) -> Record | None:
    """Returns the record in `folder`, or `None` if its run has not finished."""
    if not (folder / RECORD).exists():
        return None
    try:
        content = json.loads((folder / RECORD).read_bytes())
        newer = content["format_version"] > FORMAT_VERSION
        if not newer:
            with (folder / OUTPUTS).open("rb") as file:
                outputs = dict(np.load(file))
            if content["checksum"] != _checksum(content, outputs):
                raise InputError("its checksum does not match")
    except PermissionError:
        raise
    except Exception as error:  # Damage surfaces as any of a dozen errors of json, zip and NumPy.
        raise DamagedRecordError(f"The record in {folder} is damaged ({error}).") from None
    if newer:
        raise InputError(f"{folder} was written by a later release. Upgrade prob-psenn-tf.")
    return Record(folder, migrations.record(content), outputs)


def write_checkpoint(
    run: Run, epochs: int, history: Mapping[str, Any], **arrays: np.ndarray | float
) -> None:
    content: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "identity": run.identity,
        "recipe": json.dumps(run.recipe()),
        "epochs": epochs,
        "history": json.dumps(history),
    }
    with files.replacing(run.folder / CHECKPOINT) as temporary:
        np.savez(temporary, allow_pickle=False, **content, **arrays)


def begin(run: Run) -> None:
    """Notes the recipe before anything has trained, so that the folder alone says which it is."""
    if not run.is_unfinished():
        write_checkpoint(run, 0, {})


def is_only_begun(stored: Mapping[str, Any]) -> bool:
    """Whether a checkpoint holds a recipe, and no training that another run would lose."""
    return stored.get("epochs") == 0


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """An unfinished run's recipe and its history so far. Empty if the folder holds none of ours."""
    try:
        with (folder / CHECKPOINT).open("rb") as file:
            saved = np.load(file)
            stored = json.loads(str(saved["recipe"])) if "recipe" in saved else {}
            stored |= {
                name: saved[name].item() for name in ("format_version", "identity", "epochs")
            }
            stored["history"] = json.loads(str(saved["history"]))
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile, zlib.error):
        return {}
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a later release. Upgrade prob-psenn-tf.")
    return migrations.checkpoint(stored)


def held_in(folder: Path) -> dict[str, Any]:
    """The content of the folder's record, or else of its checkpoint. Empty if neither is whole."""
    with contextlib.suppress(DamagedRecordError):
        if record := read_record(folder):
            return record.content
    return read_checkpoint(folder)


def epochs_done(folder: Path) -> int:
    return int(read_checkpoint(folder).get("epochs", 0))


def set_aside(folder: Path, names: Iterable[str] = (*_WRITTEN, TENSORBOARD)) -> None:
    """Makes way for a new run, by moving files to a new `replaced` folder. It deletes nothing."""
    if present := [name for name in names if (folder / name).exists()]:
        places = (folder / f"replaced{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
        (aside := next(place for place in places if not place.exists())).mkdir()
        for name in present:
            (folder / name).replace(aside / name)


def _earlier_identities(config: Config, fingerprint: str, stored: Mapping[str, Any]) -> list[str]:
    defaults = {"model": config.model, **{f.name: f.default for f in dataclasses.fields(config)}}
    return migrations.earlier_identities(config.as_dict(), defaults, fingerprint, stored)


def _checksum(content: Mapping[str, Any], outputs: Mapping[str, np.ndarray]) -> str:
    covered = {key: value for key, value in content.items() if key != "checksum"}
    digest = hashlib.sha256(json.dumps(covered, sort_keys=True).encode())
    for name in sorted(outputs):
        digest.update(name.encode() + outputs[name].tobytes())
    return digest.hexdigest()[:16]
