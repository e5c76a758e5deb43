"""The deterministic models that Prob-PSENN is compared with. Importing this registers them."""

import lazy_loader

from baselines import configs  # noqa: F401
from prob_psenn_tf import saving

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

saving.announce(
    {"baselines.psenn": ["PSENN"], "baselines.senn": ["SENN"], "baselines.black_box": ["BlackBox"]}
)
