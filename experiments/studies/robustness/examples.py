"""A picture of what the attacks find, so that one can judge whether a person would be misled."""

from collections.abc import Mapping

import numpy as np

from experiments.studies.robustness.search import Found
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas

IMAGES = 6


def draw(canvas: Canvas, title: str, model: Classifier, found: Mapping[int, Found]) -> None:
    """The first images and their answers, each beside the smallest change that succeeded."""
    canvas.heading(title)
    for index, original in enumerate(found[0].images[:IMAGES]):
        if sizes := [size for size, own in found.items() if own.success[index] == 1]:
            shown = {"": original, f"\nat {min(sizes)}": found[min(sizes)].images[index]}
        else:
            shown = {"\nresisted": original}
        answers = model.assess(np.stack(list(shown.values()))).labels
        for side, (note, image) in enumerate(shown.items()):
            axes = canvas.picture(0.1 + 1.15 * index + 0.53 * side, 0, 0.5, image)
            axes.set_xlabel(style.short(model.class_names[answers[side]], 11) + note, size=5.5)
    canvas.advance(0.62)
