# python/stubs.py writes this file. Do not edit it.

from typing import Literal, TypeAlias

from ._records import Record as Record

class AlignedRow(Record):
    """One line of two aligned listings."""

    before: int | None
    """A position in the old listing."""
    after: int | None
    """A position in the new one."""
    change: RowChange
    """How the two differ."""

Allocator: TypeAlias = Literal["schedlab", "llc", "input"]
"""Who gave a function its registers."""

class Calibration(Record):
    """What a thread trace says of its run."""

    trace: str
    """The trace's path."""
    iterations: int
    """The iterations of its hot loop that these figures are of."""
    share_of_time: float
    """The share of its kernel's traced time that the loop's instructions took, from 0 to 1."""
    waves: int | None
    """The waves on a SIMD in most iterations. A CSV alone does not say."""
    workgroup_waves: int | None
    """The waves that left a barrier together."""
    memory_latency: int | None
    """The mean clocks from a load's issue to the end of the wait for it. Where no wave waited, the target's figure or,
    if that is less, the shortest time that a load was given."""
    is_latency_hidden: bool
    """Whether no wave waited for memory, so that the latency may be lower."""
    lds_conflicts: float | None
    """The factor for bank conflicts under which the model's LDS is nearest to the trace's."""

class CarriedStateReport(Record):
    """What carried state does to some functions. Every cycle figure is a model's estimate."""

    inputs: list[str]
    """The inputs' names."""
    target: str
    """The target's name."""
    policy: Policy
    """When analyses were used again."""
    affected: list[str]
    """The functions whose final opcodes are not those that they have alone."""
    functions: list[FunctionEffect]
    """In the order in which they are compiled."""
    findings: list[StaleRead]
    """The differences of the kinds that were asked for."""
    notes: list[StaleRead]
    """Those of the other kinds."""
    orders: FunctionOrders | None
    """If other orders of the functions were tried."""
    llc: CompilerConfirmation | None
    """If the findings were put to the compiler."""
    releases: list[ReleaseVerdict]
    """What each release's profile predicts, if that was asked for, then what each further compiler shows."""
    search: SeedSearch | None
    """If the input was searched for."""
    reproducer: Reproducer | None
    """If one was asked for, and there is a finding."""

Cause: TypeAlias = Literal[
    "unknown-strategy",
    "iglp-opt-ignored",
    "stale-analysis",
    "strategy-precondition",
    "bad-size",
    "implied-mask",
    "stray-mask-bits",
    "moved-before-scheduler",
    "no-candidates",
    "too-few-instructions",
    "reverted",
    "greedy-miss",
    "data-dependence",
    "memory-dependence",
    "anti-dependence",
    "competing-request",
    "undone-post-ra",
    "scheduler-ignores",
    "unexplained",
]
"""Why a directive was not obeyed. The first that fits a group is the one reported."""

class CitedInstruction(Record):
    """An instruction in a finding."""

    phase: Phase
    """The phase whose code has it."""
    id: int
    """Its number among the instructions of the function as that phase left it."""
    text: str
    """As MIR or, for a directive, as its builtin."""
    source: str | None
    """`file:line` in the kernel's source if there is debug information, else in the input."""
    role: str
    """Its part in the finding."""

Class: TypeAlias = Literal[
    "matrix",
    "valu",
    "trans",
    "salu",
    "ds_read",
    "ds_write",
    "vmem_read",
    "vmem_write",
    "scalar_memory",
    "barrier",
    "branch",
    "wait",
    "copy",
    "inline_asm",
    "bundle",
    "directive",
    "debug",
    "meta",
    "other",
]
"""The kind of work that an instruction does, the same on every target."""

class ComparedInstruction(Record):
    """The mean clocks from the issue before an instruction to its own. A wait, a nop and a barrier issue when they
    end."""

    position: int
    """Its place in the iteration, from 0."""
    address: int
    """Its address in the code object."""
    text: str
    """In assembly."""
    measured: float
    """In the trace."""
    modelled: float
    """In the model."""
    stall: Stall | None
    """The greatest cause of the time that it loses in the model. Like every stall, it counts cycles, not clocks."""
    source: SourceLine | None
    """The line of the kernel that it was compiled from."""

class Comparison(Record):
    """Ways to compile an input, or each of several, ranked by their estimated cycles."""

    input: str
    """The input's name, or the names of all with commas between them."""
    inputs: list[str]
    """The name of each input, whether or not it failed."""
    compiler: str | None
    """The compiler and its version, where the input is IR or source."""
    policy: Policy
    """When the model used an analysis again. A compiler's rows always have LLVM's statics."""
    axes: list[SweepAxis]
    """What a sweep varies; empty without one."""
    contenders: list[Contender]
    """Every ranking has one row for each of these."""
    rankings: list[Ranking]
    """Input by input and function by function, one for each point of the grid. The last axis changes fastest."""
    summary: list[ContenderSummary]
    """One for each contender, in their order, over all rankings."""
    warnings: list[str]
    """What a user should know before trusting the figures."""

class ComparisonRow(Record):
    """One contender's result: either `figures` or an `error`."""

    contender: int
    """A position in the comparison's `contenders`."""
    rank: int | None
    """From 1, by clocks per thread. Equal rows share one."""
    against_reference: float | None
    """Its cycles over those of its target's reference."""
    figures: RowFigures | None
    """What it comes to."""
    error: str | None
    """Why it could not be compiled."""

class CompilerConfirmation(Record):
    """What the compiler makes of the functions."""

    compiler: str
    """Such as `llc 22.1.8`."""
    version: str
    """The version of its LLVM."""
    affected: list[str]
    """The functions whose opcodes change when the others lose their `iglp_opt`s."""

CompilerVerdict: TypeAlias = Literal["confirmed", "not-shown", "inconclusive"]
"""What the compiler makes of a finding."""

ConditionSource: TypeAlias = Literal["assumed", "given", "traced"]
"""Where a condition of a run comes from."""

