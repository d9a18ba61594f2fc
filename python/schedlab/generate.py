"""Workloads, as `schedlab gen` writes them. Each is text, which every function takes as its input.

A parameter that is left out has the command's default.
"""

from collections.abc import Mapping
from typing import Literal

from . import _native
from ._inputs import Input, StrPath, Text, describe
from ._outputs import form
from ._requests import execute, to_json

__all__ = ["attention", "builtin_names", "gemm", "large", "llvm_ir", "mir", "random", "statements"]


def gemm(
    *,
    name: str = "gemm",
    layout: Literal["km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn"] | None = None,
    tile: tuple[int, int] | str | None = None,
    k_step: int | None = None,
    element: Literal["f16", "bf16", "f32", "i8"] | None = None,
    waves: int | None = None,
    prefetch: int | None = None,
    unroll: int | None = None,
    iglp: int | None = None,
) -> str:
    """A software-pipelined block GEMM."""
    parameters = {
        "layout": layout,
        "tile": tile if tile is None or isinstance(tile, str) else "x".join(map(str, tile)),
        "k_step": k_step,
        "element": element,
        "waves": waves,
        "prefetch": prefetch,
        "unroll": unroll,
        "iglp": iglp,
    }
    return _workload(name, "gemm", parameters)


def attention(
    *,
    name: str = "attention",
    keys: int | None = None,
    head: int | None = None,
    probabilities: Literal["f16", "f32"] | None = None,
    iglp: int | None = None,
) -> str:
    """The inner loop of fused attention."""
    return _workload(name, "attention", {"keys": keys, "head": head, "probabilities": probabilities, "iglp": iglp})


def random(
    *,
    name: str = "random",
    seed: int | None = None,
    size: int | None = None,
    width: int | None = None,
    mix: Mapping[str, int] | None = None,
    density: float | None = None,
    groups: int | None = None,
    iglp: int | None = None,
) -> str:
    """A seeded graph of layers. `mix` gives the relative frequency of each class, such as `{"valu": 4}`."""
    shape = {"seed": seed, "size": size, "width": width, "mix": mix, "density": density}
    return _workload(name, "random", {**shape, "groups": groups, "iglp": iglp})


def large(analysis: Literal["inlining", "interference", "dependence", "strength-reduction"], size: int = 100) -> str:
    """A module of `size` calls, kernels, stores or addresses, which shows how the work of one analysis grows."""
    return _native.large_workload(analysis, size)


def builtin_names() -> list[str]:
    """The workloads that are inputs by name."""
    return _native.builtin_workloads()


def llvm_ir(workload: Input, *, target: StrPath | None = None) -> str:
    """A workload as LLVM IR for an AMD GPU."""
    return _write(workload, "llvm-ir", target)


def mir(workload: Input, *, target: StrPath | None = None) -> str:
    """A workload's lowered instructions, as MIR that llc reads."""
    return _write(workload, "mir", target)


def statements(workload: Input) -> str:
    """A workload with every statement written out."""
    return _write(workload, "statements")


def _workload(name: str, generator: str, parameters: Mapping[str, object]) -> str:
    function = {"name": name, generator: {key: value for key, value in parameters.items() if value is not None}}
    return _write(Text(to_json({"version": 1, "functions": [function]}), "<generated>.json"), "yaml")


def _write(workload: Input, format: str, target: StrPath | None = None) -> str:
    arguments = {"input": describe(workload, {"target": target}), "format": format}
    return form(execute("generate", arguments, progress=False), "text")
