"""A run on a person's own folder, and what may happen to it afterwards."""

import json
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image

from baselines.configs import BlackBoxConfig
from experiments.runs import checkpoint, store, training
from prob_psenn_tf.data.images.scale import Decoding
from prob_psenn_tf.data.request import Conventions
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.training import memory
from tests.helpers import batch, call, write_backbone, write_folder

pytestmark = pytest.mark.slow

TRAIN = "train", "--model=black_box", "--preset=paper", "--dataset=pets", "--workdir=run"


def content(page):
    text = page.read_text(encoding="utf-8").partition('id="content" type="application/json">')[2]
    return json.loads(text.partition("</script>")[0])


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "pets", count=20)
    return tmp_path


def test_it_is_evaluated_from_elsewhere_and_on_a_folder_with_one_image(folder):
    call(*TRAIN, "--epochs=1", cwd=folder)
    (folder / "elsewhere/new/dog").mkdir(parents=True)
    assert "Examples: 8" in call("evaluate", "--checkpoint=../run", cwd=folder / "elsewhere")[0]
    write_folder(folder / "more", count=1, seed=1)
    shutil.copy(folder / "more/dog/0.png", folder / "elsewhere/new/dog")
    flags = "--checkpoint=../run", "--dataset=new", "--split=all"
    assert "Examples: 1" in call("evaluate", *flags, cwd=folder / "elsewhere")[0]

    (folder / "pets/dog/notes.txt").touch()
    Image.open(folder / "pets/dog/0.png").save(folder / "pets/dog/bare", "PNG")
    out, err = call("predict", "--checkpoint=run", "pets/dog", cwd=folder)
    assert "pets/dog/bare," in out
    assert "notes.txt" in err


def test_images_that_the_model_has_seen_count_in_no_figure(folder):
    out, _ = call(*TRAIN, "--epochs=1", cwd=folder)
    assert "95% interval" in out
    assert "Too few examples to tell how good these classes are: cat" in out
    for path in write_folder(folder / "more", count=3, seed=1).glob("*/*"):
        path.rename(folder / "pets" / path.parent.name / f"new{path.name}")
    shutil.copytree(folder / "pets", folder / "copy")
    out, _ = call("evaluate", "--checkpoint=run", "--dataset=copy", "--split=all", cwd=folder)
    assert "Left out: 32 example" in out
    assert "Examples: 14" in out


def test_a_test_image_that_was_trained_on_is_reviewed_and_can_be_dropped(tmp_path):
    x, y = batch(60)
    np.savez(tmp_path / "a.npz", x_train=x[:40], y_train=y[:40], x_test=x[39:], y_test=y[39:])
    flags = "train", "--model=black_box", "--preset=paper", "--dataset=a.npz", "--epochs=1"
    call(*flags, "--workdir=run", cwd=tmp_path)
    call("review", "--checkpoint=run", "--heat_maps=0", cwd=tmp_path)
    page = content(tmp_path / "review.html")
    sizes = {name: sum(row[-1] for row in own["tally"]) for name, own in page["splits"].items()}
    assert page["leaks"] == 1
    assert list(sizes.items())[-2:] == [("seen test", 1), ("test", 20)]
    (tmp_path / "marks.csv").write_text("file,split,action\n0,seen test,drop\n")
    data = BlackBoxConfig(str(tmp_path / "a.npz"), corrections=tmp_path / "marks.csv").load()
    assert sorted(data.test.ids) == list(range(1, 21))


def test_a_run_that_was_split_by_its_size_is_evaluated_on_that_split(folder, monkeypatch):
    config = BlackBoxConfig(str(folder / "pets"), image_size="5", epochs=1)
    conventions = Conventions("resized_pixels", False, False, Decoding("centre_crop", False, False))
    data = config.load(conventions=conventions)
    assert set(data.test.ids) != set(config.load().test.ids)
    training.train(
        store.Run(config, data.fingerprint(), folder / "run", conventions=conventions), data
    )
    record = store.read_record(folder / "run")
    del record.content["conventions"]
    (record.content["identity"],) = store._earlier_identities(config, data.fingerprint(), {})
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT_VERSION", 1)
        store.write_record(record.folder, record.content, record.outputs)
    call("evaluate", "--checkpoint=run", "--output=report.html", cwd=folder)
    assert {item["name"] for item in content(folder / "report.html")["items"]} == set(data.test.ids)
    assert "already trained" in call(*TRAIN, "--image_size=5", "--epochs=1", cwd=folder)[1]


