"""The tuning of one kernel, within its compile."""

import contextlib
import dataclasses
import os
import re
import sys
import textwrap
import time
from collections.abc import Callable
from typing import Any, Literal

from .. import _native, results
from .._inputs import Text, describe, launch_of
from .._outputs import TuneOutput, read
from .._requests import execute
from ..errors import Error
from ._options import HookOptions
from ._report import METADATA_KEY, KernelReport, say, to_json, warn

Metadata = dict[str, Any]
Stages = dict[str, Callable[[Any, Metadata], Any]]

# The share of its time after which a search starts nothing new. The rest is left for the trials that are under way.
SEARCH_SHARE = 0.8
LONGEST_REASON = 400
TIME_IS_SPENT = "its time is spent; `time_limit` allows more"


class TimeLimitError(Error):
    pass


class SharedCompiler:
    """Triton in child processes, which stay for the next kernel."""

    def __init__(self) -> None:
        # By process, as a fork cannot use its parent's.
        self.started: dict[int, _native.StartedCompiler] = {}

    def start(self) -> _native.StartedCompiler:
        compiler = self.started.get(os.getpid())
        if compiler is None:
            compiler = self.started[os.getpid()] = _native.StartedCompiler(sys.executable)
        return compiler

    def stop(self) -> None:
        self.started.pop(os.getpid(), None)


class KernelTuner:
    def __init__(self, options: HookOptions, compiler: SharedCompiler, record: Callable[[KernelReport], None]) -> None:
        self.options = options
        self.compiler = compiler
        self.record = record
        self.compile_start = time.monotonic()
        self.generate_code: Callable[[str, Metadata], str] | None = None
        self.assemblies: dict[str, str] = {}
        self.is_searching = False
        # The tuned IR, and its report.
        self.result: tuple[str, KernelReport] | None = None

    def wrap_code_generator(self, stages: Stages) -> None:
        """Before any other hook does. The tuned IR is compiled while it can still be given up, and only once."""
        self.generate_code = stages.get("amdgcn")
        if self.generate_code is not None:
            stages["amdgcn"] = self.code_generator_stage
            # The child imports Triton while this process lowers the kernel. If it cannot start, the search says so.
            with contextlib.suppress(Exception):
                self.compiler.start()

    def code_generator_stage(self, ir: str, metadata: Metadata) -> str:
        if self.result is not None and ir != self.result[0]:
            summary = "its IR was changed or overridden after it was tuned, so its code has not been judged"
            report = dataclasses.replace(self.result[1], status="failed", summary=summary, tuning=None, text="")
            self.publish(report, metadata)
        return self.assembly(ir, metadata)

    def assembly(self, ir: str, metadata: Metadata) -> str:
        assert self.generate_code is not None, "only AMD's back end has this stage"
        if ir not in self.assemblies:
            self.assemblies[ir] = self.generate_code(ir, metadata)
        return self.assemblies[ir]

    def wrap_lowering(self, stages: Stages) -> None:
        """After any other hook has, so that its IR is what gets tuned."""
        lower = stages.get("llir")
        if lower is None:
            warn("a kernel is not tuned: its back end has no `llir` stage")
            return
        stages["llir"] = lambda module, metadata: self.tuned(lower(module, metadata), metadata)

    def tuned(self, ir: Any, metadata: Metadata) -> Any:
        """Whatever goes wrong here, the compile goes on with the IR that it had."""
        start = time.monotonic()
        named = re.search(r"^define .*_kernel .*?@([\w.$]+)", str(ir), re.MULTILINE)
        name = named[1] if named else "a kernel"
        output = None
        status: Literal["tuned", "unchanged", "failed"]
        try:
            if self.generate_code is None:
                raise Error("the target is not an AMD GPU")
            if may_have_loop(ir):
                # Triton would do this next, so it is the kernel's own time. It serves if the kernel stays as it is.
                self.assembly(ir, metadata)
                generation = time.monotonic() - start
                start += generation
                output = self.search(Text(ir, f"{name}.llir"), metadata, start, generation)
                status, summary = verdict(output, self.options)
            else:
                status, summary = "unchanged", "unchanged, as it has no loop"
            if output is not None and status == "tuned":
                ir = self.confirmed(output, metadata)
        except Exception as error:
            # Within the search, only the user's own signal handlers raise other exceptions than ours.
            if self.is_searching and not isinstance(error, Error):
                raise
            # The next kernel gets new processes, in case these are the cause.
            if not isinstance(error, TimeLimitError):
                self.compiler.stop()
            status, summary = "failed", f"not tuned: {reason(error)}"
        report = KernelReport(
            name=name,
            target=str(metadata.get("arch")),
            status=status,
            summary=summary,
            seconds=time.monotonic() - start,
            tuning=output,
            text="" if output is None else text_with_warnings(output),
        )
        self.publish(report, metadata)
        if status == "tuned":
            self.result = (ir, report)
        return ir

    def search(self, ir: Text, metadata: Metadata, start: float, generation: float) -> TuneOutput:
        options = self.options
        seconds = None
        if options.time_limit is not None:
            # The code of the tuned IR has to be generated after the search.
            seconds = options.time_limit * (start - self.compile_start) - generation

        def is_past(share: float) -> bool:
            return seconds is not None and time.monotonic() - start >= share * seconds

        def watch(*_: object) -> None:
            if is_past(1):
                raise TimeLimitError(TIME_IS_SPENT)

        watch()
        run = {"memory_latency": options.memory_latency, "lds_conflicts": options.lds_conflicts}
        arguments = {
            "input": describe(ir, launch_of(metadata) | run),
            "budget": options.budget,
            "seed": options.seed,
            "allow_spills": False,
            "also_attributes": options.also_attributes,
            "form": "ir",
            "least_gain": options.least_gain,
            "most_trials": options.most_trials,
            # This process compiles the result, after any number of other kernels.
            "avoid_carried_state": True,
        }
        compiler = self.compiler.start()
        self.is_searching = True
        forms = execute("tune", arguments, watch, lambda: is_past(SEARCH_SHARE), compiler)
        self.is_searching = False
        return read(TuneOutput, forms)

    def confirmed(self, output: TuneOutput, metadata: Metadata) -> str:
        """The tuned IR, once this process has made the very code of it that was judged."""
        ir = output.ir()
        assert ir is not None, "the input is IR for an AMD GPU"
        if self.assembly(ir, metadata) != output.assembly():
            raise Error("the code that Triton makes in this process differs from its trial's")
        return ir

    def publish(self, report: KernelReport, metadata: Metadata) -> None:
        metadata[METADATA_KEY] = to_json(report)
        self.record(report)
        if report.status == "failed":
            warn(report.line())
        elif not self.options.quiet:
            say(f"{report.line()}, in {report.seconds:.1f} s")


