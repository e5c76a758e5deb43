"""Masks and tables of boxes, as people save them, mark the same cells."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training import presets
from tests.helpers import write_folder

EXPECTED = np.zeros((64, 64), bool)
EXPECTED[16:48, 8:24] = True
"""The box 16 16 48 48, in an image that is 128 wide and 64 high."""


@pytest.fixture
def pets(tmp_path):
    return write_folder(tmp_path / "pets", shape=(64, 128, 3))


def loaded(root, **settings):
    data = presets.resolve({"preset": "photos", "dataset": str(root), **settings}).load()
    cells = (
        zip(x.ids, x.regions, strict=True) for x in data.splits.values() if x.regions is not None
    )
    return data, {file: own > 127 for split in cells for file, own in split if own.any()}


def mask(on=255, off=0, size=(128, 64)):
    pixels = np.full((64, 128), off, np.uint8)
    pixels[16:48, 16:48] = on
    return Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST)


def painted():
    image = Image.new("RGBA", (128, 64), "red")
    image.putalpha(mask())
    return image


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("cat/0.png", mask()),
        ("cat/0_mask.png", mask(on=1)),
        ("cat/0.jpg", mask()),
        ("cat/0.png", mask(on=0, off=255)),
        ("cat/0.png", mask(size=(256, 128))),
        ("cat/0.png", mask(on=3).convert("P")),
        ("cat/0.tif", mask().convert("1")),
        ("cat/0.png", Image.fromarray(np.uint16(mask(on=1)) * 700)),
        ("cat/0.png", painted()),
    ],
)
def test_a_folder_of_masks(pets, tmp_path, name, image):
    (tmp_path / "masks/cat").mkdir(parents=True)
    image.save(tmp_path / "masks" / name)
    _, regions = loaded(pets, regions=tmp_path / "masks")
    assert list(regions) == ["cat/0.png"]
    np.testing.assert_array_equal(regions["cat/0.png"], EXPECTED)


@pytest.mark.parametrize(
    "row",
    [
        {"file": "cat/0.png", "box": "16 16 48 48"},
        {"source": "x", "scan": "cat/0", "x": 16, "y": 16, "width": 32, "height": 32},
        {"file": "cat/0", "width": 64, "height": 32, "x": 8, "y": 8, "w": 16, "h": 16},
        {"file": "cat/0", "img_width": 256, "img_height": 128, "box": "32 32 96 96"},
        {"file": "cat/0", "x": 12.501, "y": 25.001, "width": 24.999, "height": 49.999},
        {"Image": "pets\\cat\\0.png", "box": "[16.0, 16.0, 48.0, 48.0]"},
        {
            "filename": "cat/0",
            "width": 128,
            "height": 64,
            "xmin": 16,
            "ymin": 16,
            "xmax": 48,
            "ymax": 48,
        },
        {"file": "cat/0.png", "x": 16, "y": 16, "w": 32, "h": 32},
        {
            "image_name": "cat/0.png",
            "bbox_x": 16,
            "bbox_y": 16,
            "bbox_width": 32,
            "bbox_height": 32,
        },
        {"file": "cat/0.png", "x_center": 0.25, "y_center": 0.5, "width": 0.25, "height": 0.5},
    ],
)
def test_a_table_of_boxes(pets, tmp_path, row):
    pd.DataFrame([row]).to_csv(tmp_path / "boxes.csv", index=False)
    np.testing.assert_array_equal(
        loaded(pets, regions=tmp_path / "boxes.csv")[1]["cat/0.png"], EXPECTED
    )


@pytest.mark.filterwarnings("ignore:Not every file")
def test_masks_beside_the_images_count_by_default_and_corrections_add_boxes(pets, tmp_path):
    mask().save(pets / "cat/0_mask.png")
    mask(on=0).save(pets / "dog/0_mask.png")
    (marks := tmp_path / "marks.csv").write_text("file,action,box\ndog/1.png,region,16 16 48 48\n")
    data, regions = loaded(pets, corrections=marks)
    assert set(regions) == {"cat/0.png", "dog/1.png"}
    assert not data.overlays
    assert "1 empty region" in str(data.account[-1])
    without, none = loaded(pets, regions="none")
    assert not none
    assert without.fingerprint() != loaded(pets)[0].fingerprint()


def test_what_cannot_be_used_is_named_before_training(pets, tmp_path):
    (folder := tmp_path / "masks/cat").mkdir(parents=True)
    mask(size=(64, 128)).save(folder / "1.png")
    mask().save(folder / "stranger.png")
    with pytest.raises(InputError, match="64x128, which has other proportions"):
        loaded(pets, regions=folder.parent)
    mask().save(folder / "0.png")
    with pytest.warns(UserWarning, match="Left out 2 region.*stranger"):
        assert list(loaded(pets, regions=folder.parent)[1]) == ["cat/0.png"]
    (table := tmp_path / "boxes.csv").write_text("file,box\n0.png,1 1 9 9\ncat/1.png,1 1 500 9\n")
    with pytest.raises(InputError, match="several images are '0.png'"):
        loaded(pets, regions=table)
    with pytest.raises(InputError, match="guide a model with parts"):
        loaded(pets, regions=table, parts=0)


def test_a_table_that_is_misread_is_refused_whole(pets, tmp_path):
    boxes = ["4 4 30 30", "60 30 10 10", "70 40 20 20", "90 20 10 30"]  # Corners and sizes.
    rows = pd.DataFrame({"file": [f"cat/{n}.png" for n in range(4)], "box": boxes})
    rows.to_csv(tmp_path / "boxes.csv")
    with pytest.raises(InputError, match="3 of the 4 boxes.*x, y, width and height"):
        loaded(pets, regions=tmp_path / "boxes.csv")


def test_paint_on_the_photo_itself_is_no_mask(pets, tmp_path):
    photo = Image.open(pets / "cat/0.png")
    photo.paste("red", mask=mask())
    (tmp_path / "masks/cat").mkdir(parents=True)
    photo.save(tmp_path / "masks/cat/0.png")
    with pytest.raises(InputError, match="shows the photo itself"):
        loaded(pets, regions=tmp_path / "masks")
