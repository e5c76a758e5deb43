"""Which device trains, and why a card that the machine has cannot be used."""

import dataclasses
import os
import subprocess
import warnings
from importlib import metadata

from experiments.runs import runtime
from prob_psenn_tf.errors import InputError

OLDEST_CAPABILITY = 7.5
"""Turing's. The cuDNN that the gpu extra installs serves no earlier card."""


@dataclasses.dataclass(frozen=True)
class Card:
    name: str
    capability: float
    driver: str


def cards() -> list[Card]:
    """What `nvidia-smi` lists."""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=60, check=True)
        rows = [line.rsplit(", ", 2) for line in answer.stdout.splitlines()]
        return [Card(name, float(capability), driver) for name, capability, driver in rows]
    except (OSError, ValueError, subprocess.SubprocessError):
        return []


def usable(device: str) -> list[str]:
    """The GPUs to train on, by their names in CUDA_VISIBLE_DEVICES. Takes none of their memory.

    Args:
        device: "cpu" gives none; "gpu" is an error without one; "auto" warns of an unusable card.
    """
    listed = [] if device == "cpu" else cards()
    if device == "cpu" or (device == "auto" and not listed):
        return []
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = len(_tensorflows_gpus())
    if count and not _too_old(listed):
        return allowed.split(",")[:count] if allowed else [str(index) for index in range(count)]
    problem = f"TensorFlow can use no GPU: {_cause(listed, allowed)}"
    if device == "gpu":
        raise InputError(problem)
    warnings.warn(
        f"{problem} Training on the CPU; `device=cpu` says that you mean to.", stacklevel=1
    )
    return []


def select(device: str, tf32: bool) -> str:
    """Sets up this process to train, and returns its device's name. TensorFlow has been started."""
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(tf32)
    if not usable(device):
        hide_gpus()
        return "the CPU"
    details = tf.config.experimental.get_device_details(_tensorflows_gpus()[0])
    return f"a GPU ({details.get('device_name', 'unnamed')})"


def hide_gpus() -> None:
    """Keeps this process, but not its children, from taking GPU memory."""
    if _tensorflows_gpus():
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")


def _tensorflows_gpus() -> list[object]:
    runtime.start()
    import tensorflow as tf

    return tf.config.list_physical_devices("GPU")


def _too_old(listed: list[Card]) -> bool:
    return bool(listed) and all(card.capability < OLDEST_CAPABILITY for card in listed)


def _cause(listed: list[Card], allowed: str | None) -> str:
    if not listed:
        return "nvidia-smi lists no card. Install NVIDIA's driver, or ask Slurm for a GPU node."
    card = listed[0]
    if allowed in ("", "-1"):
        return f"CUDA_VISIBLE_DEVICES hides the {card.name}. Unset it."
    if _too_old(listed):
        return (
            f"the {card.name} has compute capability {card.capability}, and cuDNN needs "
            f"{OLDEST_CAPABILITY}. Use a Turing card or a later one."
        )
    if not any(package.name.startswith("nvidia-cudnn") for package in metadata.distributions()):
        return (
            f"the CUDA libraries for the {card.name} are not installed. Run `make install`, or "
            "pip install '.[gpu]'."
        )
    return (
        f"it cannot load CUDA for the {card.name} with driver {card.driver}. Update the driver; "
        "TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's own reason."
    )
