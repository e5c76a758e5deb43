"""Which preset a command gets when it names none."""

import sys
from collections.abc import Mapping
from typing import Any

from experiments.runs import runtime
from prob_psenn_tf import notices
from prob_psenn_tf.data import NAMES
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.presets import Choice


def preset(settings: Mapping[str, Any], data_dir: str | None, begun: Mapping[str, Any]) -> str:
    """Says why, for a dataset of one's own. `begun` is any run that the folder holds already."""
    if settings.get("preset"):
        return str(settings["preset"])
    choice = presets.usual(settings, data_dir=data_dir)
    if choice.is_open and "config" in begun:  # A trial may end otherwise when one is offline.
        name = "photos" if begun["config"].get("backbone") else "recommended"
        choice = Choice(name, "the run in this folder began with it")
    elif choice.is_open:
        from prob_psenn_tf.training import preset_trial

        with notices.muted():  # The data are loaded again, and then they warn.
            data = presets.resolve(settings, data_dir).load(data_dir)
        choice = preset_trial.chosen(data, before_tensorflow=runtime.start)
    if settings.get("dataset", "digits") not in NAMES:
        print(
            f"Preset: {choice.preset}, as {choice.why}. --preset chooses another.", file=sys.stderr
        )
    return choice.preset
