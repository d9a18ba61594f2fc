"""Predicts, explains and tunes LLVM's instruction scheduling of GPU kernels.

    report = schedlab.run("km_kn_mn", target="gfx942")
    print(report.functions[0].cycles)

Each function does what the command of its name does, and its result has the fields of that command's JSON. Every cycle
figure is a model's estimate. `schedlab.triton` tunes the kernels that Triton compiles.
"""

from . import errors, generate, results
from ._calls import compare, dependence_graphs, diagnose, diff, explain, reentry, run, tune
from ._inputs import Input, Opening, Scheduling, Text
from ._native import VERSION
from ._outputs import (
    CompareOutput,
    DiagnoseOutput,
    DiffOutput,
    ExplainOutput,
    GraphOutput,
    ReentryOutput,
    RunOutput,
    TuneOutput,
)
from ._progress import Progress
from .errors import Error, SchedlabWarning

__version__ = VERSION

__all__ = [
    "CompareOutput",
    "DiagnoseOutput",
    "DiffOutput",
    "Error",
    "ExplainOutput",
    "GraphOutput",
    "Input",
    "Opening",
    "Progress",
    "ReentryOutput",
    "RunOutput",
    "SchedlabWarning",
    "Scheduling",
    "Text",
    "TuneOutput",
    "compare",
    "dependence_graphs",
    "diagnose",
    "diff",
    "errors",
    "explain",
    "generate",
    "reentry",
    "results",
    "run",
    "tune",
]
