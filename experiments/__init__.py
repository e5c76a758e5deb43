"""The binaries, and all that turns runs into tables and figures."""

import baselines  # noqa: F401 - Registers their configs.
from experiments.rows import add_row

__all__ = ["add_row"]
