import numpy as np
import pytest

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.training import batches
from prob_psenn_tf.training.config import Config
from prob_psenn_tf.training.holding_out import hold_out


@pytest.mark.parametrize(
    ("size", "held"), [(54000, 3000), (1000, 100), (100, 19), (40, 10), (3, 0)]
)
def test_held_out_images_leave_training_but_no_class_does(size, held):
    labels = np.minimum(np.arange(size), size // 2)  # Half the classes have one image.
    split = Split(np.arange(size), labels)
    data, (examples, seen) = hold_out(Dataset(split, split, split, ()), 3000)
    train, held_out = data.train, examples.split.take(~seen)
    assert set(examples.split.labels[seen]).isdisjoint(held_out.labels)
    assert len(held_out) == held
    assert sorted([*train.images, *held_out.images]) == list(range(size))
    assert set(train.labels) == set(labels)


def test_a_small_dataset_is_passed_over_until_the_floor_in_steps():
    assert Config(epochs=14, min_steps=2000).steps(51000) == 14 * 399
    assert Config(epochs=14, min_steps=2000).steps(200) == 14 * 143
    order = batches.order(5, 12, seed=0, epoch=0)
    assert sorted(order[:5]) == sorted(order[5:10]) == list(range(5))
    assert len(order) == 12
    assert list(order) != list(batches.order(5, 12, seed=0, epoch=1))
