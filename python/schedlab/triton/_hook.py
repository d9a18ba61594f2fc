"""Triton's hook for its stages: putting it in place, its part of the cache key, and taking it away."""

from __future__ import annotations

import hashlib
import importlib
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._native import VERSION
from ._kernel import KernelTuner, SharedCompiler, Stages
from ._options import HookOptions
from ._report import KernelReport, warn

if TYPE_CHECKING:
    from typing_extensions import Self

KNOWN_RELEASES = ("3.7", "3.8", "3.9")
# In `llvm_fn_attrs`, "true" or "false" decides for one kernel. LLVM ignores it, and Triton's cache key has it.
ATTRIBUTE = "schedlab-tune"


class StagesHook:
    """What Triton calls: without arguments for the cache key, and with them to wrap the stages of a compile."""

    def __init__(self) -> None:
        self.runtime = importlib.import_module("triton.knobs").runtime
        self.previous: Callable[..., Any] | None = self.runtime.add_stages_inspection_hook
        self.compiler = SharedCompiler()
        self.configure(None, serves_configs=False)
        self.runtime.add_stages_inspection_hook = self

    def configure(self, options: HookOptions | None, *, serves_configs: bool) -> None:
        """Without options it tunes only the configs that ask for that, if it serves them."""
        self.options = options
        self.serves_configs = serves_configs
        # Triton asks at every launch.
        self.key = f"-schedlab-{VERSION}-{options}" if self.is_active() else ""
        self.digest = hashlib.sha256(self.key.encode()).hexdigest() if self.is_active() else ""

    def is_active(self) -> bool:
        return self.options is not None or self.serves_configs

    def remove(self) -> None:
        """If a later hook calls this one, it stays, and only passes calls on."""
        self.configure(None, serves_configs=False)
        self.compiler.stop()
        if self.runtime.add_stages_inspection_hook is self:
            self.runtime.add_stages_inspection_hook = self.previous

    def __call__(self, *arguments: Any) -> Any:
        if any(argument is not None for argument in arguments):
            return self.add_stages(*arguments)
        key, digest = ("", "") if self.previous is None else self.previous(*arguments)
        return f"{key}{self.key}", f"{digest}{self.digest}"

    def add_stages(self, backend: Any, stages: Stages, triton_options: Any, *others: Any) -> Any:
        options = self.options_for(triton_options)
        tuner = None if options is None else KernelTuner(options, self.compiler, record)
        if tuner is not None:
            tuner.wrap_code_generator(stages)
        result = None if self.previous is None else self.previous(backend, stages, triton_options, *others)
        if tuner is not None:
            tuner.wrap_lowering(stages)
        return result

    def options_for(self, triton_options: Any) -> HookOptions | None:
        asked = dict(getattr(triton_options, "llvm_fn_attrs", ())).get(ATTRIBUTE)
        if asked == "false":
            return None
        if asked == "true" and self.serves_configs:
            return self.options or HookOptions()
        return self.options


# Triton's hook belongs to the process, so these do too.
_installed: StagesHook | None = None
_listeners: weakref.WeakSet[Enabled] = weakref.WeakSet()


def record(report: KernelReport) -> None:
    for listener in list(_listeners):
        listener.reports.append(report)


class Enabled:
    """What `enable` returns. The end of a `with` block puts back what was there before."""

    reports: list[KernelReport]
    """Of the kernels that have been compiled since. One from Triton's cache is not compiled: see `report`."""

    def __init__(self) -> None:
        self.reports = []
        self._earlier = None if _installed is None else _installed.options
        _listeners.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _listeners.discard(self)
        if self._earlier is not None or (_installed is not None and _installed.serves_configs):
            set_options(self._earlier)
        else:
            disable()


def enable(
    *,
    budget: int = HookOptions.budget,
    most_trials: int | None = HookOptions.most_trials,
    time_limit: float | None = HookOptions.time_limit,
    least_gain: float = HookOptions.least_gain,
    also_attributes: bool = HookOptions.also_attributes,
    seed: int = HookOptions.seed,
    memory_latency: int | None = None,
    lds_conflicts: float | None = None,
    quiet: bool = False,
) -> Enabled:
    """Tunes every kernel that Triton compiles for an AMD GPU from now on, in any thread.

    `time_limit` is the most time that a kernel is given, as a multiple of its own compile's; None sets no limit.
    `quiet` leaves out the line for each kernel, but no warning. The others are as for `schedlab.tune`.
    """
    options = HookOptions(
        budget=budget,
        most_trials=most_trials,
        time_limit=time_limit,
        least_gain=least_gain,
        also_attributes=also_attributes,
        seed=seed,
        memory_latency=memory_latency,
        lds_conflicts=lds_conflicts,
        quiet=quiet,
    )
    enabled = Enabled()
    set_options(options)
    return enabled


def disable() -> None:
    """From now on, Triton compiles as it would without schedlab."""
    global _installed
    if _installed is not None:
        _installed.remove()
    _installed = None


def set_options(options: HookOptions | None) -> None:
    hook = install()
    if hook is not None:
        hook.configure(options, serves_configs=hook.serves_configs)


def install() -> StagesHook | None:
    """The hook, in its place. None, after a warning, for an unknown release of Triton."""
    global _installed
    version = importlib.import_module("triton").__version__
    if ".".join(version.split(".")[:2]) not in KNOWN_RELEASES:
        warn(f"no kernel is tuned: this is Triton {version}, and schedlab knows {', '.join(KNOWN_RELEASES)}")
        return None
    if _installed is None:
        _installed = StagesHook()
    elif _installed.runtime.add_stages_inspection_hook is not _installed:
        # Another has taken its place, and may or may not call it.
        replaced, _installed = _installed, StagesHook()
        _installed.configure(replaced.options, serves_configs=replaced.serves_configs)
        replaced.remove()
    return _installed
