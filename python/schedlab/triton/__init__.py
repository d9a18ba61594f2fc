"""Tunes the instruction schedule of each kernel that Triton compiles for an AMD GPU.

    import schedlab.triton
    schedlab.triton.enable()

Cycle figures are a model's estimates. `with_tuned` lets Triton's autotuner measure both versions.
"""

from ._configs import with_tuned
from ._hook import Enabled, disable, enable
from ._ranking import RankedConfig, rank_configs
from ._report import KernelReport, report

__all__ = ["Enabled", "KernelReport", "RankedConfig", "disable", "enable", "rank_configs", "report", "with_tuned"]
