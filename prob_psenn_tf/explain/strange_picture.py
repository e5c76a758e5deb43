"""Lays out a strange place: the photo with its box, a map of the score, and the normal crops."""

import numpy as np
from matplotlib import colormaps

from prob_psenn_tf.explain import photo_panels
from prob_psenn_tf.explain.strange_place import StrangePlace
from prob_psenn_tf.plots import explanations as panels
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.sheet import MARGIN, Sheet
from prob_psenn_tf.text import printable

_PHOTO, _MAP, _CROPS = 1.9, 2.1, 4.2

_LEAST_RANGE = 4
"""The map runs from the median patch to at least so many times that, so a normal photo is dark."""


def draw(sheet: Sheet, e: StrangePlace) -> None:
    colour = style.colour(int(e.decision.abstain))
    sheet.text(MARGIN, 0, style.short(e.verdict, 60), weight="bold", size=13, color=colour)
    sheet.advance(0.3)
    if e.box is None or e.crop is None or e.scores is None or e.heat_map is None:
        for line in (e.why(), *e.sentences()[1:]):
            panels.draw_line(sheet, printable(line))
        return
    for line in filter(None, (e.why(), e.missing_examples)):
        panels.draw_line(sheet, line)
    sheet.advance(0.08)
    for left, title in ((MARGIN, "The strangest place"), (_MAP, "How strange each place is")):
        sheet.text(left + _PHOTO / 2, 0, title, weight="bold", ha="center")
    photo = photo_panels.photo(sheet, MARGIN, 0.18, _PHOTO, e.image, e.size)
    photo_panels.box(sheet, photo, e.size, e.box, "", colour)
    usual = np.median(e.scores)
    heat = (e.heat_map - usual) / (max(e.scores.max(), _LEAST_RANGE * usual) - usual + 1e-12)
    glow = colormaps["inferno"](heat.clip(0, 1), bytes=True)[..., :3]
    photo_panels.photo(sheet, _MAP, 0.18, _PHOTO, 0.35 * e.image + 0.65 * glow, e.size)

    sheet.text(_CROPS, 0, "This", weight="bold", color=colour)
    photo_panels.crop(sheet, _CROPS, 0.18, e.crop, colour)
    if e.matches:
        words = "should look like" if e.decision.abstain else "looks like"
        sheet.text(_CROPS, 1.1, f"{words} these normal ones", weight="bold")
        photo_panels.matches(sheet, _CROPS, 1.28, e.matches)
    sheet.advance(2.25)
