//! What `run` reports, as data.

use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use super::listing::{ListingEntry, listing, source_line};
use super::loops::{LoopReport, loops};
use super::measured::TraceComparison;
use crate::compile::{
    self, Allocator, Calibration, Compiled, Conditions, FunctionGroups, GroupOutcome, GroupTally, Input, Misprediction,
    Options, Outcome, PhaseGroups,
};
use crate::diagnostic::Result;
use crate::lab::diagnose::Finding;
use crate::lab::{self, IterationWork};
use crate::program::{Function, Usage, short_names};
use crate::progress::Progress;
use crate::regalloc::Spills;
use crate::reuse::{self, Phase, Policy, Tally};
use crate::sim::{self, Estimate, LatencyPoint, MAX_WAVES, SimulationSettings, SimulationStop};
use crate::target::Target;

/// The result of a run. Every cycle figure is a model's estimate.
///
/// It displays as the text of `schedlab run`, and serialises as that command's JSON.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// What compiled the input, if it was IR or source: `llc 22.1.8`, say, or `Triton 3.9.0 (LLVM 24.0.0git)`.
    pub compiler: Option<String>,
    /// The version of that compiler's LLVM.
    pub(crate) llc: Option<String>,
    /// When analyses were used again.
    pub(crate) policy: Policy,
    /// Whether the independent checker has replayed every phase.
    pub(crate) verified: bool,
    /// What a thread trace says of the run, if the input is one or was calibrated from one.
    pub calibration: Option<Calibration>,
    /// In the input's order.
    pub functions: Vec<FunctionReport>,
    /// What `diagnose` would rank first, with no cure tried.
    pub top_finding: Option<Finding>,
    /// For each analysis and phase.
    pub(crate) reuse: Vec<Tally>,
    /// What a user should know before trusting the figures.
    pub warnings: Vec<String>,
}

/// The result for one function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its symbol, which for C++ is mangled.
    pub name: String,
    /// Demangled and shortened, as text and pages give it.
    pub short_name: String,
    /// False for a function that kernels call.
    pub is_kernel: bool,
    /// Of one iteration of the hot loop, else of the function, with the waves that the options name.
    pub cycles: f64,
    /// What a wave gets done in those cycles.
    pub work: IterationWork,
    /// Waves per SIMD, as registers and LDS allow.
    pub occupancy: u32,
    /// The LDS of one workgroup: the kernel's own and the launch's.
    pub lds_bytes: u32,
    /// The cycles of a wave that has its SIMD to itself.
    pub one_wave: Throughput,
    /// The cycles when `occupancy` waves share the SIMD.
    pub at_occupancy: Throughput,
    /// Whether the halves of a workgroup run a barrier apart, so that only figures with both of them mean much.
    pub is_ping_pong: bool,
    /// The memory latency and the bank conflicts that all these are for.
    pub conditions: Conditions,
    /// `cycles` if all loads hit the cache, and if the memory is loaded. Absent where the run's latency is known, or
    /// where none matters or the target has no range.
    pub latency_range: Option<[LatencyPoint; 2]>,
    /// The registers that it uses.
    pub registers: Usage,
    /// What did not fit into them.
    pub spills: Spills,
    /// Who gave it those registers.
    pub allocator: Allocator,
    /// Whether the final code and its figures are a compiler's own, and no prediction.
    pub is_by_compiler: bool,
    /// The blocks in which the model's order is not the compiler's. The report has the compiler's.
    pub mispredicted: Vec<Misprediction>,
    /// The loops of the final code.
    pub loops: Vec<LoopReport>,
    /// The names of the blocks that were simulated, in the order in which they run.
    pub block_names: Vec<String>,
    /// The phases that it went through. Assembly has only the last.
    pub phases: Vec<PhaseReport>,
    /// The hot loop's groups, each with what became of it.
    pub groups: Vec<GroupOutcome>,
    /// How many of those have each status.
    pub group_tally: GroupTally,
    /// Where the cycles go, and their lower bounds.
    pub estimate: Estimate,
    /// The hot loop's final instructions, if [`Options::listing`] asks for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<Vec<ListingEntry>>,
    /// The measured clocks beside the model's, if the input is a thread trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<TraceComparison>,
}

/// The main figures of an [`Estimate`], for some number of waves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Throughput {
    /// The waves that were simulated.
    pub waves: u32,
    /// The SIMD's cycles for each iteration that one of its waves completes.
    pub cycles: f64,
    /// The share of them in which the matrix unit works, from 0 to 1; absent without matrix instructions.
    pub matrix_use: Option<f64>,
    /// Why the simulation ended.
    pub stop: SimulationStop,
}

/// The hot loop after one phase.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseReport {
    /// Which phase.
    pub phase: Phase,
    /// One letter for each instruction's class, such as `M` for matrix and `R` for LDS read.
    pub order: String,
    /// How many times the phase scheduled a region of the loop.
    pub attempts: usize,
    /// How many of those orders it reverted.
    pub reverted: usize,
    /// How many definitions it sank to their one use, anywhere in the function.
    pub sunk: usize,
    /// Whether it moved those back again, since they gained no wave.
    pub is_rolled_back: bool,
    /// Absent where the phase scheduled no group of the loop.
    pub groups: Option<PhaseGroups>,
}

