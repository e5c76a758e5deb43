"""No verb loses a user's file, leaks a path, or stumbles over a name."""

import csv
import os
import shutil
import signal
import time

import numpy as np
import pytest
import tensorflow as tf

from tests.helpers import batch, call, finish, start, write_folder

pytestmark = pytest.mark.slow

QUICK = "--preset=paper", "--epochs=1", "--latent_dim=3"
LATIN = os.fsdecode(b"caf\xe9")


@pytest.fixture(scope="module")
def trained_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    write_folder(folder / "pets", (LATIN, "ü"), count=10, shape=(4, 4, 3))
    for index, file in enumerate(sorted(folder.glob("pets/*/*"))):
        file.rename(file.with_name(f"{LATIN}{index}.png"))
    call("train", f"--dataset={folder / 'pets'}", *QUICK, "--workdir=run", cwd=folder)
    return folder


def snapshot(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("export --checkpoint=run --output=site", "would be lost"),
        ("export --checkpoint=run --output=pets/served", "lies in"),
        ("review --checkpoint=run --output=mine.html", "mine.csv would be lost"),
        ("explain --checkpoint=run --dataset=pets --output=pets/ü/x.png", "lies in"),
        ("explain --checkpoint=run --dataset=digits --output=site/logo.png", "would be lost"),
        ("train --dataset=pets --workdir=pets/run", "lies in"),
        ("sweep --dataset=pets --workdir=pets/runs --device=cpu", "lies in"),
        ("train --dataset=own/outputs.npz --workdir=own --overwrite", "is, or lies in"),
        ("train --workdir=own --image_size=4", "would be lost"),
        ("train --workdir=other --image_size=4", "checkpoint.npz would be lost"),
    ],
)
def test_a_refusal_leaves_every_file(command, cause, trained_in):
    for name in ("site/assets/logo.svg", "site/logo.png", "mine.csv"):
        (trained_in / name).parent.mkdir(exist_ok=True, parents=True)
        (trained_in / name).write_text("file,split,label,prediction,and my notes")
    for name in ("own/outputs.npz", "other/checkpoint.npz"):
        (trained_in / name).parent.mkdir(exist_ok=True)
        np.savez(trained_in / name, **dict(zip(("x_train", "y_train"), batch(30), strict=True)))
    before = snapshot(trained_in)
    with pytest.raises(AssertionError, match=cause):
        call(*command.split(), cwd=trained_in)
    assert snapshot(trained_in) == before


def test_a_review_shows_no_absolute_path_and_its_csv_suits_excel(trained_in):
    for inputs in ((), (trained_in / "pets",)):
        call("review", "--checkpoint=run", "--heat_maps=0", *inputs, cwd=trained_in)
        assert trained_in.name not in (trained_in / "review.html").read_text(encoding="utf-8")
    text = (trained_in / "review.csv").read_bytes().decode()
    assert text.startswith("\ufefffile,")
    assert {row["prediction"] for row in csv.DictReader(text.splitlines())} <= {r"caf\xe9", "ü"}


def test_names_that_are_long_or_not_utf8_are_explained_and_exported(trained_in):
    (new := trained_in / "new").mkdir()
    photo = next(trained_in.glob("pets/*/*"))
    for name in ("a" * 250 + "1", "a" * 250 + "2", LATIN):
        shutil.copy(photo, new / f"{name}.png")
    out, _ = call("explain", "--checkpoint=run", "new", cwd=trained_in)
    assert len(list(trained_in.glob("explanations/*.png"))) == 3
    assert r"caf\xe9" in out
    call("export", "--checkpoint=run", cwd=trained_in)
    served = tf.saved_model.load(trained_in / "served")
    assert served.assess_files([photo.read_bytes()])["label"][0] in (r"caf\xe9", "ü")


@pytest.mark.parametrize("delay", [0.15, 1.5])
def test_an_early_ctrl_c_shows_no_traceback(delay, tmp_path):
    process = start("train", cwd=tmp_path)
    time.sleep(delay)
    process.send_signal(signal.SIGINT)
    process.wait()
    assert finish(process, process.returncode)
    assert process.returncode in (130, -signal.SIGINT)
