"""DINOv2 in PyTorch with our backbone's weights, and the same network in other runtimes."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from prob_psenn_tf.networks.backbones import DinoV2

Run = Callable[[np.ndarray], np.ndarray]


class Network(nn.Module):
    """With PyTorch's fused attention, and one product for the query, the key and the value."""

    def __init__(self, ours: DinoV2) -> None:
        super().__init__()
        self.heads, self.depth, self.epsilon = ours.heads, ours.depth, ours.epsilon
        w = {name: torch.tensor(ours.weight(name).numpy()) for name, _ in ours.shapes}
        for block in (f"encoder.layer.{index}.attention" for index in range(self.depth)):
            for kind in ("weight", "bias"):
                roles = [
                    w.pop(f"{block}.attention.{role}.{kind}") for role in ("query", "key", "value")
                ]
                w[f"{block}.all.{kind}"] = torch.cat(roles)
        w["mean"], w["deviation"] = 255 * torch.tensor(ours.colours)
        for name, value in w.items():
            self.register_parameter(name.replace(".", "_"), nn.Parameter(value, False))

    def forward(self, images: Tensor) -> Tensor:
        x = (images - self.w("mean")) / self.w("deviation")
        kernel, bias = self.pair("embeddings.patch_embeddings.projection")
        x = F.conv2d(x.permute(0, 3, 1, 2), kernel.permute(3, 2, 0, 1), bias, kernel.shape[0])
        first = self.w("embeddings.cls_token").expand(len(x), -1, -1)
        x = torch.cat([first, x.flatten(2).transpose(1, 2)], 1) + self.w(
            "embeddings.position_embeddings"
        )
        for block in (f"encoder.layer.{index}" for index in range(self.depth)):
            roles = F.linear(self.norm(x, f"{block}.norm1"), *self.pair(f"{block}.attention.all"))
            q, k, v = roles.view(*x.shape[:2], 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            mixed = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
            seen = F.linear(mixed, *self.pair(f"{block}.attention.output.dense"))
            x = x + self.w(f"{block}.layer_scale1.lambda1") * seen
            hidden = F.gelu(
                F.linear(self.norm(x, f"{block}.norm2"), *self.pair(f"{block}.mlp.fc1"))
            )
            x = x + self.w(f"{block}.layer_scale2.lambda1") * F.linear(
                hidden, *self.pair(f"{block}.mlp.fc2")
            )
        x = self.norm(x, "layernorm")
        return torch.cat([x[:, 0], x[:, 1:].mean(1)], 1)

    def w(self, name: str) -> Tensor:
        return getattr(self, name.replace(".", "_"))

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.w(f"{name}.weight"), self.w(f"{name}.bias")

    def norm(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self.pair(name), self.epsilon)


def in_pytorch(ours: DinoV2, compiled: bool, threads: int) -> Run:
    torch.set_num_threads(threads)
    network = Network(ours).eval()
    forward = (
        torch.compile(network, dynamic=False, options={"freezing": True}) if compiled else network
    )

    def run(images: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return forward(torch.from_numpy(images)).numpy()

    return run


def as_onnx(ours: DinoV2, example: np.ndarray, path: Path, int8: bool = False) -> Path:
    """PyTorch's own export, and for `int8` ONNX Runtime's own dynamic quantisation of that."""
    from onnxruntime import quantization

    with warnings.catch_warnings(action="ignore"):
        example_inputs = (torch.from_numpy(example),)
        torch.onnx.export(
            Network(ours).eval(), example_inputs, path, input_names=["x"], dynamo=False
        )
    if int8:
        quantization.quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True)
    return path


def in_onnx_runtime(path: Path, threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Others take their turns.
    session = onnxruntime.InferenceSession(path, options)
    return lambda images: session.run(None, {"x": images})[0]


def in_openvino(path: Path, threads: int) -> Run:
    """It is told to keep to float32, as it would choose bfloat16 where the processor has that."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # So it reports to nobody.
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    model = openvino.Core().compile_model(path, "CPU", settings)
    return lambda images: model(images)[0]
