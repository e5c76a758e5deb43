"""Argument checks that say what was expected and what was received."""

from collections.abc import Collection

from prob_psenn_tf.errors import InputError


def at_least(minimum: float, **arguments: float) -> None:
    for name, value in arguments.items():
        if not value >= minimum:
            raise InputError(f"Expected `{name}` to be at least {minimum}. Received: {value!r}.")


def one_of(choices: Collection[object], **arguments: object) -> None:
    for name, value in arguments.items():
        if value not in choices:
            raise InputError(f"Expected `{name}` to be one of {choices}. Received: {value!r}.")


def not_taken(name: str, taken: Collection[str]) -> None:
    if name in taken:
        raise InputError(f"The name {name!r} is taken, and runs are found by it. Choose another.")
