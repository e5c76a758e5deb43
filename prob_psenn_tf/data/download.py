"""Fetches a benchmark through tensorflow-datasets."""

from prob_psenn_tf.data.dataset import Split


def through_tfds(name: str) -> list[Split]:
    import tensorflow_datasets as tfds  # Slow to import, and only needed here.

    builder = tfds.builder(name)
    builder.download_and_prepare()
    splits = builder.as_dataset(split=["train", "test"], batch_size=-1, as_supervised=True)
    return [Split(images, labels) for images, labels in tfds.as_numpy(splits)]
