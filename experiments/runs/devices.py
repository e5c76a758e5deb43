"""Which device trains, and why a card that the machine has cannot be used."""

import contextlib
import dataclasses
import os
import subprocess
import sys
import warnings
from importlib import metadata

from experiments.runs import runtime
from prob_psenn_tf.errors import InputError

_PROBE = """
import tensorflow as tf
tf.config.set_soft_device_placement(False)
with tf.device("GPU:0"):
    tf.nn.conv2d(tf.ones((1, 4, 4, 1)), tf.ones((3, 3, 1, 1)), 1, "SAME").numpy()
"""
"""TensorFlow also lists a card that its cuDNN does not serve. Only a convolution tells."""

_OLDEST, _TURING, _NEWEST = 6.0, 7.5, 9.0
"""Compute capabilities. TensorFlow has kernels from the first to the last; cuDNN 9.11 starts at the
second."""

_QUIET_SECONDS, _PATIENT_SECONDS = 20.0, 180.0


@dataclasses.dataclass(frozen=True)
class Card:
    name: str
    capability: float
    driver: str


def cards() -> list[Card]:
    """What `nvidia-smi` lists, if it is there and answers."""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=60, check=True)
        rows = [line.rsplit(", ", 2) for line in answer.stdout.splitlines()]
        return [Card(name, float(capability), driver) for name, capability, driver in rows]
    except (OSError, ValueError, subprocess.SubprocessError):
        return []


def usable(device: str) -> dict[str, object]:
    """TensorFlow's GPUs that compute, by their names in CUDA_VISIBLE_DEVICES.

    This process takes none of their memory.

    Args:
        device: "cpu" gives none; "gpu" is an error without one; "auto" warns of an unusable card.
    """
    if device == "cpu":
        return {}
    allowed, seen = os.environ.get("CUDA_VISIBLE_DEVICES"), _tensorflows_gpus()
    names = allowed.split(",") if allowed else map(str, range(len(seen)))
    if working := {
        name: gpu
        for name, gpu in zip(names, seen, strict=False)
        if _computes(name, device == "gpu")
    }:
        return working
    listed = cards()
    problem = f"TensorFlow can use no GPU: {_cause(listed, allowed)}"
    if device == "gpu":
        raise InputError(problem)
    if listed or seen:
        advice = "Training on the CPU; `device=cpu` says that you mean to."
        warnings.warn(f"{problem} {advice}", stacklevel=1)
    return {}


def select(device: str, tf32: bool) -> str:
    """Sets up this process to train, and returns its device's name. TensorFlow has been started."""
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(tf32)
    show_only(gpus := list(usable(device).values()))
    if not gpus:
        return "the CPU"
    details = tf.config.experimental.get_device_details(gpus[0])
    return f"a GPU ({details.get('device_name', 'unnamed')})"


def show_only(gpus: list[object]) -> None:
    """Keeps this process, but not its children, from taking memory on any other GPU."""
    if _tensorflows_gpus() != gpus:
        import tensorflow as tf

        tf.config.set_visible_devices(gpus, "GPU")


def _tensorflows_gpus() -> list[object]:
    runtime.start()
    import tensorflow as tf

    return tf.config.list_physical_devices("GPU")


def _computes(name: str, waits: bool) -> bool:
    """Unless it `waits`, a card that is still compiling after three minutes counts as unusable."""
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": name, "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    command, quiet = [sys.executable, "-P", "-c", _PROBE], subprocess.DEVNULL
    with subprocess.Popen(command, env=variables, stdout=quiet, stderr=quiet) as probe:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return not probe.wait(_QUIET_SECONDS)
            then = "--device=cpu skips it" if waits else "With --device=gpu we wait to the end"
            print(
                f"Waiting for a first convolution on GPU {name}. For a card newer than TensorFlow, "
                f"the driver compiles its kernels once, which can take half an hour. {then}.",
                file=sys.stderr,
                flush=True,
            )
            with contextlib.suppress(subprocess.TimeoutExpired):
                return not probe.wait(None if waits else _PATIENT_SECONDS)
            return False
        finally:
            probe.kill()


def _cause(listed: list[Card], allowed: str | None) -> str:
    own_reason = "TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's own reason."
    if not listed:
        return (
            "none computes, and nvidia-smi names none. Install NVIDIA's driver, or ask Slurm for a "
            f"GPU node. {own_reason}"
        )
    card = listed[0]
    if allowed in ("", "-1"):
        return f"CUDA_VISIBLE_DEVICES hides the {card.name}. Unset it."
    if card.capability < _OLDEST:
        return (
            f"the {card.name} has compute capability {card.capability}, and TensorFlow needs "
            f"{_OLDEST}. Use a Pascal card or a later one."
        )
    if not any(package.name.startswith("nvidia-cudnn") for package in metadata.distributions()):
        return (
            f"the CUDA libraries for the {card.name} are not installed. Run `make install`, or "
            "pip install '.[gpu]'."
        )
    if card.capability < _TURING:
        return (
            f"the {card.name} has compute capability {card.capability}, which cuDNN dropped in "
            "9.11. Run pip install nvidia-cudnn-cu12==9.10.2.21."
        )
    if card.capability > _NEWEST:
        return (
            f"it has no kernels for the {card.name}, of compute capability {card.capability}, and "
            "the driver has not compiled them. Pass `device=gpu` to wait for that, or use a "
            "TensorFlow that is built for this card."
        )
    return (
        f"it cannot run CUDA on the {card.name} with driver {card.driver}. Update the driver, or "
        f"free the card's memory. {own_reason}"
    )
