"""Writes a review as one HTML file. web/page.d.ts describes what the page is given."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from prob_psenn_tf import metrics
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.review import error_rates, reasons, scripts, sensitivities
from prob_psenn_tf.review.findings import Findings
from prob_psenn_tf.review.reasons import Json
from prob_psenn_tf.review.rounds import EarlierMark, NextRound
from prob_psenn_tf.review.thumbnails import Thumbnails
from prob_psenn_tf.text import printable, without_common_folder

FORMAT_VERSION = 3

MAX_IMAGES, MAX_BYTES = 10_000, 28_000_000

_USUAL_RATE = 0.05
_COVERAGES = np.arange(1, 51) / 50


@dataclasses.dataclass(frozen=True)
class About:
    """What the page says of its subject, besides the findings.

    `report` is on the held-out answers: a `summary`, and a `header` and `rows` by class.
    """

    title: str
    command: str | None = None
    next_round: NextRound = dataclasses.field(default_factory=NextRound)
    history: Mapping[str, Sequence[float]] = dataclasses.field(default_factory=dict)
    corrections: Sequence[EarlierMark] = ()
    report: Json | None = None


def render(
    found: Findings, about: About, heat_maps: int, promise: Promise, at_most: int = MAX_IMAGES
) -> str:
    """Keeps the `at_most` most informative images, and draws heat maps for the first few."""
    thumbnails, model, own = Thumbnails(), found.model, found.collection
    informative = found.informative_first()
    kept = np.sort(informative[:at_most])
    rates, answered_from, novel, refusal = error_rates.steps(found, promise)
    shared, explanations = reasons.explained(found, kept, thumbnails)
    heat = reasons.heat_maps(found, informative[: min(heat_maps, at_most)], thumbnails)
    marks = [earlier.mark for earlier in about.corrections]
    names = _shown([*own.names, *(mark.file for mark in marks)])
    has_copies, scores = found.has_copies, found.assessment.scores
    items = [
        _item(found, index, scores, thumbnails)
        | {"name": names[index], "answeredFrom": int(answered_from[index]), **explanation}
        | ({"group": int(found.groups[index])} if has_copies[index] else {})
        | ({"novel": str(novel[index])} if novel[index] else {})
        | ({"heat": heat[index]} if index in heat else {})
        for index, explanation in zip(kept.tolist(), explanations, strict=True)
    ]
    asked = promise.error_rate or _USUAL_RATE
    subject = json.dumps([own.names, model.class_names, marks])
    content = {
        "formatVersion": FORMAT_VERSION,
        "id": hashlib.sha256(subject.encode()).hexdigest()[:16],
        "title": about.title,
        "command": about.command,
        "nextRound": dataclasses.asdict(about.next_round),
        "history": about.history,
        "report": about.report,
        "sensitivities": sensitivities.of(model),
        "corrections": [
            _mark(name, mark, thumbnails)
            for name, mark in zip(names[len(own.names) :], about.corrections, strict=True)
        ],
        "classes": list(map(printable, model.class_names)),
        "labelled": own.labels is not None,
        "frozenFeatures": not model.kind.is_drawn,
        "warning": found.explainer
        and (found.explainer.warning or found.explainer.missing_examples),
        "total": len(own.names),
        "suspects": int(found.are_suspect.sum()),
        "disagreements": int(np.sum(found.suspicion > 0.5)),
        "ownErrors": float(np.sum(1 - found.chances_wrong[found.suspicion > 0.5])),
        "copies": int(np.sum(found.groups != np.arange(len(own.names)))),
        "leaks": int(np.sum(own.splits != own.splits[found.groups])),
        "scores": list(scores),
        "rates": rates,
        "rate": min(rates, key=lambda rate: abs(rate - asked), default=None),
        "refusal": refusal,
        "splits": _splits(found, answered_from),
        "items": items,
        "pictureNames": _shown(thumbnails.names),
        **shared,
    }
    template = jinja2.Template(_source("page.html"), autoescape=True)
    template.globals.update(
        import_map=_json(scripts.import_map()), nonce=scripts.nonce(_json(content))
    )
    page = functools.partial(
        template.render, source=_source, title=about.title, content=_json(content)
    )
    return page(pictures=_json(thumbnails.encoded(MAX_BYTES - len(page()))))


def _shown(names: Sequence[str]) -> list[str]:
    return list(map(printable, without_common_folder(names)))


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("web", name).read_text(encoding="utf-8")


def _json(value: Any) -> str:
    """Safe inside a script element."""
    return jinja2.utils.htmlsafe_json_dumps(value, separators=(",", ":"), allow_nan=False)


def _item(
    found: Findings, index: int, scores: Mapping[str, np.ndarray], thumbnails: Thumbnails
) -> Json:
    own, p = found.collection, found.assessment.probabilities[index]
    item = {
        "split": str(own.splits[index]),
        "label": None if own.labels is None else int(own.labels[index]),
        "trained": bool(found.trained[index]),
        "picture": thumbnails.add(index, lambda: own.images[index]),
        "top": [
            [int(i), round(float(p[i]), 6)] for i in found.assessment.classes_in_order(index)[:3]
        ],
        "scores": [float(f"{values[index]:.6g}") for values in scores.values()],
    }
    if own.kinds is not None:
        item["kind"] = printable(found.label_name(index))
    if not np.isnan(suspicion := float(found.suspicion[index])):
        chance = round(float(found.chances_wrong[index]), 4)
        item["doubt"] = [int(found.suggested[index]), round(suspicion, 6), chance]
    return item


def _mark(name: str, earlier: EarlierMark, thumbnails: Thumbnails) -> Json:
    mark = earlier.mark
    return {
        "file": name,
        "split": mark.split,
        "action": earlier.action,
        "label": printable(mark.label or ""),
        "box": " ".join(map(str, mark.box or ())),
        "was": printable(earlier.was),
        "picture": thumbnails.add(
            ("mark", mark.split, mark.file), lambda: earlier.example.images[0]
        ),
    }


def _splits(found: Findings, answered_from: np.ndarray) -> dict[str, Json]:
    """Figures on all the images, whether or not the page keeps them."""
    own, assessment, right = found.collection, found.assessment, ~found.wrong
    labels = assessment.labels if own.labels is None else own.labels
    groups = found.groups if own.groups is None else own.groups
    table, result = np.column_stack([labels, assessment.labels, answered_from]), {}
    for name in dict.fromkeys(own.splits.tolist()):
        chosen = own.splits == name
        p, places = (
            assessment.probabilities[chosen],
            np.ceil(_COVERAGES * chosen.sum()).astype(int) - 1,
        )
        result[name] = {
            "tally": np.column_stack(np.unique(table[chosen], axis=0, return_counts=True)).tolist(),
            "interval": metrics.interval(right[chosen], groups[chosen]),
            "calibration": metrics.calibration_error(p, labels[chosen]),
            "curve": metrics.accuracy_by_coverage(-p.max(1), right[chosen])[places]
            .round(4)
            .tolist(),
            "trained": bool(found.trained[chosen].mean() > 0.5),
        }
    return result
