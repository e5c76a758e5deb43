import numpy as np
import tensorflow as tf

import prob_psenn_tf as pp
from tests.helpers import autoencoder, batch

IMAGES, LABELS = batch()


def test_the_term_is_the_models_loss_on_its_own_prototypes_and_trains_only_the_decoder():
    model = pp.ProbPSENN(*autoencoder(), 3, cycle_weight=0.1)
    with tf.GradientTape(persistent=True) as tape:
        ours = model.loss_terms(IMAGES, LABELS)["cycle"]
        drawn = [127.5 * (model.decoder(one) + 1) for one in model.prototype_sets()[:2]]
        by_class = sum(model.loss_terms(images, [0, 1, 2])["nll"] for images in drawn) / 2
        plain = tf.gather(by_class, LABELS)
    np.testing.assert_allclose(ours, plain, rtol=1e-4)

    decoder = model.decoder.trainable_weights
    for pair in zip(tape.gradient(ours, decoder), tape.gradient(plain, decoder), strict=True):
        np.testing.assert_allclose(*pair, atol=1e-3)
    others = model.encoder.trainable_weights + model.prototypes.trainable_weights
    assert tape.gradient(ours, others) == [None] * len(others)


def test_the_papers_loss_has_no_such_term():
    model = pp.ProbPSENN(*autoencoder(), 3)
    assert list(model.loss_terms(IMAGES, LABELS)) == ["nll", "rec", "int"]
