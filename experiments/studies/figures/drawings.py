"""The paper's figures: which examples each shows, and how it is drawn."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np

from experiments.runs.store import Record
from experiments.studies.claims.measures import HIGH, redrawn
from experiments.studies.formats import dataset_title
from prob_psenn_tf import metrics
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.explain.answer import Answer
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.method.uncertainty import all_five
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.plots import charts, galleries, latent
from prob_psenn_tf.plots.canvas import Canvas, Figure, stacked


@dataclasses.dataclass(frozen=True)
class Trained:
    """A run, opened."""

    model: Classifier
    data: Dataset
    record: Record

    @property
    def title(self) -> str:
        config = self.record.content["config"]
        shape = f"l = {config['latent_dim']}, {config['autoencoder'].upper()}"
        return f"{dataset_title(config['dataset'])}, {shape}"

    @property
    def accuracy(self) -> str:
        return f"test accuracy {self.record.metrics['test_accuracy']:.1f}%"


def latent_space(run: Trained) -> Figure:
    """The first 3,000 test images, and each Gaussian at 1, 2 and 3 standard deviations."""
    codes, grid, log_density = _plane(run)
    labels, names = run.data.test.labels[: len(codes)], run.data.class_names

    def draw(canvas: Canvas) -> None:
        canvas.heading(f"Latent space: {run.title}", run.accuracy)
        latent.draw_space(canvas, codes, labels, grid, log_density, names)

    return stacked(draw)


def prototype_sets(*runs: Trained) -> Figure:
    """The first 15 prototype sets from seed 0, one set per column. None is left out."""

    def draw(canvas: Canvas, run: Trained) -> None:
        canvas.heading(f"Sampled prototypes: {run.title}", run.accuracy)
        galleries.draw(canvas, run.model.sample_prototypes(15).swapaxes(0, 1), run.data.class_names)

    return stacked(*(functools.partial(draw, run=run) for run in runs))


def examples(shown: Dataset) -> Figure:
    """The first 15 training images of each class."""
    train, names = shown.train, shown.class_names

    def draw(canvas: Canvas) -> None:
        canvas.heading(f"Training images: {dataset_title(str(shown.name))}")
        rows = [train.images[train.labels == label][:15] for label in range(len(names))]
        galleries.draw(canvas, rows, names)

    return stacked(draw)


def side_by_side(*runs: Trained, label: int | None = None) -> Figure:
    """The first test image; for Fashion-MNIST and K-MNIST, of the class that the paper shows."""
    test = runs[0].data.test
    image = test.images[0 if label is None else np.argmax(test.labels == label)]
    return stacked(*(_as_in_the_paper(run.model.explain(image)) for run in runs))


def uncertainty_maps(run: Trained) -> Figure:
    """U_A, U_E and their difference, at each point of a grid over the latent space."""
    _, grid, log_density = _plane(run)
    explainer = run.model.explainer()
    reference, d = explainer.fitted.distances.by_class, explainer.distances(grid.reshape(-1, 2))
    u = in_batches(lambda batch: all_five(batch, reference), d)
    u_a, u_e = (
        u[f"explanation_{kind}"].reshape(grid.shape[:2]) for kind in ("aleatoric", "epistemic")
    )
    maps = {"Aleatoric (Eq. 3)": u_a, "Epistemic (Eq. 4)": u_e}
    maps["Epistemic minus aleatoric"] = u_e - u_a

    def draw(canvas: Canvas) -> None:
        canvas.heading(f"Explanation uncertainty over the latent space: {run.title}")
        latent.draw_maps(canvas, maps, grid, log_density, run.data.class_names)

    return stacked(draw)


def unfamiliarity(run: Trained, shown: Dataset) -> Figure:
    """The first 1,000 test images of each dataset. Among equal U_E, the farther ranks higher."""
    groups = {}
    for name, data in (("MNIST (familiar)", run.data), ("Fashion-MNIST (foreign)", shown)):
        images = data.test.images[:1000]
        assessment = run.model.assess(images)
        scores, order = (
            assessment.scores["explanation_epistemic"],
            assessment.ranking("explanation_epistemic"),
        )
        groups[name] = images[order], scores[order]

    def draw(canvas: Canvas) -> None:
        canvas.heading(f"Familiar and foreign inputs: {run.title}")
        charts.draw_unfamiliarity(canvas, groups)

    return stacked(draw)


def ambiguous_input(run: Trained) -> Figure:
    """With N = 50, the test image with the highest U_A, of those with U_E up to 0.95."""
    model, images = redrawn(run.model, run.data, sets=50, seed=0), run.data.test.images
    u = model.uncertainty(images)
    index = np.where(u.explanation_epistemic <= HIGH, u.explanation_aleatoric, -1).argmax()
    return stacked(_as_in_the_paper(model.explain(images[index])))


def many_classes(run: Trained) -> Figure:
    """The first 6 prototype sets from seed 0."""
    outputs, names = run.record.outputs, run.data.class_names
    predicted = outputs["probabilities"].argmax(axis=1)
    recall = metrics.recall(metrics.confusion_matrix(outputs["labels"], predicted, len(names)))
    real = run.record.config.dataset == "emnist"
    title = "EMNIST Balanced" if real else "Stand-in: a split of EMNIST ByMerge's test set"

    def draw(canvas: Canvas) -> None:
        canvas.heading(f"{title}, {len(names)} classes")
        canvas.text(
            0.1,
            -0.04,
            f"Test accuracy {outputs['correct'].mean():.3f}, balanced accuracy "
            f"{np.nanmean(recall):.3f}. The paper reports 0.85{'' if real else ', on other data'}.",
        )
        canvas.advance(0.2)
        galleries.draw(canvas, run.model.sample_prototypes(6).swapaxes(0, 1), names)

    return stacked(draw)


def _as_in_the_paper(answer: Answer) -> Callable[[Canvas], None]:
    return (
        functools.partial(answer.draw, ours=False)
        if isinstance(answer, Explanation)
        else answer.draw
    )


def _plane(run: Trained) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some test images' codes, a [G, G, 2] grid around them, and [G, G, c] log densities on it."""
    codes = run.model.encode(run.data.test.images[:3000])
    grid = latent.grid_around(codes).astype(np.float32)
    log_density = run.model.prototypes.log_prob(grid.reshape(-1, 2))
    return codes, grid, log_density.numpy().reshape(*grid.shape[:2], -1)
