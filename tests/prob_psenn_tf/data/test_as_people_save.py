"""Datasets as people save them give a clean one's pixels, or a refusal that names the cause."""

import shutil

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

import prob_psenn_tf as pp
from tests.helpers import write_folder

X = np.uint8(np.random.default_rng(0).integers(0, 2, (12, 4, 4)).repeat(4, 1).repeat(4, 2) * 255)
Y = np.arange(12) % 2

SAVERS = {
    "integers.tif": lambda x, path: tifffile.imwrite(path, np.int32(x)),
    "doubles.tif": lambda x, path: tifffile.imwrite(path, x / 255),
    "inverted.tif": lambda x, path: tifffile.imwrite(
        path, 65535 - 257 * np.uint16(x), photometric="miniswhite"
    ),
    "phone.heic": lambda x, path: pillow_heif.from_pillow(Image.fromarray(x)).save(
        path, quality=-1
    ),
    "web.avif": lambda x, path: Image.fromarray(x).save(path, quality=100),
    "no_suffix": lambda x, path: Image.fromarray(x).save(path, "PNG"),
    "white_ink.png": lambda x, path: Image.fromarray(np.dstack([0 * x + 255, x])).save(path),
}


def save(root, name, saver):
    for index, (x, y) in enumerate(zip(X, Y, strict=True)):
        (root / "ab"[y]).mkdir(parents=True, exist_ok=True)
        saver(x, root / "ab"[y] / f"{index:02}{name}")
    return root


def pixels(data):
    """In the order of `X`."""
    splits = data.splits.values()
    ids = [str(name).rpartition("/")[2].zfill(2) for split in splits for name in split.ids]
    return np.concatenate([split.images for split in splits])[np.argsort(ids), ..., 0].astype(int)


@pytest.mark.parametrize("name", SAVERS)
def test_a_format_gives_the_clean_pixels(name, tmp_path):
    np.testing.assert_allclose(
        pixels(pp.load_dataset(save(tmp_path, name, SAVERS[name]))), X, atol=3
    )


@pytest.mark.parametrize(("dtype", "low", "high"), [("u2", 0, 4095), ("i2", -1024, 3071)])
def test_an_open_scale_is_asked_for_and_then_kept_in_the_model(dtype, low, high, tmp_path):
    save(
        tmp_path,
        ".tif",
        lambda x, path: tifffile.imwrite(path, np.where(x, high, low).astype(dtype)),
    )
    with pytest.raises(ValueError, match=f"from {low} to {high}.*pixel_range"):
        pp.load_dataset(tmp_path)
    data = pp.load_dataset(tmp_path, pixel_range=(low, high))
    np.testing.assert_array_equal(pixels(data), X)

    model = pp.ProbPSENNConfig().build(data)
    tifffile.imwrite(tmp_path / "dim.tif", np.full((16, 16), low + 819, dtype))
    assert (model.from_config(model.get_config()).read_image(tmp_path / "dim.tif") == 51).all()


@pytest.mark.parametrize("x", [X // 255, X > 0, X / 255, np.int64(X), 257 * np.uint16(X)])
def test_arrays_on_a_usual_scale(x, tmp_path):
    np.savez(tmp_path / "data.npz", x_train=x, y_train=Y)
    np.testing.assert_array_equal(pixels(pp.load_dataset(tmp_path / "data.npz")), X)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x_train": 1.01 * (X > 0)}, "pixel_range"),
        ({"x_train": X / 255, "x_test": 1.0 * X, "y_test": Y}, "one scale"),
        ({"x_train": 0 * X}, "blank"),
        ({"testing_data": X, "testing_targets": Y}, "would be left out"),
    ],
)
def test_arrays_that_would_be_misread_are_refused(arrays, cause, tmp_path):
    np.savez(tmp_path / "data.npz", **{"x_train": X, "y_train": Y, **arrays})
    with pytest.raises(ValueError, match=cause):
        pp.load_dataset(tmp_path / "data.npz")


def test_other_keys_and_names_in_another_order(tmp_path):
    words = np.array(["box", "ring"])[Y]
    arrays = {"x_train": X[:8], "y_train": words[:8], "test_x": X[8:], "test_y": words[8:]}
    np.savez(tmp_path / "data.npz", **arrays, class_names=["ring", "box"])
    data = pp.load_dataset(tmp_path / "data.npz")
    assert list(np.take(data.class_names, data.test.labels)) == list(words[8:][data.test.ids])


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set", "test_set"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("pets/Train", "pets/Test"),
    ],
)
def test_split_folders_under_other_names(train, test, tmp_path):
    write_folder(tmp_path / train)
    write_folder(tmp_path / test, count=3, seed=1)
    data = pp.load_dataset(tmp_path)
    assert data.class_names == ("cat", "dog")
    assert len(data.test) == 6
    assert all(name.startswith(test) for name in data.test.ids)


def test_a_folder_named_digits_a_looping_link_and_an_archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "digits")
    with pytest.raises(ValueError, match=r"write \./digits"):
        pp.load_dataset("digits")
    (tmp_path / "digits/cat/again").symlink_to("..")
    with pytest.warns(UserWarning, match="leads back"):
        assert sum(map(len, pp.load_dataset("./digits").splits.values())) == 16
    with pytest.raises(ValueError, match="Unpack it"):
        pp.load_dataset(shutil.make_archive("dogs", "zip", "digits/dog"))


def test_the_splits_do_not_depend_on_the_size(tmp_path):
    write_folder(tmp_path, count=20)
    usual, small = pp.load_dataset(tmp_path), pp.load_dataset(tmp_path, image_size=5, channels=1)
    assert list(small.test.ids) == list(usual.test.ids)
    assert small.image_shape == (5, 5, 1)
