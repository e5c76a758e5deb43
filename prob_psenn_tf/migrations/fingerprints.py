"""The text that a dataset's fingerprint is taken of. Stored runs are found by it, so it stays."""

from typing import Any


def of_photos(size: tuple[int, int], ranges: tuple[Any, ...], ink: bool, resize: str) -> str:
    if resize == "stretch":
        return f"Frame(size={size}, reading=Reading(ranges={ranges}, ink={ink}, version=2))"
    reading = f", Reading(ranges={ranges}, ink={ink})" if ranges or ink else ""
    return f"Crop(size={size}{reading})"


def of_overlay(top: int, left: int, label: int, shape: tuple[int, ...], digest: str) -> str:
    return f"Sticker({top}, {left}, {label}, {shape}, {digest})"
