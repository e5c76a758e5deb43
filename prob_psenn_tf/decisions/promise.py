"""What a user asks of a model's decisions."""

import dataclasses

from prob_psenn_tf.decisions import shares
from prob_psenn_tf.errors import InputError


@dataclasses.dataclass(frozen=True)
class Promise:
    """Each share is from 0 to 1, or `None`.

    Attributes:
        abstain_rate: Of familiar inputs, the share to set aside as novel.
        error_rate: Of the answers, the most that may be wrong.
        coverage: Of the shortlists, the least that must hold the true class.
        per_class: Whether the last two hold for each class.
        sensitivity: For some classes, the least share that must be found. It is kept as text.
    """

    abstain_rate: float | None = None
    error_rate: float | None = None
    coverage: float | None = None
    per_class: bool = False
    sensitivity: shares.ByClass | None = None

    def __post_init__(self) -> None:
        for name, example in (("abstain_rate", 0.05), ("error_rate", 0.02), ("coverage", 0.95)):
            if (share := getattr(self, name)) is not None and not 0 < share < 1:
                raise InputError(
                    f"Expected `{name}` between 0 and 1, such as {example}. Received: {share}."
                )
        if self.sensitivity is not None:
            shares.parse("sensitivity", self.sensitivity)
            object.__setattr__(self, "sensitivity", shares.spelled("sensitivity", self.sensitivity))
        if self.per_class and not (self.error_rate or self.coverage):
            raise InputError("`per_class` needs `error_rate` or `coverage`. Give one of them.")

    def __bool__(self) -> bool:
        return self.needs_labels or self.abstain_rate is not None

    @property
    def needs_labels(self) -> bool:
        return bool(self.error_rate or self.coverage or self.sensitivity)


@dataclasses.dataclass(frozen=True)
class Sensitivity:
    """What it takes to find a share of one class.

    Attributes:
        label: The class's index.
        class_name: Its name.
        share: Of its inputs, the least that get it as their answer.
        threshold: The probability from which it is the answer, even if another class is likelier.
        false_alarms: The share of the other classes' held-out examples that get it, if known.
    """

    label: int
    class_name: str
    share: float
    threshold: float
    false_alarms: float | None

    def __str__(self) -> str:
        cost = "Its false alarms were not measured"
        if self.false_alarms is not None:
            cost = f"That raises a false alarm for {self.false_alarms:.1%} of the other classes' "
            cost += "held-out examples"
        if self.threshold > 0.5:
            start = f'The model finds {100 * self.share:g}% of "{self.class_name}" as it is.'
            return f"{start} {cost}."
        return (
            f'To find {100 * self.share:g}% of "{self.class_name}", that is the answer from a '
            f"probability of {self.threshold:.3g}. {cost}."
        )
