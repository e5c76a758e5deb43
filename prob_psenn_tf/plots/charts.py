"""Charts of a model's behaviour on many inputs."""

from collections.abc import Mapping

import numpy as np

from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas


def draw_unfamiliarity(
    canvas: Canvas, groups: Mapping[str, tuple[np.ndarray, np.ndarray]], examples: int = 4
) -> None:
    """A histogram and the extremes of two named (0-255 images, U_E), sorted by U_E (Fig. 7)."""
    for index, (name, (images, scores)) in enumerate(groups.items()):
        x = 0.6 + index * 3.45
        axes = canvas.axes(x, 0.2, 2.8, 1.4)
        axes.hist(scores, 20, range=(0, 1), color=style.colour(index), edgecolor="white")
        axes.set(title=name, xlabel="Epistemic explanation uncertainty (Eq. 4)", ylabel="Images")
        order = np.arange(len(scores))
        for row, title in enumerate(("Lowest", "Highest")):
            for column, chosen in enumerate((order, order[::-1])[row][:examples]):
                picture = canvas.picture(x + column * 0.72, 2.1 + row * 0.85, 0.64, images[chosen])
                picture.set_xlabel(f"{scores[chosen]:.3f}", size=7)
                picture.set_ylabel("" if column else title)
    canvas.advance(3.75)
