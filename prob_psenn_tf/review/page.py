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
from prob_psenn_tf.data.dataset import Mark
from prob_psenn_tf.fitted import abstention
from prob_psenn_tf.review import latent_map, reasons
from prob_psenn_tf.review.album import Album
from prob_psenn_tf.review.findings import Findings
from prob_psenn_tf.review.reasons import Json
from prob_psenn_tf.text import printable, without_common_folder

FORMAT_VERSION = 1

MAX_IMAGES, MAX_BYTES = 10_000, 28_000_000

_RATES, _USUAL_RATE = np.arange(1, 101) / 200, 0.05
_COVERAGES = np.arange(1, 51) / 50


@dataclasses.dataclass(frozen=True)
class About:
    """What the page says of its subject, besides the findings."""

    title: str
    command: str | None = None
    history: Mapping[str, Sequence[float]] = dataclasses.field(default_factory=dict)
    corrections: Sequence[Mark] = ()


def render(found: Findings, about: About, heat_maps: int, at_most: int = MAX_IMAGES) -> str:
    """Keeps the `at_most` most informative images, and draws heat maps for the first few."""
    album, model, own = Album(), found.model, found.collection
    informative = found.informative_first()
    kept = np.sort(informative[:at_most])
    rates, aside_from = _abstention(found)
    shared, explanations = reasons.explained(found, kept, album)
    heat = reasons.heat_maps(found, informative[: min(heat_maps, at_most)], album)
    names = _shown([*own.names, *(mark.file for mark in about.corrections)])
    has_copies, scores = found.has_copies, found.said.scores
    items = [
        _item(found, index, scores, album)
        | {"name": names[index], "asideFrom": int(aside_from[index]), **explanation}
        | ({"group": int(found.groups[index])} if has_copies[index] else {})
        | ({"heat": heat[index]} if index in heat else {})
        for index, explanation in zip(kept.tolist(), explanations, strict=True)
    ]
    asked = found.said.decision.rate if found.said.decision else _USUAL_RATE
    subject = json.dumps([own.names, model.class_names, about.corrections])
    content = {
        "formatVersion": FORMAT_VERSION,
        "id": hashlib.sha256(subject.encode()).hexdigest()[:16],
        **dataclasses.asdict(about),
        "corrections": [
            [name, mark.split, mark.label and printable(mark.label)]
            for name, mark in zip(names[len(own.names) :], about.corrections, strict=True)
        ],
        "classes": list(map(printable, model.class_names)),
        "labelled": own.labels is not None,
        "frozenFeatures": found.inputs.ndim == 2,
        "warning": found.explainer
        and (found.explainer.warning or found.explainer.missing_examples),
        "total": len(own.names),
        "suspects": int(np.sum(found.suspicion > 0.5)),
        "copies": int(np.sum(found.groups != np.arange(len(own.names)))),
        "leaks": int(np.sum(own.splits != own.splits[found.groups])),
        "scores": list(scores),
        "rates": rates,
        "rate": min(rates, key=lambda rate: abs(rate - asked), default=None),
        "splits": _splits(found, aside_from),
        "map": latent_map.of(found, kept),
        "items": items,
        "pictureNames": _shown(album.names),
        **shared,
    }
    template = jinja2.Template(_source("page.html"), autoescape=True)
    page = functools.partial(
        template.render, source=_source, title=about.title, content=_json(content)
    )
    return page(pictures=_json(album.encoded(MAX_BYTES - len(page()))))


def _shown(names: Sequence[str]) -> list[str]:
    return list(map(printable, without_common_folder(names)))


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("web", name).read_text(encoding="utf-8")


def _json(value: Any) -> str:
    """Safe inside a script element."""
    return jinja2.utils.htmlsafe_json_dumps(value, separators=(",", ":"), allow_nan=False)


def _item(found: Findings, index: int, scores: Mapping[str, np.ndarray], album: Album) -> Json:
    own, p = found.collection, found.said.probabilities[index]
    item = {
        "split": str(own.splits[index]),
        "label": None if own.labels is None else int(own.labels[index]),
        "picture": album.add(index, lambda: own.images[index]),
        "top": [[int(i), round(float(p[i]), 6)] for i in np.argsort(-p, kind="stable")[:3]],
        "scores": [float(f"{values[index]:.6g}") for values in scores.values()],
    }
    if not np.isnan(suspicion := float(found.suspicion[index])):
        item["doubt"] = [int(found.suggested[index]), round(suspicion, 6)]
    return item


def _abstention(found: Findings) -> tuple[list[float], np.ndarray]:
    """The slider's rates, and for each image the index of the first at which it is set aside."""
    model, said = found.model, found.said
    if said.novelty is None or not (novelty := model.reference.parts.novelty):
        return [], np.zeros(len(found.groups), int)
    lowest = abstention.lowest_rate(len(novelty.held_out))
    asked = [said.decision.rate] if said.decision else []
    rates = sorted({*_RATES[lowest <= _RATES].tolist(), *asked})
    answered = [
        said.novelty <= abstention.Threshold.at(novelty.held_out, rate).value for rate in rates
    ]
    return rates, np.sum(answered, axis=0) if rates else np.zeros(len(found.groups), int)


def _splits(found: Findings, aside_from: np.ndarray) -> dict[str, Json]:
    """Figures on all the images, whether or not the page keeps them."""
    own, said, right = found.collection, found.said, ~found.wrong
    labels = said.labels if own.labels is None else own.labels
    table, result = np.column_stack([labels, said.labels, aside_from]), {}
    for name in dict.fromkeys(own.splits.tolist()):
        chosen = own.splits == name
        places = np.ceil(_COVERAGES * chosen.sum()).astype(int) - 1
        figures: dict[str, Any] = {
            "tally": np.column_stack(np.unique(table[chosen], axis=0, return_counts=True)).tolist(),
            "calibration": metrics.calibration_error(said.probabilities[chosen], labels[chosen]),
            "coverage": {},
        }
        for score in {"total", "explanation_epistemic", "novelty"} & said.scores.keys():
            curve = metrics.accuracy_by_coverage(said.scores[score][chosen], right[chosen])
            figures["coverage"][score] = curve[places].round(4).tolist()
        result[name] = figures | {"coverage": dict(sorted(figures["coverage"].items()))}
    return result
