import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prob_psenn_tf as pp
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.training.holding_out import hold_out
from tests.helpers import write_folder

QUICK = settings(derandomize=True, deadline=None, max_examples=40, database=None)


@QUICK
@given(st.integers(0, 2**32), st.integers(30, 1200))
def test_one_more_example_moves_at_most_two(seed, count):
    rng = np.random.default_rng(seed)
    labels, keys = np.arange(count + 1) % 3, rng.integers(2**62, size=count + 1)
    before, after = (
        by_groups.of_training(labels[:n], keys[:n], ("test", "validation")) for n in (count, None)
    )
    assert (before != after[:-1]).sum() <= 2
    assert np.mean(before == "test") == pytest.approx(0.2, abs=0.05)


@QUICK
@given(st.integers(0, 2**32))
def test_a_group_is_whole_in_every_split_fold_and_held_out_set(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(60, size=300)
    labels = np.where(rng.random(300) < 0.1, rng.integers(4, size=300), groups % 4)
    homes = by_groups.of_training(labels, groups, ("test", "validation"))
    (held, _), folds = by_groups.held_out(labels, groups, 3000), by_groups.folds(labels, groups, 5)
    for parts, count in ((homes, 3), (held, 2), (folds, 5)):
        assert len(set(zip(groups, parts, strict=True))) == len(set(groups))
        assert len(set(parts)) == count
    assert set(labels[homes == "train"]) == set(labels[~held]) == set(range(4))


def test_a_new_file_and_new_names_leave_a_folders_splits_where_they_were(tmp_path):
    before = pp.load_dataset(write_folder(tmp_path / "pets", count=100, shape=(6, 6, 3)))
    for path in list(tmp_path.glob("pets/*/*")):
        path.rename(path.with_name(f"x{path.name}"))
    (write_folder(tmp_path / "new", count=1, seed=1) / "cat/0.png").rename(
        tmp_path / "pets/cat/0.png"
    )
    after = pp.load_dataset(tmp_path / "pets", image_size=3)
    assert len(set(before.test.keys) - set(after.test.keys)) <= 1


def test_groups_of_ones_own_are_kept_by_assemble_and_when_holding_out():
    rows = Split(np.arange(200.0)[:, None], np.arange(200) // 100, groups=np.arange(200) // 4)
    data = pp.data.assemble("ab", rows)
    kept, held_out = hold_out(data, 3000)
    parts = kept.train, held_out.examples.split, data.validation, data.test
    assert sum(len(set(part.groups)) for part in parts) == 50
    assert all(map(len, parts))
