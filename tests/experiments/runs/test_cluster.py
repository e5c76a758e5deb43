"""Sweeps through submitit: on this machine, and on a real one-node Slurm."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
from unittest import mock

import pytest

from baselines.configs import BlackBoxConfig
from experiments.runs import cluster, store
from tests.helpers import finish, start, wait_for, write_program

pytestmark = pytest.mark.slow

FLAGS = ("sweep", "--model=black_box", "--image_size=8", "--device=cpu")

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
KillWait=1
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=small Nodes={host} Default=YES State=UP
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    """Starts munge, a controller and one node on loopback, and stops them afterwards."""
    if not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        pytest.fail("Install Debian's slurmctld, slurmd, slurm-client and munge, and run as root.")
    folder = tmp_path_factory.mktemp("slurm")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = a.getsockname()[1], b.getsockname()[1]
    names = {"host": socket.gethostname().split(".")[0], "user": getpass.getuser()}
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder, ports=ports, **names))
    (folder / "munge.key").write_bytes(os.urandom(64))
    (folder / "munge.key").chmod(0o600)
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    munge = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]

    daemons = [subprocess.Popen(["munged", "-Ff", f"--socket={folder}/munge.socket", *munge])]
    try:
        wait_for((folder / "munge.socket").exists, 30)
        daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
        wait_for(lambda: output("sinfo", "--noheader", "--format=%t").strip() == "idle", 60)
        yield
    finally:
        output("scancel", "--partition=small")
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def test_the_local_executor_finishes_runs_and_names_a_failed_job(tmp_path):
    flags = "--epochs=1", "--seeds=1", "--vary=learning_rate=0.01,1e30", "--executor=submitit_local"
    (tmp_path / "experiments.py").write_text("raise SystemExit('The user has one too.')")
    out, err = finish(start(*FLAGS, *flags, cwd=tmp_path), status=1)
    assert out.count("(n=1)") == out.count("(n=0)") == 2
    assert "not finite" in (tmp_path / err.split("Log: ")[-1].strip()).read_text()


def test_squeue_is_asked_for_hidden_partitions_and_without_the_users_filters(tmp_path, monkeypatch):
    script = 'echo 7_0; case "$*" in *--all*) [ -z "$SQUEUE_STATES" ] && echo 7_1;; esac; true'
    write_program(tmp_path / "squeue", script, monkeypatch)
    monkeypatch.setenv("SQUEUE_STATES", "RUNNING")
    assert cluster._alive([], "slurm") == {"7_0", "7_1"}


def test_a_job_that_we_are_in_is_hidden_from_sbatch(tmp_path, monkeypatch):
    script = f"env > {tmp_path}/seen; echo Submitted batch job 7"
    for name in ("sbatch", "srun"):
        write_program(tmp_path / name, script, monkeypatch)
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "1")
    monkeypatch.setenv("SBATCH_ACCOUNT", "ours")
    monkeypatch.setattr(cluster, "worker", mock.Mock(describe=str))
    monkeypatch.setenv("SBATCH_PARTITION", "usual")
    monkeypatch.setenv("SBATCH_TIMELIMIT", "9")
    (job,) = cluster._submit(["a run"], cluster.Resources(partition="asked"), None, tmp_path)
    seen = (tmp_path / "seen").read_text()
    assert "SBATCH_PARTITION" not in seen
    assert "SBATCH_TIMELIMIT=9" in seen
    assert job.job_id == "7"
    assert "SLURM_MEM_PER_CPU" not in (tmp_path / "seen").read_text()
    assert "SBATCH_ACCOUNT=ours" in (tmp_path / "seen").read_text()


@pytest.mark.slurm
@pytest.mark.usefixtures("slurm")
def test_a_job_array_resumes_after_a_requeue_and_ctrl_c_cancels_it(digits, tmp_path):
    config = BlackBoxConfig(image_size="8", epochs=100)
    run = store.run_in(tmp_path, config, digits.fingerprint())
    flags = *FLAGS, "--epochs=100", "--executor=slurm", f"--workdir={tmp_path}"
    _, err = finish(start(*flags, "--slurm_partition=absent"), status=1)
    assert "Could not submit" in err

    process = start(*flags, "--seeds=2", "--slurm_partition=small", "--slurm_minutes=10")
    wait_for(lambda: store.epochs_done(run.folder) > 1)
    job = min(output("squeue", "--noheader", "--array", "--format=%i").split())
    assert job.endswith("_0")
    output("scancel", "--signal=USR2", job)  # What Slurm sends when a job's time is nearly up.
    wait_for(lambda: "BeginTime" in output("squeue", "--noheader", f"--jobs={job}", "--format=%r"))
    saved = store.epochs_done(run.folder)
    output("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert "(n=2)" in finish(process)[0]
    log = (tmp_path / f"slurm/{job}_0_log.err").read_text()
    assert f"Resuming after epoch {saved}." in log
    assert log.count("Epoch 1/100") == 1

    process = start(*flags, "--seeds=3")
    assert len(wait_for(lambda: output("squeue", "--noheader", "--states=R")).splitlines()) == 1
    process.send_signal(signal.SIGINT)
    finish(process, status=130)
    wait_for(lambda: not output("squeue", "--noheader"), 60)
    assert len(list(tmp_path.glob(f"runs/*/{store.RECORD}"))) == 2
