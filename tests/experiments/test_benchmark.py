"""What the benchmark counts and compares. Its timings are not tested."""

import prob_psenn_tf as pp
from experiments.measures import training_speed


def test_operations_are_counted_as_by_hand():
    first = {"mlp": 784 * 1000, "cnn": 14 * 14 * 9 * 32}
    rest = {
        "mlp": 1000 * 1000 + 1000 * 10,
        "cnn": (7 * 7 + 4 * 4) * 9 * 32 * 32 + 2 * 2 * 9 * 32 * 10 + 40 * 10,
    }
    for kind in first:
        model = pp.ProbPSENN(*getattr(pp.autoencoders, kind)((28, 28, 1)), 10)
        products = 3 * 2 * (first[kind] + rest[kind]) - first[kind]
        assert training_speed.operations_per_image(model) == 2 * products
