"""Which device trains, and why a card that the machine has cannot be used."""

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

_TURING = 7.5
"""The lowest compute capability that the cuDNN of the gpu extra serves."""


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
    if working := {name: gpu for name, gpu in zip(names, seen, strict=False) if _computes(name)}:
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


def _computes(name: str) -> bool:
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": name, "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    command = [sys.executable, "-P", "-c", _PROBE]
    return not subprocess.run(command, env=variables, capture_output=True).returncode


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
    if card.capability < _TURING:
        return (
            f"the {card.name} has compute capability {card.capability}, and the newest cuDNN needs "
            f"{_TURING}. Install an earlier cuDNN 9, or use a Turing card or a later one."
        )
    if not any(package.name.startswith("nvidia-cudnn") for package in metadata.distributions()):
        return (
            f"the CUDA libraries for the {card.name} are not installed. Run `make install`, or "
            "pip install '.[gpu]'."
        )
    return (
        f"it cannot run CUDA on the {card.name} with driver {card.driver}. Update the driver, or "
        f"free the card's memory. {own_reason}"
    )
