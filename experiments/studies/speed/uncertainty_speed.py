"""The five uncertainties against a SciPy loop, and how they scale with images and classes."""

import resource
import sys
from collections.abc import Iterator

import keras
import numpy as np
from scipy import special, stats

import prob_psenn_tf as pp
from experiments.studies.speed.timing import line, seconds
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.method import uncertainty

_GRID_POINTS = 256


def measure(model: pp.ProbPSENN, data: Dataset, inputs: int) -> Iterator[dict[str, str]]:
    """`model` is trained on `data`. The inputs are deformed copies of its test images."""
    copies = np.resize(data.test.images, (inputs, *data.image_shape))
    deform = pp.ElasticDeformation(seed=0)
    images = in_batches(lambda x: deform(x, training=True).numpy().astype(np.uint8), copies)
    reference = model.reference.fitted.distances
    assert reference
    yield _against_scipy(model.distances(images), reference.by_class)

    many = np.concatenate([images] * 10)
    large, small = seconds(lambda: model.uncertainty(many), lambda: model.uncertainty(images))
    yield _scaling(f"Uncertainties of {len(many):,} images", large, small, f"{inputs:,}")

    # Untrained, every class overlaps every other, which is the most work.
    hundred, ten = (_untrained(classes, images) for classes in (100, 10))
    large, small = seconds(lambda: hundred.uncertainty(images), lambda: ten.uncertainty(images))
    yield _scaling(f"Uncertainties of {inputs:,} images, 100 classes", large, small, "10 classes")


def _against_scipy(distances: np.ndarray, reference: list[np.ndarray]) -> dict[str, str]:
    ours: list[dict[str, np.ndarray]] = []
    theirs: list[tuple[float, ...]] = []
    (fast,) = seconds(
        lambda: ours.append(in_batches(lambda d: uncertainty.all_five(d, reference), distances)),
        rounds=3,
    )
    (slow,) = seconds(lambda: theirs.extend(_with_scipy(d, reference) for d in distances))
    error = float(np.abs(ours[0]["explanation_aleatoric"] - np.array(theirs)[:, 3]).max())
    return line(
        f"Five uncertainties from the distances of {len(distances):,} inputs",
        f"{fast:.2f} s",
        f"{slow:.1f} s in a gaussian_kde loop",
        f"{slow / fast:.0f}x; U_A within {error:.4f}",
    )


def _with_scipy(d: np.ndarray, reference: list[np.ndarray]) -> tuple[float, ...]:
    """All five for one input's [N, c] distances, as one would first write them."""
    f, classes = special.softmax(-d.astype(float), axis=1), d.shape[1]
    total = stats.entropy(f.mean(axis=0), base=classes)
    aleatoric = stats.entropy(f, base=classes, axis=1).mean()
    predicted, nearest = f.mean(axis=0).argmax(), d.mean(axis=0).argmin()
    own = d[:, predicted]
    grid = np.linspace(own.min() - 2 * own.std(), own.max() + 2 * own.std(), _GRID_POINTS)
    densities = np.array([stats.gaussian_kde(column)(grid) for column in d.T])
    overlaps = np.trapezoid(np.minimum(densities, densities[predicted]), grid)
    u_e = (reference[nearest] <= d[:, nearest].mean()).mean()
    return total, aleatoric, total - aleatoric, np.delete(overlaps, predicted).max(), u_e


def _untrained(classes: int, images: np.ndarray) -> pp.ProbPSENN:
    keras.utils.set_random_seed(0)
    model = pp.ProbPSENN(*pp.autoencoders.cnn(images.shape[1:]), classes)
    model.fit_reference(images, np.arange(len(images)) % classes)
    return model


def _scaling(work: str, large: float, small: float, baseline: str) -> dict[str, str]:
    unit = 1 if sys.platform == "darwin" else 1024
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return line(
        work,
        f"{large:.1f} s",
        f"{small:.2f} s for {baseline}",
        f"{large / small:.1f}x the time; {gigabytes:.2f} GB peak",
    )
