import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

import prob_psenn_tf as pp
from prob_psenn_tf.data.images import decode
from tests.helpers import write_folder

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ("10 猫", "2 café", "train")


def test_a_folder_is_split_by_class(tmp_path):
    data = pp.load_dataset(write_folder(tmp_path, NAMES, count=10), image_size=(6, 9), channels=1)
    assert data.class_names == ("2 café", "10 猫", "train")
    assert (data.train.images.dtype, data.image_shape) == (np.uint8, (6, 9, 1))
    for split, each in ((data.train, 7), (data.validation, 1), (data.test, 2)):
        assert list(np.bincount(split.labels)) == [each] * 3
        np.testing.assert_allclose(
            split.images.mean((1, 2, 3)), np.take([125, 30, 220], split.labels), atol=8
        )


def test_clutter_names_and_formats_change_nothing(tmp_path):
    clean = write_folder(tmp_path / "clean", NAMES)
    messy = write_folder(tmp_path / "messy", [unicodedata.normalize("NFD", n) for n in NAMES])
    for path in list(messy.glob("*/[0-3].png")):
        Image.open(path).convert("RGBA").save(path.with_name(f"снимок {path.stem}.TIFF"))
        path.unlink()
    for name in (
        ".DS_Store",
        "train/Thumbs.db",
        "train/._4.png",
        "__MACOSX/train/4.png",
        "desktop.ini",
    ):
        (messy / name).parent.mkdir(parents=True, exist_ok=True)
        (messy / name).write_bytes(b"clutter")
    shutil.copytree(clean / "train", messy / "train/.ipynb_checkpoints")
    assert pp.load_dataset(messy).fingerprint() == pp.load_dataset(clean).fingerprint()

    (messy / "train/notes.txt").touch()
    with pytest.warns(UserWarning, match="notes.txt"):
        pp.load_dataset(messy)


def test_given_splits_are_kept_and_leaks_are_pointed_out(tmp_path):
    write_folder(tmp_path / "Train", count=6)
    write_folder(tmp_path / "valid", count=2, seed=1)
    write_folder(tmp_path / "test", count=3, seed=2, shape=(20, 20, 1))
    data = pp.load_dataset(tmp_path)
    assert (len(data.train), len(data.validation), len(data.test)) == (12, 4, 6)
    assert data.test.images.shape[1:] == (12, 12, 3)
    shutil.copy(tmp_path / "Train/cat/0.png", tmp_path / "test/cat/copy.png")
    with pytest.warns(UserWarning, match="1 of the 7 test images also occur in training"):
        pp.load_dataset(tmp_path)
    (tmp_path / "test/cat").rename(tmp_path / "test/cats")
    with pytest.raises(ValueError, match="'cats' is in the test folder"):
        pp.load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: (root / "owl").mkdir(), "'owl'.*no images"),
        (lambda root: (root / "dog/0.png").unlink(), "'dog' has too few"),
        (lambda root: (root / "dog/0.png").write_text("no image"), "dog/0.png"),
        (shutil.rmtree, "no dataset"),
    ],
)
def test_errors_name_the_cause(tmp_path, spoil, message):
    spoil(write_folder(tmp_path / "pets", count=3))
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        pp.load_dataset(tmp_path / "pets")


def test_an_oversized_dataset_is_refused_before_any_image_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MAX_DATASET_BYTES", 1000)
    monkeypatch.delattr(decode, "read_at")
    with pytest.raises(ValueError, match="16 images of 12x12x3.*image_size"):
        pp.load_dataset(write_folder(tmp_path))