/// Does a whole run, and gives `view` what it was really of, its outcome and its top finding.
pub fn with_outcome<T>(
    input: &Input,
    options: &Options,
    progress: &dyn Progress,
    view: impl FnOnce(&Input, &Options, &Outcome, Option<&Finding>) -> Result<T>,
) -> Result<T> {
    let applied = lab::for_compiler(input, options)?;
    let (input, options) = applied.as_ref().map_or((input, options), |(input, options)| (input, options));
    let mut outcome = compile::run_watched(input, options, progress)?;
    lab::note_stale_analyses(input, options, &mut outcome)?;
    let top_finding = lab::diagnose::top_finding(input, options, &mut outcome, progress)?;
    view(input, options, &outcome, top_finding.as_ref())
}

impl Report {
    pub(crate) fn new(input: &Input, options: &Options, outcome: &Outcome) -> Self {
        let names = short_names(outcome.functions.iter().map(Compiled::name));
        let describe = |(compiled, name)| FunctionReport::new(input, options, compiled, name);
        Self {
            input: input.name.clone(),
            target: input.target.name.clone(),
            compiler: input.compiler().map(|compiler| compiler.name()),
            llc: input.compiler().map(|compiler| compiler.version.clone()),
            policy: options.reuse,
            verified: options.verify,
            calibration: input.calibration().cloned(),
            functions: outcome.functions.iter().zip(names).map(describe).collect(),
            top_finding: None,
            reuse: reuse::summary(&outcome.store.events),
            warnings: outcome.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

impl FunctionReport {
    fn new(input: &Input, options: &Options, compiled: &Compiled, short_name: String) -> Self {
        let target = &input.target;
        let final_code = compiled.after(Phase::Waits);
        let groups = compiled.hot_groups(target);
        let phase_report =
            |(phase, function): &(Phase, Function)| PhaseReport::new(compiled, *phase, function, &groups);
        Self {
            name: compiled.name().to_owned(),
            short_name,
            is_kernel: compiled.input.attributes.is_kernel,
            cycles: compiled.estimate.cycles,
            work: IterationWork::of(&compiled.input),
            occupancy: compiled.occupancy,
            lds_bytes: compiled.lds_bytes,
            one_wave: Throughput::simulate(target, compiled, 1),
            at_occupancy: Throughput::simulate(target, compiled, compiled.occupancy.min(MAX_WAVES)),
            is_ping_pong: sim::is_ping_pong(target, final_code),
            conditions: input.conditions(&compiled.estimate),
            latency_range: sim::over_latency_range(target, final_code, &compiled.estimate, 2).try_into().ok(),
            registers: compiled.usage,
            spills: compiled.spills,
            allocator: compiled.allocator,
            is_by_compiler: compiled.is_by_compiler,
            mispredicted: compiled.mispredicted.clone(),
            loops: loops(final_code, &|instruction| source_line(input, compiled, Phase::Waits, instruction)),
            block_names: final_code.hot_blocks().into_iter().map(|block| final_code.blocks[block].name()).collect(),
            phases: compiled.phases.iter().map(phase_report).collect(),
            groups: groups.outcomes(),
            group_tally: groups.tally(),
            estimate: compiled.estimate.clone(),
            listing: options.listing.then(|| listing(input, compiled)),
            trace: TraceComparison::new(input, compiled),
        }
    }

    /// The loop that the figures are of; absent if the function has none.
    pub fn hot_loop(&self) -> Option<&LoopReport> {
        self.loops.iter().find(|found| found.chosen.is_some())
    }
}

impl Throughput {
    fn simulate(target: &Target, compiled: &Compiled, waves: u32) -> Self {
        if compiled.estimate.waves == waves {
            return Self::of(&compiled.estimate);
        }
        Self::of(&sim::simulate(target, compiled.after(Phase::Waits), &SimulationSettings { waves, timeline: false }))
    }

    pub(super) fn of(estimate: &Estimate) -> Self {
        Self { waves: estimate.waves, cycles: estimate.cycles, matrix_use: estimate.matrix_use, stop: estimate.stop }
    }
}

impl PhaseReport {
    fn new(compiled: &Compiled, phase: Phase, function: &Function, groups: &FunctionGroups) -> Self {
        let blocks = function.hot_blocks();
        let attempts: Vec<_> = compiled.attempts_in(phase).filter(|attempt| blocks.contains(&attempt.block)).collect();
        Self {
            phase,
            order: letters::of_blocks(function, &blocks),
            attempts: attempts.len(),
            reverted: attempts.iter().filter(|attempt| attempt.revert().is_some()).count(),
            sunk: if phase == Phase::Reentry { compiled.sunk.len() } else { 0 },
            is_rolled_back: phase == Phase::Reentry && compiled.is_rolled_back,
            groups: groups.after(phase),
        }
    }
}
