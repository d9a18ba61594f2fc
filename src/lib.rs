//! Predicts how LLVM 22 schedules a GPU kernel, and estimates what that order costs.
//!
//! Open an [`Input`], choose [`Options`], and [`run`] gives a [`Report`]:
//!
//! ```
//! use schedlab::{Input, Opening, Options, Strategy};
//!
//! let input = Input::open("analyses/recurrence", &Opening::default())?;
//! let mut options = Options::default();
//! options.strategy = Some(Strategy::parse_line("vmem_read:1 valu:2")?);
//!
//! let report = schedlab::run(&input, &options)?;
//! assert_eq!(report.target, "gfx942");
//! assert!(report.functions[0].cycles > 0.0);
//! # Ok::<(), schedlab::Diagnostic>(())
//! ```
//!
//! Every cycle figure is a model's estimate. Nothing here needs a GPU, and only source, IR and code objects need
//! a compiler, which [`Opening::compiler`] names. [`Input::from_text`] takes a kernel that is in no file.
//!
//! | Function | Gives |
//! |---|---|
//! | [`run`] | registers, loops, groups, stalls and cycles |
//! | [`diagnose()`] | why a loop is slow or wrong, and a cure |
//! | [`diff()`] | two versions of a kernel, side by side |
//! | [`dependence_graphs`] | the DAGs that a scheduler is given |
//! | [`explain()`] | why each directive is obeyed or not |
//! | [`compare()`] | a ranking of strategies, solvers and targets |
//! | [`compare_suite`] | the same on many inputs, with each contender's geometric mean |
//! | [`apply`] | a strategy as directives for the compiler |
//! | [`tune()`] | better directives |
//! | [`reentry`] | the code that depends on IGLP's carried state |
//! | [`html`], [`generate`] | the commands' pages; workloads as YAML, IR and MIR |
//!
//! Each result serialises as its command's JSON. A [`Progress`] watches a long call and may cancel it, and
//! [`Diagnostic::kind`] tells errors apart.

#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "some views serve the command line alone"))]

mod alias;
mod analysis;
mod asm;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod compile;
mod compiler;
mod correspondence;
mod dag;
mod diagnostic;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzz;
mod graph;
mod hazard;
mod iglp;
mod ir;
mod kernel;
mod lab;
mod liveness;
mod lower;
mod mir;
mod profile;
mod program;
mod progress;
mod regalloc;
mod report;
mod reuse;
mod safety;
mod sched;
mod sim;
mod target;
mod thread_trace;
mod threads;
mod waits;
mod workload;
mod yaml;

use self::compare::{CompareOptions, Comparison};
use self::diagnose::{DiagnoseOptions, Diagnosis};
use self::diff::{DiffOptions, DiffReport};
use self::explain::{ExplainOptions, ExplainReport};
use self::tune::{TuneOptions, TuneOutput};

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::{main, main_with};
pub use compile::{
    Allocator, Calibration, ConditionSource, Conditions, GroupOutcome, GroupStatus, GroupTally, Input, Misprediction,
    Opening, Options, PhaseGroups,
};
pub use dag::DepKind;
pub use diagnostic::{Diagnostic, ErrorKind};
pub use iglp::{Solver, Strategy};
pub use lab::Severity;
pub use lab::carried_state::reentry;
#[doc(hidden)]
pub use lab::phase_timers;
pub use program::{LoopChoice, SourceLine, TripCount, Usage};
pub use progress::Progress;
pub use regalloc::Spills;
pub use report::{
    AppliedStrategy, ComparedInstruction, FunctionReport, ListingEntry, LoopReport, PhaseReport, Report, Throughput,
    TraceComparison,
};
pub use report::{DependenceGraph, DependenceGraphs, GraphEdge, GraphNode, dependence_graphs};
pub use reuse::{Phase, Policy};
pub use sim::{
    Estimate, LatencyPoint, SimulationStop, Stall, StallCause, StalledInstruction, TimelineEntry, UnitUse, WavePlace,
};
pub use target::Class;

/// The pages that `--format html` writes.
pub mod html {
    pub use crate::report::html::{compare, diff, explain_input as explain, reentry, run_input as run};
}

/// Workloads as text, as `schedlab gen` writes them.
pub mod generate {
    pub use crate::compile::export::{large, llvm_ir, mir, statements, yaml};
    pub use crate::workload::builtin_names;
}

/// The options and results of [`diagnose()`].
pub mod diagnose {
    pub use crate::lab::diagnose::{
        Cost, Culprit, Cure, DiagnoseOptions, DiagnosedFunction, Diagnosis, Finding, FindingCause, FindingInstruction,
        RejectedChange,
    };
}

