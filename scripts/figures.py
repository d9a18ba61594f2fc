#!/usr/bin/env python3
"""Makes the measured figures of the README and the manual again, as Markdown tables.

Run `cargo build --release` first. All but `growth` need llc-22, clang-22 and llvm-link-22.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import kernel_sets
from kernel_sets import Sample
from kernels import ROOT, compiler_of, llc, output_of, readable

T = TypeVar("T")

FRESH_KERNELS = 100
LARGE_BLOCK = 30
FEWEST_MATRIX_INSTRUCTIONS = 16
SLOW_SECONDS = 0.3
TIMED_RUNS = 3
# Single kernels from both front ends: with no directive, with each strategy, and with written groups.
TUNED = (
    "km_kn_mn",
    "mk_nk_mn_plain",
    "mk_kn_mn_iglp0",
    "mk_nk_mn_groups",
    "attention_plain",
    "attention_iglp2",
    "fa_fp16_d64_iglp_gfx90a",
    "mm_bf16_km_kn_async_gfx950",
    "mm_bf16_km_nk_gfx90a",
    "mm_fp16_mk_nk_sgb_gfx942",
)


@dataclass(frozen=True)
class Settings:
    schedlab: str
    set: str | None
    seed: int
    first: int | None
    budget: int | None
    release: int | None
    mllvm: list[str]

    def report(self, arguments: Sequence[str], sample: Sample, text: str) -> Any:
        """The JSON of a command that reads `text`."""
        target = [f"--target={sample.processor}"] if sample.processor else []
        return json.loads(output_of([self.schedlab, *arguments, "-", *target, "--format=json"], text))

    def samples(self) -> list[Sample]:
        if self.set in (None, "fresh"):
            return list(islice(kernel_sets.fresh(self.seed, self.schedlab), self.first or FRESH_KERNELS))
        if self.set in ("corpus", "triton"):
            return (kernel_sets.corpus() if self.set == "corpus" else kernel_sets.triton())[: self.first]
        return kernel_sets.folder(Path(str(self.set)))[: self.first]


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")


def in_parallel(work: Callable[[Sample], T], samples: Iterable[Sample]) -> list[T]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, samples))


def share(results: Sequence[bool]) -> str:
    return f"{sum(results):,} of {len(results):,}"


def order(settings: Settings) -> None:
    """the blocks whose predicted order is the compiler's"""

    def check(sample: Sample) -> Any:
        try:
            compiler = compiler_of(settings.release) if settings.release else sample.compiler
            arguments = ["check-llc", f"--llc={compiler}", *(f"--mllvm={flag}" for flag in settings.mllvm)]
            return settings.report(arguments, sample, readable(settings.release or 22, sample.ir()))["blocks"]
        except SystemExit as failure:
            print(f"not compared: {sample.name}: {failure}")
            return None

    samples = settings.samples()
    if settings.release or settings.mllvm:
        # The profiles and the other schedulers are of AMDGPU.
        samples = [sample for sample in samples if not str(sample.processor).startswith("z")]
    checked = in_parallel(check, samples)
    blocks = []
    for sample, found in zip(samples, checked, strict=True):
        for block in found or []:
            blocks.append(block)
            if block["difference"]:
                print(f"differs: {sample.name}: {block['phase']} bb.{block['block']}, {block['instructions']} long")
    if not blocks:
        raise SystemExit("no block was compared")

    def agreement(phase: str, fewest: int) -> str:
        return share([not b["difference"] for b in blocks if b["phase"] == phase and b["instructions"] >= fewest])

    sizes = {"all that are reordered": 0, f"those of {LARGE_BLOCK} instructions or more": LARGE_BLOCK}
    rows = ((name, agreement("pre-ra", fewest), agreement("post-ra", fewest)) for name, fewest in sizes.items())
    print_table(("Blocks", "pre-RA", "post-RA"), rows)
    exact = [found is not None and not any(block["difference"] for block in found) for found in checked]
    print(f"\n{share(exact)} kernels agree in every block; {checked.count(None)} could not be compared.")


def matrix_kernels(settings: Settings) -> list[tuple[Sample, str]]:
    """The corpus's single kernels with many matrix instructions, each with its IR."""
    kernels = []
    for sample in kernel_sets.corpus():
        ir = sample.ir()
        matrix_instructions = len(re.findall(r"call .*@llvm\.amdgcn\.(mfma|wmma)\.", ir))
        if len(re.findall(r"(?m)^define ", ir)) == 1 and matrix_instructions >= FEWEST_MATRIX_INSTRUCTIONS:
            kernels.append((sample, ir))
        if len(kernels) == settings.first:
            break
    return kernels


