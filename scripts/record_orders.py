#!/usr/bin/env python3
"""Records llc-22's orders for the rows of tests/recorded/cases.txt, or for the rows that are named.

Each MIR file is the input of one scheduler in a whole compile. Its `# order:` line gives the scheduler's output, as
positions among the file's instructions.
"""

import re
import sys
from collections import defaultdict, deque

from kernels import ROOT, build, llc, output_of, read_table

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


def positions(before: list[str], after: list[str]) -> list[int]:
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, line in enumerate(before):
        places[line].append(position)
    if sorted(before) != sorted(after):
        raise SystemExit(f"llc did more than reorder: {sorted(set(before) ^ set(after))[:4]}")
    return [places[line].popleft() for line in after]


def addresses_only(function: str, body: str) -> str:
    """An IR function cut down to its control flow and the addresses that the MIR body names."""
    lines = function.split("\n")
    defines = {match[1]: line for line in lines if (match := re.match(rf"    %({VALUE}) = ", line))}
    dropped = re.compile(rf"    (%{VALUE} = |store |fence |(tail )?call )")
    pending = re.findall(rf"%ir\.({VALUE})", body)
    pending += [name for line in lines if not dropped.match(line) for name in re.findall(rf"%({VALUE})", line)]
    needed: set[str] = set()
    while pending:
        line = defines.get(pending.pop())
        if line is not None and line not in needed:
            needed.add(line)
            pending += re.findall(rf"%({VALUE})", line)
    return "\n".join(line for line in lines if line in needed or not dropped.match(line))


def compact(mir: str) -> str:
    """The MIR without most of what no scheduler reads."""
    module, *functions = re.split(r"(?m)^---\n", mir)
    bodies = iter(functions)

    def cut(definition: re.Match[str]) -> str:
        # Unnamed values are known by their positions, so none can be dropped.
        body = next(bodies)
        return definition[0] if re.search(r"%ir\.\d", body) else addresses_only(definition[0], body)

    module = re.sub(r"(?ms)^  define .*?^  }$", cut, module)
    module = re.sub(r"(?m)^  (;.*)?\n", "", module)
    # The class of a virtual register stands at its definition too.
    unread = r"(?m)^(  - \{ id: \d+, class: \w+ \}| *)\n"
    functions = [re.sub(r"(?m)^registers:\n(?!  -)", "", re.sub(unread, "", function)) for function in functions]
    return "---\n".join([module, *functions])


def main() -> None:
    table = read_table(RECORDED / "cases.txt")
    for name in sys.argv[1:] or [name for name in table if not name.startswith("_")]:
        kernel = table[name]
        ir = output_of(["opt-22", "-S", "-passes=instnamer"], build(kernel, table))
        for phase, stops in STOPS.items():
            before, after = (output_of([*llc(kernel.processor), "-simplify-mir", stop], ir) for stop in stops)
            order = " ".join(map(str, positions(instructions(before), instructions(after))))
            header = f"# target: {kernel.processor}\n# order: {order}\n"
            (RECORDED / f"{name}.{phase}.mir").write_text(header + compact(before))


if __name__ == "__main__":
    main()
