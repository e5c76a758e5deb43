"""Models of earlier formats."""

from collections.abc import Mapping
from typing import Any

import numpy as np

FIRST_DECODING = {"resize": "centre_crop", "colour_profiles": False, "draft_jpegs": False}

_IN_FORMAT_1 = {
    "distances": "distances.values",
    "counts": "distances.counts",
    **{name: f"novelty.{name}" for name in ("whitening", "class_means", "centre", "spread")},
    "held_out": "novelty.held_out",
    **{f"exemplar_{n}": f"examples.{n}" for n in ("codes", "labels", "ids", "files", "bounds")},
    "grounding": "grounding.images",
}
_IN_FORMAT_2 = {"usage": "part_statistics", "sightings": "part_locations", "trials": "calibration"}
_NO_ANSWERS: dict[str, np.ndarray] = {
    **dict.fromkeys(("labels", "rivals", "groups"), np.empty(0, np.int32)),
    **dict.fromkeys(("own", "rival", "novelty"), np.empty(0, np.float32)),
    "keys": np.empty(0, np.uint64),
    "out_of_fold": np.array(False),
}


def config(arguments: Mapping[str, Any], version: int) -> dict[str, Any]:
    """A model's arguments. One that trained with the cycle loss goes on without it."""
    result = dict(arguments)
    if "reading" in result:
        return result
    is_first = result.pop("reading_version", version) == 1
    result["reading"] = {
        "ranges": result.pop("pixel_ranges", []),
        "ink": result.pop("ink", False),
        "decoding": FIRST_DECODING if is_first else {},
    }
    result["columns"] = {"names": [], "origin": []}
    result.pop("cycle_weight", None)
    if "decoder" in result and result["decoder"] is None:  # Parts had the paper's arguments too.
        for name in ("decoder", "rec_weight", "rec_reduction", "novelty_from_inputs"):
            del result[name]
        result["distance"] = _with(result["distance"], pooled=1, each_draw_searches=True)
        result["whole_row"] = False
    if (backbone := result.get("backbone")) and backbone["class_name"] == "DinoV2":
        result["backbone"] = _with(backbone, patch_blocks=[backbone["config"]["depth"]])
    return result


def _with(layer: Mapping[str, Any], **arguments: Any) -> dict[str, Any]:
    return {**layer, "config": {**layer["config"], **arguments}}


def fitted(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What was fitted after training, from a model's file or from a run folder's examples."""
    return _from_format_2(_from_format_1(arrays))


def _from_format_1(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """It kept all of them in one flat group."""
    renamed = {_IN_FORMAT_1.get(name, name): array for name, array in arrays.items()}
    if "fidelity" in renamed:
        renamed["fidelity.share"] = renamed.pop("fidelity").reshape(())
    if "held_out" in arrays:
        renamed["novelty.least"] = np.full(2, -np.inf)
    return renamed


def _from_format_2(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    renamed = {
        ".".join(_IN_FORMAT_2.get(word, word) for word in name.split(".")): array
        for name, array in arrays.items()
    }
    if "novelty.whitening" in renamed:  # It was always one matrix.
        renamed = dict.fromkeys(("novelty.diagonal", "novelty.back"), np.empty(0)) | renamed
    if "novelty.held_out" in renamed:
        renamed = {f"calibration.{name}": x for name, x in _NO_ANSWERS.items()} | renamed
        renamed["calibration.familiar"] = renamed.pop("novelty.held_out")
        renamed.pop("outdated.calibration", None)
    elif "outdated.novelty" in renamed:
        renamed["outdated.calibration"] = renamed["outdated.novelty"]
    if "calibration.labels" in renamed and "calibration.seen" not in renamed:
        # It did not know where its answers came from.
        count = len(renamed["calibration.labels"])
        renamed["calibration.probabilities"] = np.empty((count, 0), np.float32)
        own = renamed["calibration.by_looks"] = renamed["calibration.own"]
        renamed["calibration.top_by_looks"] = np.maximum(own, renamed["calibration.rival"])
        for name in ("own", "rival"):
            renamed[f"calibration.cautious_{name}"] = renamed[f"calibration.{name}"]
        for name, kind in (("seen", "?"), ("corrected", "?"), ("ids", "S1"), ("group_names", "S1")):
            renamed[f"calibration.{name}"] = np.zeros(count, kind)
    if "novelty.class_means" in renamed:
        renamed.setdefault("novelty.narrowing", np.empty(0))
    if "seen.digests" in renamed:
        renamed.setdefault("seen.calibrated", np.empty(0, np.uint64))
    return renamed
