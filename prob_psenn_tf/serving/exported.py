"""An ONNX export, opened in ONNX Runtime. Nothing here imports TensorFlow."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf import notices, onnx_graphs
from prob_psenn_tf.answers import Answers
from prob_psenn_tf.assessment import SCORES, Assessment
from prob_psenn_tf.data.images.formats import Source
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.readers import NOT_FINITE, PhotoReader, in_own_pixels
from prob_psenn_tf.decisions import shift
from prob_psenn_tf.decisions.abstention import Decision, Threshold
from prob_psenn_tf.decisions.promise import Promise, Sensitivity
from prob_psenn_tf.decisions.shares import ByClass
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.machine import cores
from prob_psenn_tf.serving import manifest

_AT_A_TIME = 64
_FIX = "Give an .onnx file that `export` wrote."


@dataclasses.dataclass(frozen=True, eq=False)
class FixedPolicy:
    """What is known outside the graph of the policy that it applies. See `Policy`."""

    promise: Promise
    familiar: np.ndarray
    sensitivities: tuple[Sensitivity, ...]
    novelty: Threshold | None
    notes: list[str]

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "FixedPolicy":
        return cls(
            Promise(**stored["promise"]),
            np.array(stored["familiar"], np.float32),
            tuple(Sensitivity(**one) for one in stored["sensitivities"]),
            stored["novelty"] and Threshold(**stored["novelty"]),
            stored["notes"],
        )


class Exported:
    """Assesses as the model did, with the promises that it was exported with.

    Attributes:
        class_names: In the order of the probabilities.
        kind: Reads inputs, with the code that training used.
    """

    def __init__(self, path: Path) -> None:
        try:
            self.session = onnx_graphs.session(path)
        except Exception as error:  # ONNX Runtime's errors share no base.
            raise InputError(f"{path} is not a whole ONNX model. {_FIX}") from error
        if (text := self.session.get_modelmeta().custom_metadata_map.get(manifest.KEY)) is None:
            raise InputError(f"{path} is another program's model. {_FIX}")
        content = manifest.read(text)
        self.class_names, self.kind = (
            tuple(content["class_names"]),
            manifest.reader_of(content["input"]),
        )
        self._policy: FixedPolicy | None = content["policy"] and FixedPolicy.of(content["policy"])

    def read_image(self, path: Source, ink: bool | None = None) -> np.ndarray:
        return self.kind.read(path, ink)

    def policy(self, promise: Promise) -> FixedPolicy | None:
        """Its own. Another promise is refused, as its thresholds are not in the file."""
        if promise and not (self._policy and promise == self._policy.promise):
            own = vars(self._policy.promise) if self._policy else {}
            fixed = " and ".join(f"`{name}={value}`" for name, value in own.items() if value)
            raise InputError(
                f"This file was exported with {fixed or 'no promise'}. Ask for no other, or export "
                "it again."
            )
        return self._policy

    def assess(
        self,
        images: Any,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
        sensitivity: ByClass | None = None,
    ) -> Assessment:
        """As a model's `assess`. The promises may be left out, or else must be the export's own."""
        policy = self.policy(Promise(abstain_rate, error_rate, coverage, per_class, sensitivity))
        out = self._outputs(images := self.kind.listed(images))
        boxes = out.get("boxes")
        if boxes is not None:
            boxes = in_own_pixels(boxes, self.kind.shape, self.kind.sizes(images)[:, None])
        scores = {name: out[name] for name in SCORES if name in out}
        answers = Answers(
            out["probabilities"],
            out["logits"],
            scores,
            None,
            out.get("nearest_distance"),
            boxes=boxes,
        )
        labels = out["class_index"].astype(np.int64)
        if not policy:
            return Assessment(answers, self.class_names, labels)
        decision = None
        if policy.novelty:
            verdict = (out[name] for name in ("abstain", "reason_index", "needed", "novelty"))
            abstain, reason, needed, novelty = verdict
            rate = policy.promise.error_rate
            decision = Decision.of(abstain, reason, needed, novelty, policy.novelty, rate)
        if warning := shift.warning(out["novelty"], policy.familiar, policy.notes):
            notices.warn(warning)
        shortlist, sensitivities = out.get("shortlist"), policy.sensitivities
        return Assessment(
            answers, self.class_names, labels, decision, shortlist, sensitivities, warning
        )

    def _outputs(self, images: Any) -> dict[str, np.ndarray]:
        """Each core takes a photograph, or a batch of smaller inputs."""
        kind, names = self.kind, [output.name for output in self.session.get_outputs()]
        images = images if isinstance(images, LazyImages) else np.asarray(images)
        if (
            not images.shape
            or np.empty(images.shape[1:]).squeeze().shape != np.empty(kind.shape).squeeze().shape
        ):
            raise InputError(
                f"Expected files, or a batch of inputs of shape {kind.shape}. "
                f"Received shape {images.shape}."
            )
        size = 1 if isinstance(kind, PhotoReader) else _AT_A_TIME

        def run(start: int) -> list[np.ndarray]:
            x = np.asarray(images[start : start + size], kind.dtype).reshape(-1, *kind.shape)
            if not np.isfinite(x).all():
                raise InputError(NOT_FINITE)
            filled = x if len(x) else np.zeros((1, *kind.shape), kind.dtype)
            return [values[: len(x)] for values in self.session.run(names, {"images": filled})]

        starts = range(0, max(len(images), 1), size)
        with ThreadPoolExecutor(cores() if len(starts) > 1 else 1) as pool:
            columns = zip(*pool.map(run, starts), strict=True)
        return dict(zip(names, map(np.concatenate, columns), strict=True))
