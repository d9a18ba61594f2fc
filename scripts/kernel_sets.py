"""The sets of kernels on which scripts/figures.py measures."""

import json
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kernels import CORPUS, ROOT, Kernel, build, output_of, read_table

CDNA = ("gfx908", "gfx90a", "gfx942", "gfx950")
RDNA = ("gfx1100", "gfx1201")
LAYOUTS = ("km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn")
# Pairs of IGLP and GROUPS: no directive, each strategy that suits the kernel, and written groups.
GEMM_DIRECTIVES = ((-1, 0), (0, 0), (1, 0), (-1, 1))
ATTENTION_DIRECTIVES = ((-1, 0), (0, 0), (2, 0), (3, 0), (-1, 1))


@dataclass(frozen=True)
class Sample:
    """A kernel whose IR is made on demand."""

    name: str
    processor: str | None
    """Absent where the IR itself must name it."""
    ir: Callable[[], str]
    compiler: str = "llc-22"


def from_file(path: Path, processor: str | None) -> Sample:
    return Sample(path.stem, processor, path.read_text)


def folder(path: Path) -> list[Sample]:
    files = sorted(file for file in path.rglob("*") if file.suffix in (".ll", ".llir"))
    if not files:
        raise SystemExit(f"{path} holds no .ll or .llir file")
    return [Sample(str(file.relative_to(path)), None, file.read_text) for file in files]


def corpus() -> list[Sample]:
    """The kernels against which the rules were written, without those for NVIDIA, which llc does not schedule."""
    table = read_table(CORPUS / "matrix.txt")
    samples = [Sample(name, row.processor, partial(build, row, table)) for name, row in table.items()]
    samples += [from_file(path, path.stem.rsplit("_", 1)[1]) for path in sorted(CORPUS.glob("triton/*.ll"))]
    for path in sorted(CORPUS.glob("cases/*.ll")):
        # llc crashes on a strategy that it does not have.
        if path.stem != "iglp_unknown_id":
            samples.append(from_file(path, re.findall(r"-mcpu=(\w+)", path.read_text())[0]))
    return [sample for sample in samples if not str(sample.processor).startswith("sm")]


def triton() -> list[Sample]:
    """The rows of corpus/triton.txt, for the LLVM in the Triton that builds them."""
    python = os.environ.get("SCHEDLAB_TRITON_PYTHON", sys.executable)

    def ir(row: Kernel) -> str:
        command = [python, str(CORPUS / "src" / "triton_kernels.py"), row.source, row.processor, *row.arguments]
        return str(json.loads(output_of(command))["llir"])

    rows = read_table(CORPUS / "triton.txt").values()
    return [Sample(row.name, row.processor, partial(ir, row), python) for row in rows]


def draw_source(draw: random.Random) -> Kernel:
    """A build of corpus/src with random parameters."""
    source = draw.choice(["gemm.cpp"] * 4 + ["attention.cpp"] * 3 + ["dgemm.c"])
    processor = draw.choice(("z15", "z16") if source == "dgemm.c" else CDNA)
    if source == "gemm.cpp":
        iglp, groups = draw.choice(GEMM_DIRECTIVES)
        macros = {"A_KM": draw.randint(0, 1), "B_KN": draw.randint(0, 1), "MR": draw.choice((2, 4))}
        macros |= {"NR": draw.choice((2, 4)), "KB": draw.choice((32, 64)), "IGLP": iglp, "GROUPS": groups}
    elif source == "attention.cpp":
        iglp, groups = draw.choice(ATTENTION_DIRECTIVES)
        macros = {"KEYS": draw.randint(1, 3), "HEAD": draw.choice((2, 4)), "IGLP": iglp, "GROUPS": groups}
    else:
        macros = {"ROWS": draw.randint(1, 6), "COLS": draw.randint(2, 6), "UNROLL_K": draw.randint(1, 4)}
    return Kernel("kernel", source, processor, tuple(f"{name}={value}" for name, value in macros.items()))


def draw_workload(draw: random.Random) -> list[str]:
    """Random arguments for `schedlab gen`."""
    generator = draw.choice(("gemm", "attention", "random", "random"))
    flags: dict[str, object] = {"target": draw.choice(CDNA + RDNA)}
    if generator == "gemm":
        flags |= {"layout": draw.choice(LAYOUTS), "tile": draw.choice(("128x64", "128x128", "256x128"))}
        flags |= {"k-step": draw.choice((32, 64)), "iglp": draw.choice((None, 0, 1))}
    elif generator == "attention":
        flags |= {"keys": draw.choice((32, 64)), "head": draw.choice((64, 128)), "iglp": draw.choice((None, 2, 3))}
    else:
        flags |= {"seed": draw.randrange(1 << 30), "size": draw.randint(40, 240), "width": draw.randint(4, 12)}
        flags |= draw.choice(({}, {"groups": draw.randint(4, 24)}, {"iglp": draw.choice((0, 3))}))
    return [generator, *(f"--{name}={value}" for name, value in flags.items() if value is not None)]


def fresh(seed: int, schedlab: str) -> Iterator[Sample]:
    """Distinct seeded kernels that are in no table of the project: from corpus/src and from `gen`, in turns."""
    tables = (read_table(path) for path in (CORPUS / "matrix.txt", ROOT / "tests" / "recorded" / "cases.txt"))
    # The processor is left out, so that a known kernel is not drawn again for another one.
    known = {(row.source, frozenset(row.arguments)) for table in tables for row in table.values()}
    generated = set()
    draw = random.Random(seed)
    while True:
        row = draw_source(draw)
        if (row.source, frozenset(row.arguments)) not in known:
            known.add((row.source, frozenset(row.arguments)))
            yield Sample(" ".join((row.source, row.processor, *row.arguments)), row.processor, partial(build, row, {}))
        arguments = draw_workload(draw)
        name = " ".join(("gen", *arguments))
        if name not in generated:
            generated.add(name)
            yield Sample(name, None, partial(output_of, [schedlab, "gen", *arguments, "--format=llvm-ir"]))
