"""One function for each command."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar

from . import results
from ._inputs import Input, Opening, Scheduling, StrPath, as_name, describe, describe_opening, split_scheduling
from ._outputs import (
    CompareOutput,
    DiagnoseOutput,
    DiffOutput,
    ExplainOutput,
    GraphOutput,
    ReentryOutput,
    RunOutput,
    TuneOutput,
)
from ._progress import Progress
from ._requests import execute, to_json, wrap

if TYPE_CHECKING:
    from typing_extensions import Unpack

Item = TypeVar("Item")


def run(
    input: Input,
    *,
    waves: int | None = None,
    listing: bool = False,
    progress: Progress = None,
    **keywords: Unpack[Scheduling],
) -> RunOutput:
    """Takes a kernel through every phase, and estimates its cycles.

    `waves` share the simulated SIMD: by default a trace's, else one. `listing` adds the hot loop's instructions.
    """
    opening, scheduling = split_scheduling(keywords)
    arguments = {"input": describe(input, opening), "scheduling": scheduling, "waves": waves, "listing": listing}
    return wrap(RunOutput, execute("run", arguments, progress))


def dependence_graphs(
    input: Input, *, phase: Literal["pre-ra", "post-ra"] = "pre-ra", **keywords: Unpack[Scheduling]
) -> GraphOutput:
    """The graph of each region of each hot loop, as the scheduler of `phase` is given it."""
    opening, scheduling = split_scheduling(keywords)
    arguments = {"input": describe(input, opening), "scheduling": scheduling, "phase": phase}
    return wrap(GraphOutput, execute("graphs", arguments, progress=False))


def explain(
    input: Input,
    *,
    try_advice: bool = True,
    allow: Sequence[results.Cause] = (),
    progress: Progress = None,
    **keywords: Unpack[Scheduling],
) -> ExplainOutput:
    """Says whether the compiler obeys a kernel's scheduling directives, and why not.

    The findings of the causes in `allow` are only notes.
    """
    opening, scheduling = split_scheduling(keywords)
    arguments = {"input": describe(input, opening), "scheduling": scheduling, "try_advice": try_advice, "allow": allow}
    return wrap(ExplainOutput, execute("explain", arguments, progress))


def diagnose(
    input: Input,
    *,
    waves: int | None = None,
    try_cures: bool = True,
    deny: Sequence[results.FindingCause] = (),
    allow: Sequence[results.FindingCause] = (),
    progress: Progress = None,
    **opening: Unpack[Opening],
) -> DiagnoseOutput:
    """Says why a kernel is wrong or its hot loop slow, and which change cures it.

    Without `waves`, each version has its own occupancy. The findings of the causes in `deny` are errors, and of those
    in `allow` notes.
    """
    arguments = {
        "input": describe(input, opening),
        "waves": waves,
        "try_cures": try_cures,
        "deny": deny,
        "allow": allow,
    }
    return wrap(DiagnoseOutput, execute("diagnose", arguments, progress))


def diff(
    old: Input,
    new: Input,
    *,
    waves: int | None = None,
    tolerance: float | None = None,
    work: float | None = None,
    old_opening: Opening | None = None,
    new_opening: Opening | None = None,
    progress: Progress = None,
    **opening: Unpack[Opening],
) -> DiffOutput:
    """Sets two versions of a kernel side by side.

    `tolerance` is the slowdown that is not yet one: 0.01 for 1%. `work` says how many times as much an iteration of
    the new version does, where the code does not show it. `old_opening` and `new_opening` hold keywords for one
    version alone.
    """
    arguments = {
        "old": describe(old, {**opening, **(old_opening or {})}),
        "new": describe(new, {**opening, **(new_opening or {})}),
        "waves": waves,
        "tolerance": tolerance,
        "work": work,
    }
    return wrap(DiffOutput, execute("diff", arguments, progress))


def compare(
    input: Input,
    *more_inputs: Input,
    strategies: Sequence[int | StrPath] = (),
    pipelines: Sequence[str] = (),
    targets: Sequence[StrPath] = (),
    releases: Sequence[int | StrPath] = (),
    schedulers: Sequence[str] = (),
    solvers: Sequence[results.Solver] = ("greedy",),
    post_ra: Sequence[bool] = (True,),
    occupancies: Sequence[int] = (),
    sweep: Mapping[str, Iterable[object]] | None = None,
    optimal: int | None = None,
    waves: int | None = None,
    verify: bool = False,
    progress: Progress = None,
    **opening: Unpack[Opening],
) -> CompareOutput:
    """Ranks every combination of these choices by estimated cycles, against no directives, on each input.

    Without `strategies` or `pipelines`, it takes every built-in strategy. `sweep` gives the values of a workload's
    parameters or a target's figures. `optimal` is the steps of a search for each small region's best order.
    """
    arguments = {
        "inputs": [describe(one, opening) for one in [input, *more_inputs]],
        "strategies": each(as_name, strategies),
        "pipelines": pipelines,
        "targets": targets,
        "releases": each(as_name, releases),
        "schedulers": schedulers,
        "solvers": solvers,
        "post_ra": post_ra,
        "occupancies": occupancies,
        "sweep": [(key, ",".join(each(as_yaml, values))) for key, values in (sweep or {}).items()],
        "optimal": optimal,
        "waves": waves,
        "verify": verify,
    }
    return wrap(CompareOutput, execute("compare", arguments, progress))


def tune(
    input: Input,
    *,
    budget: int | None = None,
    seed: int = 0,
    min_occupancy: int | None = None,
    allow_spills: bool = False,
    also_attributes: bool = False,
    form: Literal["ir", "lines", "patch"] = "ir",
    least_gain: float = 0,
    most_trials: int | None = None,
    avoid_carried_state: bool = False,
    waves: int | None = None,
    should_stop: Callable[[], bool] | None = None,
    progress: Progress = None,
    **opening: Unpack[Opening],
) -> TuneOutput:
    """Searches for the directives that give each loop that matters its fewest cycles.

    `budget` is the work for each loop, and `most_trials` bounds the candidates that are compiled for it.
    `also_attributes` searches the function's attributes too. `form` says how the result is going to be used: as IR, as
    lines to paste, or as a patch. A change must save the share `least_gain` of the cycles. `avoid_carried_state`
    leaves out each `iglp_opt` whose counts LLVM keeps in statics. Once `should_stop` returns true, the search ends, and
    the result is the best so far.
    """
    arguments = {
        "input": describe(input, opening),
        "budget": budget,
        "seed": seed,
        "min_occupancy": min_occupancy,
        "allow_spills": allow_spills,
        "also_attributes": also_attributes,
        "form": form,
        "least_gain": least_gain,
        "most_trials": most_trials,
        "avoid_carried_state": avoid_carried_state,
        "waves": waves,
    }
    return wrap(TuneOutput, execute("tune", arguments, progress, should_stop))


def reentry(
    *inputs: Input,
    search: bool = False,
    kinds: Sequence[results.StaleReadKind] | None = None,
    orders: int | None = None,
    seed: int = 0,
    confirm: bool = False,
    other_compilers: Sequence[StrPath] = (),
    releases: bool = False,
    reproducer: Literal["workload", "ir", "mir"] | None = None,
    shrink: bool = False,
    budget: int | None = None,
    progress: Progress = None,
    **keywords: Unpack[Scheduling],
) -> ReentryOutput:
    """Finds code that depends on the state which IGLP carries from one region or function to the next.

    The inputs are in the order that one process would compile them. `search` generates workloads instead, until one
    has a finding. `confirm` puts each finding to the compiler, and `shrink` cuts the first one's reproducer down.
    """
    if search == bool(inputs):
        raise TypeError("give either inputs or search=True")
    opening, scheduling = split_scheduling(keywords)
    # A function is in one of the inputs, and need not be in each.
    functions = opening.pop("functions", ())
    arguments = {
        "inputs": [describe(input, opening) for input in inputs],
        "opening": describe_opening(opening) if search else {},
        "scheduling": scheduling,
        "kinds": kinds,
        "functions": functions,
        "orders": orders,
        "seed": seed,
        "confirm": confirm,
        "other_compilers": other_compilers,
        "releases": releases,
        "reproducer": reproducer,
        "shrink": shrink,
        "budget": budget,
    }
    return wrap(ReentryOutput, execute("reentry", arguments, progress))


def each(convert: Callable[[object], Item], values: Iterable[object]) -> list[Item]:
    # Its letters would be taken for the values.
    if isinstance(values, str):
        raise TypeError(f"a list is wanted, not the string {values!r}")
    return [convert(value) for value in values]


def as_yaml(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
