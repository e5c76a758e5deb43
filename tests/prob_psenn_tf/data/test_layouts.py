"""Layouts and files that are easy to misread. Each is read rightly, or refused with its cause."""

import io
import shutil
import unicodedata

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import prob_psenn_tf as pp
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.scale import Decoding, Reading
from tests.helpers import batch, wide_profile, write_folder

PIXELS = batch(1, shape=(16, 16, 3))[0][0]


def ids(data):
    return {name for split in data.splits.values() for name in split.ids}


def test_masks_are_named_and_left_out(tmp_path):
    for path in list(write_folder(tmp_path).glob("*/*")):
        Image.new("L", (12, 12)).save(path.with_name(f"{path.stem}_mask.png"))
    with pytest.warns(UserWarning, match="16 mask.*0_mask.png"):
        assert len(ids(pp.load_dataset(tmp_path))) == 16


def test_splits_inside_the_classes_are_the_splits(tmp_path):
    for path in list(write_folder(tmp_path).glob("*/*")):
        (folder := path.parent / ("test" if path.stem < "3" else "train")).mkdir(exist_ok=True)
        path.rename(folder / path.name)
    test = pp.load_dataset(tmp_path).test
    assert len(test) == 6
    assert all("/test/" in name for name in test.ids)


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        (["fold_0", "fold_1"], "class_level=2` for the folders of level 2: cat, dog"),
        ([".", "copy"], "holds the other classes again"),
        (["train", "val/images"], None),
    ],
)
def test_folders_that_are_no_classes_are_refused(folders, cause, tmp_path):
    for seed, name in enumerate(folders):
        write_folder(tmp_path / name, seed=seed)
    if cause is None:
        for path in list(tmp_path.glob("val/images/*")):
            shutil.copytree(path, tmp_path / "val/images", dirs_exist_ok=True), shutil.rmtree(path)
    with pytest.raises(ValueError, match=cause or "labels are in a list"):
        pp.load_dataset(tmp_path)


def test_two_unicode_forms_of_a_class_and_a_run_among_the_classes(tmp_path):
    write_folder(tmp_path, ("café", "dog", unicodedata.normalize("NFD", "café"), "run"))
    (tmp_path / "run/.lock").touch()
    data = pp.load_dataset(tmp_path)
    assert data.class_names == ("café", "dog")
    assert len(ids(data)) == 24


def test_every_unreadable_file_is_named_at_once(tmp_path):
    write_folder(tmp_path)
    (tmp_path / "cat/1.png").write_text("no image")
    (tmp_path / "dog/2.png").write_bytes((tmp_path / "dog/2.png").read_bytes()[:200])
    with pytest.raises(ValueError, match=r"(?s)2 files.*cat/1.png.*dog/2.png"):
        pp.load_dataset(tmp_path)


def test_labels_of_digits_count_as_numbers_and_minus_one_is_refused(tmp_path):
    y, names = np.arange(36) % 12, list("abcdefghijkl")
    x = np.float32(np.random.default_rng(0).normal(size=(36, 4)))
    np.savez(
        tmp_path / "a",
        x_train=x,
        y_train=y.astype(str),
        class_names=names,
        ids_train=np.take(names, y),
    )
    data = pp.load_dataset(tmp_path / "a.npz")
    assert list(np.take(data.class_names, data.train.labels)) == list(data.train.ids)
    np.savez(tmp_path / "a", x_train=x, y_train=y % 3 - 1)
    with pytest.raises(ValueError, match="labels are -1"):
        pp.load_dataset(tmp_path / "a.npz")
    np.savez(tmp_path / "a", x_train=np.int64(9 * x), y_train=y % 2 * 2 - 1)
    assert pp.load_dataset(tmp_path / "a.npz").class_names == ("-1", "1")


def test_a_fourth_band_that_is_no_transparency_is_refused(tmp_path):
    x, y = batch(shape=(8, 8, 4))
    np.savez(tmp_path / "a", x_train=x, y_train=y)
    with pytest.raises(ValueError, match="fourth channel"):
        pp.load_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        *((PIXELS, {"compression": name}) for name in ("lzw", "zstd", "packbits", "deflate")),
        (np.uint16(PIXELS) * 257, {"compression": "lzw"}),
        (np.uint16(PIXELS / 255 * 4095), {"bitspersample": 12}),
        (PIXELS.transpose(2, 0, 1), {"planarconfig": "separate", "photometric": "rgb"}),
        (PIXELS.transpose(2, 0, 1), {"photometric": "minisblack", "metadata": {"axes": "CYX"}}),
        (PIXELS, {"photometric": "minisblack", "planarconfig": "contig"}),
        (np.dstack([PIXELS, np.full((16, 16), 255, np.uint8)]), {}),
        (np.dstack([255 - PIXELS, np.zeros((16, 16), np.uint8)]), {"photometric": "separated"}),
        (np.rot90(PIXELS), {"extratags": [(274, "H", 1, 6)]}),
    ],
)
def test_a_tiff_is_read_whole_and_not_as_its_thumbnail(pixels, options, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(np.zeros((4, 4, 3), np.uint8), subfiletype=1)
        file.write(pixels, **options)
    np.testing.assert_allclose(decode.read(tmp_path / "a.tif", (16, 16), 3), PIXELS, atol=1)


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
def test_a_fax_scan_is_read(compression, tmp_path):
    ink = PIXELS[..., :1] > 127
    Image.fromarray(ink[..., 0]).save(tmp_path / "a.tif", compression=compression)
    np.testing.assert_array_equal(decode.read(tmp_path / "a.tif", (16, 16), 1), 255 * ink)


@pytest.mark.parametrize(("axes", "cause"), [("CYX", "5 bands"), ("ZYX", "a stack")])
def test_a_tiff_with_more_than_we_can_show_is_refused(axes, cause, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 8, 8), np.uint16), metadata={"axes": axes})
    with pytest.raises(ValueError, match=cause):
        decode.read(tmp_path / "a.tif", (8, 8), 3)


def test_a_16_bit_colour_png_keeps_its_low_byte(tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.uint16(PIXELS) * 4))
    reading = Reading((("integer", 0, 1020),))
    np.testing.assert_array_equal(decode.read(tmp_path / "a.png", (16, 16), 3, reading), PIXELS)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_a_colour_profile_is_applied_except_for_a_model_that_trained_without(suffix, tmp_path):
    original, profile = Image.fromarray(PIXELS // 2 + 64), wide_profile()
    wide = ImageCms.profileToProfile(original, ImageCms.createProfile("sRGB"), io.BytesIO(profile))
    wide.save(path := tmp_path / f"a.{suffix}", icc_profile=profile, lossless=True)
    assert np.abs(np.int16(wide) - original).mean() > 4
    assert np.abs(np.int16(decode.read(path, (16, 16), 3)) - original).mean() < 0.7
    np.testing.assert_array_equal(
        decode.read(path, (16, 16), 3, Reading(decoding=Decoding(colour_profiles=False))), wide
    )
