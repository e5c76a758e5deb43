import subprocess
import sys

import pytest

from tests.helpers import ROOT

PROGRAM = """
import numpy, threadpoolctl
from experiments.runs import runtime
runtime.start(threads=1)
import scipy.linalg
print({pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
"""


@pytest.mark.slow
def test_one_thread_holds_for_libraries_that_are_loaded_before_and_after(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=ROOT, text=True) == "{1}\n"
