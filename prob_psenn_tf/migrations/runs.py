"""Run folders of earlier formats.

In format 1, an identity covered only the settings that differed from the defaults of the time, and
an unfinished run stored nothing else of its recipe. So such a run is recognised by trying what its
command may have meant.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Settings = dict[str, Any]

_DEFAULTS = {"int_floor": -1.0, "reported_epoch": "last"}
_PSENN_DEFAULTS = {"epochs": 50}
"""These two hold every default that has changed since."""

_UNCOUNTED = ("dataset", "image_size", "channels", "pixel_range", "ink", "corrections")

_FIRST_RECOMMENDED = {
    **{"preset": "recommended", "rec_weight": 8.0, "int_weight": 0.015, "components": 1},
    **dict.fromkeys(("fit_mixtures", "calibrate", "redraw"), False),
}


def record(content: Settings) -> Settings:
    """A record's content, with a recipe that today's code can read."""
    config = {"reported_epoch": "last", **content["config"]}
    config.pop("cycle_weight", None)
    return {"splitting": "by_size", **content, "config": config}


def history(logged: Mapping[str, list[float]]) -> dict[str, list[float]]:
    """Of a run that carries on, which it does without the cycle loss."""
    return {name: values for name, values in logged.items() if not name.endswith("cycle")}


def meanings(settings: Settings, defaults: Settings) -> Iterator[Settings]:
    """What a command's `settings` may have stood for. `defaults` are today's, for its model."""
    yield settings
    yield (settings := {"degraded": 0.0} | settings)
    yield _changed(defaults) | settings
    if "parts" in defaults:  # Frozen features had a trained head.
        yield {**settings, "parts": None}
    if "components" in defaults and settings.get("preset", "recommended") == "recommended":
        yield _FIRST_RECOMMENDED | settings
    if "autoencoder" in defaults:  # Photographs got this preset too.
        yield {"preset": "recommended", **settings}


def splittings(stored: Settings, config: Settings) -> list[Any]:
    """How a run may have been split, if it is of `config`. Format 1 did not say."""
    if stored["format_version"] > 1:
        counted = (name for name in stored["config"] if name not in _UNCOUNTED)
        is_same = all(config.get(name) == stored["config"][name] for name in counted)
        return [stored["splitting"]] if is_same else []
    return ["usual", "by_size"] if config["image_size"] or config["channels"] else ["usual"]


def identity(
    settings: Settings, defaults: Settings, fingerprint: str, logged: Mapping[str, Sequence[float]]
) -> str:
    """What format 1 called a run. Any cycle loss's weight follows from the `logged` terms."""
    then = defaults | _changed(defaults)
    changes = {k: v for k, v in settings.items() if k not in _UNCOUNTED and v != then[k]}
    if "cycle" in logged and "int_weight" in settings:
        others = sum(settings[f"{term}_weight"] * logged[term][0] for term in ("nll", "rec", "int"))
        changes["cycle_weight"] = float(f"{(logged['loss'][0] - others) / logged['cycle'][0]:.3g}")
    text = json.dumps([settings["model"], 1, fingerprint, changes], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def photos_key(size: tuple[int, int], ranges: tuple[Any, ...], ink: bool) -> str:
    """What the fingerprint of a folder of photographs began with."""
    reading = f", Reading(ranges={ranges}, ink={ink})" if ranges or ink else ""
    return f"Crop(size={size}{reading})"


def _changed(defaults: Settings) -> Settings:
    then = _DEFAULTS | (_PSENN_DEFAULTS if defaults["model"] == "psenn" else {})
    return {name: value for name, value in then.items() if name in defaults}
