"""Sweeps, with real processes that are interrupted, killed and made to fail."""

import contextlib
import csv
import dataclasses
import os
import signal
import sys

import numpy as np
import psutil
import pytest

from baselines.configs import BlackBoxConfig
from experiments.runs import devices, processes, store, sweeping, training
from experiments.runs.loading import load_model
from prob_psenn_tf.training.config import ProbPSENNConfig
from tests.helpers import finish, start, wait_for, write_backbone, write_folder, write_record

pytestmark = pytest.mark.slow

SMALL = {"image_size": "8", "batch_size": 256}


def sweep(workdir, *flags, **options):
    small = (f"--{name}={value}" for name, value in SMALL.items())
    return start("sweep", "--device=cpu", *small, f"--workdir={workdir}", *flags, **options)


def workers(process):
    """A sweep's living workers, each with the description of its run."""
    found = {}
    for child in psutil.Process(process.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):  # Any child may end while we look.
            if "experiments.runs.worker" in (words := child.cmdline()):
                found[child] = words[-1]
    return found


def worker_of(process, run):
    return wait_for(lambda: [w for w, text in workers(process).items() if run.identity in text])[0]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.long
def test_after_kill_9_and_ctrl_c_it_ends_with_the_same_weights(digits, tmp_path):
    config = ProbPSENNConfig(**SMALL, epochs=15, augment=True)
    run = store.run_in(tmp_path / "broken", config, digits.fingerprint())
    command = (tmp_path / "broken", "--epochs=15", "--augment", "--seeds=1")

    saved = [0]
    for stop, status in (
        (lambda process: process.kill(), -signal.SIGKILL),
        (lambda process: os.killpg(process.pid, signal.SIGINT), 130),
    ):
        process = sweep(*command, start_new_session=True)
        worker = worker_of(process, run)
        wait_for(lambda: store.epochs_done(run.folder) > saved[-1])
        stop(process)
        finish(process, status)
        wait_for(lambda worker=worker: is_gone(worker))
        saved.append(store.epochs_done(run.folder))
    assert 0 < saved[1] < saved[2] < 15
    sweeping.sweep([config], sweeping.Options(tmp_path / "broken"))
    log = (run.folder / store.LOG).read_text()
    assert all(f"Resuming after epoch {epoch}." in log for epoch in saved[1:])
    assert not list(run.folder.glob("*partial*")) + list(run.folder.glob(store.CHECKPOINT))

    whole = dataclasses.replace(run, folder=tmp_path / "whole")
    training.train(whole, digits)
    weights = (load_model(r.folder).get_weights() for r in (run, whole))
    for resumed, uninterrupted in zip(*weights, strict=True):
        np.testing.assert_array_equal(resumed, uninterrupted)
    histories = [store.read_record(r.folder).content["history"] for r in (run, whole)]
    assert histories[0] == histories[1]


@pytest.mark.skipif(sys.platform != "linux", reason="limits a running process's file size")
def test_failed_runs_are_named_and_left_out_while_the_others_finish(digits, tmp_path):
    rates = (0.001, 0.002, 1e30, 0.003, 0.004)
    configs = (BlackBoxConfig(**SMALL, epochs=1, learning_rate=rate) for rate in rates)
    killed, no_space, diverges, damaged, _ = runs = [
        store.run_in(tmp_path, config, digits.fingerprint()) for config in configs
    ]
    for run in runs[3:]:
        write_record(run, [1, 0])
    (damaged.folder / store.OUTPUTS).write_bytes(b"")

    vary = f"--vary=learning_rate={','.join(map(str, rates))}"
    process = sweep(tmp_path, "--model=black_box", "--epochs=1", "--seeds=1", "--workers=2", vary)
    worker_of(process, killed).kill()
    worker_of(process, no_space).rlimit(psutil.RLIMIT_FSIZE, (20_000, 20_000))
    out, err = finish(process, status=1)

    summary = err[err.index("3 of 5 runs failed") :].splitlines()[1:]
    for run, cause in ((killed, "Killed"), (no_space, "too large"), (diverges, "not finite")):
        assert any(cause in line and str(run.folder / store.LOG) in line for line in summary)
    assert f"{damaged.folder} is damaged" in err
    assert len(store.read_record(damaged.folder).outputs["correct"]) == len(digits.test)
    lines = csv.DictReader((tmp_path / "tables/sweep.csv").read_text().splitlines())
    assert [x["n"] for x in lines if x["metric"] == "test_accuracy"] == ["0", "0", "0", "1", "1"]
    assert "(n=0)" in out


