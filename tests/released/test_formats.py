"""Models saved in each released format give the answers they gave then. Never regenerate them.

The records in results/ do the same for run folders.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from experiments.runs.loading import load_model

MODELS = sorted(Path(__file__).parent.glob("format*/*.keras"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_opens_whole(path):
    answers, model = json.loads(path.with_name("answers.json").read_bytes()), load_model(path)
    image, expected = np.reshape(answers["image"], model.image_shape), answers[path.stem]
    assert list(model.class_names) == ["a", "b", "c"]
    np.testing.assert_allclose(model(image[None])[0], expected["probabilities"], atol=1e-5)
    if hasattr(model, "explain"):
        explanation = model.explain(image)
        assert explanation.label == np.argmax(expected["probabilities"])
    if "uncertainty" in expected:
        assert vars(explanation.uncertainty) == pytest.approx(expected["uncertainty"], abs=1e-3)
