"""A machine with a card, as far as a stand-in `nvidia-smi` can make one."""

import os
import subprocess
import types
from unittest import mock

import pytest
import tensorflow as tf

import prob_psenn_tf as pp
from baselines.configs import BlackBoxConfig
from experiments.runs import cluster, devices, store, sweeping, worker
from tests.helpers import ROOT, call, write_program

CUDNN = types.SimpleNamespace(name="nvidia-cudnn-cu12")


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Lists a card that TensorFlow does not see."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_tensorflows_gpus", list)

    def listing(line="NVIDIA A100, 8.0, 580.65"):
        script = f'[ "$1" = -L ] && echo "GPU 0: A card" || echo "{line}"'
        write_program(tmp_path / "nvidia-smi", script, monkeypatch)

    listing()
    return listing


@pytest.mark.usefixtures("card")
def test_make_installs_the_cuda_libraries():
    only_path = {"PATH": os.environ["PATH"]}  # A make that runs the tests passes its variables on.
    command = "make", "-n", "table1", "VENV=absent"
    plan = subprocess.run(command, cwd=ROOT, env=only_path, capture_output=True)
    assert b',gpu]"' in plan.stdout


def test_an_unusable_card_is_named_with_the_cause(card, monkeypatch):
    monkeypatch.setattr(devices.metadata, "distributions", list)
    with pytest.warns(UserWarning, match="libraries for the NVIDIA A100 are not installed"):
        assert devices.select("auto", tf32=False) == "the CPU"
    assert not devices.usable("cpu")
    monkeypatch.setattr(devices.metadata, "distributions", lambda: [CUDNN])
    card("Tesla V100, 7.0, 580.65")
    monkeypatch.setattr(devices, "_tensorflows_gpus", lambda: ["listed, but it fails"])
    monkeypatch.setattr(devices, "_computes", lambda name, waits: False)
    with pytest.raises(ValueError, match=r"capability 7\.0.*nvidia-cudnn-cu12==9.10.2.21"):
        devices.usable("gpu")
    card("RTX 5090, 12.0, 580.65")
    with pytest.raises(ValueError, match="no kernels for the RTX 5090"):
        devices.usable("gpu")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(ValueError, match="CUDA_VISIBLE_DEVICES hides"):
        devices.usable("gpu")


@pytest.mark.parametrize("answer", ["Tesla V100, 7.0, 580.65", "Unknown field compute_cap"])
def test_a_gpu_that_computes_is_used_whatever_nvidia_smi_says(card, answer, monkeypatch):
    card(answer)
    monkeypatch.setattr(devices, "_tensorflows_gpus", lambda: ["first", "second"])
    monkeypatch.setattr(devices, "_computes", lambda name, waits: name == "1")
    assert devices.usable("auto") == {"1": "second"}


@pytest.mark.usefixtures("card")
@pytest.mark.parametrize("command", ["train --device=gpu", "table1 --device=gpu", "gpu_check"])
def test_asking_for_a_gpu_without_one_fails_before_anything_trains(command, tmp_path):
    with pytest.raises(AssertionError, match="Error: TensorFlow can use no GPU"):
        call(*command.split(), cwd=tmp_path)
    assert not (tmp_path / "workdir").exists()


@pytest.mark.usefixtures("card")
def test_a_job_that_asked_for_a_gpu_and_has_none_fails(tmp_path, monkeypatch):
    def execute(runs, *_):
        worker.work(worker.describe(runs[0]), wait=True)
        yield []

    monkeypatch.setattr(cluster, "execute", execute)
    options = sweeping.Options(tmp_path, resources=cluster.Resources(gpus=1))
    with pytest.raises(ValueError, match="can use no GPU"):
        sweeping.sweep([BlackBoxConfig(image_size="8")], options)


@pytest.mark.usefixtures("card")
def test_the_parent_hides_the_gpus_from_itself_before_it_loads_data(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "_tensorflows_gpus", lambda: ["a card"])
    monkeypatch.setattr(devices, "_computes", lambda name, waits: True)
    monkeypatch.setattr(tf.config, "set_visible_devices", hide := mock.Mock())
    with pytest.raises(FileNotFoundError):
        sweeping.sweep([BlackBoxConfig("absent")], sweeping.Options(tmp_path))
    hide.assert_called_once_with([], "GPU")
    assert "CUDA_VISIBLE_DEVICES" not in os.environ


@pytest.mark.slow
def test_train_names_its_device_and_records_tf32(tmp_path):
    flags = "train", "--model=black_box", "--image_size=4", "--epochs=1", "--device=cpu"
    for tf32 in (True, False):
        _, err = call(*flags, f"--tf32={tf32}", f"--workdir={tmp_path / str(tf32)}")
        assert "Training on the CPU." in err
        assert store.read_record(tmp_path / str(tf32)).environment["tf32"] == tf32


def test_native_windows_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sweeping, "sys", mock.Mock(platform="win32"))
    with pytest.raises(ValueError, match="WSL2"):
        sweeping.sweep([BlackBoxConfig()], sweeping.Options(tmp_path))


def test_a_probe_that_compiles_says_so_and_is_not_waited_for(monkeypatch, capsys):
    monkeypatch.setattr(devices, "_PROBE", "import time; time.sleep(1)")
    monkeypatch.setattr(devices, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(devices, "_PATIENT_SECONDS", 0.01)
    assert not devices._computes("0", waits=False)
    assert "--device=gpu" in capsys.readouterr().err
    assert devices._computes("0", waits=True)


def test_the_cpu_trains_without_xla_though_keras_sees_a_card(digits):
    card = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    with mock.patch("tensorflow.config.list_physical_devices", return_value=[card]):
        assert not pp.fit(digits, model="black_box", epochs=1, verbose=0).jit_compile
