"""Describes the code, libraries and hardware that produced a result."""

import functools
import hashlib
import platform
import re
import shlex
import subprocess
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from experiments.runs import plugins
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import Config

ROOT = Path(__file__).resolve().parents[2]
"""The folder that holds the three packages."""

_PATHS = ("import", "dataset", "backbone", "corrections", "regions")
_TRAINING_CODE = ("prob_psenn_tf/**/*.py", "baselines/**/*.py", "experiments/runs/**/*.py")


def describe() -> dict[str, Any]:
    import keras
    import tensorflow as tf

    gpus = tf.config.get_visible_devices("GPU")
    return {
        "commit": _commit(),
        "source": source_digest(),
        "versions": {
            "python": platform.python_version(),
            "tensorflow": tf.__version__,
            "keras": keras.__version__,
            **{name: metadata.version(name) for name in ("tensorflow-probability", "numpy")},
        },
        "cpu": _processor(),
        "threads": tf.config.threading.get_intra_op_parallelism_threads(),
        "tf32": tf.config.experimental.tensor_float_32_execution_enabled(),
        "gpus": [tf.config.experimental.get_device_details(gpu).get("device_name") for gpu in gpus],
    }


def command(config: Config, shown: Callable[[str], str] = str) -> str:
    """A command that trains this run. `shown` may shorten the values that are paths."""

    def flag(name: str, value: object) -> str:
        text = "none" if value is None else str(value)
        return f"--{name}={shown(text) if name in _PATHS else text}"

    settings = [*(("import", name) for name in plugins.IMPORTED), *presets.shortest(config).items()]
    return shlex.join(["prob-psenn", "train", *(flag(*setting) for setting in settings)])


@functools.cache
def source_digest() -> str:
    """Changes with any edit to the code that trains, committed or not."""
    digest = hashlib.sha256()
    for pattern in _TRAINING_CODE:
        for path in sorted(ROOT.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(describe, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    except OSError:
        return None


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    return name[1] if name else platform.processor() or platform.machine()
