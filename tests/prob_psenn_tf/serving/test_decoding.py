"""The graph reads every kind of PNG and JPEG as `predict` does, or sets it aside."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from sklearn.datasets import load_sample_images

from prob_psenn_tf import inputs
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.serving import decoding
from tests.helpers import wide_profile

PHOTO = Image.fromarray(load_sample_images().images[0]).reduce(4)
GREY = np.asarray(PHOTO.convert("L"))
XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'


def saved(image, format="PNG", **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def few_bits_of_grey(bits, *extra):
    rows = np.packbits(np.unpackbits(GREY[..., None], -1)[..., :bits].reshape(len(GREY), -1), -1)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *PHOTO.size, bits, 0, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(np.pad(rows, [(0, 0), (1, 0)]).tobytes()))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(extra) + data + chunk(b"IEND", b"")


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation], tags.endian = orientation, "<>"[orientation % 2]
    return tags


def readable():
    fading, white = PHOTO.copy(), Image.new("RGB", PHOTO.size, "white")
    fading.putalpha(Image.linear_gradient("L").resize(PHOTO.size))
    white.putalpha(PHOTO.convert("L"))
    yield from {
        f"PNG {mode}": saved(fading.convert(mode)) for mode in ("1", "L", "LA", "RGB", "RGBA")
    }.items()
    yield "white ink", saved(white)
    yield "a transparent grey", saved(PHOTO.convert("L"), transparency=int(GREY[0, 0]))
    yield "a transparent colour", saved(PHOTO, transparency=PHOTO.getpixel((0, 0)))
    for bits in (1, 2, 4, 8):
        yield f"{bits}-bit grey", few_bits_of_grey(bits)
        yield f"{bits}-bit palette", saved(PHOTO.quantize(2**bits), bits=bits)
        yield (
            f"{bits}-bit palette with a hole",
            saved(PHOTO.quantize(2**bits), bits=bits, transparency=0),
        )
    for mode in ("L", "LA", "RGB", "RGBA"):
        yield f"16-bit {mode}", imagecodecs.png_encode(np.uint16(fading.convert(mode)) * 257)
    for mode in ("L", "RGB"):
        yield f"0-255 in 16-bit {mode}", imagecodecs.png_encode(np.uint16(PHOTO.convert(mode)))
    yield from {
        f"JPEG {mode}": saved(PHOTO.convert(mode), "JPEG") for mode in ("L", "CMYK")
    }.items()
    yield "progressive", saved(PHOTO, "JPEG", progressive=True, subsampling=0)
    for orientation in range(1, 9):
        yield f"JPEG turned {orientation}", saved(PHOTO, "JPEG", exif=exif(orientation))
    table = b"curv\0\0\0\0" + struct.pack(">I10H", 10, *(809 * np.arange(10) ** 2))
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for name, profile in (("wide", wide_profile()), ("table", wide_profile(table)), ("sRGB", srgb)):
        yield from ((f"{name} {f}", saved(PHOTO, f, icc_profile=profile)) for f in ("PNG", "JPEG"))
    yield "PNG turned", saved(PHOTO, exif=exif(6))
    yield "turned in XMP", saved(PHOTO, "JPEG", xmp=XMP)
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", XMP.decode())
    yield "PNG turned in XMP", saved(PHOTO, pnginfo=text)
    turned = saved(PHOTO, "JPEG", exif=exif(6))
    yield (
        "a late tag",
        turned[:2] + b"\xff\xfe" + struct.pack(">H", 40_002) + bytes(40_000) + turned[2:],
    )
    thumbnail = struct.pack("<2sHIHIHHHIII", b"II", 42, 8, 0, 14, 1, 0x0112, 3, 1, 6, 0)
    yield "only the thumbnail turned", saved(PHOTO, "JPEG", exif=b"Exif\0\0" + thumbnail)


def unreadable():
    yield from {"empty": b"", "text": b"no image", "BMP": saved(PHOTO, "BMP")}.items()
    yield from {f"half a {kind}": saved(PHOTO, kind)[:2000] for kind in ("PNG", "JPEG")}.items()
    yield "12 bits in 16", imagecodecs.png_encode(np.uint16(GREY) * 16)
    yield "a transparent grey of few bits", few_bits_of_grey(2, chunk(b"tRNS", b"\0\1"))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 10_000, 10_000, 8, 0, 0, 0, 0))
    yield "too large", few_bits_of_grey(8)[:8] + header + few_bits_of_grey(8)[33:]


def kind_of(name, reading=Reading()):
    scales = (0, 255), (-1, 1), reading
    if name == "photos":
        return inputs.Photos((16, 16, 3), *scales, None, (4,))
    return inputs.Pixels((20, 30, 1 if name == "grey" else 3), *scales, lambda: None)


def prepared(kind, contents):
    return tf.function(lambda x: decoding.prepare(kind, x)[0], autograph=False)(
        tf.constant(contents, tf.string)
    )


@pytest.mark.parametrize("name", ["grey", "colour", "photos"])
def test_files_are_read_as_in_python_or_set_aside_one_by_one(name, tmp_path):
    bad, good, kind = dict(unreadable()), dict(readable()), kind_of(name)
    batch = dict(zip(bad | good, prepared(kind, [*(bad | good).values()]).numpy(), strict=True))
    assert [case for case, pixels in batch.items() if np.isnan(pixels).any()] == list(bad)
    for case, content in good.items():
        (tmp_path / "file").write_bytes(content)
        assert np.abs(batch[case] - kind.read(tmp_path / "file")).mean() < 1, case


def test_a_stored_scale_is_used_and_an_empty_batch_stays_empty():
    kind = kind_of("grey", Reading((("integer", 0, 4080),)))
    deep, plain = prepared(kind, [dict(unreadable())["12 bits in 16"], few_bits_of_grey(8)])
    np.testing.assert_allclose(deep, plain, atol=1)
    assert prepared(kind, []).shape == (0, 20, 30, 1)
