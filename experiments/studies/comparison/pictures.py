"""Whether a model's decoded pictures owe their class to what a person can see."""

import io
import itertools
import math

import numpy as np
from PIL import Image
from scipy import ndimage

from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.data.images.decode import as_pil, blurred
from prob_psenn_tf.explain.counterfactual import decoded
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN

_JPEG_QUALITY = 50
_DONORS, _HOSTS, _TILES_A_SIDE = 30, 32, 4
_COUNTERFACTUALS = 200


def measure(model: ProbPSENN, judge: Classifier, real: Split) -> dict[str, float]:
    """Every figure is a percentage, or a difference of two. `real` did not train the model."""
    images, labels = model.decoded_prototypes()
    result = {
        f"kept_{name}": 100 * float(np.mean(model.assess(pictures).labels == labels))
        for name, pictures in changed(images).items()
    }
    hosts = real.images[np.linspace(0, len(real) - 1, _HOSTS, dtype=int)]
    images, labels = images[:_DONORS], labels[:_DONORS]
    members = {i: itertools.cycle(np.flatnonzero(real.labels == i)) for i in set(real.labels)}
    has_twin = np.isin(labels, real.labels)
    images, labels = images[has_twin], labels[has_twin]
    twins = real.images[np.array([next(members[i]) for i in labels])]
    result["patch_prototype"] = patch_effect(model, images, labels, hosts)
    result["patch_real"] = patch_effect(model, twins, labels, hosts)
    return result | counterfactuals(model, judge, real.images[:_COUNTERFACTUALS])


def changed(images: np.ndarray) -> dict[str, np.ndarray]:
    """0-255 images under three changes that leave a class plain to see. Training uses none."""
    return {
        "blur": blurred(images, 1.0),
        "jpeg": np.stack([_through_jpeg(image) for image in images]),
        "median": ndimage.median_filter(images, (1, 3, 3, 1)),
    }


def patch_effect(
    model: Classifier, donors: np.ndarray, labels: np.ndarray, hosts: np.ndarray
) -> float:
    """The rise in the share of `hosts` that get a donor's class, once its strongest tile is pasted.

    Returns the mean over donors, in points.
    """
    height, width = (math.ceil(side / _TILES_A_SIDE) for side in hosts.shape[1:3])
    rows, columns = np.indices(hosts.shape[1:3])
    tile_of = rows // height * _TILES_A_SIDE + columns // width
    masks = (tile_of == np.unique(tile_of)[:, None, None])[:, None, ..., None]  # [T, 1, H, W, 1]
    before, rises = model.assess(hosts).labels, []
    for donor, label in zip(donors, labels, strict=True):
        pasted = np.where(masks, donor, hosts)  # [T, hosts, H, W, C]
        after = model.assess(np.concatenate(pasted)).labels.reshape(pasted.shape[:2])
        rises.append(np.mean(after == label, axis=1).max() - np.mean(before == label))
    return 100 * float(np.mean(rises))


def counterfactuals(model: ProbPSENN, judge: Classifier, images: np.ndarray) -> dict[str, float]:
    """How often a decoded counterfactual, classified again, gets the runner-up's class."""
    explanations = [model.explain(image) for image in images]
    pictures = np.array([decoded(e.explainer, e.code, e.rivals[0]).image for e in explanations])
    wanted = [e.rivals[0] for e in explanations]
    return {
        f"counterfactual_{name}": 100 * float(np.mean(classifier.assess(pictures).labels == wanted))
        for name, classifier in (("model", model), ("judge", judge))
    }


def _through_jpeg(image: np.ndarray) -> np.ndarray:
    as_pil(image).save(buffer := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return np.atleast_3d(np.asarray(Image.open(buffer)))