class Conditions(Record):
    """What an estimate took the run to be like. It displays as one line, which is empty where neither matters."""

    memory_latency: int | None
    """As `Estimate::memory_latency`, but not rounded up to whole cycles."""
    memory_latency_source: ConditionSource
    """Where that comes from."""
    lds_conflicts: float | None
    """As `Estimate::lds_conflicts`."""
    lds_conflicts_source: ConditionSource
    """Where that comes from."""

class Contender(Record):
    """One way to compile the input."""

    label: str
    """The strategy, and whatever else tells it from the others."""
    target: str
    """As the user named it; else the inputs' own, with commas between them if they differ."""
    llvm: str | None
    """The release of LLVM or the profile file, as the user named it. Absent for the input's own."""
    strategy: str
    """The strategy's name, `as written` or `no directives`."""
    solver: Solver
    """How instructions are assigned to groups."""
    scheduler: str | None
    """The pre-RA scheduler asked for in the place of the input's own."""
    post_ra: bool
    """Whether the scheduler runs after register allocation."""
    occupancy: int | None
    """The waves per SIMD asked for in the place of the input's own request."""
    is_reference: bool
    """Whether it is the reference of its target and release: no directives, and nothing else changed."""

class ContenderSummary(Record):
    """One contender over all functions and points. Its cycles are held against those of its reference."""

    contender: int
    """A position in the comparison's `contenders`."""
    geometric_mean: float | None
    """Of its `against_reference` in the rankings that count. Absent if none does."""
    counted: int
    """The rankings that count: it has a rank there, and its reference compiled."""
    not_applied: int
    """Those of them in which its strategy does not apply. A file then has no effect; an `iglp_opt` still has one."""
    regressions: int
    """Those of them in which it is slower than the reference."""
    worst_regressions: list[SuiteCase]
    """Up to three, the worst first."""
    failures: list[SuiteCase]
    """Where it does not compile or is unsafe, and the inputs that failed as a whole."""

class Cost(Record):
    """What a cause takes from the hot loop or, without a loop, from the function."""

    cycles: float
    """How many fewer cycles an iteration would take without it."""
    share: float
    """Their share of all its cycles, from 0 to 1. This ranks the findings."""
    spills: int
    """The spills and reloads in an iteration."""
    waves: int
    """The waves per SIMD that are lost."""

class CountsWriter(Record):
    """Who wrote some counts."""

    function: str
    """The function's symbol."""
    region: NamedRegion | None
    """The region that was analysed."""
    phase: Phase
    """The phase in which it was."""

Culprit: TypeAlias = Literal[
    "source",
    "instruction-selection",
    "pre-ra-scheduler",
    "register-allocator",
    "register-limit",
    "post-ra-scheduler",
    "wait-insertion",
    "unknown",
]
"""Who made the code as it is."""

class Cure(Record):
    """The function as it compiles after a change."""

    change: str
    """In the user's own terms."""
    condition: str | None
    """What must hold for the changed kernel to be right, where no check can tell."""
    cycles: float
    """Of one iteration, with `waves` on the SIMD."""
    waves: int
    """The waves that were simulated."""
    occupancy: int
    """The waves that fit on a SIMD."""
    spills: int
    """The spills and reloads in an iteration."""
    is_slower: bool
    """Whether it takes more cycles than the kernel as it is. One that mends an error or regains a wave may."""
    is_by_compiler: bool
    """Whether the user's compiler made this code, and not the model."""

class DiagnosedFunction(Record):
    """A function as it is."""

    name: str
    """Its symbol, which for C++ is mangled."""
    short_name: str
    """Demangled and shortened."""
    cycles: float
    """Of one iteration of the hot loop, else of the function, with `waves` on the SIMD."""
    waves: int
    """The waves that were simulated."""
    occupancy: int
    """The waves that fit on a SIMD."""
    conditions: Conditions
    """The memory latency and the bank conflicts that its figures are for."""
    is_checked: bool
    """Whether the safety check has read all the code that will run."""

class Diagnosis(Record):
    """The result of a diagnosis. Every cycle figure is a model's estimate."""

    input: str
    """The input's name."""
    target: str
    """The target's name."""
    compiler: str | None
    """What compiled the input, if it was IR or source."""
    functions: list[DiagnosedFunction]
    """In the input's order."""
    findings: list[Finding]
    """What makes a kernel wrong comes first, and the rest by cost. A function has at most one of each cause."""
    warnings: list[str]
    """What a user should know before trusting the findings."""

class DiffReport(Record):
    """What has changed from one version to another. Every cycle figure is a model's estimate."""

    before: DiffedInput
    """The old version."""
    after: DiffedInput
    """The new one."""
    functions: list[FunctionDiff]
    """Those that both have, in the new one's order."""
    is_complete: bool
    """False if some code is not known, so that a new fault might have been missed."""
    warnings: list[str]
    """What a user should know before trusting the figures."""

class DiffedInput(Record):
    """One of the two versions."""

    input: str
    """The input's name."""
    target: str
    """The target's name."""
    compiler: str | None
    """What compiled it, if it was IR or source."""
    flags: list[str]
    """The flags for clang and for LLVM that the other version lacks."""
    unpaired: list[str]
    """The functions that the other version lacks, demangled and shortened."""

class DirectiveFinding(Record):
    """A root cause, with all that follows from it."""

    function: str
    """The function's name, mangled."""
    short_name: str
    """The same, demangled and shortened."""
    cause: Cause
    """Its kind."""
    severity: Severity
    """Spare slots are a note, and so is a cause that is allowed. Anything graver fails `--check`."""
    phase: Phase
    """The first phase in which the request fails."""
    block: int
    """The `N` of `bb.N`, as the function came in."""
    block_name: str
    """What the compiler's assembly calls that block, else `bb.N`."""
    copies: list[str]
    """The block of each further copy of the same source line that has this finding too."""
    loop_depth: int
    """How many loops lie around the block."""
    affected: int
    """How many instructions or slots it concerns. With the loop depth, this ranks the findings."""
    title: str
    """What went wrong, in one line."""
    instructions: list[CitedInstruction]
    """The directive and the instructions that show it."""
    notes: list[str]
    """Further evidence."""
    help: str
    """What to change; empty for spare slots."""
    is_help_untried: bool
    """Whether the help names a change that has not been tried."""
    pipeline: str | None
    """Where the help is to ask for another order, that order as `--pipeline` reads it."""
    is_whole_hot_loop: bool
    """Whether that order is for all of the hot loop, so that `--pipeline` gives it. Otherwise it is for one region."""
    tried: TriedAdvice | None
    """What came of following the help."""
    alternatives: list[str]
    """Other changes that may help. None of them has been tried."""
    rejected: list[TriedAdvice]
    """The changes that were tried and did not help."""

