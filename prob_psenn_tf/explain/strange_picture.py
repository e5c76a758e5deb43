"""Lays out a strange place: the photo with its box, a map of the score, and the normal crops."""

import numpy as np

from prob_psenn_tf.explain import part_picture
from prob_psenn_tf.explain.strange_place import StrangePlace
from prob_psenn_tf.plots import explanations as panels
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import MARGIN, Canvas
from prob_psenn_tf.text import printable

_PHOTO, _MAP, _CROPS, _CROP = 1.9, 2.1, 4.2, 0.8

_LEAST_RANGE = 4
"""The map runs from the median patch to at least so many times that, so a normal photo is dark."""


def draw(canvas: Canvas, e: StrangePlace) -> None:
    colour = style.colour(int(e.decision.abstain))
    canvas.text(MARGIN, 0, style.short(e.verdict, 60), weight="bold", size=13, color=colour)
    canvas.advance(0.3)
    if e.box is None or e.crop is None or e.scores is None or e.heat_map is None:
        for line in (e.why(), *e.sentences()[1:]):
            panels.draw_line(canvas, printable(line))
        return
    for line in filter(None, (e.why(), e.missing_examples)):
        panels.draw_line(canvas, line)
    canvas.advance(0.08)
    height, width = e.size
    for left, title in ((MARGIN, "The strangest place"), (_MAP, "How strange each place is")):
        canvas.text(left + _PHOTO / 2, 0, title, weight="bold", ha="center")
        photo = canvas.picture(left, 0.18, _PHOTO, e.image)
        photo.images[0].set(extent=(0, width, height, 0), interpolation="bicubic")
        photo.set_anchor("N")
        if left == MARGIN:
            part_picture.box(photo, e.box, "", colour)
    usual = np.median(e.scores)
    limits = {"vmin": usual, "vmax": max(e.scores.max(), _LEAST_RANGE * usual)}
    extent = (0, width, height, 0)
    photo.imshow(e.heat_map, "inferno", alpha=0.65, extent=extent, **limits)

    canvas.text(_CROPS, 0, "This", weight="bold", color=colour)
    canvas.crop(_CROPS, 0.18, _CROP, e.crop, colour)
    if e.matches:
        words = "should look like" if e.decision.abstain else "looks like"
        canvas.text(_CROPS, 1.1, f"{words} these normal ones", weight="bold")
        part_picture.matches(canvas, _CROPS, 1.28, e.matches)
    canvas.advance(2.25)
