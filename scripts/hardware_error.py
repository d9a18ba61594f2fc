#!/usr/bin/env python3
"""Holds the simulator to thread traces, and prints its error as a Markdown table.

Every `ui_output_*` folder below the given one counts, if its hot loop has matrix instructions and enough iterations.
"""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from kernels import ROOT, output_of

FEWEST_ITERATIONS = 10
# The target's own latency for a wide load.
USUAL_LATENCY = "--memory-latency=620"
NO_CONFLICTS = "--lds-conflicts=1"
KNOWLEDGE = {
    "Latency and conflicts": [],
    "Latency": [NO_CONFLICTS],
    "Blind": [NO_CONFLICTS, USUAL_LATENCY],
}


def report(schedlab: str, target: str, trace: Path, flags: list[str]) -> Any:
    return json.loads(output_of([schedlab, "run", str(trace), f"--target={target}", "--format=json", *flags], ""))


def error(run: Any) -> float:
    trace = run["functions"][0]["trace"]
    return float(trace["modelled"] / trace["measured"] - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with a folder for each kernel, and its traces anywhere below that")
    parser.add_argument("--target", default="gfx950")
    parser.add_argument("--schedlab", default=str(ROOT / "target/release/schedlab"))
    arguments = parser.parse_args()

    print("| Kernel | Waves | Latency | Measured clocks |", " | ".join(KNOWLEDGE), "|")
    print("|---" * (4 + len(KNOWLEDGE)) + "|")
    errors: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in KNOWLEDGE}
    for trace in sorted(arguments.folder.rglob("ui_output_*")):
        runs = {name: report(arguments.schedlab, arguments.target, trace, flags) for name, flags in KNOWLEDGE.items()}
        calibration, function = runs["Latency"]["calibration"], runs["Latency"]["functions"][0]
        has_matrix_loop = function["estimate"]["is_loop"] and function["estimate"]["matrix_use"] is not None
        if not has_matrix_loop or calibration["iterations"] < FEWEST_ITERATIONS:
            continue
        kernel = trace.relative_to(arguments.folder).parts[0]
        for name, run in runs.items():
            errors[name][kernel].append(abs(error(run)))
        facts = [kernel, calibration["waves"], calibration["memory_latency"], round(function["trace"]["measured"])]
        print("|", " | ".join([*map(str, facts), *(f"{error(run):+.1%}" for run in runs.values())]), "|")

    # Each kernel counts once, however many traces it has.
    if not any(errors.values()):
        parser.error("no trace below that folder has a loop with matrix instructions")
    means = [statistics.mean(map(statistics.mean, by_kernel.values())) for by_kernel in errors.values()]
    worst = [max(map(max, by_kernel.values())) for by_kernel in errors.values()]
    for label, figures in (("Mean error", means), ("Worst", worst)):
        print(f"| {label} | | | |", " | ".join(f"{figure:.1%}" for figure in figures), "|")


if __name__ == "__main__":
    main()
