"""The deterministic models that Prob-PSENN is compared with."""

from baselines.black_box import BlackBox
from baselines.psenn import PSENN

__all__ = ["PSENN", "BlackBox"]