class Estimate(Record):
    """A model's estimate of the hot loop in its steady state or, without a loop, of one pass through the function."""

    cycles: float
    """Above zero, and the sum of `issue_cycles` and all `stalls`."""
    clocks_per_cycle: int
    """The length of a cycle in clocks."""
    waves: int
    """The waves that were simulated."""
    simds: int
    """The SIMDs that they were simulated on, with so many on each."""
    is_ping_pong: bool
    """Whether half of each workgroup ran a barrier behind the other half."""
    memory_latency: int | None
    """The clocks that a load from memory took; absent where the code has no such access."""
    lds_conflicts: float | None
    """How many times as long LDS accesses held the banks as they would without conflicts. Absent where the code has no
    such access, or the target no model of banks."""
    is_loop: bool
    """False where the function has no loop."""
    stop: SimulationStop
    """Why the simulation stopped."""
    blocks: list[int]
    """The numbers of the blocks that were simulated, in the order in which they run."""
    instructions: int
    """The instructions that they issue."""
    resource_bound: float
    """No order of these instructions is faster than the busiest unit."""
    binding_unit: str
    """The name of that unit; `issue` where the limit is how fast instructions can be issued."""
    recurrence_bound: float
    """No order is faster than the slowest cycle of true dependences or, without a loop, their longest chain."""
    matrix_use: float | None
    """The share of the cycles in which the matrix unit works, from 0 to 1; absent without matrix instructions."""
    units: list[UnitUse]
    """The units that have work, busiest first."""
    issue_cycles: float
    """The cycles in which instructions issue."""
    stalls: list[Stall]
    """All other cycles by cause, largest first."""
    worst: list[StalledInstruction]
    """The instructions that stall longest, worst first."""
    note: str
    """What kind of model this is."""
    timeline: list[TimelineEntry]
    """On request, one iteration of wave 0 and all that the other waves of its SIMD issue meanwhile, in order of
    issue."""

class ExplainReport(Record):
    """Whether the directives were obeyed, and why not."""

    input: str
    """The input's name."""
    target: str
    """The target's name."""
    llc: str | None
    """The version of the compiler's LLVM, where the input is IR or source."""
    compiler: str | None
    """The compiler's name and version."""
    policy: Policy
    """When analyses were used again."""
    boundaries: int
    """How many `sched_barrier(0)` there are. They lie between regions, so no scheduler crosses them."""
    regions: list[RegionExplanation]
    """Those with directives, in the input's order."""
    findings: list[DirectiveFinding]
    """Root causes only: the gravest first, and of those the most costly."""
    warnings: list[str]
    """What a user should know before trusting the findings."""

class Finding(Record):
    """One cause in one function. Cycles are a model's estimates."""

    function: str
    """The function's name, mangled."""
    short_name: str
    """The same, demangled and shortened."""
    cause: FindingCause
    """Its kind."""
    severity: Severity
    """That of its cause, unless the options deny or allow that, or the rule is one that shipped kernels often break."""
    title: str
    """What is wrong, in one line."""
    instructions: list[FindingInstruction]
    """The instructions that show it."""
    cost: Cost | None
    """Absent where the kernel is wrong."""
    culprit: Culprit
    """Who did it."""
    reason: str
    """How, in one sentence."""
    notes: list[str]
    """Further evidence."""
    help: str
    """What to change. It is untried unless there is a `cure`."""
    cure: Cure | None
    """The best change that was compiled and that removes the cause."""
    rejected: list[RejectedChange]
    """The changes that were compiled and are no cure."""

FindingCause: TypeAlias = Literal[
    "use-before-wait",
    "missing-wait-states",
    "dma-alias-wait",
    "exposed-load",
    "accumulator-moves",
    "register-cap",
    "loop-spills",
    "scheduler-pressure",
]
"""Why a kernel is wrong or its hot loop slow."""

class FindingInstruction(Record):
    """An instruction of the final code."""

    text: str
    """In assembly."""
    source: SourceLine | None
    """Its line in the kernel's source if there is debug information, else in the input."""
    role: str
    """Its part in the finding."""

class FirstMoved(Record):
    """The first place where two orders have different opcodes."""

    block: int
    """The number of its block."""
    block_name: str
    """The block's name, as in every other command."""
    position: int
    """Among the block's instructions that emit code, from 0."""
    right: str | None
    """What stands there with the right counts."""
    stale: str | None
    """What stands there with the stale ones."""

class FunctionDiff(Record):
    """One function in both versions."""

    name: str
    """Its symbol in the new version."""
    short_name: str
    """Demangled and shortened."""
    before: FunctionVersion
    """As it was."""
    after: FunctionVersion
    """As it is."""
    work: float
    """How many times as much work an iteration does now, as after unrolling."""
    ratio: float
    """The new clocks over the old, for the same work."""
    is_slower: bool
    """Whether that is beyond the tolerance. False where the work is in doubt."""
    is_work_in_doubt: bool
    """Whether the verdict depends on a ratio of work that the code does not show."""
    new_fault: str | None
    """The first fault of the safety check that the old version lacks."""
    rows: list[AlignedRow]
    """The two listings, aligned."""

class FunctionEffect(Record):
    """One function, compiled alone and after the others."""

    name: str
    """Its symbol. A second function of one name gets a number after it."""
    carries_state: bool
    """Whether it has `iglp_opt(1)` or `iglp_opt(2)`. No other function reads or leaves anything."""
    read_stale: bool
    """Whether its groups were shaped by counts other than its own, even if its code stayed the same."""
    cycles_alone: float
    """Of one iteration of its hottest loop, as the only function."""
    cycles: float
    """The same, after the functions before it."""

