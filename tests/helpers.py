"""Small models, data and records for the tests."""

import contextlib
import io
import json
import math
import os
import re
import struct
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from unittest import mock

import h5py
import keras
import numpy as np
import pytest
from absl.testing import flagsaver
from PIL import Image
from safetensors.numpy import save_file

from experiments.__main__ import main
from experiments.runs import environment, store
from experiments.runs.loading import load_model
from prob_psenn_tf.answers import Answers
from prob_psenn_tf.assessment import Assessment

ROOT = Path(__file__).parents[1]
SHAPE = (8, 8, 1)


def autoencoder(shape=SHAPE, latent_dim=3, output="tanh"):
    layers = keras.layers
    encoder = [keras.Input(shape), layers.Flatten(), layers.Dense(32, "tanh")]
    decoder = [keras.Input((latent_dim,)), layers.Dense(math.prod(shape), output)]
    return (
        keras.Sequential([*encoder, layers.Dense(latent_dim)]),
        keras.Sequential([*decoder, layers.Reshape(shape)]),
    )


def batch(count=12, classes=3, shape=SHAPE, seed=0):
    images = np.random.default_rng(seed).integers(0, 256, (count, *shape), dtype=np.uint8)
    return images, np.arange(count) % classes


def shipped_model():
    """Also returns 400 of its prototypes, some noisy enough to be set aside, and their classes."""
    model, rng = load_model(ROOT / "examples/mnist.keras"), np.random.default_rng(0)
    images = model.sample_prototypes(40).reshape(400, 28, 28, 1)
    noise = rng.normal(size=images.shape) * rng.exponential(15, (400, 1, 1, 1))
    return model, np.uint8(np.clip(images + noise, 0, 255)), np.arange(400) % 10


def write_folder(root, names=("cat", "dog"), count=8, shape=(12, 12, 3), seed=0):
    """Noisy images whose brightness gives their class away."""
    rng = np.random.default_rng(seed)
    for label, name in enumerate(names):
        (root / name).mkdir(parents=True)
        for index in range(count):
            pixels = rng.integers(0, 60, shape) + 190 * label // (len(names) - 1)
            Image.fromarray(pixels.astype(np.uint8).squeeze()).save(root / name / f"{index}.png")
    return root


def write_backbone(folder, width=8):
    """A random DINOv2 of one block with two heads, for patches of 4 pixels."""
    block, rng = "encoder.layer.0", np.random.default_rng(0)
    attention = ("attention.query", "attention.key", "attention.value", "output.dense")
    weights = {"embeddings.patch_embeddings.projection": (width, 3, 4, 4)}
    weights |= {f"{block}.attention.{name}": (width, width) for name in attention}
    weights |= {f"{block}.mlp.fc{index}": (width, width) for index in (1, 2)}
    weights |= dict.fromkeys(("layernorm", f"{block}.norm1", f"{block}.norm2"), (width,))
    shapes = {f"{name}.weight": shape for name, shape in weights.items()}
    shapes |= {f"{name}.bias": (width,) for name in weights}
    shapes |= {f"{block}.layer_scale{index}.lambda1": (width,) for index in (1, 2)}
    shapes |= {
        "embeddings.cls_token": (1, 1, width),
        "embeddings.position_embeddings": (1, 5, width),
    }
    folder.mkdir(exist_ok=True)
    tensors = {name: np.float32(rng.normal(0, 0.5, shape)) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    config = {"model_type": "dinov2", "patch_size": 4, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    return folder


def stored_arrays(path):
    """What a .keras file holds of what was fitted after training, by name."""
    with zipfile.ZipFile(path) as archive:
        weights = h5py.File(io.BytesIO(archive.read("model.weights.h5")))
    arrays = {}
    weights.visititems(
        lambda name, item: arrays.update(
            {name.rpartition("/")[2]: np.array(item)}
            if "reference" in name and isinstance(item, h5py.Dataset)
            else {}
        )
    )
    return arrays


def wide_profile(curve=b"curv\0\0\0\0\0\0\0\1\2\x33\0\0"):
    """An ICC profile with Adobe RGB's colours, and by default its gamma of 2.2."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(65536 * v) for v in values))

    white = xyz(0.9642, 1, 0.8249)
    tags = {b"rXYZ": xyz(0.6097, 0.3111, 0.0195), b"gXYZ": xyz(0.2053, 0.6257, 0.0609)}
    tags |= {b"bXYZ": xyz(0.1492, 0.0632, 0.7446), b"wtpt": white}
    tags |= dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)
    starts = 132 + 12 * len(tags) + np.cumsum([0, *map(len, tags.values())])
    table = (
        struct.pack(">4sII", name, at, len(tags[name]))
        for name, at in zip(tags, starts, strict=False)
    )
    header = struct.pack(
        ">I4xI12s12x4s28x12s48x", starts[-1], 0x02100000, b"mntrRGB XYZ ", b"acsp", white[8:]
    )
    return b"".join([header, struct.pack(">I", len(tags)), *table, *tags.values()])


def write_program(path, script, monkeypatch):
    """A shell script on the PATH."""
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)


def write_record(run, correct, u_e=None, source=None, curve=(0.5,), **metrics):
    """A made-up record, as if `run` had finished."""
    outputs = {"correct": np.array(correct, bool)}
    if u_e is not None:
        outputs["explanation_epistemic"] = np.array(u_e, float)
    content = {
        **run.recipe(),
        "metrics": {"test_accuracy": 100 * np.mean(correct), "validation_accuracy": 50.0},
        "history": {"val_accuracy": list(curve)},
        "environment": {"source": source or environment.source_digest()},
    }
    content["metrics"] |= {"last_test_accuracy": 100 * np.mean(correct)} | metrics
    store.write_record(run.folder, content, outputs)
    (run.folder / store.MODEL).touch()
    return store.read_record(run.folder)


def start(*arguments, **options):
    """Starts `prob-psenn` as a user would."""
    command = [sys.executable, "-P", "-m", "experiments", *map(str, arguments)]
    variables = {name: v for name, v in os.environ.items() if not name.startswith("TF_")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=variables | {"PYTHONPATH": str(ROOT)}, **pipes, **options)


def finish(process, status=0):
    """Returns (stdout, stderr), having checked the exit status and that no traceback shows."""
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, err
    assert "Traceback" not in err
    return out, re.sub(
        r"(?m)^\.\.\. .*\n", "", err
    )  # How often `train` reports in depends on load.


def run(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def call(*arguments, cwd="."):
    """As `run`, but in this process, which spares an import of TensorFlow."""
    with (
        flagsaver.flagsaver(),
        mock.patch.dict(os.environ),
        mock.patch("sys.argv", ["prob-psenn", *map(str, arguments)]),
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert not ended.value.code, err.getvalue()
    return out.getvalue(), err.getvalue()


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.02)
    return value


def decided(policy, probabilities, novelty, larger_term=0):
    """The assessment that a policy makes of made-up answers."""
    term = np.broadcast_to(larger_term, len(novelty)).astype(np.int64)
    p, scores = np.float32(probabilities), {"novelty": np.float32(novelty)}
    return Assessment.of(Answers(p, p, scores, larger_novelty_term=term), (), policy)
