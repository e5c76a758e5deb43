"""This part looks like that part: why a model with parts answered as it did. It is ours."""

import dataclasses
import functools
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.explain import explanation
from prob_psenn_tf.explain.answer import Answer
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.extensions.patches import NearestPatches
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.inputs.kind import in_own_pixels
from prob_psenn_tf.text import percent

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas

MATCHES = 3

Box = tuple[int, ...]
"""(left, top, right, bottom), in the pixels of the upright file."""


@dataclasses.dataclass(frozen=True, eq=False)
class Match:
    """A part in a training photograph. `image` is its crop, if the model keeps pictures."""

    source: str | int
    box: Box
    image: np.ndarray | None


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """One of a class's parts, as it was found in the input.

    Attributes:
        label: Its class.
        index: Which of that class's K parts it is.
        box: Where it is, or `None` if it is missing.
        image: That crop of the input, or `None`.
        weight: Its share of its class's lead. The answer's weights add up to the margin, and the
            runner-up's to minus that.
        agreement: The share of the sampled prototypes that put it within a patch of that place.
        typicality: The share of its class's training photographs in which it is farther.
        matches: The training crops that are most like it, or the clearest if it is missing.
    """

    label: int
    index: int
    box: Box | None
    image: np.ndarray | None
    weight: float
    agreement: float
    typicality: float
    matches: tuple[Match, ...]

    @property
    def missing(self) -> bool:
        return self.box is None

    @property
    def verdict(self) -> str:
        """How sure the match is, in a few words."""
        if self.missing:
            return "not found"
        return closeness(self.typicality) + (", unsure where" if self.agreement < 0.8 else "")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PartExplanation(Explanation):
    """An `Explanation` that says where.

    Attributes:
        parts: The answer's, strongest first, and any that are missing last.
        parts_against: The runner-up's.
        size: The input's own height and width.
        codes: What each class's parts found, [c, K (l + 1)].
        nearness: [c, rows, columns], how far within their limits a class's parts are at each patch.
    """

    parts: tuple[Part, ...]
    parts_against: tuple[Part, ...]
    size: tuple[int, ...]
    codes: np.ndarray
    nearness: np.ndarray

    @property
    def margin(self) -> float:
        """The runner-up's mean distance less the answer's."""
        mean = self.distances.mean(axis=0)
        return float(mean[self.rivals[0]] - mean[self.label])

    def code_for(self, label: int) -> np.ndarray:
        return self.codes[label]

    @functools.cached_property
    def heat_map(self) -> np.ndarray:
        """[H, W]: positive near the answer's parts, and negative near the runner-up's."""
        heat = Image.fromarray(
            np.float32(self.nearness[self.label] - self.nearness[self.rivals[0]])
        )
        return np.array(heat.resize(self.image.shape[1::-1], Image.Resampling.BILINEAR))

    def how_sure(self) -> str:
        p, found = self.probability, sum(not part.missing for part in self.parts)
        rival = self.class_names[self.rivals[0]]
        sure = "sure" if p >= 0.95 else "fairly sure" if p >= 0.75 else "unsure"
        parts = (
            f"it found {found or 'none'} of the {len(self.parts)} parts that it knows this class by"
        )
        joint = ", but" if 2 * found < len(self.parts) and p >= 0.75 else ":"
        text = f'The model is {sure}{joint} {parts}, and it gives "{rival}" '
        text += percent(self.probabilities[self.rivals[0]])
        is_odd = self.uncertainty.explanation_epistemic > 0.95
        return text + (", though the photo is unusual for any class." if is_odd else ".")

    def sentences(self) -> list[str]:
        def line(number: int, part: Part) -> str:
            place = f" at {' '.join(map(str, part.box))}" if part.box else ""
            like = ", ".join(str(match.source) for match in part.matches)
            return f"Part {number}: {part.verdict}{place}, weight {part.weight:+z.1f}." + (
                f" {'It should look' if part.missing else 'It looks'} like {like}." if like else ""
            )

        return [
            *Answer.sentences(self),
            self.how_sure(),
            *(line(number, part) for number, part in enumerate(self.parts, 1)),
            *self.decided(),
            *filter(None, [self.missing_examples]),
        ]

    def draw(self, canvas: "Canvas", ours: bool = True) -> None:
        from prob_psenn_tf.explain import part_picture  # matplotlib is slow to import.

        part_picture.draw(canvas, self)


def closeness(typicality: float) -> str:
    return f"{'close' if typicality >= 0.5 else 'fair' if typicality >= 0.1 else 'weak'} match"