class FunctionOrder(Record):
    """One order of the functions."""

    functions: list[str]
    """The functions' symbols."""
    cycles: list[float]
    """The estimated cycles of each."""
    affected: list[str]
    """Those whose final opcodes are not those that they have alone."""

class FunctionOrders(Record):
    """The orders that were tried, of the functions that carry state."""

    exhaustive: bool
    """Whether there are no others. If there are, these are a seeded sample."""
    tried: list[FunctionOrder]
    """The given order comes first."""

class FunctionReport(Record):
    """The result for one function."""

    name: str
    """Its symbol, which for C++ is mangled."""
    short_name: str
    """Demangled and shortened, as text and pages give it."""
    is_kernel: bool
    """False for a function that kernels call."""
    cycles: float
    """Of one iteration of the hot loop, else of the function, with the waves that the options name."""
    work: IterationWork
    """What a wave gets done in those cycles."""
    occupancy: int
    """Waves per SIMD, as registers and LDS allow."""
    lds_bytes: int
    """The LDS of one workgroup: the kernel's own and the launch's."""
    one_wave: Throughput
    """The cycles of a wave that has its SIMD to itself."""
    at_occupancy: Throughput
    """The cycles when `occupancy` waves share the SIMD."""
    is_ping_pong: bool
    """Whether the halves of a workgroup run a barrier apart, so that only figures with both of them mean much."""
    conditions: Conditions
    """The memory latency and the bank conflicts that all these are for."""
    latency_range: list[LatencyPoint] | None
    """`cycles` if all loads hit the cache, and if the memory is loaded. Absent where the run's latency is known, or
    where none matters or the target has no range."""
    registers: Usage
    """The registers that it uses."""
    spills: Spills
    """What did not fit into them."""
    allocator: Allocator
    """Who gave it those registers."""
    is_by_compiler: bool
    """Whether the final code and its figures are a compiler's own, and no prediction."""
    mispredicted: list[Misprediction]
    """The blocks in which the model's order is not the compiler's. The report has the compiler's."""
    loops: list[LoopReport]
    """The loops of the final code."""
    block_names: list[str]
    """The names of the blocks that were simulated, in the order in which they run."""
    phases: list[PhaseReport]
    """The phases that it went through. Assembly has only the last."""
    groups: list[GroupOutcome]
    """The hot loop's groups, each with what became of it."""
    group_tally: GroupTally
    """How many of those have each status."""
    estimate: Estimate
    """Where the cycles go, and their lower bounds."""
    listing: list[ListingEntry] | None
    """The hot loop's final instructions, if `Options::listing` asks for them."""
    trace: TraceComparison | None
    """The measured clocks beside the model's, if the input is a thread trace."""

class FunctionVersion(Record):
    """One version of a function. All but its registers and spills are of its hot loop, if it has a loop."""

    name: str
    """Its symbol."""
    cycles: float
    """The SIMD's cycles for each iteration that one of its waves completes."""
    clocks_per_cycle: int
    """The length of a cycle in clocks."""
    waves: int
    """The waves that were simulated."""
    occupancy: int
    """The waves that fit on a SIMD."""
    bound: float
    """No order of these instructions takes fewer cycles."""
    conditions: Conditions
    """The memory latency and the bank conflicts that these are for."""
    stalls: list[Stall]
    """The lost cycles by cause, largest first."""
    registers: Usage
    """The registers that it uses."""
    spills: Spills
    """What did not fit into them."""
    lds_bytes: int
    """The LDS of one workgroup."""
    mix: dict[str, int]
    """How many instructions there are of each class."""
    is_by_compiler: bool
    """Whether the code is a compiler's own, and no prediction."""
    listing: list[ListingEntry]
    """The instructions, as a lone wave issues them."""

class Graph(Record):
    """The dependence DAG of one scheduling region. The region's boundary, and the edges to it, are left out."""

    function: str
    """The function's name as the input spells it, so perhaps mangled."""
    block: int
    """The number of the block, as in `bb.3`."""
    block_name: str
    """The block's label in the compiler's assembly if that is known, else `bb.3`."""
    nodes: list[GraphNode]
    """In the order that the scheduler started from, so a node's `id` is its position here."""
    edges: list[GraphEdge]
    """Ascending by `from`. Two nodes may have several between them."""

class GraphEdge(Record):
    """One dependence: LLVM's `SDep`."""

    from_: int
    """The `id` of the node that comes first."""
    to: int
    """The `id` of the node that depends on it."""
    reason: str
    """Why the one follows the other."""
    latency: int
    """The cycles that the compiler's model puts between the two."""
    register: str | None
    """The register of a data, anti or output dependence, such as `%3` or `$vgpr0`."""

class GraphNode(Record):
    """One instruction or bundle: LLVM's `SUnit`."""

    id: int
    """Its position in the region, debug instructions not counted."""
    instruction: str
    """The instruction as text."""
    class_: Class
    """What kind of instruction it is."""
    latency: int
    """In cycles of the compiler's model."""
    words: int | None
    """The 32-bit words that a memory access moves for each thread."""
    line: int | None
    """The line of the input that it comes from."""

class Graphs(Record):
    """The dependence DAGs of each function's hot loop, with all mutations applied."""

    version: int
    target: str
    """The processor, as llc's `-mcpu` names it."""
    phase: Phase
    """The phase whose scheduler was given them."""
    graphs: list[Graph]
    """One for each scheduling region, in the order of the code."""

class GroupOutcome(Record):
    """A group that asks for instructions, and its status."""

    block: int
    """The `N` of `bb.N`, as the function came in."""
    block_name: str
    """What the compiler's assembly calls that block, else `bb.N`."""
    sync: int
    """The sync id of its pipeline."""
    number: int
    """Its place in that pipeline, from 1, in the order in which the groups are to run."""
    mask: str
    """Its mask in words, such as `ds_read` or `valu|trans`."""
    size: int
    """How many instructions it asks for: a written group its size, and a strategy's group those that it got."""
    status: GroupStatus
    """What became of it."""

GroupStatus: TypeAlias = Literal["met", "unfilled", "reverted", "out-of-order", "undone-post-ra", "spare-slots"]
"""Whether the final order has a group's instructions in the group's turn."""

