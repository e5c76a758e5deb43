"""How many more runs a sweep finishes than training them one at a time."""

import functools
import os
import subprocess
import sys
from pathlib import Path

from experiments.studies.speed.timing import line, seconds
from prob_psenn_tf import machine


def measure(folder: Path, epochs: int) -> dict[str, str]:
    """Trains an MLP and a CNN per core on the digits, both ways. `folder/cnn0` is left trained."""
    seeds = machine.cores()

    command = functools.partial(_command, epochs=epochs)

    def as_sweep() -> None:
        command("sweep", "--vary=autoencoder=mlp,cnn", f"--seeds={seeds}", f"--workdir={folder}")

    def one_at_a_time() -> None:
        for seed in range(seeds):
            for kind in ("mlp", "cnn"):
                flags = (
                    f"--autoencoder={kind}",
                    f"--seed={seed}",
                    f"--workdir={folder}/{kind}{seed}",
                )
                command("train", "--threads=0", *flags)

    ours, baseline = (2 * seeds * 3600 / taken for taken in seconds(as_sweep, one_at_a_time))
    return line(
        f"Runs per hour on {seeds} cores (digits, {epochs} epochs)",
        f"{ours:.0f}",
        f"{baseline:.0f}, one at a time on all cores",
        f"{ours / baseline:.2f}x",
    )


def _command(*arguments: str, epochs: int) -> None:
    program = [sys.executable, "-m", "experiments", *arguments, f"--epochs={epochs}"]
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(program, env=variables, capture_output=True, text=True)
    if result.returncode:
        raise ChildProcessError(f"`{' '.join(arguments)}` failed:\n{result.stderr}")
