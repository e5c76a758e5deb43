"""All that one pass through a model says about a batch of inputs."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.decisions import shift
from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.method.uncertainty import NAMES, Uncertainty
from prob_psenn_tf.text import printable

SCORES = (*NAMES, "encoding", "encoding_share", "novelty")

_ROWS_SHOWN = 20


@dataclasses.dataclass(frozen=True, eq=False)
class Assessment:
    """What `model.assess` returns. What a model does not have is `None`.

    Attributes:
        answers: What the model's graph returned.
        decision: Whether to answer, if an abstention rate or an error rate was given.
        shortlist: [B, c], whether each class is listed, if a coverage was given.
        warning: Says so if the inputs are clearly unlike those that the promises rest on.
    """

    answers: Answers = dataclasses.field(repr=False)
    class_names: Sequence[str] = dataclasses.field(repr=False)
    decision: Decision | None = None
    shortlist: np.ndarray | None = None
    warning: str | None = None

    @classmethod
    def of(
        cls, answers: Answers, class_names: Sequence[str], policy: Policy | None
    ) -> "Assessment":
        if not policy:
            return cls(answers, class_names)
        verdict, novelty = policy.apply(answers), answers.scores["novelty"]
        return cls(
            answers,
            class_names,
            decision=policy.decision(verdict, novelty),
            shortlist=None if verdict.shortlist is None else verdict.shortlist.numpy(),
            warning=shift.warning(novelty, policy.familiar),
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
    def labels(self) -> np.ndarray:
        """[B], the predicted classes' indices."""
        return self.probabilities.argmax(axis=1)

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
        """[B, 4], around the strongest part, in each file's own pixels. NaN if none is found."""
        return self.answers.box

    def columns(self) -> dict[str, list[str]]:
        """As text, by their names in `predict`'s CSV."""
        names = np.array(self.class_names, object)
        numbers = {"probability": self.probabilities.max(axis=1), **self.scores}
        columns = {"label": list(names[self.labels])}
        columns |= {name: [f"{v:.4f}" for v in values] for name, values in numbers.items()}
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