class GroupTally(Record):
    """How many groups have each status. It displays as `30 of 36 met, 6 undone after allocation`."""

    asked: int
    """All groups that ask for instructions; the sum of the other fields."""
    met: int
    """Those that the final order has in their turn."""
    unfilled: int
    """Those that got fewer instructions than their size."""
    reverted: int
    """Those whose region's orders were all reverted."""
    out_of_order: int
    """Those that were filled, and never put in order."""
    undone_post_ra: int
    """Those that the post-RA scheduler took out of their turn."""
    spare_slots: int
    """Those that are met apart from slots that no instruction is left for. They do not count as unmet."""

class Groups(Record):
    """The groups of some regions after one phase."""

    asked: int
    """How many ask for instructions."""
    filled: int
    """How many of those have not been left unfilled."""
    conflicts: int
    """The instructions of those filled groups that the phase's order does not meet."""

class IterationWork(Record):
    """What one wave does in an iteration of the hot loop or, without one, on the main path, before any scheduling."""

    multiply_adds: int
    """Of its matrix instructions."""
    instructions: int
    """Its instructions, without directives and copies."""

class LatencyCheck(Record):
    """A loop's estimated cycles at one memory latency."""

    memory_latency: int
    """In clocks."""
    before: float
    """As written."""
    after: float
    """With the winner."""

class LatencyPoint(Record):
    """The estimate at another memory latency."""

    memory_latency: int
    """In clocks, from a load's issue to its arrival."""
    cycles: float
    """As `Estimate::cycles`."""

class ListingEntry(Record):
    """One instruction of the hot loop's final code."""

    text: str
    """In assembly."""
    line: int | None
    """Its line in the input, if that is assembly."""
    clock: int
    """When a wave that is alone on its SIMD issues it, from the start of a steady iteration."""
    stall: Stall | None
    """The greatest cause of the time that it lost just before. Like every stall, it counts cycles, not clocks."""
    waited_for_wave: WavePlace | None
    """The wave that it waited for, if that is another."""
    waited_for: str | None
    """The instruction that it waited for, in assembly."""
    source: SourceLine | None
    """The line of the kernel that it was compiled from."""
    block_name: str
    """What the compiler's assembly calls its block, else `bb.N`."""

LoopChoice: TypeAlias = Literal["requested", "only-loop", "only-matrix-loop", "frequency", "guess", "traced"]
"""Why a loop is the hot one."""

class LoopReport(Record):
    """A natural loop of the final code."""

    number: int
    """What `--loop` calls it: its place in the function's list, from 1. A loop comes before those inside it."""
    block: int
    """The number of its header."""
    block_name: str
    """What the compiler's assembly calls its header, else `bb.N`."""
    depth: int
    """1 for an outermost loop."""
    source: SourceLine | None
    """The line of its closing branch, where the input has line tables."""
    trips: TripCount | None
    """Absent where the IR does not say, or there is no IR."""
    instructions: int
    """In all its blocks, without those of the loops inside it."""
    matrix_instructions: int
    """The matrix instructions among them."""
    chosen: LoopChoice | None
    """On the hot loop alone, why it is the one."""

class Misprediction(Record):
    """A block in which the model's order is not the compiler's."""

    phase: Phase
    """The scheduler after which the two differ. `pre-ra` includes re-entry."""
    block: str
    """The block's name."""
    is_hot: bool
    """Whether the block is in the hot loop."""

class NamedRegion(Record):
    """A scheduling region within its function."""

    block: int
    """The number of its block before allocation."""
    block_name: str
    """The block's name, as in every other command."""
    strategies_above: int
    """How many `iglp_opt`s lie above it in that block."""

class OptimalityGap(Record):
    """One contender's lengths beside the best, summed over the regions that were searched."""

    length: int
    """Of the contender's orders."""
    best: int
    """Of the best orders found."""

class Optimum(Record):
    """The search of one region. A length is the cycles that one wave takes to run it once, on an idle machine."""

    target: str
    """The name of the target."""
    block: int
    """The number of the region's block."""
    block_name: str
    """What the compiler's assembly calls that block, else `bb.N`."""
    instructions: int
    """The instructions in the region."""
    stop: SearchStop
    """Why the search stopped."""
    steps: int
    """The instructions that it tried at the end of some partial order."""
    length: int | None
    """The length of the best order found."""
    lower_bound: int | None
    """No order is shorter."""
    order: list[str]
    """The opcodes in the best order found."""
    lengths: list[int | None]
    """The length of the final order of each of the target's contenders; absent where one failed."""

Phase: TypeAlias = Literal["kernel", "pre-ra", "reentry", "allocation", "post-ra", "waits"]
"""A step on the way from input to cycles."""

class PhaseOrder(Record):
    """An order after one phase."""

    phase: Phase
    """Which phase."""
    order: str
    """One class letter for each instruction."""

class PhaseReport(Record):
    """The hot loop after one phase."""

    phase: Phase
    """Which phase."""
    order: str
    """One letter for each instruction's class, such as `M` for matrix and `R` for LDS read."""
    attempts: int
    """How many times the phase scheduled a region of the loop."""
    reverted: int
    """How many of those orders it reverted."""
    sunk: int
    """How many definitions it sank to their one use, anywhere in the function."""
    is_rolled_back: bool
    """Whether it moved those back again, since they gained no wave."""
    groups: Groups | None
    """Absent where the phase scheduled no group of the loop."""

class PipelineOrders(Record):
    """Orders as class letters, each of the classes that the request names."""

    sync: int | None
    """Absent without groups."""
    asked: str | None
    """One letter for each slot, but not for a strategy's spare ones. Absent without groups."""
    written: str
    """As the scheduler got it."""
    obtained: list[PhaseOrder]
    """After each phase."""

class PlacedDirectives(Record):
    """The directives for one place."""

    place: str
    """Where they go, in words."""
    line: int | None
    """The line of the input's IR above which they go, from 1."""
    source: SourceLine | None
    """The same in the source, where line tables tell."""
    pipeline: str
    """An `iglp_opt`, or groups in the form that `--pipeline` reads."""
    ends_region: bool
    """Whether a new `sched_barrier(0)` follows them."""

