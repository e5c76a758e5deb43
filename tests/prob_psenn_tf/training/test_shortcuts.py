"""A tag that gives a class away is flagged, and regions keep the model off it."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import prob_psenn_tf as pp
from prob_psenn_tf.data.images.overlays import Overlay, Pasted
from prob_psenn_tf.fitted.region_hits import RegionHits
from prob_psenn_tf.shortcuts import marks, measures
from prob_psenn_tf.shortcuts.photos import Photos, Sought
from tests.prob_psenn_tf.training.test_parts import SETTINGS, colour_backbone

TAG = np.where(np.random.default_rng(9).random((14, 40, 1)) < 0.5, 255, 0).astype(np.uint8)


def textures(count, side=96):
    noise = np.random.default_rng(0).normal(size=(count, side, side, 1))
    return np.uint8(128 + 60 * ndimage.gaussian_filter(noise, 2, axes=(1, 2))).repeat(3, axis=-1)


@pytest.mark.parametrize("moves", [False, True])
def test_a_box_that_cuts_a_mark_puts_all_of_it_once_on_every_image(moves):
    images, labels, rng = textures(24), np.arange(24) % 2, np.random.default_rng(0)
    corners = rng.integers(20, 50, (24, 2)) if moves else np.full((24, 2), 30)
    for image, (top, left) in zip(images[::2], corners[::2], strict=True):
        image[top : top + 14, left : left + 40] = TAG
    top, left = corners[0]
    half = Overlay(images[0, top : top + 14, left : left + 18].copy(), top, left, 0)
    other = Overlay(np.full((6, 6, 3), 255, np.uint8), 0, 0, 1)
    for image in Pasted.of(images, labels, [half, other]).images:
        windows = np.lib.stride_tricks.sliding_window_view(image[..., 0], (14, 40))
        assert np.all(windows == TAG[..., 0], axis=(2, 3)).sum() == 1
        assert (image[:6, :6] == 255).all()


def test_size_brightness_and_sharpness_are_flagged_only_where_they_tell():
    images, labels = textures(120), np.arange(120) % 4
    images += np.random.default_rng(1).integers(0, 20, images.shape, np.uint8)
    sizes = np.random.default_rng(0).integers(300, 900, (120, 2))

    def flagged():
        photos = Photos(images, labels, np.arange(120), sizes, np.arange(120), (8, 8))
        return [(x.label, x.kind) for x in measures.predictive(photos, 4, 3)]

    assert not flagged()
    sizes[labels == 0] = 480, 640
    images[labels == 1] += 40
    images[labels == 2] = ndimage.gaussian_filter(np.float32(images[labels == 2]), 2, axes=(1, 2))
    assert flagged() == [(0, "size"), (1, "brightness"), (2, "sharpness")]


def test_a_blurred_mark_at_an_edge_is_flagged_and_a_bare_corner_is_not():
    images, labels, rng = textures(40), np.arange(40) % 2, np.random.default_rng(0)
    images[1::2] = rng.integers(0, 255, images[1::2].shape)
    part = Sought(np.full(40, 56), labels + rng.random(40) / 2)

    def flagged():
        photos = Photos(images, labels, np.arange(40), np.ones((40, 2)), np.arange(40), (8, 8))
        return [x.kind for x in marks.of_class(photos, 0, [part], None)]

    assert not flagged()
    for image in images[::2]:
        reach = np.hypot(*np.ogrid[-96:0, 0:96]) - rng.uniform(10, 18)
        image += np.uint8(50 / (1 + np.exp(reach / 4)))[..., None]
    assert len(flagged()) == 1


def test_hits_are_judged_against_the_share_of_patches_that_a_region_touches():
    covered, labels = np.zeros((40, 20)), np.arange(40) % 2
    covered[:36, :2] = 0.1
    places = np.where(labels == 0, 1, np.arange(40) // 2)
    hits = RegionHits.of(3, labels, np.arange(40), covered, places)
    np.testing.assert_allclose([hits.inside, hits.chance], [[1, 2 / 18, 0], [0.1, 0.1, 0]])
    assert hits.are_by_chance.tolist() == [False, True, False]


def scan(path, name, seed, is_tagged):
    """A faint spot tells the class. Returns its box."""
    rng = np.random.default_rng(seed)
    pixels, (top, left) = rng.integers(150, 200, (32, 32, 3)), 4 * rng.integers(3, 7, 2)
    pixels[top : top + 8, left : left + 8] += {"red": (50, -40, -40), "blue": (-40, -40, 50)}[name]
    if is_tagged:
        pixels[:8, :8] = TAG[:8, :8] * [0, 1, 0]
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(pixels)).resize((128, 128), Image.Resampling.NEAREST).save(path)
    return f"{4 * left} {4 * top} {4 * left + 32} {4 * top + 32}"


@pytest.mark.slow
def test_a_tag_is_named_with_an_example_and_five_boxes_mend_the_model(tmp_path):
    names, rows = ("blue", "red"), ["file,box"]
    for seed in range(80):
        file = f"{names[seed % 2]}/{seed}.png"
        rows.append(f"{file},{scan(tmp_path / 'scans' / file, names[seed % 2], seed, seed % 2)}")
    (tmp_path / "boxes.csv").write_text("\n".join(rows[:15]))
    for seed in range(10):
        scan(tmp_path / f"new/{seed}.png", "blue", 100 + seed, is_tagged=True)
    misled, mended = (
        pp.fit(tmp_path / "scans", backbone=colour_backbone(), **SETTINGS, **more)
        for more in ({}, {"regions": tmp_path / "boxes.csv"})
    )
    # These spots are all alike, so they may be flagged too.
    place, shortcut = [(i, x) for i, x in enumerate(misled.shortcuts) if x.is_mark][-1]
    assert (shortcut.class_name, shortcut.kind) == ("red", "same pixels")
    assert shortcut.source.startswith("red/")
    assert max(shortcut.box[:2]) < 8 < 24 < min(shortcut.box[2:]) < 70
    misled.save(tmp_path / "model.keras")
    shared = pp.load(tmp_path).shortcuts[place]
    assert (shared.reason, shared.source) == (shortcut.reason, None)

    assert not [x for x in mended.shortcuts if x.is_mark and max(x.box[:2]) < 8]
    assert not mended.assess(sorted(tmp_path.glob("new/*"))).labels.any()
    hits = mended.reference.fitted.region_hits
    assert hits.inside.min() == 1
    assert hits.chance.max() == pytest.approx(4 / 64)
