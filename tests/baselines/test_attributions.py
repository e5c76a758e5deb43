import numpy as np
import pytest
from scipy import special, stats

from baselines import attributions
from baselines import explanation_quality as quality

RNG = np.random.default_rng(0)


def test_lrp_conserves_relevance():
    network, x = attributions.relu_network(6, 3), RNG.random((5, 6))  # Its biases start at zero.
    relevance = attributions.epsilon_lrp(network, x, label=1, epsilon=1e-9)
    np.testing.assert_allclose(relevance.sum(axis=1), network(x)[:, 1], atol=1e-5)
    assert np.ptp(relevance, axis=1).all()


@pytest.mark.parametrize("package", ["lime", "shap"])
def test_sampling_methods_recover_the_weights_of_an_additive_game(package):
    weights = np.array([0.3, -0.2, 0.0, 0.1, 0.25])
    scores = getattr(attributions, f"{package}_scores")(lambda masks: masks @ weights, 5, 1000)
    np.testing.assert_allclose(scores, weights, atol=0.005)


def test_faithfulness_correlates_scores_with_the_drop_on_removal():
    contributions = RNG.normal(size=(5, 3))
    p = special.softmax(contributions.sum(axis=0))
    without = [special.softmax(np.delete(contributions, k, 0).sum(0))[p.argmax()] for k in range(5)]
    drops, scores = quality.concept_drops(contributions), RNG.normal(size=5)
    np.testing.assert_allclose(drops, p.max() - without)
    assert quality.faithfulness(scores, drops) == pytest.approx(stats.pearsonr(scores, drops)[0])
    assert quality.faithfulness(np.ones(5), drops) == 0


def test_instability_of_a_scaling_is_its_factor():
    points = quality.with_neighbours(np.array([3.0, 4.0]), span=1, rng=RNG)
    assert quality.instability(7 * points, points) == pytest.approx(7, rel=1e-3)
    assert quality.relative_instability(7 * points, points) == pytest.approx(1 / 5, rel=1e-3)
