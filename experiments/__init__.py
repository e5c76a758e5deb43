"""The binaries, one for each verb, and all that turns runs into tables and figures."""

import re
import signal
import sys

# Until a verb's flags are parsed nothing can be lost, and Ctrl-C would only show a traceback.
if re.match(
    r"(-\w )*(-m experiments(\.\w+)?|[^-]\S*/prob-psenn)( |$)", " ".join(sys.orig_argv[1:])
):
    signal.signal(signal.SIGINT, signal.SIG_DFL)

import baselines  # noqa: F401 - Registers their configs.
from experiments.studies.rows import add_row

__all__ = ["add_row"]
