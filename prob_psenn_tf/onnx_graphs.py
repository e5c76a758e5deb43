"""Converts TensorFlow code to ONNX, quantises it, and opens it in ONNX Runtime.

Each library is imported where it is used, so that opening a graph starts no TensorFlow.
"""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import onnx
    import onnxruntime

OPSET = 18
_ERRORS_ONLY = 3


def converted(function: Callable[[Any], Any], spec: Any) -> "onnx.ModelProto":
    """`function` takes a tensor of that `tf.TensorSpec`. A dict's keys name the outputs."""
    import tensorflow as tf
    import tf2onnx

    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)  # Opening the result names any fault.
    graph = tf.function(function, autograph=False)
    own: dict[str, Any] = {"Erfc": (_erfc, [])}
    return tf2onnx.convert.from_function(graph, [spec], opset=OPSET, custom_op_handlers=own)[0]


def _erfc(graph: Any, node: Any, *_: Any) -> None:
    """ONNX has only erf, and Keras's GELU uses one minus that."""
    from onnx.helper import tensor_dtype_to_np_dtype

    dtype = tensor_dtype_to_np_dtype(graph.get_dtype(node.input[0]))
    one = graph.make_const(f"{node.name}/one", np.ones((), dtype))
    erf = graph.make_node("Erf", node.input)
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])


def in_int8(model: "onnx.ModelProto", within: str = "") -> "onnx.ModelProto":
    """With its products by weights in 8-bit integers, scaled anew for each input.

    Only the nodes count that have `within` in their names. The weights keep seven bits, as
    the sums could overflow on a processor without VNNI.
    """
    import onnx
    from onnxruntime import quantization

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        quantization.quant_pre_process(
            model, path, skip_optimization=True, skip_symbolic_shape=True
        )
        others = [node.name for node in model.graph.node if within not in node.name]
        # The quantiser turns each Gemm into a MatMul with that suffix.
        others += [f"{name}_MatMul" for name in others]
        quantization.quantize_dynamic(
            path, path, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_exclude=others
        )
        return onnx.load(path)


def session(model: bytes | Path) -> "onnxruntime.InferenceSession":
    """Each call runs on one core, so that several can run side by side."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
