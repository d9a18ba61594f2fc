"""What the hook did to a kernel. It is kept in the kernel's metadata, and so in Triton's cache."""

import contextlib
import dataclasses
import json
import sys
import warnings
from typing import Literal

from .. import results
from .._inputs import CompiledKernel
from ..errors import SchedlabWarning

METADATA_KEY = "schedlab"


@dataclasses.dataclass(frozen=True, kw_only=True)
class KernelReport:
    """`print` gives its line, and the text of `schedlab tune`."""

    name: str
    target: str
    status: Literal["tuned", "unchanged", "failed"]
    """Unless it is tuned, the kernel is what Triton would have made, or what another hook has made of it."""
    summary: str
    """The gain, or why there is none."""
    seconds: float
    """How long the hook took."""
    tuning: results.TuneReport | None = None
    """The result of the search, if one has ended."""
    text: str = ""
    """The same in words, with its warnings."""

    def line(self) -> str:
        return f"{self.name} on {self.target}: {self.summary}"

    def __str__(self) -> str:
        return f"{self.line()}\n\n{self.text}".rstrip()


def report(kernel: CompiledKernel) -> KernelReport | None:
    """Of a kernel that `triton.compile` or a launch has returned, from the cache too. None if the hook was off."""
    stored = getattr(kernel.metadata, METADATA_KEY, None)
    if stored is None:
        return None
    fields = json.loads(stored)
    tuning = fields.pop("tuning")
    return KernelReport(**fields, tuning=None if tuning is None else results.TuneReport.from_dict(tuning))


def to_json(kernel: KernelReport) -> str:
    return json.dumps(vars(kernel), default=results.Record.to_dict)


def say(line: str) -> None:
    # A closed standard error must not break a compile.
    with contextlib.suppress(OSError, ValueError):
        if sys.stderr is not None:
            sys.stderr.write(f"schedlab: {line}\n")


def warn(message: str) -> None:
    """Each time, since an autotuner's kernels share their name."""
    try:
        warnings.warn_explicit(message, SchedlabWarning, filename="schedlab.triton", lineno=0)
    except (SchedlabWarning, ValueError):
        # Nor must `-W error`.
        say(message)
