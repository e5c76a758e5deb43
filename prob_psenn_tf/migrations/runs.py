"""Run folders of earlier formats.

In format 1, an identity covered only the settings that differed from the defaults of the time, and
an unfinished run stored nothing else of its recipe. So such a run is recognised by trying what its
command may have meant.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from prob_psenn_tf.migrations.models import FIRST_DECODING

Settings = dict[str, Any]

_DEFAULTS = {"int_floor": -1.0, "reported_epoch": "last"}
_PSENN_DEFAULTS = {"epochs": 50}
"""These two hold every default that has changed since."""

_UNCOUNTED = ("dataset", "image_size", "channels", "pixel_range", "ink", "corrections")

_FIRST_RECOMMENDED = {
    **{"preset": "recommended", "rec_weight": 8.0, "int_weight": 0.015, "components": 1},
    **dict.fromkeys(("fit_mixtures", "calibrate", "redraw"), False),
}

_FIRST_PARTS = {"latent_dim": 128, "learning_rate": 0.002}

_FIRST_CONVENTIONS = {"finds_tables": False, "natural_order": False, "decoding": FIRST_DECODING}
_CONVENTIONS: dict[str, Settings] = {
    "stable": {"joins_copies": False, "uses_masks": False},
    "usual": {"split_by": "pixels", **_FIRST_CONVENTIONS},
    "by_size": {"split_by": "resized_pixels", **_FIRST_CONVENTIONS},
}


def record(content: Settings) -> Settings:
    """A record's content, with a recipe that today's code can read."""
    if content["format_version"] == 1:
        config = {"reported_epoch": "last", **content["config"]}
        config.pop("cycle_weight", None)
        content = {"splitting": "by_size", **content, "config": config}
    return _with_conventions(content)


def checkpoint(stored: Settings) -> Settings:
    """An unfinished run's. One that began with the cycle loss carries on without it."""
    if stored["format_version"] == 1:
        logged = stored["history"]
        history = {name: values for name, values in logged.items() if not name.endswith("cycle")}
        stored = {**stored, "logged": logged, "history": history}
    return _with_conventions(stored)


def is_retired(content: Settings) -> bool:
    """Whether a record was trained with a loss that its recipe no longer names."""
    return "cycle" in content["history"]


def earlier_identities(
    config: Settings, defaults: Settings, fingerprint: str, stored: Mapping[str, Any]
) -> list[str]:
    """What else the run of `config` may be called, in a folder that holds `stored`, or nothing."""
    if stored.get("format_version", 1) > 1:
        return []
    logged = stored.get("logged") or stored.get("history", {})
    return [_identity(config, defaults, fingerprint, logged)]


def meanings(stored: Settings, settings: Settings, defaults: Settings) -> Iterator[Settings]:
    """What a command's `settings` may have stood for when it began the `stored` run.

    `defaults` are today's, for its model. Nothing is yielded for a run of today's format.
    """
    if stored.get("format_version", 3) >= 3:
        return
    yield settings
    added = {"degraded": 0.0, "class_shares": None}
    yield (settings := {name: added[name] for name in added if name in defaults} | settings)
    if "parts" in defaults and settings.get("parts") != 0:
        yield _FIRST_PARTS | settings
    yield _changed(defaults) | settings
    if "parts" in defaults:  # Frozen features had a trained head.
        yield {**settings, "parts": None}
    if "components" in defaults and settings.get("preset", "recommended") == "recommended":
        yield _FIRST_RECOMMENDED | settings
    if "autoencoder" in defaults:  # Photographs got this preset too.
        yield {"preset": "recommended", **settings}


def possible_conventions(stored: Settings, config: Settings) -> list[Settings]:
    """How the `stored` run may have loaded its data, if it is of `config`. Format 1 did not say."""
    if stored["format_version"] > 1:
        counted = (name for name in stored["config"] if name not in _UNCOUNTED)
        is_same = all(config.get(name) == stored["config"][name] for name in counted)
        return [stored["conventions"]] if is_same else []
    is_resized = config["image_size"] or config["channels"]
    return [_CONVENTIONS[name] for name in (["usual", "by_size"] if is_resized else ["usual"])]


def _with_conventions(stored: Settings) -> Settings:
    """Formats 1 and 2 knew them by a name."""
    if "splitting" not in stored:
        return stored
    others = {name: value for name, value in stored.items() if name != "splitting"}
    return others | {"conventions": _CONVENTIONS[stored["splitting"]]}


def _identity(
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


def _changed(defaults: Settings) -> Settings:
    then = _DEFAULTS | (_PSENN_DEFAULTS if defaults["model"] == "psenn" else {})
    return {name: value for name, value in then.items() if name in defaults}