def test_an_interrupted_overwrite_carries_on_and_a_missing_model_is_made_again(folder, monkeypatch):
    def interrupt(self, epoch, logs=None, begin=checkpoint.Checkpoint.on_epoch_begin):
        if epoch == 1:
            raise KeyboardInterrupt
        begin(self, epoch, logs)

    call(*TRAIN, "--epochs=1", cwd=folder)
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="Interrupted"):
        patch.setattr(checkpoint.Checkpoint, "on_epoch_begin", interrupt)
        call(*TRAIN, "--epochs=2", "--overwrite", cwd=folder)
    shutil.copytree(folder / "run", folder / "copy")
    assert "Resuming after epoch 1." in call(*TRAIN, "--epochs=2", "--overwrite", cwd=folder)[1]
    with pytest.raises(AssertionError, match="other settings"):
        call("train", "--workdir=copy", "--epochs=3", cwd=folder)
    assert "Resuming after epoch 1." in call("train", "--workdir=.", cwd=folder / "copy")[1]
    assert store.read_record(folder / "copy").config.epochs == 2
    assert store.read_record(folder / "run/replaced").config.epochs == 1

    (folder / "run" / store.MODEL).unlink()
    assert "missing" in call(*TRAIN, "--epochs=2", cwd=folder)[1]
    assert (folder / "run" / store.MODEL).exists()


def test_a_size_that_would_not_fit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 16 * 2**30)
    with pytest.raises(AssertionError, match=r"512x512.*--preset=photos"):
        call("train", "--dataset=pets", "--image_size=512", "--preset=recommended", cwd=folder)


def test_corrections_reach_training_and_the_next_review(folder):
    rows = "file,split,action,label", "cat/0.png,,relabel,dog", "cat/1.png,,drop,", "cow.png,,drop,"
    (folder / "marks.csv").write_text("\n".join(rows))
    with pytest.warns(UserWarning, match="line 4.*cow.png"):
        call(*TRAIN, "--epochs=1", "--corrections=marks.csv", cwd=folder)
    (folder / "marks.csv").unlink()
    call("review", "--checkpoint=run", cwd=folder)
    lines = np.loadtxt(folder / "review.csv", str, delimiter=",")
    labels = dict(lines[1:, [0, 2]])
    assert len(labels) == 39
    assert labels["cat/0.png"] == "dog"
    assert "cat/1.png" not in labels
    assert len(content(folder / "review.html")["corrections"]) == 2
    assert len(list(folder.glob("pets/cat/*"))) == 20


def test_a_run_that_kept_no_epoch_carries_on_from_its_folder_alone(folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_backbone(folder / "backbone")
    flags = "--dataset=pets", "--backbone=backbone", "--image_size=8", "--workdir=run"
    with pytest.raises(AssertionError, match="no run to carry on"):
        call("train", "--workdir=run", cwd=folder)
    for parts in (2, 0):  # Nothing is lost when the second command takes the place of the first.
        with monkeypatch.context() as patch, pytest.raises(AssertionError, match="Interrupted"):
            patch.setattr(Embedder, "_records", interrupt)
            call("train", *flags, f"--parts={parts}", cwd=folder)
    with pytest.raises(AssertionError, match="name the --dataset too"):
        call("train", "--workdir=run", "--seed=1", cwd=folder)
    call("train", "--workdir=run", cwd=folder)
    assert store.read_record(folder / "run").config.parts == 0
    assert "already trained" in call("train", *flags, "--parts=0", cwd=folder)[1]


def test_the_pages_commands_shorten_paths_and_nothing_else(folder):
    pattern = r"/(\w+)\.png|/never/"
    call(*TRAIN, "--epochs=1", f"--dataset={folder}/pets", f"--group_pattern={pattern}", cwd=folder)
    call("review", "--checkpoint=run", cwd=folder)
    page = content(folder / "review.html")
    for command in (page["command"], page["nextRound"]["train"]):
        words = shlex.split(command)
        assert {"--dataset=pets", f"--group_pattern={pattern}"} <= set(words)
