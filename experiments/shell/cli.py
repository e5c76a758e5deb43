"""What every binary does around its `main`: help, and errors without tracebacks."""

import argparse
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from absl import app, flags, logging

from experiments.runs import plugins
from prob_psenn_tf import progress
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import printable

FLAGS = flags.FLAGS


def run(
    main: Callable[[list[str]], int | None],
    define_flags: Callable[[], None],
    positional: bool = False,
) -> NoReturn:
    """Defines and parses the flags, and exits with `main(arguments)`."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name need not be UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # On metadata, and naming no file.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {with_flags(message)}\n"

    def parse(argv: list[str]) -> list[str]:
        flags.DEFINE_multi_string(
            "import", [], "A module or .py file that registers models, autoencoders or datasets."
        )
        early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        early.add_argument("--import", "-import", dest="names", action="append", default=[])
        try:  # Before the other flags are defined, as a registered model brings its own.
            plugins.load(early.parse_known_args(FLAGS.read_flags_from_files(argv[1:]))[0].names)
        except (InputError, flags.Error) as error:
            sys.exit(f"Error: {with_flags(error)}")
        define_flags()
        return _parse(argv)

    def guarded(argv: list[str]) -> int | None:
        if not FLAGS["verbosity"].present:
            logging.set_verbosity(logging.ERROR)
        try:
            if signal.getsignal(signal.SIGINT) == signal.SIG_DFL:  # See this package's __init__.
                signal.signal(signal.SIGINT, signal.default_int_handler)
            if argv[1:] and not positional:
                raise InputError(f"Unexpected argument {argv[1]!r}. Flags look like --name=value.")
            with progress.shown():
                return main(argv[1:])
        except KeyboardInterrupt:
            print("\nInterrupted. Any training carries on with the same command.", file=sys.stderr)
            return 130
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os._exit(141)
        except (InputError, OSError, FloatingPointError) as error:
            if FLAGS.verbosity > 0:
                raise
            print(f"Error: {with_flags(worded(error))}", file=sys.stderr)
            return 1

    app.run(guarded, flags_parser=parse)
    raise AssertionError("app.run exits.")


def worded(error: Exception) -> str:
    """Without the bare number that the system's own errors start with."""
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    return (
        f"Cannot use {error.filename or 'a file'}: {error.strerror}. Put that right, and try again."
    )


def with_flags(message: object) -> str:
    """The library names its arguments as `name` or `name="value"`. Here they are flags."""

    def flag(match: re.Match[str]) -> str:
        known = match[1] in FLAGS or match[1] in ("preset", "held_out")
        return "--" + re.sub(r"[`\"'() ]", "", match[0]) if known else match[0]

    return re.sub(r"`(\w+)(=[^`]*)?`", flag, printable(message))


def _parse(argv: list[str]) -> list[str]:
    if {"--help", "-h", "-help"} & set(argv):
        module = sys.modules["__main__"]
        ours = [
            FLAGS.module_help(name).split("\n", 2)[-1]
            for name in FLAGS.flags_by_module_dict()
            if not name.startswith("absl")
        ]
        print(module.__doc__, "Flags:", *map(with_flags, ours), sep="\n")
        sys.exit(0)
    return app.parse_flags_with_usage(argv)
