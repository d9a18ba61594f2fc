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
//! Every cycle figure is a model's estimate. Nothing here needs a GPU, and only LLVM IR needs an installed llc.
//!
//! A [`Report`] has each function's registers, loops, groups and stalls as typed values. Serialised, it is all that `schedlab run --format json` prints.
//! The experiments, such as `explain` and `tune`, are commands only.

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
#[cfg(test)]
mod fuzz;
mod hazard;
mod iglp;
mod ir;
mod kernel;
mod lab;
mod liveness;
mod llc;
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
mod waits;
mod workload;
mod yaml;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use compile::{
    Allocator, GroupOutcome, GroupStatus, GroupTally, Input, Misprediction, Opening, Options, PhaseGroups,
};
pub use dag::DepKind;
pub use diagnostic::{Diagnostic, ErrorKind};
pub use iglp::{Solver, Strategy};
pub use lab::carried_state::reentry;
#[doc(hidden)]
pub use lab::phase_timers;
pub use program::{LoopChoice, SourceLine, TripCount, Usage};
pub use lab::tune::{TuneOptions, TuneStop};
pub use progress::Progress;
pub use regalloc::Spills;
pub use report::{DependenceGraph, DependenceGraphs, GraphEdge, GraphNode, dependence_graphs};
pub use report::{FunctionReport, ListingEntry, LoopReport, PhaseReport, Report, Throughput};
pub use report::{PlacedDirectives, StockChoice, TuneFigures, TuneOutput, TuneReport, TuneWinner, TunedFunction};
pub use reuse::{Phase, Policy};
pub use sim::{Estimate, SimulationStop, Stall, StallCause, StalledInstruction, TimelineEntry, UnitUse};
pub use target::Class;

/// The options and results of [`reentry`], which finds code that depends on IGLP's carried state.
pub mod carried_state {
    pub use crate::lab::carried_state::{
        CarriedStateReport, CompilerConfirmation, CompilerVerdict, CountsWriter, FirstMoved, FunctionEffect,
        FunctionOrder, FunctionOrders, NamedRegion, ReentryOptions, Reproducer, ReproducerFormat, ReproducerSize,
        SeedSearch, ShrinkStop, StaleRead, StaleReadKind, search,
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
    let mut outcome = compile::run(input, options)?;
    lab::note_stale_analyses(input, options, &mut outcome)?;
    Ok(Report::new(input, options, &outcome))
}

/// Searches for the directives that give each hot loop its fewest cycles, as `schedlab tune` does.
///
/// Once `progress` cancels it, it compiles the best candidates so far and reports that it was interrupted.
///
/// ```
/// use schedlab::{Input, Opening, TuneOptions};
///
/// let workload = "{version: 1, functions: [{name: gemm, gemm: {layout: km_kn_mn, tile: 128x64}}]}";
/// let input = Input::from_text("gemm.yaml", workload, &Opening::default())?;
/// let mut options = TuneOptions::default();
/// options.budget = 1;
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
