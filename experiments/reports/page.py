"""The HTML report on one model."""

import base64
import dataclasses
import io
from collections.abc import Callable, Iterator
from importlib import resources

import jinja2
import numpy as np

from experiments.reports.formats import DASH, number
from experiments.runs.store import Record
from prob_psenn_tf import metrics
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.protocols import Explains, HasPrototypes
from prob_psenn_tf.plots import charts, galleries
from prob_psenn_tf.plots.canvas import stacked
from prob_psenn_tf.uncertainty.assessment import Assessment

_EXAMPLES, _PROTOTYPES = 3, 12

_RANKINGS = {
    "total": "By predictive entropy",
    "explanation_epistemic": "By unfamiliarity, U_E",
    "novelty": "By novelty",
}

_EXTREMES = {
    "explanation_aleatoric": (
        "Most ambiguous inputs",
        "The highest U_A: the prototypes of two classes are about equally near.",
    ),
    "explanation_epistemic": (
        "Most unfamiliar inputs",
        "The highest U_E, and among equals the farthest: no class's prototypes are near.",
    ),
    "novelty": ("Most novel inputs", "The highest novelty: the first to be set aside."),
}


@dataclasses.dataclass(frozen=True)
class Picture:
    png: str
    caption: str = ""


@dataclasses.dataclass(frozen=True)
class Section:
    title: str
    about: str
    pictures: list[Picture]


@dataclasses.dataclass(frozen=True)
class Report:
    title: str
    command: str | None
    headline: dict[str, str]
    columns: list[str]
    classes: list[tuple[str, ...]]
    note: str
    sections: list[Section]


def evaluate(
    model: Classifier,
    images: np.ndarray,
    labels: np.ndarray,
    about: str,
    record: Record | None,
    abstain_rate: float | None = None,
) -> Report:
    said = model.assess(images, abstain_rate)
    probabilities, scores, predicted = said.probabilities, said.scores, said.labels
    correct = predicted == labels
    confusion = metrics.confusion_matrix(labels, predicted, model.num_classes)
    recall = 100 * metrics.recall(confusion)
    names = list(model.class_names)

    drawn = _draw(charts.draw_confusion, confusion, names)
    sections = [Section("Confusion matrix", "Shaded by the share of each true class.", [drawn])]
    if record:
        drawn = _draw(charts.draw_learning_curves, record.content["history"])
        sections += [
            Section(
                "Learning curves",
                f"The model is that of the {record.config.reported_epoch} epoch.",
                [drawn],
            )
        ]
    if isinstance(model, HasPrototypes):
        prototypes, classes = model.decoded_prototypes()
        limit = _PROTOTYPES if len(names) <= 16 else _PROTOTYPES // 2
        rows = [prototypes[classes == label][:limit] for label in range(len(names))]
        drawn = _draw(galleries.draw, rows, names, model.value_range)
        text = f"Up to {limit} for each class, of those that the predictions come from."
        sections += [Section("Prototypes", text, [drawn])]
    curves = {
        title: metrics.accuracy_by_coverage(scores[name], correct)
        for name, title in _RANKINGS.items()
        if name in scores
    }
    text = "What declining to answer the most uncertain inputs would gain."
    sections += [Section("Accuracy against coverage", text, [_draw(charts.draw_coverage, curves)])]
    sections += _extremes(model, images, labels, said, abstain_rate)

    headline = {
        "Images": f"{len(labels):,}",
        "Accuracy": f"{100 * correct.mean():.2f}%",
        "Balanced accuracy": f"{np.nanmean(recall):.2f}%",
        "Calibration error": f"{100 * metrics.calibration_error(probabilities, labels):.2f}%",
    }
    members = [labels == label for label in range(len(names))]
    columns = {
        "Class": names,
        "Images": [str(own.sum()) for own in members],
        "Recall (%)": [_percent(correct[own]) for own in members],
    }
    note = ""
    if said.decision:
        abstain = said.decision.abstain
        headline["Set aside"] = _percent(abstain, 2, "%")
        headline["Accuracy on the rest"] = _percent(correct[~abstain], 2, "%")
        columns["Set aside (%)"] = [_percent(abstain[own]) for own in members]
        columns["Recall on the rest (%)"] = [_percent(correct[own & ~abstain]) for own in members]
        note = (
            f"The threshold sets aside {100 * said.decision.rate:g}% of inputs like the held-out images, "
            "over all classes together. That bounds rejections, not errors."
        )
    return Report(
        title=f"{type(model).__name__} on {about}",
        command=record.environment["command"] if record else None,
        headline=headline,
        columns=list(columns),
        classes=list(zip(*columns.values(), strict=True)),
        note=note,
        sections=sections,
    )


def _percent(flags: np.ndarray, digits: int = 1, unit: str = "") -> str:
    return number(100 * flags.mean(), digits) + unit if len(flags) else DASH


def render(report: Report) -> str:
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(report=report)


def _extremes(
    model: Classifier,
    images: np.ndarray,
    labels: np.ndarray,
    said: Assessment,
    rate: float | None,
) -> Iterator[Section]:
    def explained(index: int) -> Picture:
        explanation = model.explain(images[index], rate) if rate else model.explain(images[index])
        caption = f'Image {index}, labelled "{model.class_names[labels[index]]}". {explanation}'
        return dataclasses.replace(_draw(explanation.draw), caption=caption)

    if said.uncertainty:
        for name in filter(said.scores.__contains__, _EXTREMES):
            title, about = _EXTREMES[name]
            highest = said.ranking(name)[::-1][:_EXAMPLES]
            yield Section(title, about, [explained(index) for index in highest])
    elif isinstance(model, Explains):
        highest = said.ranking("total")[::-1][:_EXAMPLES]
        about = "The highest predictive entropy."
        yield Section("Most ambiguous inputs", about, [explained(index) for index in highest])


def _draw(draw: Callable[..., None], *arguments: object) -> Picture:
    buffer = io.BytesIO()
    stacked(lambda canvas: draw(canvas, *arguments)).savefig(buffer, format="png")
    return Picture(base64.b64encode(buffer.getvalue()).decode())
