import io

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from scipy.special import softmax

import prob_psenn_tf as pp
from tests.helpers import autoencoder, batch


def test_it_shows_the_very_prototypes_that_made_the_prediction(trained, digits):
    image = digits.test.images[0]
    e, sets = trained.explain(image), trained.prototype_sets().numpy()
    np.testing.assert_allclose(
        softmax(-e.distances, axis=1).mean(0), trained(image[None])[0], atol=1e-6
    )
    own = np.sort(e.distances[:, e.label])
    assert [p.distance for p in e.evidence] == list(own[:6])
    assert [p.distance for p in e.other_forms] == list(own[-3:])
    assert e.rivals == list(np.argsort(-e.probabilities)[1:4])
    assert e.counter_arguments[0].distance == e.distances[:, e.rivals[0]].min()
    for p in (*e.evidence, *e.counter_arguments, *e.other_forms):
        code = sets[p.index, p.label]
        assert p.distance == pytest.approx(((trained.encode([image]) - code) ** 2).sum(), abs=1e-3)
        np.testing.assert_allclose(p.image, (trained.decoder(code[None])[0] + 1) * 127.5, atol=0.01)
    assert str(e).startswith(f'Predicted "digit {digits.test.labels[0]}" with probability')


def test_a_file_is_explained_like_its_pixels(trained, digits, tmp_path):
    Image.fromarray(digits.test.images[0, ..., 0]).convert("RGB").save(tmp_path / "digit.png")
    assert str(trained.explain(tmp_path / "digit.png")) == str(
        trained.explain(digits.test.images[0])
    )
    with pytest.raises(ValueError, match="one input"):
        trained.explain(digits.test.images[:2])
    with pytest.raises(ValueError, match="NaN"):
        trained.explain(np.full((8, 8), np.nan))


@pytest.mark.parametrize(("classes", "shape", "samples"), [(2, (6, 10, 3), 2), (47, (8, 8, 1), 30)])
def test_names_are_drawn_as_text_within_the_page(classes, shape, samples):
    names = [f"$_{index}$ and a very long name" for index in range(classes)]
    images, labels = batch(2 * classes, classes, shape)
    model = pp.ProbPSENN(*autoencoder(shape), classes, class_names=names, inference_samples=samples)
    model.fit_reference(images, labels)
    explanation = model.explain(images[0])
    figure = explanation.plot()
    figure.savefig(io.BytesIO(), format="png")
    named = [text for text in figure.findobj(Text) if "$" in text.get_text()]
    assert any(f"$_{explanation.label}$" in text.get_text() for text in named)
    for text in named:
        assert not text.get_parse_math()
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())
