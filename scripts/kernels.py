#!/usr/bin/env python3
"""Builds the kernels of corpus/ into LLVM IR, with clang-22. `kernels.py NAME` prints a row of corpus/matrix.txt."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "corpus"


@dataclass(frozen=True)
class Kernel:
    """A row of a table such as corpus/matrix.txt."""

    name: str
    source: str
    """A file of corpus/src, a path under corpus/ that ends in .ll, or + to link the rows named in `arguments`."""
    processor: str
    arguments: tuple[str, ...] = ()


def output_of(command: Sequence[str | Path], text: str = "") -> str:
    """Runs a command on `text`. A failure ends the script with the command's own message."""
    ran = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{ran.stderr}")
    return ran.stdout


def read_table(path: Path) -> dict[str, Kernel]:
    rows = (line.split() for line in path.read_text().splitlines() if line and not line.startswith("#"))
    return {name: Kernel(name, source, processor, tuple(rest)) for name, source, processor, *rest in rows}


def triple(processor: str) -> str:
    if processor.startswith("gfx"):
        return "amdgcn-amd-amdhsa"
    return "nvptx64-nvidia-cuda" if processor.startswith("sm_") else "s390x-linux-gnu"


def llc(processor: str) -> list[str]:
    return ["llc-22", "-O3", f"-mtriple={triple(processor)}", f"-mcpu={processor}", "-o=-"]


def compiler_of(release: int) -> str:
    """LLVM 23 is taken from its clang, and LLVM 24 from Triton."""
    if release == 24:
        return os.environ.get("SCHEDLAB_TRITON_PYTHON", sys.executable)
    return os.environ.get("SCHEDLAB_CLANG_23", "clang-23") if release == 23 else f"llc-{release}"


def readable(release: int, ir: str) -> str:
    """LLVM 22's IR without the attributes that an older release does not know."""
    if release < 22:
        ir = re.sub(r"\bnocreateundeforpoison\b|, target_mem\d: \w+", "", ir)
    return re.sub(r"captures\([^)]*\)|, errnomem: \w+", "", ir) if release < 21 else ir


def build(kernel: Kernel, table: dict[str, Kernel]) -> str:
    """The kernel as optimised LLVM IR."""
    if kernel.source.endswith(".ll"):
        return (CORPUS / kernel.source).read_text()
    if kernel.source == "+":
        with tempfile.TemporaryDirectory() as folder:
            for name in kernel.arguments:
                Path(folder, name).write_text(build(table[name], table))
            return output_of(["llvm-link-22", "-S", *(Path(folder, name) for name in kernel.arguments)])
    if kernel.processor.startswith("gfx"):
        flags = [f"-mcpu={kernel.processor}", "-nogpulib", "-std=c++17", "-fno-slp-vectorize"]
    elif kernel.processor.startswith("sm_"):
        flags = [f"-march={kernel.processor}", "-Xclang", "-target-feature", "-Xclang", "+ptx80"]
    else:
        flags = [f"-march={kernel.processor}"]
    flags += [f"-D{define}" for define in (f"NAME={kernel.name}", *kernel.arguments)]
    # Read from standard input, so that the IR names no path.
    flags += ["-x", "c" if kernel.source.endswith(".c") else "c++", "-"]
    command = ["clang-22", f"--target={triple(kernel.processor)}", "-O3", "-S", "-emit-llvm", "-o", "-", *flags]
    return output_of(command, (CORPUS / "src" / kernel.source).read_text())


def main() -> None:
    table = read_table(CORPUS / "matrix.txt")
    if len(sys.argv) != 2 or sys.argv[1] not in table:
        raise SystemExit(f"usage: kernels.py NAME, where NAME is one of {', '.join(table)}")
    print(build(table[sys.argv[1]], table), end="")


if __name__ == "__main__":
    main()
