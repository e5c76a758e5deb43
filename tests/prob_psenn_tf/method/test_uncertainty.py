import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import prob_psenn_tf as pp
from prob_psenn_tf.answers import Uncertainty
from prob_psenn_tf.method import uncertainty
from tests.helpers import autoencoder, batch


def largest_overlap(d, predicted):
    """Eq. 3 by brute force, on a grid that is fine around every class."""
    grid = np.sort(
        np.ravel([np.linspace(s.min() - 4 * s.std(), s.max() + 4 * s.std(), 400) for s in d.T])
    )
    densities = np.array([stats.gaussian_kde(samples)(grid) for samples in d.T])
    overlaps = np.trapezoid(np.minimum(densities, densities[predicted]), grid)
    return np.delete(overlaps, predicted).max()


def test_all_five_match_scipy(trained, digits):
    images = np.concatenate([digits.test.images[:25], 255 - digits.test.images[:5]])
    ours = np.array(dataclasses.astuple(trained.uncertainty(images))).T
    reference = trained.distances(digits.train.images).mean(axis=1)
    for d, (total, aleatoric, epistemic, u_a, u_e) in zip(
        trained.distances(images), ours, strict=True
    ):
        f = special.softmax(-d.astype(float), axis=1)
        assert total == pytest.approx(stats.entropy(f.mean(axis=0), base=10), abs=1e-6)
        assert aleatoric == pytest.approx(stats.entropy(f, base=10, axis=1).mean(), abs=1e-6)
        assert epistemic == pytest.approx(total - aleatoric)
        assert u_a == pytest.approx(largest_overlap(d, f.mean(axis=0).argmax()), abs=0.01)
        nearest = d.mean(axis=0).argmin()
        own = reference[digits.train.labels == nearest, nearest]
        assert u_e == pytest.approx((own <= d[:, nearest].mean()).mean())


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.integers(0, 2**32), st.sampled_from([2, 5, 30, 100]), st.integers(2, 6), st.floats(0, 3))
def test_u_a_holds_for_skewed_densities_of_very_different_widths(seed, samples, classes, spread):
    rng = np.random.default_rng(seed)
    widths = np.exp(rng.normal(0, spread, classes))
    d = rng.uniform(0, 3, classes) + widths * rng.chisquare(2, (samples, classes))
    u_a = uncertainty.explanation_aleatoric(d[None], np.array([0]))
    assert u_a.numpy()[0] == pytest.approx(largest_overlap(d, 0), abs=0.01)


def test_collapsed_and_distant_prototypes_give_numbers():
    d = np.array([[[1, 1]] * 5, [[0, 2]] * 5, [[1e12, 2e12]] * 5], np.float32)
    u = Uncertainty(**uncertainty.all_five(d, [np.array([0.0, 1.0, 2.0, 3.0])] * 2))
    np.testing.assert_allclose(u.explanation_aleatoric, [1, 0, 0], atol=0.01)
    np.testing.assert_array_equal(u.explanation_epistemic, [0.5, 0.25, 1])
    np.testing.assert_allclose(u.total[::2], [1, 0])


def test_memory_does_not_grow_with_the_batch(monkeypatch):
    model, sizes = pp.ProbPSENN(*autoencoder(), 100), []
    model.fit_reference(*batch(100, 100))
    run = model.run

    def first_two(function, images, at_most):
        sizes.append(at_most)
        return run(function, images[:2])

    monkeypatch.setattr(model, "run", first_two)
    model.assess(np.zeros((1000, 8, 8, 1)))
    assert sizes[0] * 30 * 100 <= 2**17
