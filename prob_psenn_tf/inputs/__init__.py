"""The kinds of input. Each reads, prepares and shows its own, so no other code has to ask."""

import dataclasses
from collections.abc import Sequence

from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.inputs.kind import Kind
from prob_psenn_tf.inputs.photos import Photos
from prob_psenn_tf.inputs.pixels import Pixels
from prob_psenn_tf.inputs.vectors import Vectors

__all__ = ["Kind", "Photos", "Pixels", "Vectors", "chosen"]


def chosen(
    unbuilt: Pixels,
    shape: Sequence[int],
    embed: Embedder | None,
    networks_shape: Sequence[int],
    columns: VectorColumns,
) -> Kind:
    """The kind of a model that has turned out to take examples of `shape`."""
    scales = tuple(shape), unbuilt.value_range, unbuilt.network_range, unbuilt.reading
    if embed:
        return Photos(*scales, embed, tuple(networks_shape))
    return (
        Vectors(*scales, columns)
        if len(shape) == 1
        else dataclasses.replace(unbuilt, shape=tuple(shape))
    )
