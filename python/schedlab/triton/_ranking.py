"""Ranking an autotuner's configs by the model, with no GPU."""

import dataclasses
import importlib
import math
from collections.abc import Iterable, Mapping
from typing import Any

from .._inputs import CompiledKernel, describe
from .._outputs import RunOutput, read
from .._requests import execute
from ..errors import InputError
from ._kernel import reason
from ._layouts import useful_share


@dataclasses.dataclass(frozen=True, kw_only=True)
class RankedConfig:
    config: Any
    clocks: float
    """The estimated clocks of a SIMD for a multiply-add of `tl.dot`, at its occupancy. Infinite after an error."""
    occupancy: int = 0
    """Waves per SIMD."""
    error: str | None = None
    """Why it cannot be compiled or launched."""


def rank_configs(
    kernel: Any,
    configs: Iterable[Any],
    arguments: Mapping[str, object],
    *,
    target: str | None = None,
) -> list[RankedConfig]:
    """Compiles each config as a launch with these arguments would, and ranks them by their hot loops, fastest first.

    `kernel` may have its autotuner and heuristics round it. `arguments` are by name, and a tensor may be Triton's
    `MockTensor`. `target` is a processor such as "gfx942"; by default, the GPU's.
    """
    gpu = gpu_target(target)
    ranked = []
    failures = []
    for config in configs:
        try:
            ranked.append(estimate(compile_for(gpu, kernel, {**arguments, **config.all_kwargs()}), config))
        except Exception as error:  # noqa: BLE001 - Triton's errors have no common class.
            failures.append(error)
            ranked.append(RankedConfig(config=config, clocks=math.inf, error=reason(error)))
    # Then the fault is most likely in the call.
    if failures and len(failures) == len(ranked):
        raise failures[0]
    return sorted(ranked, key=lambda entry: entry.clocks)


def gpu_target(processor: str | None) -> Any:
    if processor is None:
        return importlib.import_module("triton").runtime.driver.active.get_current_target()
    wave_size = 64 if processor.startswith("gfx9") else 32
    return importlib.import_module("triton.backends.compiler").GPUTarget("hip", processor, wave_size)


def compile_for(gpu: Any, kernel: Any, arguments: dict[str, object]) -> Any:
    """Triton's `warmup` does the same, but only for a GPU that is there."""
    compiler = importlib.import_module("triton.compiler")
    jit = importlib.import_module("triton.runtime.jit")
    knobs = importlib.import_module("triton.knobs")
    while not isinstance(kernel, jit.JITFunction):
        for name, heuristic in getattr(kernel, "values", {}).items():
            arguments[name] = heuristic(arguments)
        kernel = kernel.fn
    # An autotuner passes these on to the function that prunes its configs.
    arguments = {name: value for name, value in arguments.items() if name not in ("grid", "warmup")}
    arguments["debug"] = arguments.get("debug", kernel.debug) or knobs.runtime.debug

    backend = compiler.make_backend(gpu)
    bind = jit.create_function_from_signature(kernel.signature, kernel.params, backend)
    options, signature, constants, attributes = kernel._pack_args(backend, arguments, *bind(**arguments))
    source_class = compiler.ASTSource
    if kernel.is_gluon():
        source_class = importlib.import_module("triton.experimental.gluon._runtime").GluonASTSource
    return compiler.compile(source_class(kernel, signature, constants, attributes), target=gpu, options=vars(options))


def estimate(kernel: CompiledKernel, config: Any) -> RankedConfig:
    arguments = {"input": describe(kernel, {"stage": "amdgcn"}), "scheduling": {}, "listing": False}
    functions = read(RunOutput, execute("run", arguments, progress=False)).functions
    function = next(function for function in functions if function.is_kernel)
    # Counted in the code, because LLVM unrolls the loops of some configs and not of others.
    multiply_adds = function.work.multiply_adds * useful_share(kernel.asm["ttgir"])
    if multiply_adds == 0:
        raise InputError(f"the hot loop of `{kernel.name}` has no matrix instruction, by which to measure its work")
    clocks = function.at_occupancy.cycles * function.estimate.clocks_per_cycle
    return RankedConfig(config=config, clocks=clocks / multiply_adds, occupancy=function.occupancy)
