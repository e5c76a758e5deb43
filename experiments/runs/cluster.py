"""Trains runs as a Slurm job array, through submitit."""

import dataclasses
import getpass
import itertools
import os
import shlex
import subprocess
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.runs import environment, store, worker
from experiments.runs.processes import Ticks
from prob_psenn_tf.errors import InputError

MINUTES, MEMORY_GB = 120, 4

_USERS_OWN = ("SBATCH_", "SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT")
"""Variables that `clean_env` drops, though they say how to submit and describe no job."""

_OF_AN_ARRAY = ("SBATCH_ARRAY", "SBATCH_OUTPUT", "SBATCH_ERROR", "SBATCH_SIGNAL", "SBATCH_WAIT")
_OF_A_RESOURCE = {
    "partition": ("SBATCH_PARTITION",),
    "gpus": ("SBATCH_GRES", "SBATCH_GPUS"),
    "minutes": ("SBATCH_TIMELIMIT",),
    "memory_gb": ("SBATCH_MEM_PER",),
}
"""sbatch lets these variables beat the job's script, so they are dropped where that must win."""


@dataclasses.dataclass(frozen=True)
class Resources:
    """What each job asks for; `None` leaves it to the SBATCH_ variables, and then to our defaults.

    With `cluster="local"`, submitit starts all the jobs on this machine.
    """

    cluster: str = "slurm"
    partition: str | None = None
    gpus: int | None = None
    minutes: int | None = None
    memory_gb: int | None = None


class _Job:
    def __call__(self, description: str) -> None:
        worker.work(description, wait=True)

    def checkpoint(self, description: str) -> Any:
        """Makes submitit requeue the job when time runs out. It resumes from its last epoch."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, description)


def execute(
    runs: Sequence[store.Run], resources: Resources, workers: int | None, folder: Path
) -> Ticks:
    """Submits the runs and yields until all have ended. Closing it cancels what is left."""
    jobs = dict(zip(runs, _submit(runs, resources, workers, folder), strict=True))
    try:
        while jobs:
            time.sleep(5 if resources.cluster == "slurm" else 0.5)
            alive = _alive(list(jobs.values()), resources.cluster)
            ended = [run for run, job in jobs.items() if job.job_id not in alive]
            yield [(run, _failure(run, jobs.pop(run))) for run in ended]
    finally:
        for job in jobs.values():
            job.cancel(check=False)


def _submit(
    runs: Sequence[store.Run], resources: Resources, workers: int | None, folder: Path
) -> list[Any]:
    try:
        import submitit
    except ImportError:
        raise InputError("This executor needs submitit: pip install '.[slurm]'.") from None
    python = f"{shlex.quote(sys.executable)} -P"  # So that the working folder's modules hide none.
    root = shlex.quote(str(environment.ROOT))
    try:
        executor = submitit.AutoExecutor(
            folder,
            resources.cluster,
            slurm_max_num_timeout=100,
            slurm_python=python,
            local_python=python,
        )
        executor.update_parameters(
            name="prob-psenn",
            timeout_min=resources.minutes or MINUTES,
            cpus_per_task=1,
            mem_gb=resources.memory_gb or MEMORY_GB,
            slurm_array_parallelism=workers or len(runs),
            slurm_signal_delay_s=20,
            slurm_setup=[f'export PYTHONPATH={root}"${{PYTHONPATH:+:$PYTHONPATH}}"'],
            **({"slurm_partition": resources.partition} if resources.partition else {}),
            **({"slurm_gres": f"gpu:{resources.gpus}"} if resources.gpus else {}),
        )
        asked = (v for name, v in _OF_A_RESOURCE.items() if getattr(resources, name) is not None)
        beaten = (*_OF_AN_ARRAY, *itertools.chain(*asked))
        own = {name: v for name, v in os.environ.items() if name.startswith(_USERS_OWN)}
        chosen = {name: v for name, v in own.items() if not name.startswith(beaten)}
        with submitit.helpers.clean_env():  # We may be in a job ourselves.
            os.environ.update(chosen)
            return list(executor.map_array(_Job(), list(map(worker.describe, runs))))
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"Could not submit the jobs: {cause} Check the --slurm_* flags, and that this is a "
            "node where sbatch works."
        ) from None


def _alive(jobs: Sequence[Any], cluster: str) -> set[str]:
    """The ids of the jobs that are waiting or running."""
    if cluster != "slurm":
        return {job.job_id for job in jobs if not job.done()}
    # submitit would ask sacct, which never answers on a cluster without accounting.
    squeue = [
        "squeue",
        "--noheader",
        "--all",
        "--array",
        "--format=%i",
        f"--user={getpass.getuser()}",
    ]
    unfiltered = {name: v for name, v in os.environ.items() if not name.startswith("SQUEUE_")}
    answer = subprocess.run(squeue, env=unfiltered, capture_output=True, text=True)
    if answer.returncode:
        warnings.warn(f"squeue failed; still waiting. {answer.stderr.strip()}", stacklevel=1)
        return {job.job_id for job in jobs}
    return set(answer.stdout.split())


def _failure(run: store.Run, job: Any) -> str | None:
    if run.folder.exists() and store.RECORD in (path.name for path in run.folder.iterdir()):
        return None  # Listed, since a network file system may remember that the file was absent.
    return f"job {job.job_id} ended without a result. Log: {job.paths.stderr}"
