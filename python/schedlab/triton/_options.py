"""How the hook tunes."""

import dataclasses
import math

from ..errors import InputError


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
        for name in ["budget", "most_trials", "seed", "memory_latency"]:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= 0):
                raise InputError(f"`{name}` must be a whole number from 0, not {value!r}")
        if self.time_limit is not None and not 0 <= self.time_limit < math.inf:
            raise InputError(f"`time_limit` must be a number from 0, or None, not {self.time_limit!r}")
        if not 0 <= self.least_gain < 1:
            raise InputError(f"`least_gain` must be a share from 0 to under 1, not {self.least_gain!r}")
