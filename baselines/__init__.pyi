from .black_box import BlackBox as BlackBox
from .psenn import PSENN as PSENN
from .senn import SENN as SENN
