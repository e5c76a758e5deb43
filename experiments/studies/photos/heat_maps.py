"""How much of an answer's margin goes when the quarter that a heat map ranks highest is blurred."""

import numpy as np

import prob_psenn_tf as pp
from prob_psenn_tf.data.images import blurred

_SIGMA = 10 / 224
"""Of the blur, as a share of the image's side."""

_CELLS = 16
"""A random map is constant over this many squares a side, so that it blurs no mere specks."""


def margins_removed(model: pp.ProbPSENN, images: np.ndarray, seed: int) -> dict[str, float]:
    """In percent of the summed margins, for our map, the image's centre and a random map."""
    rng = np.random.default_rng(seed)
    height, width = images.shape[1:3]
    rows, columns = np.indices((height, width))
    centre = -np.maximum(abs(rows / (height - 1) - 0.5), abs(columns / (width - 1) - 0.5))
    margins = []
    for image in images:
        e = model.explain(image)
        random = rng.random((_CELLS, _CELLS))[rows * _CELLS // height, columns * _CELLS // width]
        tops = np.stack([m >= np.quantile(m, 0.75) for m in (e.heat_map, centre, random)])
        spoiled = np.where(tops[..., None], blurred(image, _SIGMA * max(height, width)), image)
        logits = model.assess([image, *spoiled]).logits
        margins.append(logits[:, e.label] - logits[:, e.rivals[0]])
    whole, *left = np.sum(margins, axis=0)
    names = ("heat_map", "heat_centre", "heat_random")
    return {name: 100 * float(1 - rest / whole) for name, rest in zip(names, left, strict=True)}
