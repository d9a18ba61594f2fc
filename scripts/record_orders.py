#!/usr/bin/env python3
"""Records the compilers' orders for the rows of cases.txt and variants.txt in tests/recorded, or for those named.

Each MIR file is the input of one scheduler in a whole compile. Its `# order:` line gives the scheduler's output, as
positions among the file's instructions.

A variant needs its release's compiler, as `compiler_of` in kernels.py names it.
"""

import re
import sys
from collections import defaultdict, deque

from kernels import ROOT, Kernel, build, compiler_of, llc, output_of, read_table, readable, triple

RECORDED = ROOT / "tests" / "recorded"
# `-stop-after=machine-scheduler` would also run the passes that AMDGPU attaches to it.
STOPS = {
    "pre-ra": ("-stop-before=machine-scheduler", "-stop-before=amdgpu-pre-ra-optimizations"),
    "post-ra": ("-stop-before=postmisched", "-stop-after=postmisched"),
}
VALUE = r"[\w.$-]+"


def instructions(mir: str) -> list[str]:
    """The lines of all bodies, without the flags that a scheduler rewrites."""
    bodies = (function.split("\n...")[0] for function in mir.split("\nbody:")[1:])
    lines = (line for body in bodies for line in body.splitlines() if line.startswith("    "))
    code = (line.strip() for line in lines if not line.startswith(("    liveins:", "    successors:")))
    return [re.sub(r"\b(undef|dead|killed) ", "", line) for line in code]


def with_old_registers(before: list[str], after: list[str]) -> list[str]:
    """Later releases give a rematerialised value a new register. This names it as it was."""
    gone = [line for line in before if line not in after]
    known = set(re.findall(r"%\d+", "\n".join(before)))

    def restored(line: str) -> str:
        parts = re.split(r"(%\d+)", line)
        pattern = "".join(r"%\d+" if at % 2 and part not in known else re.escape(part) for at, part in enumerate(parts))
        old = next((old for old in gone if re.fullmatch(pattern, old)), line)
        if old in gone:
            gone.remove(old)
        return old

    return [line if line in before else restored(line) for line in after]


def positions(before: list[str], after: list[str]) -> list[int]:
    after = with_old_registers(before, after)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, line in enumerate(before):
        places[line].append(position)
    if sorted(before) != sorted(after):
        raise SystemExit(f"llc did more than reorder: {sorted(set(before) ^ set(after))[:4]}")
    return [places[line].popleft() for line in after]


def addresses_only(function: str, body: str) -> str:
    """An IR function cut down to its control flow, the addresses that the MIR body names, and its fences.

    MIR gives a fence's scope as a number, which only the IR explains.
    """
    lines = function.split("\n")
    defines = {match[1]: line for line in lines if (match := re.match(rf"    %({VALUE}) = ", line))}
    dropped = re.compile(rf"    (%{VALUE} = |store |(tail )?call )")
    pending = re.findall(rf"%ir\.({VALUE})", body)
    pending += [name for line in lines if not dropped.match(line) for name in re.findall(rf"%({VALUE})", line)]
    needed: set[str] = set()
    while pending:
        line = defines.get(pending.pop())
        if line is not None and line not in needed:
            needed.add(line)
            pending += re.findall(rf"%({VALUE})", line)
    return "\n".join(line for line in lines if line in needed or not dropped.match(line))


def without_repeated_classes(function: str) -> str:
    """The class of a virtual register stands at its definition too, unless that is inline assembly."""
    body = function.split("\nbody:")[1]
    needed = set(re.findall(r"%(\d+)", body)) - set(re.findall(r"%(\d+)(?:\.\w+)?:\w", body))
    entry = r"(?m)^  - \{ id: (\d+), class: \w+ \}\n"
    function = re.sub(entry, lambda found: found[0] if found[1] in needed else "", function)
    return re.sub(r"(?m)^registers:\n(?!  -)", "", function)


def compact(mir: str, release: int) -> str:
    """The MIR without most of what no scheduler reads."""
    module, *functions = re.split(r"(?m)^---\n", mir)
    bodies = iter(functions)

    def cut(definition: re.Match[str]) -> str:
        # Unnamed values are known by their positions, so none can be dropped.
        body = next(bodies)
        return definition[0] if re.search(r"%ir\.\d", body) else addresses_only(definition[0], body)

    module = re.sub(r"(?ms)^  define .*?^  }$", cut, module)
    module = re.sub(r"(?m)^  (;.*)?\n", "", module)
    # The table numbers the registers, and LLVM 20 chains its clusters in that order.
    if release > 20:
        functions = [without_repeated_classes(function) for function in functions]
    return "---\n".join([module, *(re.sub(r"(?m)^ *\n", "", function) for function in functions)])


def command(release: int, processor: str, flags: list[str]) -> list[str]:
    program = compiler_of(release)
    if release == 24:
        script = (ROOT / "src" / "compiler" / "triton.py").read_text()
        return [program, "-c", script, processor, "fusion", *flags]
    if release == 23:
        clang = [program, f"--target={triple(processor)}", f"-mcpu={processor}", "-nogpulib", "-O3", "-w", "-S"]
        as_llc = ["-Xclang", "-disable-llvm-passes", "-x", "ir", "-", "-o", "-"]
        return [*clang, *as_llc, *(word for flag in flags for word in ("-mllvm", flag))]
    return [program, *llc(processor)[1:], *flags]


def recording(kernel: Kernel, table: dict[str, Kernel], phase: str, release: int, flags: list[str]) -> str:
    ir = readable(release, output_of(["opt-22", "-S", "-passes=instnamer"], build(kernel, table)))
    commands = (command(release, kernel.processor, [*flags, "-simplify-mir", stop]) for stop in STOPS[phase])
    before, after = (output_of(each, ir) for each in commands)
    order = " ".join(map(str, positions(instructions(before), instructions(after))))
    return f"# target: {kernel.processor}\n# order: {order}\n{compact(before, release)}"


def main() -> None:
    table = read_table(RECORDED / "cases.txt")
    rows = (line.split() for line in (RECORDED / "variants.txt").read_text().splitlines() if not line.startswith("#"))
    variants = {name: rest for name, *rest in rows}
    for name in sys.argv[1:] or [name for name in [*table, *variants] if not name.startswith("_")]:
        if name in variants:
            kernel, phase, release, _, *flags = variants[name]
            text = recording(table[kernel], table, phase, int(release), flags)
            (RECORDED / "variants" / f"{name}.mir").write_text(text)
        else:
            for phase in STOPS:
                (RECORDED / f"{name}.{phase}.mir").write_text(recording(table[name], table, phase, 22, []))


if __name__ == "__main__":
    main()