def explain(
    explainer: Explainer,
    phi: NearestPatches,
    image: np.ndarray,
    size: np.ndarray,
    said: Assessment,
    z: np.ndarray,
) -> PartExplanation:
    """From one image's assessment, and its [P, l + 2] codes."""
    part_statistics, sets, boxes = (
        explainer.fitted.part_statistics,
        explainer.sets,
        phi.boxes(image.shape),
    )
    assert part_statistics
    (terms,), (places,), (gaps,) = (said.outputs[name] for name in ("terms", "places", "gaps"))
    every = phi.gaps(z[None], sets).numpy()[0]  # [P, N, c, K]
    unit = float(phi.scale.numpy()) / phi.parts
    whole = explanation.explain(explainer, image, said, unit * every.min(axis=0).sum(axis=-1))
    spots = np.stack(np.unravel_index(np.arange(len(z)), phi.grid), axis=1)

    def part(label: int, k: int, other: int) -> Part:
        place, is_found = places[label, k], found_parts(explainer.fitted, gaps)[label, k]
        drawn = spots[every[:, :, label, k].argmin(axis=0)]
        return Part(
            label,
            k,
            _in_file(boxes[place], image.shape, size) if is_found else None,
            crop(image, boxes[place], image.shape) if is_found else None,
            weight=float(weights(terms, said.outputs["strengths"][0], label, other)[k]),
            agreement=float(np.mean(np.abs(drawn - spots[place]).max(axis=1) <= 1)),
            typicality=part_statistics.nearer_than(label, k, gaps[label, k]),
            matches=tuple(
                match(explainer.fitted, index, k, image.shape)
                for index in likest(explainer.fitted, label, k, z[place, :-1] if is_found else None)
            ),
        )

    def of_class(label: int, other: int) -> tuple[Part, ...]:
        parts = (part(label, k, other) for k in range(phi.parts))
        return tuple(sorted(parts, key=lambda part: (part.missing, -part.weight)))

    to_means = phi.gaps(z[None], sets.mean(axis=0, keepdims=True)).numpy()[0, :, 0]
    nearness = unit * np.maximum(part_statistics.limits - to_means, 0).sum(axis=-1)  # [P, c]
    return PartExplanation(
        **vars(whole),
        parts=of_class(whole.label, whole.rivals[0]),
        parts_against=of_class(whole.rivals[0], whole.label),
        size=tuple(size.tolist()),
        codes=z[places][..., :-1].reshape(len(places), -1),
        nearness=nearness.T.reshape(-1, *phi.grid),
    )


def weights(terms: np.ndarray, strengths: np.ndarray, label: int, other: int) -> np.ndarray:
    """The margin over `other`, shared among a class's parts by their strengths, from [c, K] each.

    What the strengths leave of it is owed to the other class's parts, and is shared equally.
    """
    margin = terms[other].sum() - terms[label].sum()
    return strengths[label] + (margin - strengths[label].sum()) / terms.shape[1]


def found_parts(fitted: Fitted, gaps: np.ndarray) -> np.ndarray:
    """Whether each part is there, given [..., c, K] gaps."""
    assert fitted.part_statistics
    return gaps <= fitted.part_statistics.limits


def likest(
    fitted: Fitted, label: int, k: int, code: np.ndarray | None, count: int | None = MATCHES
) -> list[int]:
    """The kept examples that show a part most like `code`, or else most clearly."""
    examples, part_locations, part_statistics = (
        fitted.examples,
        fitted.part_locations,
        fitted.part_statistics,
    )
    if not (examples and part_locations and part_statistics):
        return []
    own = np.flatnonzero(
        (examples.labels == label) & (part_locations.gaps[:, k] <= part_statistics.limits[label, k])
    )
    gaps = part_locations.gaps[own, k]
    if code is not None:
        gaps = np.square(examples.codes[own, k * len(code) : (k + 1) * len(code)] - code).sum(1)
    return own[np.argsort(gaps, kind="stable")[:count]].tolist()


def match(fitted: Fitted, index: int, k: int, shape: tuple[int, ...]) -> Match:
    assert fitted.examples
    assert fitted.part_locations
    box, picture = fitted.part_locations.boxes[index, k], fitted.examples.picture(index)
    return Match(
        fitted.examples.sources[index],
        _in_file(box, shape, fitted.part_locations.sizes[index]),
        None if picture is None else crop(picture, box, shape),
    )


def crop(picture: np.ndarray, box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`box` is in the pixels of an image of `shape`, which `picture` may be smaller than."""
    left, top, right, bottom = _in_file(box, shape, np.array(picture.shape[:2]))
    return picture[top : max(bottom, top + 1), left : max(right, left + 1)]


def _in_file(box: np.ndarray, shape: tuple[int, ...], size: np.ndarray) -> Box:
    return tuple(map(int, in_own_pixels(box, shape, size)))