/// The options and results of [`diff()`].
pub mod diff {
    pub use crate::report::diff::{
        AlignedRow, DiffOptions, DiffReport, DiffedInput, FunctionDiff, FunctionVersion, RowChange,
    };
}

/// The options and results of [`explain()`].
pub mod explain {
    pub use crate::lab::{Cause, CitedInstruction, DirectiveFinding, ExplainOptions, TriedAdvice};
    pub use crate::report::{ExplainReport, PhaseOrder, PipelineOrders, RegionExplanation};
}

/// The options and results of [`compare()`].
pub mod compare {
    pub use crate::lab::{
        CompareOptions, Comparison, ComparisonRow, Contender, ContenderSummary, IterationWork, OptimalityGap, Optimum,
        RankFlip, Ranking, RowFigures, SearchStop, SuiteCase, SweepAxis,
    };
}

/// The options and results of [`tune()`].
pub mod tune {
    pub use crate::lab::tune::{TuneForm, TuneOptions, TuneStop};
    pub use crate::report::{
        LatencyCheck, PlacedDirectives, RuledOutVersion, StockChoice, TuneFigures, TuneOutput, TuneReport, TuneWinner,
        TunedAttribute, TunedFunction,
    };
}

/// The options and results of [`reentry`], which finds code that depends on IGLP's carried state.
pub mod carried_state {
    pub use crate::lab::carried_state::{
        CarriedStateReport, CompilerConfirmation, CompilerVerdict, CountsWriter, FirstMoved, FunctionEffect,
        FunctionOrder, FunctionOrders, NamedRegion, ReentryOptions, ReleaseVerdict, Reproducer, ReproducerFormat,
        ReproducerSize, SeedSearch, ShrinkStop, StaleRead, StaleReadKind, search,
    };
}

/// Takes every function of an input through all phases, as `schedlab run` does.
///
/// The same input and options give the same report on any number of threads.
///
/// # Errors
///
/// If the input is past a limit, cannot be lowered or allocated on its target, or fails [`Options::verify`].
pub fn run(input: &Input, options: &Options) -> Result<Report, Diagnostic> {
    run_with_progress(input, options, &())
}

/// [`run`], with a step of `progress` for each function.
///
/// # Errors
///
/// As [`run`], and if `progress` cancels the call.
pub fn run_with_progress(input: &Input, options: &Options, progress: &dyn Progress) -> Result<Report, Diagnostic> {
    report::with_outcome(input, options, progress, |input, options, outcome, top_finding| {
        Ok(Report { top_finding: top_finding.cloned(), ..Report::new(input, options, outcome) })
    })
}

/// Says why a kernel is wrong or its hot loop slow, and which change cures it, as `schedlab diagnose` does.
///
/// ```
/// use schedlab::diagnose::{DiagnoseOptions, FindingCause};
/// use schedlab::{Input, Opening};
///
/// let code = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\n ds_read_b32 v1, v0\n v_mov_b32 v2, v1\n s_endpgm\n";
/// let input = Input::from_text("k.s", code, &Opening::default())?;
/// let diagnosis = schedlab::diagnose(&input, &DiagnoseOptions::default(), &())?;
/// assert_eq!(diagnosis.findings[0].cause, FindingCause::UseBeforeWait);
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// As [`run`], and if the target is NVIDIA's or `progress` cancels the call. A change that does not compile is only
/// rejected.
pub fn diagnose(input: &Input, options: &DiagnoseOptions, progress: &dyn Progress) -> Result<Diagnosis, Diagnostic> {
    lab::diagnose::diagnose(input, options, progress).map(|(diagnosis, _)| diagnosis)
}

/// Sets two versions of a kernel side by side, as `schedlab diff` does.
///
/// ```
/// use schedlab::diff::DiffOptions;
/// use schedlab::{Input, Opening};
///
/// let old = Input::open("km_kn_mn", &Opening::default())?;
/// let mut opening = Opening::default();
/// opening.llvm_flags.push("-enable-misched=0".to_owned());
/// let new = Input::open("km_kn_mn", &opening)?;
///
/// let report = schedlab::diff(&old, &new, &DiffOptions::default(), &())?;
/// assert_ne!(report.functions[0].before.listing, report.functions[0].after.listing);
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// As [`run`], and if the two have no function in common or `progress` cancels the call.
pub fn diff(
    old: &Input,
    new: &Input,
    options: &DiffOptions,
    progress: &dyn Progress,
) -> Result<DiffReport, Diagnostic> {
    report::diff::diff(old, new, options, progress).map(|(report, _)| report)
}