Policy: TypeAlias = Literal["cached", "none", "static"]
"""When the result of an analysis is used again."""

class RankFlip(Record):
    """A contender that beats a better-ranked one of its target at another memory latency."""

    contender: int
    """Its position in the comparison's `contenders`."""
    overtakes: int
    """That of the best-ranked one that it beats."""
    memory_latency: int
    """In clocks: where it does so most clearly."""
    against: float
    """Its cycles there over the other's."""

class Ranking(Record):
    """All contenders on one function, at one point of the grid."""

    input: str
    """The name of the input that has the function."""
    target: str | None
    """That input's own target, which its rows are for. Absent where targets were named."""
    function: str
    """The function's name, mangled."""
    short_name: str
    """The same, demangled and shortened; after the input's name, if another input has such a function too."""
    hot_loop: str | None
    """The name of the loop's first block, in the input as written on the first target. Absent without a loop."""
    point: list[str]
    """A value for each axis."""
    rows: list[ComparisonRow]
    """Fastest first, and those that failed last."""
    flips: list[RankFlip]
    """Where another memory latency within the range would rank them otherwise."""
    optima: list[Optimum]
    """On request, the exact search of each region of the hot loop, on each target."""

class RegionExplanation(Record):
    """A region with directives."""

    function: str
    """The function's name, mangled."""
    short_name: str
    """The same, demangled and shortened."""
    block: int
    """The `N` of `bb.N`."""
    block_name: str
    """What the compiler's assembly calls that block, else `bb.N`."""
    is_by_compiler: bool
    """Whether the orders are the compiler's own. Otherwise they are the model's prediction."""
    directives: str
    """Its directives in words."""
    causes: list[Cause]
    """Those of its findings, allowed ones too; empty if the directives were honoured, with or without spare slots."""
    group_tally: GroupTally
    """Its groups by status, as `run` and `compare` give them."""
    groups: list[GroupOutcome]
    """Each group that asks for instructions."""
    orders: list[PipelineOrders]
    """One for each sync id or, without groups, one for the region."""

class RejectedChange(Record):
    """A change that did not help."""

    change: str
    """In the user's own terms."""
    reason: str
    """What came of it."""

class ReleaseVerdict(Record):
    """Whether stale counts change the input's code under one release of LLVM."""

    release: int | None
    """LLVM's major version."""
    compiler: str | None
    """The compiler that was asked. Absent for the model's prediction."""
    stale_in: list[str] | None
    """The functions in which they do. Absent where there is no answer."""
    failure: str | None
    """Why there is none."""

class Report(Record):
    """The result of a run. Every cycle figure is a model's estimate."""

    input: str
    """The input's name."""
    target: str
    """The target's name."""
    compiler: str | None
    """What compiled the input, if it was IR or source: `llc 22.1.8`, say, or `Triton 3.9.0 (LLVM 24.0.0git)`."""
    llc: str | None
    """The version of that compiler's LLVM."""
    policy: Policy
    """When analyses were used again."""
    verified: bool
    """Whether the independent checker has replayed every phase."""
    calibration: Calibration | None
    """What a thread trace says of the run, if the input is one or was calibrated from one."""
    functions: list[FunctionReport]
    """In the input's order."""
    top_finding: Finding | None
    """What `diagnose` would rank first, with no cure tried."""
    reuse: list[Tally]
    """For each analysis and phase."""
    warnings: list[str]
    """What a user should know before trusting the figures."""

class Reproducer(Record):
    """An input that has a finding."""

    finding: StaleRead
    """The finding, as this input shows it."""
    confirmed_on: list[str]
    """The compilers that show the finding with it. On any other, it may pass with the fault still there."""
    before: ReproducerSize
    """The size of what it was made from."""
    after: ReproducerSize
    """Its own."""
    tries: int
    """How many cuts were tried."""
    stop: ShrinkStop | None
    """Why no more were. Absent if it was not shrunk."""
    text: str
    """A workload, IR or MIR. If the compiler confirmed the last two, they start with RUN lines."""

class ReproducerSize(Record):
    """How large an input is."""

    functions: int
    """Its functions."""
    instructions: int
    """Their instructions or, in a workload, statements."""

RowChange: TypeAlias = Literal["same", "changed", "removed", "added"]
"""What became of an instruction. One that has moved is removed in one row and added in another."""

class RowFigures(Record):
    """What one contender comes to."""

    cycles: float
    """The SIMD's, for one iteration of one wave or, without a loop, for the function."""
    clocks: float
    """The same in clocks, since a cycle is not equally long on all targets."""
    clocks_per_thread: float
    """Those over the threads in a wave, each of which does the same work on every target."""
    work: IterationWork
    """What a wave gets done in those cycles, which may differ between the points of a sweep."""
    conditions: Conditions
    """The memory latency and the bank conflicts that those are for."""
    latency_range: list[LatencyPoint]
    """`cycles` from cache hits to loaded memory. Empty where the run's latency is known, or none matters."""
    bound: float
    """The greater of the resource bound and the recurrence bound."""
    share_of_bound: float
    """`bound` over `cycles`: at 1, no order is faster."""
    matrix_use: float | None
    """The share of the cycles in which the matrix unit works."""
    registers: Usage
    """The registers that the function uses."""
    spills: Spills
    """What did not fit into them."""
    allocator: Allocator
    """Who gave it those registers."""
    is_by_compiler: bool
    """Whether the code is the compiler's own. Otherwise it is the model's prediction."""
    why_model: str | None
    """Why it is the model's, although the input has a compiler."""
    why_unsafe: str | None
    """Why it is less safe than the input as written. Such a row has no rank."""
    occupancy: int
    """The waves that fit on a SIMD."""
    waves: int
    """The waves that were simulated."""
    groups: int
    """The hot loop's groups that ask for instructions."""
    unmet_groups: int
    """Those of them that the final order does not meet."""
    group_tally: GroupTally
    """The same groups by status, as `run` and `explain` give them."""
    remarks: list[str]
    """Why the row may not show what its name promises."""
    distance: OptimalityGap | None
    """On request, its orders beside the best ones."""

