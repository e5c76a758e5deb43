"""What a model with parts has found out about itself, in words: its regions and its shortcuts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prob_psenn_tf.fitted import region_hits
from prob_psenn_tf.fitted.region_hits import RegionHits

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier


def of_training(model: "Classifier") -> list[str]:
    from prob_psenn_tf.models.part_psenn import PartPSENN

    fitted = model.reference.fitted
    lines = of_regions(region_hits.TITLE, fitted.region_hits, model.class_names)
    if isinstance(model, PartPSENN) and fitted.shortcuts:
        found = [f"Possible shortcut: {shortcut}" for shortcut in model.shortcuts]
        lines += ["", *(found or ["No shortcut was found. A review shows what each part finds."])]
    return lines


def of_regions(title: str, hits: RegionHits | None, names: Sequence[str]) -> list[str]:
    from tabulate import tabulate

    if not (hits and hits.counts.any()):
        return []
    table, warning = tabulate(hits.rows(names), "keys", disable_numparse=True), hits.warning(names)
    return ["", f"{title}:", table, *([f"  {warning}"] if warning else [])]
