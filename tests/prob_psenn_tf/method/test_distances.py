import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist

from prob_psenn_tf.method import distances


@pytest.mark.parametrize("name", ["squared", "euclidean"])
def test_distances_equal_scipys(name):
    z, r = np.random.default_rng(0).normal(size=(2, 12, 5)).astype(np.float32)
    expected = cdist(z, r, {"squared": "sqeuclidean"}.get(name, name)).reshape(12, 4, 3)
    np.testing.assert_allclose(distances.BY_NAME[name](z, r.reshape(4, 3, 5)), expected, rtol=1e-4)


def test_no_product_is_open_to_tf32_forward_or_backward():
    @tf.function
    def slopes(z, r):
        return tf.gradients(distances.squared(z, r), [z, r])

    graph = slopes.get_concrete_function(tf.zeros((2, 5)), tf.zeros((4, 3, 5))).graph
    products = [op for op in graph.get_operations() if "MatMul" in op.type]
    assert [op.outputs[0].dtype for op in products] == [tf.float64] * 3
