"""What every binary does around its `main`: help, and errors without tracebacks."""

import os
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from absl import app, flags, logging

FLAGS = flags.FLAGS


def run(main: Callable[[list[str]], int | None], positional: bool = False) -> NoReturn:
    """Parses the flags and exits with `main(arguments)`."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"

    def guarded(argv: list[str]) -> int | None:
        if not FLAGS["verbosity"].present:
            logging.set_verbosity(logging.ERROR)
        try:
            if argv[1:] and not positional:
                raise ValueError(f"Unexpected argument {argv[1]!r}. Flags look like --name=value.")
            return main(argv[1:])
        except KeyboardInterrupt:
            print("\nInterrupted. Any training carries on with the same command.", file=sys.stderr)
            return 130
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os._exit(141)
        except (ValueError, OSError, FloatingPointError) as error:
            if FLAGS.verbosity > 0:
                raise
            print(f"Error: {error}", file=sys.stderr)
            return 1

    app.run(guarded, flags_parser=_parse)
    raise AssertionError("app.run exits.")


def _parse(argv: list[str]) -> list[str]:
    if {"--help", "-h", "-help"} & set(argv):
        module = sys.modules["__main__"]
        ours = [
            FLAGS.module_help(name).split("\n", 2)[-1]
            for name in FLAGS.flags_by_module_dict()
            if not name.startswith("absl")
        ]
        print(module.__doc__, "Flags:", *ours, sep="\n")
        sys.exit(0)
    return app.parse_flags_with_usage(argv)
