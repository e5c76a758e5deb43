"""The one look of every picture."""

import functools
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib import font_manager

from prob_psenn_tf.text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers, then three of Paul Tol's.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
COLOURS += ["#882255", "#999933", "#888888"]
LINES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))
"""Paired with the colours, so that curves also differ in grey."""

Options = dict[str, Any]
"""Keyword arguments for matplotlib."""

INK, MUTED = "#222222", "#666666"
FONT_SIZE = 8

_OTHER_SCRIPTS = ["Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS"]
_OTHER_SCRIPTS += ["Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Droid Sans Fallback"]


def context() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "font.family": fonts(),
            "font.size": FONT_SIZE,
            "text.color": INK,
            "text.parse_math": False,  # A "$" in a class name is a dollar sign.
            "text.usetex": False,
            "axes.titlesize": 8,
            "axes.titlepad": 4,
            "axes.labelpad": 2,
            "axes.linewidth": 0.6,
            "axes.edgecolor": MUTED,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "xtick.labelsize": 7,
            "ytick.labelsize": 7,
            "xtick.major.size": 2,
            "ytick.major.size": 2,
            "lines.linewidth": 1.3,
            "legend.frameon": False,
            "legend.fontsize": 7,
            "image.interpolation": "nearest",
            "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
        }
    )


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def short(name: str, length: int = 16) -> str:
    """Cuts the middle out of a long name: related classes tend to differ at one end."""
    if len(name := printable(name)) <= length:
        return name
    tail = (length - 1) // 2
    return f"{name[: length - 1 - tail]}\N{HORIZONTAL ELLIPSIS}{name[-tail:]}"


@functools.cache
def fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]
