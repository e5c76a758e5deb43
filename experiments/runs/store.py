"""Run folders: where a run lives, and how its record is written and read back."""

import dataclasses
import hashlib
import json
import os
import re
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from experiments.runs import files
from prob_psenn_tf.data import locks
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import Config, from_dict

FORMAT_VERSION = 1

RECORD, OUTPUTS, MODEL = "result.json", "outputs.npz", "model.keras"
CHECKPOINT, LOG, TENSORBOARD = "checkpoint.npz", "train.log", "tensorboard"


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

    @property
    def identity(self) -> str:
        return self.config.identity(self.fingerprint)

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
    def metrics(self) -> dict[str, float]:
        return dict(self.content["metrics"])

    @property
    def environment(self) -> dict[str, Any]:
        return dict(self.content["environment"])


def run_in(workdir: Path, config: Config, fingerprint: str, setup: Setup = Setup()) -> Run:
    """The run's place among those that the commands using `workdir` share."""
    name = (
        f"{label(config.dataset)}-{config.model}-seed{config.seed}-{config.identity(fingerprint)}"
    )
    return Run(config, fingerprint, workdir / "runs" / name, setup)


def label(dataset: str) -> str:
    """A dataset's name or path, as part of a file name."""
    return re.sub(r"\W+", "_", Path(os.path.abspath(dataset)).stem)[:40]


def write_record(
    folder: Path, content: Mapping[str, Any], outputs: Mapping[str, np.ndarray]
) -> None:
    """Writes result.json last: a run is finished exactly when that file exists."""
    with files.atomic(folder / OUTPUTS) as temporary:
        np.savez_compressed(temporary, allow_pickle=False, **outputs)
    content = {"format_version": FORMAT_VERSION, **content}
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
    return Record(folder, content, outputs)


def progress(folder: Path) -> tuple[str | None, int]:
    """The identity of the unfinished run in `folder`, if any, and the epochs it has done."""
    try:
        with (folder / CHECKPOINT).open("rb") as file:
            checkpoint = np.load(file)
            return str(checkpoint["identity"]), int(checkpoint["epochs"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None, 0


def set_aside(folder: Path) -> None:
    """Makes way for a new run. The old one's files go to `replaced/` inside the folder."""
    for name in (RECORD, OUTPUTS, MODEL, CHECKPOINT, TENSORBOARD):
        if (folder / name).exists():
            (folder / "replaced").mkdir(exist_ok=True)
            shutil.rmtree(folder / "replaced" / name, ignore_errors=True)
            (folder / name).replace(folder / "replaced" / name)


def _checksum(content: Mapping[str, Any], outputs: Mapping[str, np.ndarray]) -> str:
    covered = {key: value for key, value in content.items() if key != "checksum"}
    digest = hashlib.sha256(json.dumps(covered, sort_keys=True).encode())
    for name in sorted(outputs):
        digest.update(name.encode() + outputs[name].tobytes())
    return digest.hexdigest()[:16]
