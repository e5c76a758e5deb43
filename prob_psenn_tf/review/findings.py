"""All that a review knows about each image."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data.splits import copies
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.models.autoencoding import AutoencodingClassifier
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.protocols import HasPrototypes
from prob_psenn_tf.models.prototype_classifier import PrototypeClassifier
from prob_psenn_tf.review import suspects


@dataclasses.dataclass(frozen=True, eq=False)
class Collection:
    """0-255 images or embeddings, with each one's name and split, and any labels as the model's."""

    images: Any
    names: list[str]
    splits: np.ndarray
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    keys: np.ndarray | None = None
    kinds: np.ndarray | None = None
    """For a model of one class, the name of each image's class, which the model may not know."""


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    """Each array has a row for each image.

    Attributes:
        inputs: What the model was given: images in its range, or features.
        codes: The latent codes, or the logits of a model without prototypes.
        groups: The index of the first image that shows the same.
        suspicion: Of the label, 0 to 1; NaN without one.
        suggested: The likeliest class besides the label's.
        chances_wrong: The probability that the label is wrong, rather than the model.
        trained: Whether the model trained on it.
    """

    model: Classifier
    collection: Collection
    inputs: Any
    assessment: Assessment
    codes: np.ndarray
    groups: np.ndarray
    suspicion: np.ndarray
    suggested: np.ndarray
    chances_wrong: np.ndarray
    trained: np.ndarray

    @functools.cached_property
    def explainer(self) -> Explainer | None:
        return self.model.explainer() if isinstance(self.model, PrototypeClassifier) else None

    @property
    def has_copies(self) -> np.ndarray:
        return np.bincount(self.groups)[self.groups] > 1

    @property
    def are_suspect(self) -> np.ndarray:
        """Marks the labels that are likelier to be wrong than the model that disagrees."""
        return (self.suspicion > 0.5) & (self.chances_wrong > 0.5)

    @property
    def wrong(self) -> np.ndarray:
        labels = self.collection.labels
        return self.assessment.labels != (self.assessment.labels if labels is None else labels)

    def label_name(self, index: int) -> str:
        own = self.collection
        if own.kinds is not None:
            return str(own.kinds[index])
        return "" if own.labels is None else self.model.class_names[own.labels[index]]

    def classes_to_show(self, index: int) -> list[int]:
        """Besides its likeliest: an image's label, and the class that it is suspected to be."""
        if self.collection.labels is None:
            return []
        suggested = [int(self.suggested[index])] if self.suspicion[index] > 0.5 else []
        return [int(self.collection.labels[index]), *suggested]

    def informative_first(self) -> np.ndarray:
        """Takes in turn from confident mistakes, suspects, duplicates, each score and a sample."""
        count, confidence = len(self.groups), self.assessment.probabilities.max(axis=1)
        rankings = [
            np.flatnonzero(self.wrong)[np.argsort(-confidence[self.wrong])],
            np.argsort(-self.suspicion)[: np.sum(self.suspicion > 0.5)],
            np.flatnonzero(self.has_copies)[np.argsort(self.groups[self.has_copies])],
            *(self.assessment.ranking(name)[::-1] for name in self.assessment.scores),
            np.random.RandomState(0).permutation(count),
        ]
        turn = np.full(count, np.inf)
        for order, ranking in enumerate(rankings):
            pace = 1 if order < 3 else 4  # The first three are what a review is for.
            turn[ranking] = np.minimum(turn[ranking], pace * np.arange(len(ranking)) + order / 100)
        return np.argsort(turn, kind="stable")

    def rows(self) -> Iterator[dict[str, str]]:
        """The lines of the CSV."""
        own, assessment = self.collection, self.assessment
        columns = assessment.columns()
        columns.pop("box", None)  # Prepared inputs have lost their files' sizes.
        for i, (first, suspicion) in enumerate(zip(self.groups, self.suspicion, strict=True)):
            row = {
                "file": own.names[i],
                "split": str(own.splits[i]),
                "label": self.label_name(i),
                "prediction": columns["label"][i],
                "probability": columns["probability"][i] if "probability" in columns else "",
                "suspicion": "" if np.isnan(suspicion) else f"{suspicion:.6f}",
                "wrong_label": "" if np.isnan(suspicion) else f"{self.chances_wrong[i]:.4f}",
                "duplicate_of": "" if first == i else own.names[first],
            }
            yield row | {name: columns[name][i] for name in columns if name not in row}


def examine(
    model: Classifier, collection: Collection, inputs: Any, assessment: Assessment
) -> Findings:
    """`assessment` is the assessment of `inputs`, which the model's kind has `prepared`."""
    images, labels = collection.images, collection.labels
    codes = assessment.answers.codes
    if codes is None:
        codes = (
            model.encode(inputs)
            if isinstance(model, AutoencodingClassifier) and isinstance(model, HasPrototypes)
            else assessment.logits
        )
    groups = copies.groups(images)
    doubts = suspects.Doubts.none(assessment.labels)
    trained, calibration = collection.splits == "train", model.reference.fitted.calibration
    if calibration and calibration.out_of_fold:
        trained |= collection.splits == "validation"
    knows_examples = calibration and calibration.out_of_fold and calibration.keys.any()
    if model.num_classes == 1:  # No label can be doubted, but a photo can be strange.
        if calibration and knows_examples and collection.keys is not None:
            trained = np.isin(collection.keys, calibration.keys)
            assessment = _out_of_fold(model, assessment, calibration, collection.keys)
    elif labels is not None and calibration and knows_examples and collection.keys is not None:
        trained = np.isin(collection.keys, calibration.keys)
        doubts = suspects.from_calibration(calibration, collection.keys, labels, assessment.answers)
    elif labels is not None:
        together = groups
        if collection.groups is not None:
            pairs = np.column_stack([np.arange(len(groups)), copies.firsts(collection.groups)])
            together = copies.linked(groups, pairs)
        doubts = suspects.suspicions(inputs if len(inputs.shape) == 2 else codes, labels, together)
    judged = *doubts[:2], doubts.chances_wrong(model.num_classes)
    return Findings(model, collection, inputs, assessment, codes, groups, *judged, trained)


def _out_of_fold(
    model: Classifier, assessment: Assessment, calibration: CalibrationSet, keys: np.ndarray
) -> Assessment:
    """With each training example's novelty as a model gave it that had not learnt it as normal."""
    assert assessment.decision
    held_out = dict(zip(calibration.keys.tolist(), calibration.novelty, strict=True))
    novelty = np.array(list(map(held_out.get, keys.tolist(), assessment.decision.novelty)))
    answers = assessment.answers._replace(scores={"novelty": novelty})
    return Assessment.of(
        answers, model.class_names, model.policy(Promise(assessment.decision.rate))
    )
