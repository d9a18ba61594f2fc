#!/usr/bin/env python3
"""How much time the Triton hook adds to the compile of each kernel of corpus/triton.txt, and what it gains.

Run it with a Python that has Triton and an optimised build of the package. Each compile is the first of a new process,
so it also pays for starting the hook's children. Cycles are schedlab's own estimates.
"""

import argparse
import importlib
import json
import os
import runpy
import statistics
import sys
import tempfile
import time

from kernels import CORPUS, output_of, read_table

import schedlab
import schedlab.triton


def measure(name: str, is_hooked: bool) -> dict[str, object]:
    row = read_table(CORPUS / "triton.txt")[name]
    build = runpy.run_path(str(CORPUS / "src" / "triton_kernels.py"))["build"]
    # Triton hashes its own files once in a process, which is no part of a kernel's time.
    importlib.import_module("triton.runtime.cache").triton_key()
    if is_hooked:
        schedlab.triton.enable(quiet=True)
    start = time.perf_counter()
    kernel = build(row.source, row.processor, *row.arguments)
    seconds = time.perf_counter() - start
    report = schedlab.triton.report(kernel)
    cycles = schedlab.run(kernel, stage="amdgcn").functions[0].at_occupancy.cycles
    return {"seconds": seconds, "cycles": cycles, "status": report and report.status}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each compile; the median counts")
    parser.add_argument("--first", type=int, help="take only so many kernels")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        name, mode = options.measure
        with tempfile.TemporaryDirectory() as cache:
            os.environ["TRITON_CACHE_DIR"] = cache
            print(json.dumps(measure(name, mode == "hooked")))
        return

    print(f"{'kernel':16} {'own, s':>7} {'added':>6} {'range':>11} {'cycles':>7}")
    added, gains = [], []
    for name in list(read_table(CORPUS / "triton.txt"))[: options.first]:
        command = [sys.executable, __file__, "--measure", name]
        runs = [[json.loads(output_of([*command, mode])) for mode in ["plain", "hooked"]] for _ in range(options.runs)]
        own = statistics.median(plain["seconds"] for plain, _ in runs)
        ratios = [hooked["seconds"] / own - 1 for _, hooked in runs]
        added.append(statistics.median(ratios))
        gains.append(statistics.median(hooked["cycles"] / plain["cycles"] for plain, hooked in runs))
        statuses = ", ".join(sorted({hooked["status"] for _, hooked in runs}))
        spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
        print(f"{name:16} {own:7.2f} {added[-1]:6.2f} {spread:>11} {gains[-1]:7.3f}  {statuses}", flush=True)
    print(f"added: {statistics.mean(added):.2f} times a kernel's own compile in the mean, and at most {max(added):.2f}")
    print(f"cycles: {statistics.geometric_mean(gains):.3f} in the geometric mean, and at most {max(gains):.3f}")


if __name__ == "__main__":
    main()
