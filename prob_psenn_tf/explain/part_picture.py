"""Lays out an explanation by parts: the photograph with its boxes, and a row for each part."""

from collections.abc import Sequence

from prob_psenn_tf.explain import photo_panels
from prob_psenn_tf.explain.part_explanation import Part, PartExplanation
from prob_psenn_tf.explain.photo_panels import CROP
from prob_psenn_tf.plots import explanations as panels
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.sheet import MARGIN, WIDTH, Sheet
from prob_psenn_tf.text import percent, printable

_PHOTO, _ROW = 2.2, 1.2
_OWN, _MATCHES = 2.5, 4.2
"""Where the input's crop and the first training crop begin."""


def draw(sheet: Sheet, e: PartExplanation) -> None:
    rival = e.rivals[0]
    title = f"{style.short(e.class_name, 40)}, {percent(e.probability)}"
    sheet.text(MARGIN, 0, title, weight="bold", size=13, color=style.colour(0))
    sheet.advance(0.3)
    for line in (e.how_sure(), e.without_parts(), *e.decided(), e.missing_examples):
        panels.draw_line(sheet, printable(line or ""), bold=str(line).startswith("Abstains"))
    sheet.advance(0.08)
    _class(sheet, e, e.parts, 0)
    title = f"Runner-up: {style.short(e.class_names[rival], 40)}, {percent(e.probabilities[rival])}"
    sheet.text(MARGIN, 0.05, title, weight="bold", size=10, color=style.colour(1))
    sheet.advance(0.3)
    _class(sheet, e, e.parts_against, 1)
    note = (
        f"The answer's weights add up to its lead in distance over the runner-up, {e.margin:.1f}."
    )
    sheet.text(WIDTH - MARGIN, 0, note, ha="right", size=6, color=style.MUTED)
    sheet.advance(0.1)


def _class(sheet: Sheet, e: PartExplanation, parts: Sequence[Part], rank: int) -> None:
    colour = style.colour(rank)
    photo = photo_panels.photo(sheet, MARGIN, 0, _PHOTO, e.image, e.size)
    if e.is_strange and e.strangest and not rank:
        photo_panels.box(sheet, photo, e.size, e.strangest, "strange", style.MUTED)
    for number, part in enumerate(parts, 1):
        _row(sheet, (number - 1) * _ROW + 0.18, number, part, colour)
        if part.box and not part.is_whole:
            here = [str(n) for n, other in enumerate(parts, 1) if other.box == part.box]
            photo_panels.box(sheet, photo, e.size, part.box, ",".join(here), colour)
    sheet.advance(max(len(parts) * _ROW, photo[3] + 0.1))


def _row(sheet: Sheet, y: float, number: int, part: Part, colour: str) -> None:
    heading = f"{part.verdict.capitalize()}, weight {part.weight:+z.1f}"
    heading = heading if part.is_whole else f"{number}  {heading}"
    sheet.text(_OWN, y - 0.18, heading, weight="bold", color=colour if part.box else style.MUTED)
    assert part.closest.image is not None
    if part.box:
        photo_panels.crop(sheet, _OWN, y, part.closest.image, colour)
    else:
        photo_panels.crop(sheet, _OWN, y, part.closest.image // 2 + 120)
        photo_panels.caption(sheet, _OWN, y, "the nearest here", style.MUTED)
    words = ("should", "look like") if part.missing else ("looks", "like")
    for line, word in enumerate(words if part.matches else ()):
        sheet.text((_OWN + CROP + _MATCHES) / 2, y + 0.28 + 0.13 * line, word, ha="center")
    photo_panels.matches(sheet, _MATCHES, y, part.matches)