@pytest.mark.long
def test_two_sweeps_share_the_work_and_each_run_has_a_process_of_its_own(digits, tmp_path):
    flags = "--model=black_box", "--epochs=2", "--seeds=3", "--workers=1"
    both = [sweep(tmp_path, *flags) for _ in range(2)]
    runs_of = {}

    def watch():
        for process in (p for p in both if p.poll() is None):
            for worker, description in workers(process).items():
                runs_of.setdefault(worker.pid, set()).add(description)
        return all(process.poll() is not None for process in both)

    wait_for(watch)
    tables = [finish(process)[0] for process in both]
    assert tables[0] == tables[1]
    assert "(n=3)" in tables[0]
    logs = [path.read_text() for path in tmp_path.glob(f"runs/*/{store.LOG}")]
    assert [log.count("Epoch 1/2") for log in logs] == [1, 1, 1]
    # So no worker can carry memory from one run into the next.
    assert len(runs_of) >= 3
    assert all(len(runs) == 1 for runs in runs_of.values())


@pytest.fixture
def pretend(monkeypatch):
    """Replaces training with made-up records, and lists what was trained."""
    trained = []

    def execute(runs, _):
        for run in runs:
            trained.append(run.config)
            write_record(run, [1, 1])
            yield [(run, None)]

    monkeypatch.setattr(processes, "execute", execute)
    return trained


def test_reuse_is_pointed_out_and_rerun_keeps_the_old_files(digits, tmp_path, pretend, capsys):
    old, new = (ProbPSENNConfig(**SMALL, seed=seed) for seed in (0, 1))
    run = store.run_in(tmp_path, old, digits.fingerprint())
    write_record(run, [0, 0], source="older")
    write_record(store.run_in(tmp_path, new, "other data"), [0, 0])
    sizes = []
    sweeping.sweep(
        [old, new], sweeping.Options(tmp_path), lambda records: sizes.append(len(records))
    )
    assert (pretend, sizes) == ([new], [1, 2])
    assert "1 reused runs were made by other source code" in capsys.readouterr().err

    records = sweeping.sweep([old], sweeping.Options(tmp_path, rerun=True))
    assert records[old].metrics["test_accuracy"] == 100
    assert store.read_record(run.folder / "replaced").metrics["test_accuracy"] == 0


def test_published_records_are_used_only_on_request(digits, tmp_path, pretend):
    first, second = configs = [ProbPSENNConfig(**SMALL, seed=seed) for seed in (0, 1)]
    write_record(store.run_in(tmp_path / "results", first, digits.fingerprint()), [0, 0])
    sweeping.sweep(configs, sweeping.Options(tmp_path / "work", start_from=tmp_path / "results"))
    assert pretend == [second]
    sweeping.sweep(configs, sweeping.Options(tmp_path / "work"))
    assert pretend == [second, first]


def test_other_corrections_and_another_backbones_weights_make_other_runs(tmp_path):
    pets, configs = str(write_folder(tmp_path / "pets")), []
    for index in range(2):
        (marks := tmp_path / f"{index}.csv").write_text(f"file,action\ncat/{index}.png,drop")
        configs.append(ProbPSENNConfig(pets, corrections=marks))
    first, second = sweeping.plan(configs, sweeping.Options(tmp_path / "work"))
    assert first.folder != second.folder
    config = ProbPSENNConfig(backbone=str(write_backbone(tmp_path / "backbone")))
    before = config.identity("data")
    write_backbone(tmp_path / "backbone", width=4)
    assert config.identity("data") != before


def test_a_missing_dataset_stops_the_sweep_before_it_trains(tmp_path, pretend):
    with pytest.raises(FileNotFoundError, match="minst"):
        sweeping.sweep([ProbPSENNConfig(), ProbPSENNConfig("minst")], sweeping.Options(tmp_path))
    assert not pretend


def test_workers_are_spread_over_the_visible_gpus(monkeypatch):
    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda kind: ["a", "b"])
    monkeypatch.setattr("prob_psenn_tf.machine.cores", lambda: 16)
    monkeypatch.setattr(devices, "_computes", lambda name, waits: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    slots = processes.slots(None, list(devices.usable("gpu")))
    assert [slot["CUDA_VISIBLE_DEVICES"] for slot in slots] == ["3", "5"] * 4
    assert all(slot["TF_FORCE_GPU_ALLOW_GROWTH"] == "true" for slot in slots)
    assert len(processes.slots(3, ["0"])) == 3
    assert processes.slots(None, []) == [{}] * 16
