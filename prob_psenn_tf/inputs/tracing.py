"""A digest of what a traced function computes, which is the same in every process."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

_CALLS_PYTHON = ("PyFunc", "PyFuncStateless", "EagerPyFunc")


def digest(function: Any) -> str | None:
    """Of a concrete function's ops, constants and variables. `None` if it calls back to Python."""
    graph = function.graph.as_graph_def()
    library = {inner.signature.name: inner for inner in graph.library.function}
    nodes = [*graph.node, *(node for inner in library.values() for node in inner.node_def)]
    if any(node.op in _CALLS_PYTHON for node in nodes):
        return None
    result = hashlib.sha256()
    for piece in _described(graph.node, [], [x.name for x in function.outputs], library):
        result.update(piece)
    variables = {id(variable.handle): variable for variable in function.variables}
    for captured in function.captured_inputs:
        value = variables.get(id(captured), captured)
        if value.dtype == tf.resource:  # Such as a lookup table, whose content cannot be read.
            return None
        result.update(np.ascontiguousarray(value.numpy()).tobytes())
    return result.hexdigest()


def _described(
    nodes: Sequence[Any], inputs: list[str], outputs: list[str], library: Mapping[str, Any]
) -> Iterator[bytes]:
    """Nodes are known by their places, as their names count the layers that a process has made."""
    places = {name: place for place, name in enumerate([*inputs, *(node.name for node in nodes)])}

    def wires(names: Sequence[str]) -> bytes:
        ends = (name.partition(":") for name in names if not name.startswith("^"))
        return repr([(places[node], output) for node, _, output in ends]).encode()

    for node in nodes:
        yield node.op.encode() + wires(node.input)
        for name, value in sorted(node.attr.items()):
            if called := [f.name for f in (value.func, *value.list.func) if f.name]:
                for inner in map(library.__getitem__, called):
                    arguments = [argument.name for argument in inner.signature.input_arg]
                    results = [inner.ret[result.name] for result in inner.signature.output_arg]
                    yield from _described(inner.node_def, arguments, results, library)
            elif not name.startswith("_"):
                yield name.encode() + value.SerializeToString(deterministic=True)
    yield wires(outputs)