def before_scheduling(sample: Sample, ir: str) -> str:
    return output_of([*llc(str(sample.processor)), "-stop-before=machine-scheduler"], ir)


def readable_by_llc(mir: str) -> str:
    """Without what llc 22 prints and cannot read back. None of it bears on the schedule."""
    mir = re.sub(r"(?m)^ *scavengeFI:.*\n", "", mir)
    mir = re.sub(r", mmra !\d+", "", mir)
    # Metadata that has no number is printed by its address.
    mir = re.sub(r", <0x\w+>", "", mir)
    # With 32 lanes, the parser wants the whole register as an implicit operand.
    return re.sub(r"(implicit[-a-z ]* \$vcc)_lo", r"\1", mir)


def occupancy(settings: Settings) -> None:
    """the kernels for which schedlab's own allocator, from pre-RA MIR, gives llc's occupancy"""
    kernels = dict(matrix_kernels(settings))

    def agrees(sample: Sample) -> bool:
        assembly = output_of(llc(str(sample.processor)), kernels[sample])
        theirs = int(re.findall(r"; Occupancy: (\d+)", assembly)[0])
        report = settings.report(["run", "--reuse=static"], sample, before_scheduling(sample, kernels[sample]))
        ours = int(report["functions"][0]["occupancy"])
        if ours != theirs:
            print(f"differs: {sample.name}: {ours}, and llc has {theirs}")
        return ours == theirs

    print_table(("Measure", "Result"), [("occupancy", share(in_parallel(agrees, kernels)))])


def allocation(settings: Settings) -> None:
    """how much of llc's allocation of each hot loop schedlab's own allocator gives"""
    kernels = dict(matrix_kernels(settings))

    def check(sample: Sample) -> Any:
        arguments = ["check-llc", "--allocation", f"--llc={sample.compiler}"]
        return settings.report(arguments, sample, kernels[sample])["functions"][0]

    loops = in_parallel(check, kernels)
    for sample, loop in zip(kernels, loops, strict=True):
        if loop["same_results"] < loop["results"]:
            moves = (loop[side]["accumulator_moves"] for side in ("predicted", "llc"))
            same = f"{loop['same_results']} of {loop['results']} registers are the same"
            print("differs: {}: {}; {} accumulator moves, and llc has {}".format(sample.name, same, *moves))

    shared = sum(loop["shared_false_dependences"] for loop in loops)
    ours, theirs = (sum(loop[side]["false_dependences"] for loop in loops) for side in ("predicted", "llc"))
    unspilled = [loop for loop in loops if loop["llc"]["spills"] == 0]
    is_exact = [loop["same_results"] == loop["results"] for loop in unspilled]
    rows = [
        ("llc's false dependences that the model has", f"{shared:,} of {theirs:,}"),
        ("the model's that llc has", f"{shared:,} of {ours:,}"),
        ("no spill, where llc has none", share([loop["predicted"]["spills"] == 0 for loop in unspilled])),
        ("llc's register for every result, where llc has no spill", share(is_exact)),
    ]
    print_table(("Measure", "Result"), rows)


