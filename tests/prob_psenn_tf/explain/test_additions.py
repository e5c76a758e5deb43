"""Heat maps, neighbours, counterfactuals and the warning on decoded pictures."""

import keras
import numpy as np
import pytest
from matplotlib.text import Text
from scipy import ndimage
from scipy.spatial.distance import cdist

from prob_psenn_tf.explain import heat_map
from prob_psenn_tf.fitted import examples


@pytest.fixture
def model(trained, tmp_path):
    trained.save(tmp_path / "model.keras")
    return keras.models.load_model(tmp_path / "model.keras")


def test_a_heat_map_adds_up_to_the_margin_that_blurring_removes(trained, digits, monkeypatch):
    monkeypatch.setattr(heat_map, "STEPS", 32)
    image = digits.test.images[0]
    e, blurred = trained.explain(image), ndimage.gaussian_filter(np.float32(image), (0.4, 0.4, 0))
    sharp, soft = np.subtract(*trained.assess([image, blurred]).logits[:, [e.label, e.rivals[0]]].T)
    assert e.heat_map.shape == (8, 8)
    assert e.heat_map.sum() == pytest.approx(sharp - soft, abs=0.01)


def test_neighbours_are_the_nearest_training_images_of_two_classes(model, digits):
    image, train = digits.test.images[0], digits.train
    assert model.explain(image).neighbours == ()
    model.keep_examples(train)
    e, d = model.explain(image), cdist(model.encode([image]), model.encode(train.images))[0] ** 2
    order = [
        i for y in (e.label, e.rivals[0]) for i in d.argsort()[train.labels[d.argsort()] == y][:4]
    ]
    assert [n.source for n in e.neighbours] == list(train.ids[order])
    np.testing.assert_allclose([n.distance for n in e.neighbours], d[order], rtol=1e-3)
    np.testing.assert_array_equal([n.image for n in e.neighbours], train.images[order])


def test_the_cap_spares_rare_classes():
    labels = np.array([0] * 50 + [1] * 2 + [2] * 50)
    assert list(np.bincount(labels[examples.choose(labels, 12)])) == [5, 2, 5]
    assert list(labels[examples.choose(labels, 0)]) == [0, 1, 2]


def test_a_counterfactual_gets_the_runner_ups_class_and_is_nearer_than_its_prototypes(
    trained, digits
):
    explanations = [trained.explain(image) for image in digits.test.images[:10]]
    pictures = np.array([e.counterfactual.image for e in explanations])
    labels = list(np.argmax(trained(pictures), axis=1))
    assert labels == [e.counterfactual.label for e in explanations]
    assert np.mean([y == e.rivals[0] for y, e in zip(labels, explanations, strict=True)]) >= 0.8
    ours, theirs = (
        np.abs(x - np.array([e.reconstruction for e in explanations])).mean()
        for x in (pictures, [e.counter_arguments[0].image for e in explanations])
    )
    assert ours < theirs


@pytest.mark.slow
def test_a_decoder_that_cannot_draw_is_warned_of_and_real_images_lead(model, digits):
    def fitted():
        model.fit_reference(digits.train.images, digits.train.labels)
        model.keep_examples(digits.train, 30)
        model.fit_fidelity(digits.validation.images)
        return model.explain(digits.test.images[0])

    assert fitted().warning is None
    model.decoder.set_weights([0 * weight for weight in model.decoder.get_weights()])
    e = fitted()
    assert model.reference.fitted.fidelity.share < 0.3
    assert "Do not rely" in str(e)
    assert e.counterfactual.source == next(n.source for n in e.neighbours if n.label == e.rivals[0])
    texts = [text.get_text() for text in e.plot().findobj(Text)]
    rows = [text.split()[0] for text in texts if text.startswith(("Evidence", "Nearest training"))]
    assert rows == ["Nearest", "Nearest", "Evidence"]
