"""The error for what a user can mend. The binaries print it in a line; any other is our bug."""


class InputError(ValueError):
    """A bad argument or file. The message names the cause and the fix."""