def verdict(output: TuneOutput, options: HookOptions) -> tuple[Literal["tuned", "unchanged"], str]:
    loops = [loop for function in output.functions for loop in [function, *function.other_loops]]
    changed = [loop for loop in loops if loop.winner != "input"]
    if changed:
        return "tuned", f"tuned, an estimated {' and '.join(map(gain, changed))}"
    if all(loop.stop == "near-bound" for loop in loops):
        return "unchanged", f"unchanged, as it is within {options.least_gain:.0%} of the matrix unit's bound"
    if output.interrupted:
        raise TimeLimitError(TIME_IS_SPENT)
    return "unchanged", f"unchanged, as nothing that was tried saves {options.least_gain:.0%}"


def gain(loop: results.TunedFunction) -> str:
    before, after = loop.before.cycles, loop.after.cycles
    return f"{after:.0f} cycles for an iteration from {before:.0f} ({after / before - 1:+.0%})"


def may_have_loop(ir: str) -> bool:
    """Every loop has a branch to a block that is written above it."""
    blocks = set()
    for defined, used in re.findall(r'^([\w.$-]+|"[^"]*"):|\blabel %([\w.$-]+|"[^"]*")', ir, re.MULTILINE):
        if used in blocks:
            return True
        if defined:
            blocks.add(defined)
    return False


def reason(error: Exception) -> str:
    """In one line."""
    text = error.message if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    return textwrap.shorten(text, LONGEST_REASON)


def text_with_warnings(output: TuneOutput) -> str:
    return str(output) + "".join(f"Warning: {message}\n" for message in output._forms.warnings)