/// Searches for the directives that give each hot loop its fewest cycles, as `schedlab tune` does.
///
/// Once `progress` cancels it, it compiles the best candidates so far and reports that it was interrupted.
///
/// ```
/// use schedlab::tune::TuneOptions;
/// use schedlab::{Input, Opening};
///
/// let workload = "{version: 1, functions: [{name: gemm, gemm: {layout: mk_nk_mn, tile: 128x128}}]}";
/// let input = Input::from_text("gemm.yaml", workload, &Opening::default())?;
/// let mut options = TuneOptions::default();
/// options.budget = 1;
/// options.waves = 1;
///
/// let tuned = schedlab::tune(&input, &options, &())?;
/// let function = &tuned.report.functions[0];
/// assert!(function.after.cycles < function.before.cycles);
/// assert!(tuned.hip.contains("__builtin_amdgcn_sched_group_barrier"));
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// If the input is assembly or bitcode, or does not compile. A candidate that does not compile is a warning.
pub fn tune(input: &Input, options: &TuneOptions, progress: &dyn Progress) -> Result<TuneOutput, Diagnostic> {
    let tuning = lab::tune::tune(input, options, progress)?;
    Ok(TuneOutput::new(input, options, tuning))
}

/// Says whether each scheduling directive is obeyed, and why not, as `schedlab explain` does.
///
/// ```
/// use schedlab::explain::{Cause, ExplainOptions};
/// use schedlab::{Input, Opening};
///
/// let input = Input::open("mk_nk_mn", &Opening::default())?;
/// let report = schedlab::explain(&input, &ExplainOptions::default(), &())?;
/// assert!(report.regions[0].group_tally.undone_post_ra > 0);
/// assert_eq!(report.findings[0].cause, Cause::UndonePostRa);
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// As [`run`], and if the input is assembly or `progress` cancels the call.
pub fn explain(input: &Input, options: &ExplainOptions, progress: &dyn Progress) -> Result<ExplainReport, Diagnostic> {
    Ok(ExplainReport::new(input, &lab::explain(input, options, progress)?))
}

/// Compiles an input in many ways and ranks them by estimated cycles, as `schedlab compare` does.
///
/// ```
/// use schedlab::compare::CompareOptions;
/// use schedlab::{Input, Opening, Strategy};
///
/// let input = Input::open("km_kn_mn", &Opening::default())?;
/// let mut options = CompareOptions::default();
/// options.strategies = Some(vec![Strategy::load("0")?]);
///
/// let comparison = schedlab::compare(&input, &options, &())?;
/// let fastest = &comparison.rankings[0].rows[0];
/// assert!(!comparison.contenders[fastest.contender].is_reference);
/// assert!(fastest.against_reference < Some(1.0));
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// If the options are faulty, the input is assembly, every row fails, or `progress` cancels the call. Otherwise a row
/// that fails has its own error.
pub fn compare(input: &Input, options: &CompareOptions, progress: &dyn Progress) -> Result<Comparison, Diagnostic> {
    lab::compare(input, options, progress).map(|(comparison, _)| comparison)
}

/// [`compare()`] on each of several inputs, as one comparison whose summary is over all.
///
/// # Errors
///
/// If every input fails, or `progress` cancels the call. Otherwise an input that fails is among each contender's
/// failures.
pub fn compare_suite(
    inputs: &[Input],
    options: &CompareOptions,
    progress: &dyn Progress,
) -> Result<Comparison, Diagnostic> {
    let mut results = lab::SuiteResults::default();
    for input in inputs {
        results.add(&input.name, compare(input, options, progress))?;
    }
    results.finish()
}

/// Writes a strategy into an input as directives that ask the compiler for its order, as `schedlab apply` does.
///
/// ```
/// use schedlab::{Input, Opening, Strategy};
///
/// let input = Input::open("mk_nk_mn", &Opening::default())?;
/// let applied = schedlab::apply(&input, &Strategy::load("ck-gemm")?)?;
/// assert!(applied.code.contains("SCHED_GROUP_BARRIER") && !applied.code.contains("IGLP_OPT"));
/// assert!(applied.hip.contains("__builtin_amdgcn_sched_group_barrier"));
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// If the input is assembly or a graph, is not for an AMD GPU, or its compiler does not bring the directives to the
/// hot loop.
pub fn apply(input: &Input, strategy: &Strategy) -> Result<AppliedStrategy, Diagnostic> {
    AppliedStrategy::new(&lab::apply(input, strategy, &Options::default())?)
}
