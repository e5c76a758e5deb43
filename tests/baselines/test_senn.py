import io

import keras
import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import minmax_scale

from baselines import SENN
from tests.helpers import SHAPE, autoencoder, batch

IMAGES, LABELS = batch()


def smooth_relevance(shape=SHAPE, concepts=3, classes=3):
    relevance = autoencoder(shape, latent_dim=concepts * classes)[0]
    relevance.add(keras.layers.Reshape((concepts, classes)))
    return relevance


def test_the_penalty_agrees_with_finite_differences():
    model = SENN(*autoencoder(), smooth_relevance(), 3)
    steps = 0.01 * np.eye(64).reshape(64, *SHAPE)

    def logits(x):
        return np.einsum("bk,bkc->bc", model.encoder(x), model.relevance(x))

    for image, penalty in zip(
        IMAGES[:3], model.loss_terms(IMAGES, LABELS)["robustness"], strict=False
    ):
        x = image / 127.5 - 1
        grad_f, jacobian = ((g(x + steps) - g(x - steps)) / 0.02 for g in (logits, model.encoder))
        expected = np.linalg.norm(
            grad_f - np.asarray(jacobian) @ model.relevance(x[None])[0].numpy()
        )
        assert float(penalty) == pytest.approx(expected, rel=0.01)


@pytest.mark.slow
def test_the_penalty_is_zero_for_constant_relevances_and_still_trains():
    relevance = smooth_relevance()
    last = relevance.layers[-2]
    last.set_weights([np.zeros(last.kernel.shape), np.arange(9.0)])
    model = SENN(*autoencoder(), relevance, 3)
    np.testing.assert_allclose(model.loss_terms(IMAGES, LABELS)["robustness"], 0, atol=1e-9)
    model.compile()
    assert np.isfinite(model.fit(IMAGES, LABELS, epochs=2, verbose=0).history["loss"]).all()


def test_terms_are_per_example_and_a_subset_keeps_the_penaltys_mean():
    networks = *autoencoder(), smooth_relevance()
    terms = SENN(*networks, 3).loss_terms(IMAGES, LABELS)
    x = IMAGES / 127.5 - 1
    h = networks[0](x).numpy()
    np.testing.assert_allclose(terms["sparsity"], np.abs(h).sum(axis=1), rtol=1e-4)
    np.testing.assert_allclose(
        terms["rec"], np.mean((x - networks[1](h)) ** 2, (1, 2, 3)), rtol=1e-4
    )
    subset = SENN(*networks, 3, penalty_examples=4).loss_terms(IMAGES, LABELS)["robustness"]
    assert np.mean(subset) == pytest.approx(np.mean(terms["robustness"][:4]), rel=1e-4)


def test_contributions_add_up_to_the_logits_and_concepts_are_grounded():
    images, _ = batch(600)
    model = SENN(*SENN.networks(SHAPE, 3), 3)
    model.fit_reference(images)
    explanation = model.explain(images[0])
    logits = explanation.contributions.sum(axis=0)
    np.testing.assert_allclose(softmax(logits), model(images[:1])[0], atol=1e-6)
    strongest = np.argsort(-model.encode(images), axis=0)[:9].T
    np.testing.assert_array_equal(explanation.grounding, images[strongest])


@pytest.mark.slow
def test_raw_features_and_a_penalty_that_steadies_their_relevances(tmp_path):
    table = load_breast_cancer()
    x, instability = minmax_scale(table.data).astype(np.float32), []
    for weight in (0, 0.3):
        keras.utils.set_random_seed(0)
        options = {"robustness_weight": weight, "concept_names": table.feature_names}
        model = SENN(None, None, smooth_relevance((30,), 30, 2), 2, value_range=None, **options)
        model.compile(keras.optimizers.Adam(0.01))
        assert model.fit(x, table.target, epochs=15, verbose=0).history["accuracy"][-1] > 0.9
        instability.append(model.explanation_quality(x[:50])["relative_instability"])
    assert instability[1] < instability[0] / 2

    model.save(tmp_path / "table.keras")
    explanation = keras.models.load_model(tmp_path / "table.keras").explain(x[0])
    np.testing.assert_array_equal(explanation.concepts, x[0])
    assert table.feature_names[explanation.ranking[0]] in str(explanation)
    explanation.plot().savefig(io.BytesIO(), format="png")
