import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from baselines import PSENN
from tests.helpers import autoencoder, batch

IMAGES, LABELS = batch()


def test_loss_terms_are_li_et_als():
    model = PSENN(*autoencoder(output="sigmoid"), 3, num_prototypes=5)
    x = IMAGES / 255
    z = model.encoder(x).numpy()
    d = cdist(z, model.prototypes.numpy(), "sqeuclidean")
    log_f = log_softmax(d @ model.head.numpy(), axis=1)
    expected = {
        "nll": -log_f[range(12), LABELS].mean(),
        "rec": ((x - model.decoder(z).numpy()) ** 2).sum() / 12,
        "r1": d.min(axis=0).mean(),
        "r2": d.min(axis=1).mean(),
    }
    terms = {name: np.mean(term) for name, term in model.loss_terms(IMAGES, LABELS).items()}
    assert terms == pytest.approx(expected, rel=1e-4)
    assert dict(model.term_weights) == {"nll": 20, "rec": 1, "r1": 1, "r2": 1}
    np.testing.assert_allclose(model(IMAGES), np.exp(log_f), atol=1e-5)


def test_the_explanation_lists_every_decoded_prototype_nearest_first():
    model = PSENN(*autoencoder(output="sigmoid"), 3, num_prototypes=5)
    prototypes = model.explain(IMAGES[0]).prototypes
    assert [p.distance for p in prototypes] == sorted(model.distances(IMAGES[:1])[0])
    decoded = 255 * model.decoder(model.prototypes).numpy()
    for p in prototypes:
        np.testing.assert_allclose(p.image, decoded[p.index], atol=0.01)
        assert p.label == np.argmax(model(p.image[None]))
