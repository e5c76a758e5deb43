"""What a step needs to know of the other replicas, under a `tf.distribute` strategy."""

from typing import Any

import tensorflow as tf


def are_several() -> bool:
    context = tf.distribute.get_replica_context()
    return context is not None and context.num_replicas_in_sync > 1


def share(count: tf.Tensor) -> tf.Tensor:
    """Of the whole batch, given the size of this replica's part."""
    own = tf.cast(count, tf.float32)
    return own / tf.distribute.get_replica_context().all_reduce("sum", own)


def never_empty(batch: Any) -> Any:
    """Lends an empty replica the first one's first example: no network takes an empty batch."""

    def filled(x: tf.Tensor) -> tf.Tensor:
        lent = _of_each(tf.reduce_sum(tf.cast(x[:1], tf.float32), axis=0))[:1]
        lent = tf.cast(lent[: tf.nn.relu(1 - tf.shape(x)[0])], x.dtype)
        return tf.ensure_shape(tf.concat([x, lent], axis=0), (None, *x.shape[1:]))

    return tf.nest.map_structure(lambda x: x if x is None else filled(x), batch)


def holds_least(values: tf.Tensor) -> tf.Tensor:
    """1 where this replica is the first with the least of [m] values, and 0 elsewhere."""
    context = tf.distribute.get_replica_context()
    first = tf.argmin(_of_each(tf.stop_gradient(values)), 0, tf.int32)
    return tf.cast(first == context.replica_id_in_sync_group, values.dtype)


def _of_each(value: tf.Tensor) -> tf.Tensor:
    """Every replica's value: [replicas, ...]."""
    context = tf.distribute.get_replica_context()
    place = tf.one_hot(context.replica_id_in_sync_group, context.num_replicas_in_sync)
    return context.all_reduce("sum", tf.reshape(place, (-1, *[1] * value.shape.rank)) * value)
