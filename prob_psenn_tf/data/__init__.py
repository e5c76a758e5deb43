"""Loads the paper's benchmarks and users' own images as the same kind of `Dataset`."""

from prob_psenn_tf.data.dataset import Dataset, Split
from prob_psenn_tf.data.loading import NAMES, load_dataset, register_dataset
from prob_psenn_tf.data.splits.dividing import assemble

__all__ = ["NAMES", "Dataset", "Split", "assemble", "load_dataset", "register_dataset"]
