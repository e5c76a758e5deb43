"""Digits as people draw them, through the shipped model."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import prob_psenn_tf as pp
from experiments.runs.loading import load_model
from prob_psenn_tf.data.images import ink
from tests.helpers import ROOT


def redrawn(digit, rng):
    """One to twelve times as large, anywhere on a sheet, in dark ink on paper or on nothing."""
    side = int(rng.integers(28, 340))
    opacity = Image.new("L", tuple(side + rng.integers(8, 300, 2)))
    place = (int(rng.integers(0, room - side)) for room in opacity.size)
    opacity.paste(Image.fromarray(digit[..., 0]).resize((side, side)), tuple(place))
    drawing = Image.new("RGB", opacity.size, tuple(rng.integers(0, 140, 3)))
    drawing.putalpha(opacity)
    if rng.random() < 1 / 3:
        return drawing
    paper = Image.new("RGBA", opacity.size, tuple(rng.integers(215, 256, 3)))
    light = np.linspace(1, rng.uniform(0.8, 1), opacity.width)[:, None]
    photographed = np.asarray(Image.alpha_composite(paper, drawing))[..., :3] * light
    return Image.fromarray(np.uint8(np.clip(rng.normal(photographed, 3), 0, 255)))


@pytest.fixture(scope="module")
def model():
    return load_model(ROOT / "examples/mnist.keras")


@pytest.mark.parametrize("seed", range(5))
def test_the_mark_is_light_fills_20_pixels_and_has_its_mass_in_the_centre(seed):
    ring = np.uint8(255 * (abs(np.hypot(*np.ogrid[-14:14, -21:21:1.5]) - 9) < 2))[..., None]
    drawing = redrawn(ring, np.random.default_rng(seed))
    sheet = Image.alpha_composite(Image.new("RGBA", drawing.size, "white"), drawing.convert("RGBA"))
    pixels = np.asarray(ink.prepare(sheet.convert("RGB"), (28, 28)))[..., 0]
    assert pixels[0].max() == pixels[14, 14] == 0
    assert pixels.max() > 250
    assert pixels.any(axis=1).sum() == 20
    np.testing.assert_allclose(ndimage.center_of_mass(pixels), 14, atol=0.51)


def test_a_light_background_gets_the_suggestion(model):
    with pytest.warns(UserWarning, match="light background.*`ink`"):
        model.read_image(ROOT / "examples/drawn.png")


@pytest.mark.slow
@pytest.mark.skipif(
    not Path(os.environ.get("PROB_PSENN_DATA_DIR", "absent"), "mnist").is_dir(),
    reason="needs MNIST",
)
def test_redrawn_mnist_digits_are_recognised(model):
    test, rng = pp.load_dataset("mnist").test.take(slice(100)), np.random.default_rng(0)
    images = [model.read_image(redrawn(digit, rng), ink=True) for digit in test.images]
    assert (model.assess(images).labels == test.labels).mean() >= 0.95
