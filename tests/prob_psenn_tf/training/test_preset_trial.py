"""Which preset small images get, and a backbone's features."""

from unittest import mock

import numpy as np
import pytest
from PIL import Image

import prob_psenn_tf as pp
from prob_psenn_tf.data import Split
from prob_psenn_tf.networks import backbones
from prob_psenn_tf.training import preset_trial
from tests.helpers import batch, write_backbone, write_folder

NOISE, LABELS = batch(240, 2, (16, 16, 3))
UNCLEAR = pp.data.assemble("ab", Split(NOISE, LABELS))


def chosen_if_the_backbone_gives(features):
    def embed(images, _):
        return features(preset_trial._sample(UNCLEAR.train).labels)

    with mock.patch("prob_psenn_tf.training.features.embed", embed):
        return preset_trial.chosen(UNCLEAR)


def test_a_backbone_must_be_clearly_better_than_edges_and_colours():
    noise = np.random.default_rng(0).normal(size=(200, 8))
    clear = chosen_if_the_backbone_gives(lambda y: noise[: len(y)] + 9 * y[:, None])
    assert clear.preset == "photos"
    assert "a pretrained backbone 100%" in clear.why
    assert chosen_if_the_backbone_gives(lambda y: noise[: len(y)]).preset == "recommended"


def test_offline_they_get_the_preset_that_draws():
    assert preset_trial.chosen(UNCLEAR)[:2] == (
        "recommended",
        "the images are small, and no backbone can be downloaded",
    )


@pytest.mark.parametrize("inverted", [False, True])
def test_digits_need_no_trial(inverted):
    digits = pp.load_dataset("digits")
    data = digits.with_images(lambda split: 255 - split.images) if inverted else digits
    with mock.patch.object(backbones, "load", side_effect=AssertionError):
        assert preset_trial.chosen(data).preset == "recommended"


@pytest.mark.slow
def test_embed_gives_the_backbones_features_of_the_stretched_photo(tmp_path, monkeypatch):
    paths = sorted(write_folder(tmp_path / "pets", count=2, shape=(30, 40, 3)).rglob("*.png"))
    folder = str(write_backbone(tmp_path / "backbone"))
    squares = [Image.open(path).resize((16, 16), Image.Resampling.BICUBIC) for path in paths]
    expected = backbones.load(folder, (16, 16))(np.float32(squares))
    np.testing.assert_allclose(pp.embed(paths, folder, image_size=16), expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("parts", [0, 2])
def test_psenn_on_photos_is_the_same_head_with_points(parts, tmp_path):
    pets = write_folder(tmp_path / "pets", count=20, shape=(16, 16, 3))
    settings = {"backbone": str(write_backbone(tmp_path / "backbone")), "image_size": 16}
    settings |= {"parts": parts, "folds": 2, "epochs": 1} if parts else {"parts": 0}
    model = pp.fit(pets, "photos", model="psenn", verbose=0, **settings)
    assessment = model.assess(sorted(pets.rglob("*.png")))
    assert np.mean(assessment.labels == np.arange(40) // 20) > 0.9
    assert np.ptp(model.explainer().sets, axis=0).max() < 1e-3
