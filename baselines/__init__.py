"""The deterministic models that Prob-PSENN is compared with."""

from baselines.black_box import BlackBox
from baselines.psenn import PSENN
from baselines.senn import SENN

__all__ = ["PSENN", "SENN", "BlackBox"]
