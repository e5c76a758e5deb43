"""All that one pass through a model says about a batch of inputs."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.answers import NAMES, Answers, Uncertainty
from prob_psenn_tf.decisions import shift
from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import printable

if TYPE_CHECKING:
    from prob_psenn_tf.decisions.policy import Policy
    from prob_psenn_tf.decisions.promise import Sensitivity

SCORES = (*NAMES, "encoding", "encoding_share", "novelty")

_ROWS_SHOWN = 20


@dataclasses.dataclass(frozen=True, eq=False)
class Assessment:
    """What `model.assess` returns. What a model does not have is `None`.

    Attributes:
        answers: What the model's graph returned.
        labels: [B], the answers' indices: the likeliest classes, unless a sensitivity moves them.
        decision: Whether to answer, if an abstention rate or an error rate was given.
        shortlist: [B, c], whether each class is listed, if a coverage was given.
        sensitivities: For each class that has one, its threshold and its cost in false alarms.
        warning: Names any classes that a promise treats apart, and says so if the inputs are
            clearly unlike those that it rests on.

    Examples:
        >>> model.assess("examples/three.png").columns()["label"]
        ['3']
    """

    answers: Answers = dataclasses.field(repr=False)
    class_names: Sequence[str] = dataclasses.field(repr=False)
    labels: np.ndarray
    decision: Decision | None = None
    shortlist: np.ndarray | None = None
    sensitivities: "tuple[Sensitivity, ...]" = ()
    warning: str | None = None

    @classmethod
    def of(
        cls, answers: Answers, class_names: Sequence[str], policy: "Policy | None"
    ) -> "Assessment":
        if not policy:
            return cls(answers, class_names, answers.probabilities.argmax(axis=1))
        verdict, novelty = policy.apply(answers), answers.scores["novelty"]
        return cls(
            answers,
            class_names,
            labels=verdict.labels.numpy(),
            decision=policy.decision(verdict, novelty),
            shortlist=None if verdict.shortlist is None else verdict.shortlist.numpy(),
            sensitivities=policy.sensitivities,
            warning=shift.warning(novelty, policy.familiar, policy.notes),
        )

    def __post_init__(self) -> None:
        if np.isnan(self.probabilities).any():
            raise InputError(
                "The model's answers are NaN. Train it again, with a lower learning rate."
            )

    @property
    def probabilities(self) -> np.ndarray:
        """[B, c]"""
        return self.answers.probabilities

    @property
    def logits(self) -> np.ndarray:
        """[B, c], the logs of `probabilities`."""
        return self.answers.logits

    @property
    def confidence(self) -> np.ndarray:
        """[B], each answer's probability."""
        return self.probabilities[np.arange(len(self.labels)), self.labels]

    def classes_in_order(self, index: int) -> np.ndarray:
        """For one input: its answer, and then the other classes from the likeliest down."""
        p = self.probabilities[index]
        return np.lexsort((-p, np.arange(len(p)) != self.labels[index]))

    @property
    def scores(self) -> dict[str, np.ndarray]:
        """Those that the model has of the uncertainties and novelty: [B] each."""
        return {name: self.answers.scores[name] for name in SCORES if name in self.answers.scores}

    @property
    def uncertainty(self) -> Uncertainty | None:
        complete = all(name in self.answers.scores for name in NAMES)
        return Uncertainty(*(self.answers.scores[name] for name in NAMES)) if complete else None

    @property
    def novelty(self) -> np.ndarray | None:
        return self.answers.scores.get("novelty")

    def ranking(self, score: str) -> np.ndarray:
        """Indices by rising score. U_E saturates at 1, so distance breaks the ties."""
        values, distances = self.answers.scores[score], self.answers.nearest_distance
        return np.lexsort((values if distances is None else distances, values))

    @property
    def box(self) -> np.ndarray | None:
        """[B, 4], around the strongest part, in each file's own pixels. NaN if none is found.

        With one class, it is around the strangest place.
        """
        boxes = self.answers.boxes
        return None if boxes is None else boxes[np.arange(len(boxes)), self.labels]

    def columns(self) -> dict[str, list[str]]:
        """As text, by their names in `predict`'s CSV."""
        names = np.array(self.class_names, object)
        numbers = {"probability": self.confidence, **self.scores}
        columns = {"label": list(names[self.labels])}
        columns |= {name: [f"{v:.4f}" for v in values] for name, values in numbers.items()}
        if self.decision and len(names) == 1:  # What is flagged is not of that class.
            columns["label"] = np.where(self.decision.abstain, "", names[0]).tolist()
            del columns["probability"]
        if self.decision:
            columns["decision"] = np.where(self.decision.abstain, "abstain", "answer").tolist()
            columns["reason"] = self.decision.reason.tolist()
        if self.shortlist is not None:
            orders = np.argsort(-self.probabilities, kind="stable")
            pairs = zip(orders, self.shortlist, strict=True)
            columns["shortlist"] = [" | ".join(names[order[own[order]]]) for order, own in pairs]
        if self.box is not None:
            columns["box"] = [" ".join(f"{v:.0f}" for v in box if v == v) for box in self.box]
        return columns

    def _repr_html_(self) -> str:
        """A table, in a notebook."""
        from tabulate import tabulate

        rows = {name: list(map(printable, x[:_ROWS_SHOWN])) for name, x in self.columns().items()}
        rest = len(self.labels) - _ROWS_SHOWN
        table = tabulate(rows, "keys", "html", showindex=True, disable_numparse=True)
        return table + (f"<p>and {rest:,} more</p>" if rest > 0 else "")
