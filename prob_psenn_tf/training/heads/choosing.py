"""The one place where the flat keywords and flags become a head."""

import dataclasses
from typing import Any

from prob_psenn_tf import notices
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import DATA_FIELDS, Config, ProbPSENNConfig
from prob_psenn_tf.training.heads.autoencoding import Autoencoding
from prob_psenn_tf.training.heads.by_epochs import ByEpochs
from prob_psenn_tf.training.heads.closed_form import ClosedForm
from prob_psenn_tf.training.heads.job import Head
from prob_psenn_tf.training.heads.normal import Normal
from prob_psenn_tf.training.heads.parts import Parts


def head_of(config: Config, has_patches: bool = True, is_one_class: bool = False) -> Head:
    """`has_patches` says whether the inputs are photographs whose backbone gives a feature map."""
    if is_one_class:
        if not config.is_cross_validated:
            raise InputError(
                "The training examples are all of one class. To learn what is normal, use "
                '`preset="photos"`. Otherwise, add the other classes.'
            )
        return config.taken_by(Normal)
    if not (isinstance(config, ProbPSENNConfig) and config.parts is not None):
        return by_epochs(config)
    if config.parts == 0 or not has_patches:
        return config.taken_by(ClosedForm)
    return config.taken_by(Parts, parts=None if config.parts == -1 else config.parts)


def by_epochs(config: Config) -> ByEpochs:
    return config.taken_by(Autoencoding if isinstance(config, ProbPSENNConfig) else ByEpochs)


def warn_of_unused(config: Config, head: Head) -> None:
    """Names the settings that differ from the preset's, and that `head` has no field for."""
    if isinstance(head, ByEpochs):  # Its `build` is the config's own, which takes the rest.
        return
    settings = config.as_dict()
    usual = presets.resolve({"preset": "photos", "parts": settings["parts"]}).as_dict()
    taken = {"backbone", *DATA_FIELDS, *_field_names(head)}
    if config.precision == "int8":  # It is the backbone's.
        taken.add("precision")
    unused = [name for name in usual if name not in taken and settings[name] != usual[name]]
    if "epochs" in unused:  # It moves `min_steps`.
        unused = [name for name in unused if name != "min_steps"]
    if names := ", ".join(f"`{name}`" for name in unused):
        notices.warn(f"This head ignores {names}. `parts=None` trains one that does not.")


def _field_names(settings: Any) -> set[str]:
    names: set[str] = set()
    for name, value in vars(settings).items():
        names |= _field_names(value) if dataclasses.is_dataclass(value) else {name}
    return names
