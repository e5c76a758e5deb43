"""Faithfulness and stability: is an explanation true of the model, and does it hold nearby?"""

import numpy as np
from scipy.special import softmax

from prob_psenn_tf.models.classifier import Classifier

NEIGHBOURS = 10
NOISE = 0.02
"""The standard deviation of a neighbour's noise, as a share of the inputs' range."""


def faithfulness(scores: np.ndarray, drops: np.ndarray) -> float:
    """The correlation of [k] features' scores with the drops in probability on removing each.

    If either does not vary, the scores say nothing about the drops, and the result is 0.
    """
    a, b = scores - scores.mean(), drops - drops.mean()
    scale = np.linalg.norm(a) * np.linalg.norm(b)
    return float(a @ b / scale) if scale else 0.0


def concept_drops(contributions: np.ndarray) -> np.ndarray:
    """How much the predicted class's probability falls without each concept: [k, c] -> [k]."""
    logits = contributions.astype(np.float64).sum(axis=0)
    label = logits.argmax()
    return softmax(logits)[label] - softmax(logits - contributions, axis=1)[:, label]


def with_neighbours(x: np.ndarray, span: float, rng: np.random.Generator) -> np.ndarray:
    """`x`, then random inputs near it: [1 + NEIGHBOURS, ...]. `span` is the inputs' range."""
    noise = rng.normal(0, NOISE * span, (NEIGHBOURS, *x.shape))
    return np.concatenate([x[None], x + noise]).astype(np.float32)


def instability(explanations: np.ndarray, points: np.ndarray) -> float:
    """The largest |e(x) - e(x')| / |x - x'|, where x is the first point and x' the others.

    Random neighbours give a lower bound on the worst case.
    """
    change, step = (
        np.linalg.norm((a[1:] - a[0]).reshape(len(a) - 1, -1), axis=1)
        for a in (explanations, points)
    )
    return float((change / np.maximum(step, 1e-12)).max())


def relative_instability(explanations: np.ndarray, points: np.ndarray) -> float:
    """`instability` over |e(x)|, so that scaling an explanation down does not improve it."""
    return instability(explanations, points) / max(float(np.linalg.norm(explanations[0])), 1e-12)


def of_senn(model: Classifier, images: np.ndarray) -> dict[str, float]:
    """The means over `images`. Distances between inputs count the range of values as 1."""
    black, white = model.value_range or (0, 1)
    rng = np.random.default_rng(0)
    points = np.stack([with_neighbours(image, white - black, rng) for image in images])
    flat = points.reshape(-1, *points.shape[2:])
    thetas = model.relevances(flat).reshape(*points.shape[:2], -1, model.num_classes)
    concepts = model.encode(flat).reshape(*points.shape[:2], -1)

    rows = []
    for x, theta, h in zip(points / (white - black), thetas, concepts, strict=True):
        contributions = theta[0] * h[0][:, None]
        label, drops = contributions.sum(axis=0).argmax(), concept_drops(contributions)
        rows.append(
            {
                "faithfulness": faithfulness(theta[0, :, label], drops),
                "contribution_faithfulness": faithfulness(contributions[:, label], drops),
                "input_instability": instability(theta, x),
                "concept_instability": instability(theta, h),
                "relative_instability": relative_instability(theta, x),
            }
        )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
