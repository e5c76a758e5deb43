import numpy as np

from prob_psenn_tf.plots import charts
from prob_psenn_tf.plots.canvas import stacked


def axes(draw, *arguments):
    return stacked(lambda canvas: draw(canvas, *arguments)).axes


def test_a_confusion_matrix_is_shaded_by_the_share_of_each_true_class():
    drawn = axes(charts.draw_confusion, np.array([[3, 1], [0, 2]]), ["a", "b"])[0]
    shades = np.asarray(drawn.images[0].get_array())
    np.testing.assert_allclose(shades**2, [[0.75, 0.25], [0, 1]])


def test_curves_have_a_point_for_each_epoch_and_each_input():
    history = dict.fromkeys(("loss", "val_loss", "accuracy", "val_accuracy"), (0.5, 0.6, 0.7))
    assert list(axes(charts.draw_learning_curves, history)[0].lines[0].get_xdata()) == [1, 2, 3]
    curve = axes(charts.draw_coverage, {"entropy": np.array([1.0, 0.5])})[0].lines[0]
    assert list(curve.get_ydata()) == [100, 50]
