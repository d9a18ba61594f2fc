//! What `tune` reports.

use schemars::JsonSchema;
use serde::Serialize;

use super::tune_versions::{RuledOutVersion, StockChoice, TuneFigures};
use super::tuned_source::{self, old_directives, old_lines, place, stock_name};
use crate::compile::{Conditions, Input};
use crate::diagnostic::Diagnostic;
use crate::lab::source_lines::SourceLanguage;
use crate::lab::tune::{
    AttributeSetting, FunctionTuning, LoopTuning, MODEL_ERROR, Objection, OtherRun, ProposalKind, TuneOptions,
    TuneStop, Tuning, Verdict,
};
use crate::program::SourceLine;

/// What a search has found, and the new directives in each form that can be kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TuneOutput {
    /// Serialised, it is what `schedlab tune --format json` prints.
    pub report: TuneReport,
    /// The input's IR with only its directives and the tuned attributes changed. Absent unless the input is source or IR for an AMD GPU.
    pub ir: Option<String>,
    /// Lines to paste into HIP C++.
    pub hip: String,
    /// Lines to paste into a FlyDSL kernel.
    pub flydsl: String,
    /// A unified diff of the source, none unless the options ask for one and something beats the input, or why the
    /// winner has no such form.
    pub patch: Result<Option<String>, Diagnostic>,
    /// What the compiler made of `ir`.
    pub assembly: Option<String>,
    /// A strategy file for the first function, none if nothing beats the input, or why the winner has no such form.
    pub strategy_file: Result<Option<String>, Diagnostic>,
    /// The input's own, and one for each way in which a candidate failed to compile.
    pub warnings: Vec<Diagnostic>,
}

/// The result of a search. Every cycle figure is a model's estimate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TuneReport {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// The compiler whose assembly every figure is of, such as `llc 22.1.8`. Absent where they are of predicted code.
    pub compiler: Option<String>,
    /// The version of that compiler's LLVM.
    pub llc: Option<String>,
    /// The seed of the search.
    pub seed: u64,
    /// The work that it was given for each loop.
    pub budget: u32,
    /// Whether it was stopped before it had spent that.
    pub interrupted: bool,
    /// In the input's order.
    pub functions: Vec<TunedFunction>,
}

/// Where a function's directives come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TuneWinner {
    /// Nothing beats those that it had.
    Input,
    /// An `iglp_opt`, or no groups at all.
    Stock,
    /// The search.
    Search,
    /// They stay as written, and its attributes change.
    Attributes,
}

/// The result for one loop of a function: the hottest, or one of its `other_loops`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TunedFunction {
    /// Its mangled name.
    pub name: String,
    /// Whether the cycles are those of one iteration of a loop.
    pub is_loop: bool,
    /// What the assembly of the input calls that loop's first block.
    pub loop_name: Option<String>,
    /// The waves that shared the simulated SIMD.
    pub waves: u32,
    /// The memory latency and the bank conflicts that the cycles are for.
    pub conditions: Conditions,
    /// Where its directives come from.
    pub winner: TuneWinner,
    /// As written.
    pub before: TuneFigures,
    /// With the winner's directives.
    pub after: TuneFigures,
    /// Whether there is a gain, but so small a one that it may not show on a GPU.
    pub is_within_error: bool,
    /// The cycles of both over the range of memory latency. Empty where the run's latency is known.
    pub latency_range: Vec<LatencyCheck>,
    /// For each reason but safety, the fastest version that beats the winner and is ruled out by it.
    pub ruled_out: Vec<RuledOutVersion>,
    /// The cycles of the source with the new lines in it, where that was compiled.
    pub patched_cycles: Option<f64>,
    /// Without groups, and under each `iglp_opt`.
    pub stock: Vec<StockChoice>,
    /// The stock choice that the search's winner comes to, apart from its place and the barriers that it deletes.
    pub stock_winner: Option<String>,
    /// Whether the winner deletes a `sched_barrier`.
    pub deletes_barriers: bool,
    /// Where a stock choice wins although the compiler does not obey it, what `explain` finds.
    pub unmet: Option<String>,
    /// With other attributes, and the directives as written.
    pub attribute_choices: Vec<StockChoice>,
    /// Those that the winner sets.
    pub attributes: Vec<TunedAttribute>,
    /// No order of the instructions takes fewer cycles.
    pub bound: f64,
    /// The unit that sets the bound, or `dependences`.
    pub bound_by: String,
    /// What becomes of the directives that it had.
    pub old_directives: String,
    /// The lines of the source with those that go, where line tables tell.
    pub old_lines: Vec<SourceLine>,
    /// The new ones.
    pub directives: Vec<PlacedDirectives>,
    /// Why the same edit of the source might give other code than the IR that was tried.
    pub source_caveats: Vec<String>,
    /// Why the search ended.
    pub stop: TuneStop,
    /// How many orders the planner timed.
    pub orders: u64,
    /// How many candidates were predicted.
    pub candidates: u64,
    /// How many went through the compiler.
    pub compiles: u64,
    /// For each of the search's finalists that the safety checks ruled out, what they found.
    pub unsafe_finalists: Vec<String>,
    /// For each finalist that did not compile, the error.
    pub failed_finalists: Vec<String>,
    /// The function's other loops that matter, each tuned after those before it.
    pub other_loops: Vec<TunedFunction>,
}

/// A loop's estimated cycles at one memory latency.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LatencyCheck {
    /// In clocks.
    pub memory_latency: u32,
    /// As written.
    pub before: f64,
    /// With the winner.
    pub after: f64,
}

/// A string attribute of a function in IR.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TunedAttribute {
    /// Such as `amdgpu-waves-per-eu`.
    pub key: String,
    /// Such as `2,2`.
    pub value: String,
}

