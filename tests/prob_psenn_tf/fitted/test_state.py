"""What is fitted after training: where it is saved, and what becomes of it after more training."""

import zipfile

import keras
import numpy as np
import pytest

import baselines
import prob_psenn_tf as pp
from prob_psenn_tf.data import Split
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import Examples
from prob_psenn_tf.fitted.fidelity import Fidelity
from prob_psenn_tf.fitted.novelty import Novelty
from tests.helpers import SHAPE, autoencoder, batch

IMAGES, LABELS = batch(30)
TRAIN = Split(IMAGES, LABELS, np.array([f"patient-{index}.png" for index in range(30)]))
UNSEEN = batch(20, seed=1)[0]


@pytest.fixture
def model():
    model = pp.ProbPSENN(*autoencoder(), 3)
    model.fit_reference(TRAIN, held_out=UNSEEN)
    model.keep_examples(TRAIN, 12)
    model.fit_fidelity(UNSEEN)
    return model


def stored(path):
    return zipfile.ZipFile(path).read("model.weights.h5")


def test_a_file_holds_examples_only_if_asked_and_a_run_folder_attaches_them(model, tmp_path):
    expected = [n.source for n in model.explain(IMAGES[0]).neighbours]
    model.save(tmp_path / "with.keras", examples=True)
    model.save(tmp_path / "model.keras")
    keras.saving.save_model(model, tmp_path / "by_keras.keras")
    model.reference.save_examples(tmp_path / "examples.npz")
    for name, holds in (("with", True), ("model", False), ("by_keras", False)):
        content = stored(tmp_path / f"{name}.keras")
        assert (b"patient-" in content, b"PNG" in content) == (holds, holds)

    bare = pp.load(tmp_path / "model.keras").explain(IMAGES[0], 0.1)
    assert bare.neighbours == ()
    assert "examples.npz in its run folder" in str(bare)
    for whole in (tmp_path, tmp_path / "with.keras"):
        e = pp.load(whole).explain(IMAGES[0], 0.1)
        assert [n.source for n in e.neighbours] == expected
        assert "examples.npz" not in str(e)
        np.testing.assert_array_equal(e.probabilities, bare.probabilities)


def test_another_models_examples_are_refused(model, tmp_path):
    model.reference.save_examples(tmp_path / "examples.npz")
    other = pp.ProbPSENN(*autoencoder(), 3)
    other.fit_reference(TRAIN)
    other.save(tmp_path / "model.keras")
    with pytest.raises(ValueError, match="another model"):
        pp.load(tmp_path)


def test_senns_grounding_images_are_training_data_too(tmp_path):
    senn = baselines.SENN(*baselines.SENN.networks(SHAPE, 3), 3)
    senn.fit_reference(IMAGES)
    senn.save(tmp_path / "model.keras")
    senn.reference.save_examples(tmp_path / "examples.npz")
    bare = pp.load(tmp_path / "model.keras").explain(IMAGES[0])
    assert bare.grounding is None
    assert "examples.npz" in str(bare)
    whole = pp.load(tmp_path).explain(IMAGES[0])
    np.testing.assert_array_equal(whole.grounding, senn.explain(IMAGES[0]).grounding)


@pytest.mark.filterwarnings("error::UserWarning")
def test_after_more_training_one_call_fits_them_all_again(model):
    model.encoder.set_weights([2 * weight for weight in model.encoder.get_weights()])
    model.fit_reference(TRAIN, held_out=UNSEEN)
    fitted = model.reference.fitted
    assert set(map(type, fitted.entries)) == {
        Distances,
        Novelty,
        CalibrationSet,
        Fidelity,
        Examples,
    }
    places = [list(TRAIN.ids).index(source) for source in fitted.examples.sources]
    assert len(places) == 12
    np.testing.assert_allclose(fitted.examples.codes, model.encode(IMAGES[places]), atol=1e-5)
    np.testing.assert_allclose(fitted.calibration.familiar, model.novelty(UNSEEN), atol=1e-3)


def test_what_cannot_be_fitted_again_is_named_then_and_later(model, tmp_path):
    model.prototypes.loc.assign(model.prototypes.loc[::-1])
    with pytest.warns(
        UserWarning, match="missing until they are fitted again: calibration, novelty\\."
    ):
        model.fit_reference(IMAGES, LABELS)
    model.save(tmp_path / "model.keras")
    with pytest.raises(RuntimeError, match="have changed.*fit_novelty"):
        pp.load(tmp_path).assess(IMAGES, 0.1)
    assert {n.source for n in model.explain(IMAGES[0]).neighbours} < set(range(30))


def test_features_are_never_shown_as_pictures():
    x = np.float32(np.random.default_rng(0).normal(size=(30, 5)))
    model = pp.ProbPSENN(*autoencoder((5,)), 3, value_range=None)
    model.fit_reference(x, LABELS)
    e = model.explain(x[0])
    assert e.reconstruction is e.evidence[0].image is e.counterfactual.image is None
    assert "keep_examples" in str(e)
    assert e.plot()
