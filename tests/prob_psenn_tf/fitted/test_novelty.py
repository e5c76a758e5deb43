import keras
import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.stats import zscore

import prob_psenn_tf as pp
from prob_psenn_tf import metrics
from prob_psenn_tf.fitted import novelty
from tests.helpers import autoencoder, batch


def test_the_terms_match_a_loop_over_scipys_mahalanobis_distance():
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 3
    features = rng.normal(size=(3000, 4)) @ (np.eye(4) + 0.4) * [1, 2, 30, 4] + labels[:, None]
    distances = rng.random((3000, 3))
    means = [features[labels == label].mean(axis=0) for label in range(3)]
    precision = np.linalg.inv(np.cov((features - np.take(means, labels, axis=0)).T))
    nearest = [min(mahalanobis(row, mean, precision) for mean in means) for row in features]
    lead = [sorted(row)[0] - sorted(row)[1] for row in distances]

    terms = novelty.Novelty.fit(labels, features, distances).terms(features, distances)
    expected = zscore(np.stack([np.log1p(np.square(nearest)), lead], axis=1))
    np.testing.assert_allclose(terms, expected, atol=0.02)


def test_features_are_the_activations_means_or_else_the_codes():
    encoder, _ = pp.autoencoders.cnn((8, 8, 1), 3)
    x = batch()[0].astype("float32")
    z, features = novelty.encode_with_features(encoder, x)
    np.testing.assert_allclose(z, encoder(x), rtol=1e-5)
    assert features.shape == (12, 32 + 32 + 32 + 10)
    np.testing.assert_allclose(features[:, :32], np.mean(encoder.layers[0](x), (1, 2)), rtol=1e-5)
    functional = keras.Model(encoder.inputs[0], encoder.outputs[0])
    np.testing.assert_allclose(novelty.encode_with_features(functional, x)[1], z, rtol=1e-5)


def test_a_saved_model_ranks_foreign_images_and_keeps_its_rate(trained, digits, tmp_path):
    trained.save(tmp_path / "model.keras")
    model = keras.models.load_model(tmp_path / "model.keras")
    model.fit_novelty(digits.train.images, digits.train.labels, held_out=digits.validation.images)
    model.save(tmp_path / "model.keras")
    loaded, test = keras.models.load_model(tmp_path / "model.keras"), digits.test.images

    np.testing.assert_array_equal(loaded.novelty(test), model.novelty(test))
    assert metrics.auroc(loaded.novelty(test), loaded.novelty(255 - test)) > 0.95
    assert loaded.decide(digits.validation.images, 0.2).abstain.sum() == 145 // 5 - 1
    assert loaded.decide(test, 0.2).abstain.mean() == pytest.approx(0.2, abs=0.08)
    assert "Abstains: the input is" in str(loaded.explain(255 - test[0], abstain_rate=0.2))


def test_a_missing_or_stale_score_is_an_error_even_after_a_new_reference():
    model, (images, labels) = pp.ProbPSENN(*autoencoder(), 3), batch()
    with pytest.raises(RuntimeError, match="fit_novelty"):
        model.novelty(images)
    model.fit_novelty(images, labels, held_out=batch(seed=1)[0])
    with pytest.raises(RuntimeError, match="fit_reference"):
        model.uncertainty(images)
    model.fit_reference(images, labels)
    assert model.novelty(images).mean() == pytest.approx(0, abs=1e-3)

    model.prototypes.loc.assign_add(np.ones((3, 3)))
    with pytest.raises(RuntimeError, match="have changed.*fit_novelty"):
        model.novelty(images)
    with pytest.warns(UserWarning, match="novelty"):
        model.fit_reference(images, labels)
    with pytest.raises(RuntimeError, match="fit_novelty"):
        model.novelty(images)