class RuledOutVersion(Record):
    """A version that is faster than the winner, and may not take its place."""

    cycles: float
    """Estimated, as the winner's are."""
    reason: str
    """In words."""
    help: str | None
    """How to have it, if there is a way."""

SearchStop: TypeAlias = Literal["proven", "budget", "too-large"]
"""Why a search stopped."""

class SeedSearch(Record):
    """How a search of generated workloads went."""

    tried: int
    """How many workloads it tried."""
    found: int | None
    """The seed of the one that has a finding. Absent if the tries ran out."""

Severity: TypeAlias = Literal["note", "warning", "error"]
"""How much a finding matters. A later variant is graver."""

ShrinkStop: TypeAlias = Literal["minimal", "budget", "interrupted"]
"""Why shrinking ended."""

SimulationStop: TypeAlias = Literal["period", "budget", "end"]
"""Why a simulation stopped."""

Solver: TypeAlias = Literal["greedy", "exact"]
"""How instructions are assigned to groups."""

class SourceLine(Record):
    """A line of the program that the kernel was compiled from."""

    file: str
    """As the debug information names it."""
    line: int
    """From 1."""

class Spills(Record):
    """Instructions that move registers to and from spill slots."""

    stores: int
    """Those that write a slot."""
    reloads: int
    """Those that read one."""
    hot_stores: int
    """The stores among them that lie in the hot loop."""
    hot_reloads: int
    """The reloads among them that lie in the hot loop."""
    bytes: int
    """The size of all the slots, for one lane of a wave."""

class StaleRead(Record):
    """A region whose code was changed by counts other than its own."""

    kind: StaleReadKind
    """How it came by them."""
    function: str
    """The function whose code changed."""
    between_functions: bool
    """Whether it takes another function to show it."""
    region: NamedRegion
    """The region that read the counts."""
    phase: Phase
    """The first phase in which they changed its order."""
    analysis: str
    """The analysis that the counts are from."""
    stale: dict[str, int]
    """What the region was given. A count that is missing is zero."""
    right: dict[str, int]
    """What it would otherwise have been given."""
    writer: CountsWriter | None
    """Who last wrote the stale counts. Absent where they were lost or recomputed."""
    moved: FirstMoved
    """The first instruction of the final code that is not where it would be."""
    right_cycles: float
    """Of one iteration of the function's hottest loop, with the right counts."""
    stale_cycles: float
    """The same with the stale ones."""
    llc: CompilerVerdict | None
    """Whether the compiler shows it, if it was asked."""

StaleReadKind: TypeAlias = Literal[
    "leaked-counts",
    "stale-after-allocation",
    "two-regions",
    "reentry",
    "lost-on-resume",
    "recomputed",
]
"""A way in which carried state changes code."""

class Stall(Record):
    """Cycles lost to one cause."""

    cause: StallCause
    """Why they were lost."""
    resource: str | None
    """The counter, the distance, the busy unit, or the unit that was producing the operand."""
    cycles: float
    """How many were lost."""

StallCause: TypeAlias = Literal[
    "counter",
    "operand",
    "unit",
    "queue",
    "wait-states",
    "barrier",
    "other-wave",
    "branch",
    "decoder",
    "drain",
    "distance",
    "in-flight",
]
"""Why an instruction could not issue."""

class StalledInstruction(Record):
    """What one instruction loses to one cause."""

    instruction: int
    """Its id in the function."""
    opcode: str
    """Its opcode's name."""
    cause: StallCause
    """Why they were lost."""
    resource: str | None
    """The counter, the distance, the busy unit, or the unit that was producing the operand."""
    cycles: float
    """How many were lost."""
    waited_for: int | None
    """The instruction whose result or unit it waited for."""
    waited_for_opcode: str | None
    """That instruction's opcode."""
    waited_for_wave: WavePlace | None
    """The wave that issued it, unless that is the stalled one. Of several, the one that cost most."""

class StockChoice(Record):
    """What an author can have without a search."""

    name: str
    """`no groups`, an `iglp_opt`, or attributes as IR spells them."""
    figures: TuneFigures | None
    """Absent where it does not compile."""
    admitted: bool
    """Whether it is as safe as the input, its occupancy and spills are allowed, and a gain holds in other runs."""
    reason: str | None
    """Why it is not admitted, or the error where it does not compile."""
    was_skipped: bool
    """Whether its figures are only predicted, as they are far from the best and the compiler would take long."""

class SuiteCase(Record):
    """Where a contender has a regression or a failure."""

    name: str
    """The function's short name, with the point of a sweep; or the name of an input that failed as a whole."""
    ranking: int | None
    """A position in the comparison's `rankings`. Absent for such an input."""
    against_reference: float | None
    """Of a regression."""
    error: str | None
    """Of a failure."""

class SweepAxis(Record):
    """One thing that a sweep varies."""

    key: str
    """A parameter of the workload's generators, or the dotted key of one of the target's figures."""
    values: list[str]
    """YAML values, in the user's order."""

class Tally(Record):
    """One line of the reuse report."""

    analysis: str
    phase: Phase
    computed: int
    reused: int
    stale: int
    """How many of those were another region's, or another pair's."""
    work_done: int
    work_saved: int

class Throughput(Record):
    """The main figures of an `Estimate`, for some number of waves."""

    waves: int
    """The waves that were simulated."""
    cycles: float
    """The SIMD's cycles for each iteration that one of its waves completes."""
    matrix_use: float | None
    """The share of them in which the matrix unit works, from 0 to 1; absent without matrix instructions."""
    stop: SimulationStop
    """Why the simulation ended."""

class TimelineEntry(Record):
    """One instruction of one wave. Times are cycles from the start of the timeline."""

    instruction: int
    """Its id in the function."""
    wave: int
    """The wave of the first SIMD that issued it, from 0."""
    unit: str | None
    """The unit that ran it; waits and nops have none."""
    issue: int
    """When it left the wave or the decoder."""
    start: int
    """When its unit took it."""
    release: int
    """When it let go of the unit."""
    end: int
    """When its result was ready."""
    stall: Stall | None
    """The cycles that it lost just before `issue`."""
    waited_for: int | None
    """The instruction whose result or unit it waited for."""
    waited_for_wave: WavePlace | None
    """The wave that issued it, unless that is the stalled one."""

