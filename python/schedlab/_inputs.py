"""What the functions take, and its form for the native code."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

from . import results
from .errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Text:
    """A workload, MIR, IR or assembly in memory. `name` is for messages, and its ending may say which it is."""

    text: str
    name: str = "<text>"


class CompiledKernel(Protocol):
    """What `triton.compile` and a launch return."""

    name: str
    asm: Any
    metadata: Any


Input: TypeAlias = StrPath | Text | CompiledKernel
"""A path, a built-in workload, text, or a kernel that Triton has compiled. A string with a line break is text."""


class Opening(TypedDict, total=False):
    """How to read an input. Every function takes these as keywords."""

    target: StrPath | None
    """A built-in target or a target file. By default, the one that the input names."""
    overrides: Mapping[str, object] | None
    """Figures of the target to override, by dotted key."""
    compiler: StrPath | None
    """An llc, a clang, or a Python that has Triton. By default, the first installed one that reads the input."""
    llvm: int | StrPath | None
    """The release of LLVM to predict, or a profile file. By default, the compiler's, else 22."""
    compiler_timeout: float | None
    """The seconds that one run of the compiler may take, if not 300."""
    llvm_flags: Sequence[str] | None
    """Flags for LLVM, which the model follows too."""
    clang_flags: Sequence[str] | None
    """Flags for clang, where the input is source."""
    functions: Sequence[str] | None
    """The functions to look at: mangled names, demangled ones, or unique parts of either. By default, all."""
    hot_loop: int | str | None
    """The loop to look at: its number in the report, a block of it, or FILE:LINE. By default, the hottest."""
    lds_bytes: int | None
    """The LDS that the launch adds to each workgroup."""
    workgroup_waves: int | None
    """The waves of each workgroup of the launch."""
    memory_latency: int | None
    """The run's mean time from a load's issue to its arrival, in clocks. By default, the target's figure."""
    lds_conflicts: float | None
    """How many times as long LDS accesses take for bank conflicts. By default, 1."""
    calibrate_from: StrPath | None
    """A thread trace that supplies the latency, the conflicts and the waves."""
    fp_fusion: bool | None
    """Triton's `enable_fp_fusion`, which its IR does not show."""
    strict: bool | None
    """Whether an opcode or a mnemonic that no rule knows is an error."""
    stage: Literal["llir", "amdgcn"] | None
    """What to read of a Triton kernel: its IR, which is compiled again, or its assembly alone. By default, the IR."""


class Scheduling(Opening, total=False):
    """How to read an input, and how to schedule it."""

    strategy: int | StrPath | None
    """Replaces the hot loop's directives: "none", 0 to 3, a built-in strategy or a strategy file."""
    pipeline: str | None
    """Replaces them with groups written in one line, such as "8*(ds_read:2 mfma:1)"."""
    solver: results.Solver | None
    """How instructions are assigned to groups."""
    reuse: results.Policy | None
    """When the result of an analysis is used again."""
    verify: bool | None
    """Whether the independent checker replays every phase, and the safety check reads the final code."""


SCHEDULING_KEYS = Scheduling.__optional_keys__ - Opening.__optional_keys__
# These may be numbers or names.
NAMED_KEYS = {"llvm", "hot_loop", "strategy"}


def given(keywords: Mapping[str, object], known: frozenset[str]) -> dict[str, object]:
    """The keywords that have a value."""
    if unknown := keywords.keys() - known:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {key: as_name(value) if key in NAMED_KEYS else value for key, value in keywords.items() if value is not None}


def as_name(value: object) -> object:
    return str(value) if isinstance(value, int) else value


def split_scheduling(keywords: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The keywords of `Opening`, and the others of `Scheduling`."""
    opening = given(keywords, Scheduling.__optional_keys__)
    scheduling = {key: opening.pop(key) for key in SCHEDULING_KEYS & opening.keys()}
    if {"strategy", "pipeline"} <= scheduling.keys():
        raise InputError("give a strategy or a pipeline, not both")
    return opening, scheduling


def describe_opening(keywords: Mapping[str, object]) -> dict[str, object]:
    opening = given(keywords, Opening.__optional_keys__)
    if "stage" in opening:
        raise InputError("only a kernel that Triton has compiled has a `stage`")
    return {"python": sys.executable, **opening}


def describe(source: Input, keywords: Mapping[str, object]) -> dict[str, object]:
    if isinstance(source, str) and "\n" in source:
        source = Text(source)
    if isinstance(source, str | os.PathLike):
        return {"name": source, "opening": describe_opening(keywords)}
    if isinstance(source, Text):
        return {"name": source.name, "text": source.text, "opening": describe_opening(keywords)}
    if not hasattr(source, "asm"):
        raise TypeError(f"an input is a path, text or a compiled Triton kernel, not {type(source).__name__}")
    return describe_kernel(source, given(keywords, Opening.__optional_keys__))


def describe_kernel(kernel: CompiledKernel, opening: dict[str, object]) -> dict[str, object]:
    stage = opening.pop("stage", "llir")
    if stage not in ("llir", "amdgcn"):
        raise InputError(f"`stage` must be 'llir' or 'amdgcn', not {stage!r}")
    if stage not in kernel.asm:
        stages = ", ".join(kernel.asm)
        raise InputError(f"Triton has kept no `{stage}` of `{kernel.name}`, only {stages}")
    return describe(Text(kernel.asm[stage], f"{kernel.name}.{stage}"), launch_of(kernel.metadata._asdict()) | opening)


def launch_of(metadata: Mapping[str, Any]) -> dict[str, object]:
    """What a kernel's metadata says that its code does not."""
    launch = {"lds_bytes": metadata["shared"], "workgroup_waves": metadata["num_warps"]}
    if metadata["target"].backend != "hip":
        return launch | {"target": f"sm_{metadata['target'].arch}"}
    return launch | {"target": metadata["arch"], "compiler": sys.executable, "fp_fusion": metadata["enable_fp_fusion"]}
