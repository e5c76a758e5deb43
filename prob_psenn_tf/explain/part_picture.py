"""Lays out an explanation by parts: the photograph with its boxes, and a row for each part."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from prob_psenn_tf.explain.part_explanation import Match, Part, PartExplanation
from prob_psenn_tf.plots import explanations as panels
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import MARGIN, WIDTH, Canvas
from prob_psenn_tf.text import percent, printable

_PHOTO, _CROP, _ROW, _LETTERS = 2.2, 0.8, 1.2, 17
_OWN, _MATCHES, _STEP = 2.5, 4.2, 0.92
"""Where the input's crop and the first training crop begin, and the pitch of those."""

_BLANK = np.full((1, 1, 3), 240, np.uint8)
_NOTE = {"ha": "center", "size": 5.4, "color": style.MUTED}


def draw(canvas: Canvas, e: PartExplanation) -> None:
    rival = e.rivals[0]
    title = f"{style.short(e.class_name, 40)}, {percent(e.probability)}"
    canvas.text(MARGIN, 0, title, weight="bold", size=13, color=style.colour(0))
    canvas.advance(0.3)
    for line in (e.how_sure(), e.without_parts(), *e.decided(), e.missing_examples):
        panels.draw_line(canvas, printable(line or ""), bold=str(line).startswith("Abstains"))
    canvas.advance(0.08)
    _class(canvas, e, e.parts, 0)
    title = f"Runner-up: {style.short(e.class_names[rival], 40)}, {percent(e.probabilities[rival])}"
    canvas.text(MARGIN, 0.05, title, weight="bold", size=10, color=style.colour(1))
    canvas.advance(0.3)
    _class(canvas, e, e.parts_against, 1)
    note = (
        f"The answer's weights add up to its lead in distance over the runner-up, {e.margin:.1f}."
    )
    canvas.text(WIDTH - MARGIN, 0, note, ha="right", size=6, color=style.MUTED)
    canvas.advance(0.1)


def _class(canvas: Canvas, e: PartExplanation, parts: Sequence[Part], rank: int) -> None:
    colour, (height, width) = style.colour(rank), e.size
    photo = canvas.picture(MARGIN, 0, _PHOTO, e.image)
    photo.images[0].set(extent=(0, width, height, 0), interpolation="bicubic")
    photo.set_anchor("N")
    if e.is_strange and e.strangest and not rank:
        box(photo, e.strangest, "strange", style.MUTED)
    for number, part in enumerate(parts, 1):
        y = (number - 1) * _ROW + 0.18
        heading = f"{part.verdict.capitalize()}, weight {part.weight:+z.1f}"
        heading = heading if part.is_whole else f"{number}  {heading}"
        canvas.text(
            _OWN, y - 0.18, heading, weight="bold", color=colour if part.box else style.MUTED
        )
        assert part.closest.image is not None
        if part.box:
            canvas.crop(_OWN, y, _CROP, part.closest.image, colour)
        else:
            canvas.crop(_OWN, y, _CROP, part.closest.image // 2 + 120, None)
            canvas.text(_OWN + _CROP / 2, y + _CROP + 0.04, "the nearest here", **_NOTE)
        if part.box and not part.is_whole:
            here = [str(n) for n, other in enumerate(parts, 1) if other.box == part.box]
            box(photo, part.box, ", ".join(here), colour)
        if part.matches:
            words = "should\nlook like" if part.missing else "looks\nlike"
            canvas.text(
                (_OWN + _CROP + _MATCHES) / 2, y + _CROP / 2, words, ha="center", va="center"
            )
        matches(canvas, _MATCHES, y, part.matches)
    canvas.advance(max(len(parts) * _ROW, _PHOTO * min(1, height / width) + 0.1))


def matches(canvas: Canvas, left: float, y: float, every: Sequence[Match]) -> None:
    """Training crops in a row, each with the end of its file's name."""
    for column, match in enumerate(every):
        name = printable(match.source).rpartition("/")[2]
        name = name if len(name) <= _LETTERS else f"…{name[1 - _LETTERS :]}"
        x = left + column * _STEP
        canvas.crop(x, y, _CROP, _BLANK if match.image is None else match.image, None)
        canvas.text(x + _CROP / 2, y + _CROP + 0.04, name, ha="center", size=5.4)


def box(photo: Axes, corners: Sequence[int], number: str, colour: str) -> None:
    left, top, right, bottom = corners
    for edge, width in (("white", 2.8), (colour, 1.5)):
        outline = Rectangle((left, top), right - left, bottom - top, fill=False, ec=edge, lw=width)
        photo.add_artist(outline)
    badge = {"boxstyle": "square,pad=0.15", "fc": colour, "ec": "none"}
    photo.text(
        left,
        top,
        number,
        color="white",
        weight="bold",
        va="top",
        bbox=badge,
        zorder=9,
    )
