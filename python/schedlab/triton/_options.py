"""How the hook tunes."""

import dataclasses
import sys
import types

from ..errors import InputError

LARGEST_COUNT = 1_000_000
OPTIONAL = ("most_trials", "time_limit", "memory_latency", "lds_conflicts")


@dataclasses.dataclass(frozen=True, kw_only=True)
class HookOptions:
    """As `enable` describes them. Their `repr` is part of Triton's cache key."""

    budget: int = 4
    most_trials: int | None = 6
    time_limit: float | None = 3.0
    # The simulator's mean error against thread traces.
    least_gain: float = 0.05
    also_attributes: bool = True
    seed: int = 0
    memory_latency: int | None = None
    lds_conflicts: float | None = None
    quiet: bool = dataclasses.field(default=False, repr=False)

    def __post_init__(self) -> None:
        # Here, and not as a warning for each kernel.
        for name in ["budget", "most_trials", "memory_latency"]:
            self.require(name, int, 0, LARGEST_COUNT, f"a whole number from 0 to {LARGEST_COUNT}")
        self.require("seed", int, 0, 2**64 - 1, "a whole number from 0")
        self.require("time_limit", int | float, 0, sys.float_info.max, "a number from 0")
        self.require("least_gain", int | float, 0, 1, "a share from 0 to 1")
        self.require("lds_conflicts", int | float, 1, sys.float_info.max, "a factor from 1")
        self.require("also_attributes", bool, False, True, "True or False")

    def require(self, name: str, kind: type | types.UnionType, least: float, most: float, wanted: str) -> None:
        value = getattr(self, name)
        is_left_out = value is None and name in OPTIONAL
        if not is_left_out and not (isinstance(value, kind) and least <= getattr(self, name) <= most):
            raise InputError(f"`{name}` must be {wanted}, not {value!r}")
