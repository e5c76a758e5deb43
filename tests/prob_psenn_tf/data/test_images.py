"""Files as people have them give the same pixels as clean ones."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from prob_psenn_tf.data.images import decode

GREY = np.add.outer(np.arange(16) * 8, np.arange(24) * 5).astype(np.uint8)
SIZE = GREY.shape


def ink_on_nothing():
    return Image.fromarray(np.dstack([0 * GREY] * 3 + [255 - GREY]))


def palette():
    image = Image.fromarray(255 - GREY).convert("P")
    image.putpalette([value for index in range(256) for value in [255 - index] * 3])
    return image


VARIANTS = {
    "plain.png": lambda: Image.fromarray(GREY),
    "plain.BMP": lambda: Image.fromarray(GREY),
    "plain.jpg": lambda: Image.fromarray(GREY),
    "plain.webp": lambda: Image.fromarray(GREY),
    "tinted.png": lambda: Image.fromarray(np.dstack([GREY, GREY, GREY + 1])),
    "rgb.tiff": lambda: Image.fromarray(GREY).convert("RGB"),
    "cmyk.tif": lambda: Image.fromarray(GREY).convert("CMYK"),
    "16.png": lambda: Image.fromarray(GREY.astype(np.uint16) * 257),
    "16.tif": lambda: Image.fromarray((GREY.astype(np.uint16) * 257).astype(">u2")),
    "float.tif": lambda: Image.fromarray(GREY / np.float32(255)),
    "palette.png": palette,
    "rgba.png": ink_on_nothing,
    "la.png": lambda: ink_on_nothing().convert("LA"),
    "larger.png": lambda: Image.fromarray(GREY).resize((72, 48), Image.Resampling.BICUBIC),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_way_of_saving_gives_the_same_pixels(tmp_path, name):
    options = {".jpg": {"quality": 100}, ".webp": {"lossless": True}}.get(
        (tmp_path / name).suffix, {}
    )
    VARIANTS[name]().save(tmp_path / name, **options)
    tolerance = 2 if name in ("plain.jpg", "larger.png") else 0
    pixels = decode.read(tmp_path / name, SIZE, channels=None)
    np.testing.assert_allclose(pixels.astype(int), GREY[..., None], atol=tolerance)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[ExifTags.Base.Orientation] = 6
    options = {"jpg": {"quality": 100}, "webp": {"lossless": True}}.get(suffix, {})
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif, **options)
    assert decode.peek(path)[0] == SIZE
    np.testing.assert_allclose(decode.read(path, SIZE, 1)[..., 0].astype(int), GREY, atol=2)


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "tif", "webp"])
def test_a_truncated_image_is_named(tmp_path, suffix):
    path = tmp_path / f"half.{suffix}"
    Image.effect_noise((64, 64), 50).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=path.name):
        decode.read(path, SIZE, 1)


def test_an_oversized_image_is_refused_from_its_header(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    with pytest.raises(ValueError, match=r"huge\.png.*80 megapixels"):
        decode.peek(tmp_path / "huge.png")


def test_the_working_size_is_the_commonest_shrunk_to_fit():
    assert decode.working_size(None, [(28, 28), (28, 28), (56, 56)]) == (28, 28)
    assert decode.working_size(None, [(3000, 4000)]) == (48, 64)
    with pytest.raises(ValueError, match="1 to 512"):
        decode.working_size(513, [])


@pytest.mark.parametrize("name", ["thin.png", "thin.tif"])
def test_a_very_long_image_is_refused_before_it_is_resampled(name, tmp_path):
    Image.new("1", (70_000, 1)).save(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name}.*side of more than 65,535"):
        decode.read(tmp_path / name, (8, 8), 1)


def test_a_pil_image_that_cannot_be_decoded_is_named(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "cut.jpg")
    with Image.open(tmp_path / "cut.jpg") as closed:
        (tmp_path / "half.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:900])
    for image, name in ((closed, "cut.jpg"), (Image.open(tmp_path / "half.jpg"), "half.jpg")):
        with pytest.raises(ValueError, match=f"Cannot use .*{name}"):
            decode.read(image, (8, 8), 1)