/// The directives for one place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlacedDirectives {
    /// Where they go, in words.
    pub place: String,
    /// The line of the input's IR above which they go, from 1.
    pub line: Option<usize>,
    /// The same in the source, where line tables tell.
    pub source: Option<SourceLine>,
    /// An `iglp_opt`, or groups in the form that `--pipeline` reads.
    pub pipeline: String,
    /// Whether a new `sched_barrier(0)` follows them.
    pub ends_region: bool,
}

impl TuneOutput {
    pub(crate) fn new(input: &Input, options: &TuneOptions, tuning: Tuning) -> Self {
        let compiler = input.compiler().filter(|_| tuning.ir.is_some());
        let report = TuneReport {
            input: input.name.clone(),
            target: input.target.name.clone(),
            compiler: compiler.map(|compiler| compiler.name()),
            llc: compiler.map(|compiler| compiler.version.clone()),
            seed: options.seed,
            budget: options.budget,
            interrupted: tuning.was_interrupted,
            functions: tuning.functions.iter().map(|function| TunedFunction::new(input, function)).collect(),
        };
        Self {
            report,
            hip: tuned_source::lines(&tuning, SourceLanguage::Hip),
            flydsl: tuned_source::lines(&tuning, SourceLanguage::FlyDsl),
            strategy_file: tuned_source::strategy(&tuning),
            patch: tuned_source::patch(&tuning),
            ir: tuning.ir,
            assembly: tuning.assembly,
            warnings: tuning.warnings,
        }
    }
}

impl TunedFunction {
    fn new(input: &Input, tuning: &FunctionTuning) -> Self {
        let mut loops = tuning.loops.iter().map(|tuning| Self::of_loop(input, tuning));
        let hottest = loops.next().expect("the hottest loop is always tuned");
        Self { other_loops: loops.collect(), ..hottest }
    }

    fn of_loop(input: &Input, tuning: &LoopTuning) -> Self {
        let (before, best) = (&tuning.before, tuning.best.as_ref());
        let after = best.map_or(before, |best| &best.evaluation);
        let proposal = best.map(|best| &best.proposal);
        let estimate = &after.estimate;
        let of_kind = |kind: ProposalKind| tuning.trials.iter().filter(move |trial| trial.proposal.kind == kind);
        let mut unsafe_finalists = Vec::new();
        let mut failed_finalists = Vec::new();
        for trial in of_kind(ProposalKind::Search) {
            match &trial.verdict {
                Verdict::RuledOut(_, Objection::Unsafe(reason)) => unsafe_finalists.push(reason.clone()),
                Verdict::Failed(error) => failed_finalists.push(error.to_string()),
                Verdict::Admitted(_) | Verdict::RuledOut(..) => {}
            }
        }
        let directives =
            proposal.iter().flat_map(|proposal| proposal.filled_slots()).map(|(slot, pipeline)| PlacedDirectives {
                place: place(slot),
                line: slot.place.as_ref().map(|place| place.line),
                source: slot.paste_point().map(|point| point.line()),
                pipeline: pipeline.to_string(),
                ends_region: slot.ends_region,
            });
        let latency_range =
            before.other_runs.iter().zip(&after.other_runs).filter_map(|(&(run, before), &(_, after))| {
                let OtherRun::MemoryLatency(memory_latency) = run else { return None };
                Some(LatencyCheck { memory_latency, before, after })
            });
        let attribute =
            |setting: &AttributeSetting| TunedAttribute { key: setting.key.clone(), value: setting.value.clone() };
        let is_by_unit = estimate.resource_bound >= estimate.recurrence_bound;
        Self {
            name: after.code.name.clone(),
            is_loop: estimate.is_loop,
            loop_name: before.code.hot_loop().map(|hot| before.code.blocks[hot.blocks[0]].name()),
            waves: estimate.waves,
            conditions: input.conditions(estimate),
            winner: match proposal.map(|proposal| proposal.kind) {
                None => TuneWinner::Input,
                Some(ProposalKind::Stock) => TuneWinner::Stock,
                Some(ProposalKind::Attributes) => TuneWinner::Attributes,
                Some(ProposalKind::Search) => TuneWinner::Search,
            },
            before: TuneFigures::new(before),
            after: TuneFigures::new(after),
            is_within_error: best.is_some() && estimate.cycles > (1.0 - MODEL_ERROR) * before.estimate.cycles,
            latency_range: latency_range.collect(),
            ruled_out: RuledOutVersion::faster_than(estimate.cycles, &tuning.trials),
            patched_cycles: tuning.patched_cycles,
            stock: of_kind(ProposalKind::Stock).map(StockChoice::new).collect(),
            stock_winner: proposal.and_then(|proposal| proposal.stock_pipeline()).map(stock_name),
            deletes_barriers: proposal.is_some_and(|proposal| proposal.layout.drops_barriers),
            unmet: best.and_then(|best| best.unmet.clone()),
            attribute_choices: of_kind(ProposalKind::Attributes).map(StockChoice::new).collect(),
            attributes: proposal.iter().flat_map(|proposal| &proposal.attributes).map(attribute).collect(),
            bound: estimate.bound(),
            bound_by: if is_by_unit { estimate.binding_unit.clone() } else { "dependences".to_owned() },
            old_directives: proposal.map_or("keep all", old_directives).to_owned(),
            old_lines: proposal.map(old_lines).unwrap_or_default(),
            directives: directives.collect(),
            source_caveats: best.iter().flat_map(|best| best.source_caveats.clone()).collect(),
            stop: tuning.stop,
            orders: tuning.counts.orders,
            candidates: tuning.counts.predictions,
            compiles: tuning.compiles,
            unsafe_finalists,
            failed_finalists,
            other_loops: Vec::new(),
        }
    }
}
