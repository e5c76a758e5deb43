"""One way to read a dataset's labels, and the refusal when several fit."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from prob_psenn_tf.data.sources import labels
from prob_psenn_tf.data.sources.split_names import as_a_setting
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

_SHOWN = 10


@dataclasses.dataclass(frozen=True, eq=False)
class Labelling:
    """`labels` has a label for each image that it would train on.

    Attributes:
        source: Where the labels are from, in words.
        settings: What a user passes to choose it.
        splits: Those that come with the labels, as a folder's do.
        tables: The names of the tables that hold the labels.
        refusal: Why it cannot be trained on, if it is chosen.
        is_by_folders: Whether folders name its classes.
        is_titled: Whether a usual title, or the user, says that its column holds the labels.
    """

    labels: Mapping[str, str]
    source: str
    settings: Mapping[str, object]
    splits: Mapping[str, str] = dataclasses.field(default_factory=dict)
    tables: tuple[str, ...] = ()
    refusal: str | None = None
    is_by_folders: bool = False
    is_titled: bool = False

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.labels.values()), key=labels.natural_order)

    def agrees_with(self, other: "Labelling") -> bool:
        """Whether `other` divides our images as we do, whatever it calls the classes."""
        pairs = {(label, other.labels.get(name)) for name, label in self.labels.items()}
        ours, theirs = {label for label, _ in pairs}, {label for _, label in pairs}
        return None not in theirs and len(pairs) == len(ours) == len(theirs)

    def __str__(self) -> str:
        flags = " ".join(
            f"`{name}={value}`" if isinstance(value, int) else f'`{name}="{value}"`'
            for name, value in self.settings.items()
        )
        return f"{flags} for {self.source}: {some_of(self.classes, most=4)}"


def of_known_classes(fitting: Sequence[Labelling], known: Collection[str]) -> Labelling | None:
    """The only one whose classes a trained model knows."""
    meanings = set(map(labels.meaning, known))
    own = [one for one in fitting if set(map(labels.meaning, one.classes)) <= meanings]
    return own[0] if len(own) == 1 else None


def undecided(fitting: Sequence[Labelling]) -> InputError:
    likeliest = sorted(fitting, key=lambda one: (not one.is_by_folders, len(one.classes)))
    lines = some_of(likeliest, "\n  ", _SHOWN)
    outer = [one.classes for one in fitting if one.settings == {"class_level": 1}]
    if outer and len(outer[0]) in (2, 3) and sum(one.is_by_folders for one in fitting) > 1:
        lines += f"\n  {as_a_setting(outer[0])}, if those folders are your splits"
    return InputError(
        f"Its classes can be read in more than one way. Pass one of these:\n  {lines}"
    )