class TraceComparison(Record):
    """One iteration of one wave, as a thread trace measured it and as the model has it. All times are in clocks."""

    waves: int
    """The waves that the model ran on each SIMD."""
    measured: float
    """The sum over the instructions."""
    modelled: float
    """The same, estimated."""
    instructions: list[ComparedInstruction]
    """The largest differences first."""

class TriedAdvice(Record):
    """What comes of following a piece of advice. Cycles are a model's estimates, for one iteration of the hot loop."""

    change: str
    """What was changed, in a few words."""
    is_by_compiler: bool
    """Whether the code is the compiler's own. Otherwise it is the model's prediction."""
    group_tally: GroupTally
    """The statuses of the groups in the finding's blocks."""
    cycles_before: float
    """Without the change, at the run's waves."""
    cycles: float
    """With it."""
    occupancy_before: int
    """Waves per SIMD, without the change."""
    occupancy: int
    """With it."""
    cycles_at_occupancy_before: float
    """Without the change, with as many waves as fit."""
    cycles_at_occupancy: float
    """With it, and with as many waves as fit then."""
    objection: str | None
    """Why the advice is not given, where it is not."""

class TripCount(Record):
    """How many times a loop's header runs for each entry to the loop."""

    kind: Literal["exact", "at-most", "expected"]
    count: int

class TuneFigures(Record):
    """One version of a function."""

    cycles: float
    """Estimated."""
    occupancy: int
    """Waves per SIMD."""
    registers: Usage
    """The registers that it names."""
    spills: Spills
    """Its spills."""
    stalls: list[Stall]
    """The lost cycles by cause, largest first."""
    stop: SimulationStop
    """Why the simulation ended."""
    order: str
    """The hot loop's final order, with one letter for each instruction's class."""

class TuneReport(Record):
    """The result of a search. Every cycle figure is a model's estimate."""

    input: str
    """The input's name."""
    target: str
    """The target's name."""
    compiler: str | None
    """The compiler whose assembly every figure is of, such as `llc 22.1.8`. Absent where they are of predicted code."""
    llc: str | None
    """The version of that compiler's LLVM."""
    seed: int
    """The seed of the search."""
    budget: int
    """The work that it was given for each loop."""
    interrupted: bool
    """Whether it was stopped before it had spent that."""
    functions: list[TunedFunction]
    """In the input's order."""

TuneStop: TypeAlias = Literal["budget", "interrupted", "nothing-to-order", "near-bound"]
"""Why the search for one function's directives ended."""

TuneWinner: TypeAlias = Literal["input", "stock", "search", "attributes"]
"""Where a function's directives come from."""

class TunedAttribute(Record):
    """A string attribute of a function in IR."""

    key: str
    """Such as `amdgpu-waves-per-eu`."""
    value: str
    """Such as `2,2`."""

class TunedFunction(Record):
    """The result for one loop of a function: the hottest, or one of its `other_loops`."""

    name: str
    """Its mangled name."""
    is_loop: bool
    """Whether the cycles are those of one iteration of a loop."""
    loop_name: str | None
    """What the assembly of the input calls that loop's first block."""
    waves: int
    """The waves that shared the simulated SIMD."""
    conditions: Conditions
    """The memory latency and the bank conflicts that the cycles are for."""
    winner: TuneWinner
    """Where its directives come from."""
    before: TuneFigures
    """As written."""
    after: TuneFigures
    """With the winner's directives."""
    is_within_error: bool
    """Whether there is a gain, but so small a one that it may not show on a GPU."""
    latency_range: list[LatencyCheck]
    """The cycles of both over the range of memory latency. Empty where the run's latency is known."""
    ruled_out: list[RuledOutVersion]
    """For each reason but safety, the fastest version that beats the winner and is ruled out by it."""
    patched_cycles: float | None
    """The cycles of the source with the new lines in it, where that was compiled."""
    stock: list[StockChoice]
    """Without groups, and under each `iglp_opt`."""
    stock_winner: str | None
    """The stock choice that the search's winner comes to, apart from its place and the barriers that it deletes."""
    deletes_barriers: bool
    """Whether the winner deletes a `sched_barrier`."""
    unmet: str | None
    """Where a stock choice wins although the compiler does not obey it, what `explain` finds."""
    attribute_choices: list[StockChoice]
    """With other attributes, and the directives as written."""
    attributes: list[TunedAttribute]
    """Those that the winner sets."""
    bound: float
    """No order of the instructions takes fewer cycles."""
    bound_by: str
    """The unit that sets the bound, or `dependences`."""
    old_directives: str
    """What becomes of the directives that it had."""
    old_lines: list[SourceLine]
    """The lines of the source with those that go, where line tables tell."""
    directives: list[PlacedDirectives]
    """The new ones."""
    source_caveats: list[str]
    """Why the same edit of the source might give other code than the IR that was tried."""
    stop: TuneStop
    """Why the search ended."""
    orders: int
    """How many orders the planner timed."""
    candidates: int
    """How many candidates were predicted."""
    compiles: int
    """How many went through the compiler."""
    unsafe_finalists: list[str]
    """For each of the search's finalists that the safety checks ruled out, what they found."""
    failed_finalists: list[str]
    """For each finalist that did not compile, the error."""
    other_loops: list[TunedFunction]
    """The function's other loops that matter, each tuned after those before it."""

class UnitUse(Record):
    """The work of one kind of unit."""

    name: str
    """Its name in the target."""
    busy: float
    """The cycles for which it is held, by all SIMDs that share it, averaged over the units of its kind."""
    share: float
    """`busy` over all cycles, from 0 to 1."""

class Usage(Record):
    """Registers in use, by kind of file."""

    scalar: int
    """SGPRs, without the special ones such as VCC."""
    vector: int
    """VGPRs, with those values that may live in either vector file."""
    accumulator: int
    """AGPRs."""

class WavePlace(Record):
    """A wave of the compute unit."""

    simd: int
    """Its SIMD, from 0."""
    wave: int
    """Its place among that SIMD's waves, from 0 for the oldest."""
