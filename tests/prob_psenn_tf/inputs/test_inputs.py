"""What people hand a model in Python."""

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import prob_psenn_tf as pp
from tests.helpers import autoencoder, batch

IMAGES, LABELS = batch()


@pytest.fixture
def model():
    model = pp.ProbPSENN(*autoencoder(), np.int64(3), class_names=["a", "b", "c"])
    model.compile(jit_compile=True)
    return model


@pytest.mark.parametrize("images", [IMAGES / 255, IMAGES > 128])
def test_another_scale_is_pointed_out_in_every_answer(trained, images):
    for answer in (trained, trained.assess, trained.encode, lambda x: trained.explain(x[0])):
        with pytest.warns(UserWarning, match="value_range"):
            answer(images)


@pytest.mark.slow
def test_another_scale_is_pointed_out_in_fit_which_takes_class_names(model):
    with pytest.warns(UserWarning, match="value_range"):
        logs = model.fit(IMAGES / 255, np.take(["a", "b", "c"], LABELS), verbose=0).history
    assert np.isfinite(logs["loss"]).all()


def test_paths_and_pil_images_of_any_mode(trained, tmp_path):
    pixels = np.uint8(255 * (IMAGES[0, ..., 0] > 128))
    palette = Image.fromarray(pixels // 255).convert("P")
    palette.putpalette([0, 0, 0, 255, 255, 255])
    palette.save(tmp_path / "image.png")
    forms = [palette, Image.fromarray(pixels > 0), tmp_path / "image.png"]
    expected = trained.assess(pixels[None]).probabilities[0]
    for found in (*trained.assess(forms).probabilities, trained.explain(palette).probabilities):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_labels_out_of_range_are_refused(model):
    with pytest.raises(ValueError, match=r"0 to 2.*Subtract 1"):
        model.fit(IMAGES, LABELS + 1)
    with pytest.raises(ValueError, match="'d' is not among"):
        model.fit_reference(IMAGES, ["d"] * len(IMAGES))


@pytest.mark.slow
def test_under_xla_a_datasets_labels_are_checked_too(model):
    with pytest.raises(tf.errors.InvalidArgumentError, match="labels from 0 to 2"):
        model.fit(tf.data.Dataset.from_tensors((IMAGES, LABELS + 1)), shuffle=False, verbose=0)


def test_a_numpy_integer_is_a_size():
    assert pp.load_dataset("digits", image_size=np.int64(6)).image_shape == (6, 6, 1)
    assert pp.ProbPSENNConfig(image_size=np.int64(6)).size() == (6, 6)
    assert pp.autoencoders.mlp(np.array([6, 6, 1]), np.int64(2))[0].output_shape == (None, 2)


def test_an_image_that_holds_nan_gets_no_answer(trained):
    images = np.float32(IMAGES)
    images[3, 0, 0] = np.nan
    for answer in (trained, trained.predict, trained.assess, lambda x: trained.explain(x[3])):
        with pytest.raises(ValueError, match="NaN"):
            answer(images)


def test_weights_that_hold_nan_are_not_saved(model, tmp_path):
    model.encoder.layers[-1].bias.assign([np.nan] * 3)
    for save in (model.save, model.export):
        with pytest.raises(ValueError, match="NaN"):
            save(tmp_path / "model.keras")
    assert not (tmp_path / "model.keras").exists()


def test_a_lone_image_is_computed_in_a_pair_and_answered_once(model):
    assessment = model.run(
        lambda x: {"sizes": tf.fill(tf.shape(x)[:1], tf.shape(x)[0]), "x": x}, IMAGES[:1]
    )
    assert assessment["sizes"].tolist() == [2]
    np.testing.assert_array_equal(assessment["x"], IMAGES[:1])