def measure(command: Sequence[str | Path]) -> tuple[float, float]:
    """The seconds of CPU and the peak megabytes of one process."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def speed(settings: Settings) -> None:
    """the CPU time of the pre-RA scheduler's whole process, against llc's"""
    ratios: dict[str, list[float]] = {"all": [], f"those on which llc takes {SLOW_SECONDS} s or more": []}
    ours_all = []
    with tempfile.TemporaryDirectory() as scratch:
        mir = Path(scratch, "kernel.mir")
        for sample, ir in matrix_kernels(settings):
            mir.write_text(readable_by_llc(before_scheduling(sample, ir)))
            flags = [f"--target={sample.processor}", "--phase=pre-ra", "--reuse=static"]
            commands: list[list[str | Path]] = [
                [settings.schedlab, "schedule", mir, *flags],
                [*llc(str(sample.processor)), "-run-pass=machine-scheduler", mir],
            ]
            # In turns, so that a drift of the machine falls on both alike.
            runs = [[measure(command)[0] for command in commands] for _ in range(TIMED_RUNS)]
            ours, theirs = (statistics.median(times) for times in zip(*runs, strict=True))
            ours_all.append(ours)
            for kernels, least in zip(ratios.values(), (0, SLOW_SECONDS), strict=True):
                if theirs >= least:
                    kernels.append(theirs / ours)
    rows = ((name, len(found), f"{statistics.geometric_mean(found):.1f}") for name, found in ratios.items() if found)
    print_table(("Kernels", "Count", "Times as fast as llc"), rows)
    print(f"\nschedlab takes from {1000 * min(ours_all):.0f} to {1000 * max(ours_all):.0f} ms.")


def growth(settings: Settings) -> None:
    """the CPU time of `run` and `compare` on random loops, at ten times the size"""
    # Each shape has its command, its smaller size, and the flags of `gen random` for a size.
    shapes: list[tuple[str, str, int, Callable[[int], list[str]]]] = [
        ("instructions", "run", 300, lambda size: []),
        ("live registers", "run", 200, lambda size: [f"--width={size}"]),
        ("live registers", "compare", 200, lambda size: [f"--width={size}"]),
        ("instructions, with a group for every ten", "run", 1000, lambda size: [f"--groups={size // 10}"]),
    ]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        workload = Path(scratch, "loop.yaml")

        def generate(*flags: str) -> None:
            workload.write_text(output_of([settings.schedlab, "gen", "random", *flags]))

        def seconds(command: str) -> float:
            return statistics.median(measure([settings.schedlab, command, workload])[0] for _ in range(TIMED_RUNS))

        def scheduled() -> int:
            """The instructions that the schedulers pick, counted in each stage."""
            report = json.loads(output_of([settings.schedlab, "run", workload, "--format=json"]))
            return sum(phase["attempts"] * len(phase["order"]) for phase in report["functions"][0]["phases"])

        for name, command, small, flags in shapes[: settings.first]:
            times, picks = [], []
            for size in (small, 10 * small):
                generate(f"--size={size}", *flags(size))
                times.append(seconds(command))
                picks.append(scheduled())
            figures = (f"{1000 * times[1]:,.0f}", f"{times[1] / times[0]:.0f}", f"{picks[1] / picks[0]:.0f}")
            rows.append((f"`{command}`, {small:,} to {10 * small:,} {name}", *figures))
        print_table(("Input", "Larger, ms", "Times the time", "Times the picks"), rows)
        if settings.first is None:
            generate("--size=6000", "--width=6000", "--mix=valu=1")
            time_taken, megabytes = measure([settings.schedlab, "run", workload, "--pipeline=2*(valu:3000)"])
            print(f"\n`2*(valu:3000)` on 6,000 instructions takes {time_taken:.1f} s and {megabytes:.0f} MB.")


def tuning(settings: Settings) -> None:
    """the cycles that `tune` reaches, by schedlab's own estimate"""
    corpus = {sample.name: sample for sample in kernel_sets.corpus()}
    samples = settings.samples() if settings.set else [corpus[name] for name in TUNED[: settings.first]]
    budget = [] if settings.budget is None else [f"--budget={settings.budget}"]
    rows = []
    for sample in samples:
        ir = sample.ir()
        start = time.monotonic()
        report = settings.report(["tune", f"--llc={sample.compiler}", *budget], sample, ir)
        seconds = time.monotonic() - start
        for function in report["functions"]:
            written, tuned = function["before"]["cycles"], function["after"]["cycles"]
            stock = min([written, *(entry["figures"]["cycles"] for entry in function["stock"] if entry["admitted"])])
            rows.append((sample.name, [tuned / written, tuned / stock, tuned / function["bound"], seconds]))
    means = [statistics.geometric_mean(column) for column in zip(*(figures for _, figures in rows), strict=True)]
    lines = ((name, *(f"{figure:.3g}" for figure in figures)) for name, figures in [*rows, ("geometric mean", means)])
    print_table(("Kernel", "Of the input's cycles", "Of the best stock choice's", "Of the bound", "Seconds"), lines)


def main() -> None:
    figures = {figure.__name__: figure for figure in (order, occupancy, allocation, speed, growth, tuning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=figures, help="; ".join(f"{n}: {f.__doc__}" for n, f in figures.items()))
    parser.add_argument("--set", help="for order and tuning: fresh, corpus, triton, or a folder of IR")
    parser.add_argument("--seed", type=int, default=0, help="which fresh kernels are drawn")
    parser.add_argument("--first", type=int, metavar="N", help="measure only so many kernels")
    parser.add_argument("--budget", type=int, help="for tuning: that of `schedlab tune`")
    parser.add_argument("--release", type=int, help="for order: the LLVM to check against, if not 22")
    parser.add_argument("--mllvm", action="append", default=[], metavar="FLAG", help="for order: a flag for LLVM")
    parser.add_argument("--schedlab", default=str(ROOT / "target" / "release" / "schedlab"), help="the binary")
    arguments = vars(parser.parse_args())
    figure = figures[arguments.pop("figure")]
    if arguments["first"] is not None and arguments["first"] < 1:
        parser.error("--first must be at least 1")
    try:
        figure(Settings(**arguments))
    except FileNotFoundError as missing:
        raise SystemExit(f"{missing.filename} is missing; see --help") from missing


if __name__ == "__main__":
    main()
