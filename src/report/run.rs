//! What `run` reports, as data.

use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use crate::compile::{Allocator, Compiled, Input, Options, Outcome};
use crate::iglp::Placement;
use crate::program::{Function, Usage};
use crate::regalloc::Spills;
use crate::reuse::{self, Phase, Policy, Tally};
use crate::sim::Estimate;

/// The result of a run. Every cycle figure is a model's estimate.
///
/// It displays as the text of `schedlab run`, and serialises as that command's JSON.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The input's name.
    pub(crate) input: String,
    /// The target's name.
    pub target: String,
    /// The version of the llc that compiled the input, if it was LLVM IR.
    pub(crate) llc: Option<String>,
    /// When analyses were used again.
    pub(crate) policy: Policy,
    /// Whether the independent checker has replayed every phase.
    pub(crate) verified: bool,
    /// In the input's order.
    pub functions: Vec<FunctionReport>,
    /// For each analysis and phase.
    pub(crate) reuse: Vec<Tally>,
    /// What a user should know before trusting the figures.
    pub warnings: Vec<String>,
}

/// The result for one function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its name.
    pub name: String,
    /// Of one iteration of the hottest loop, else of the function.
    pub cycles: f64,
    /// Waves per SIMD.
    pub occupancy: u32,
    /// The registers that it uses.
    pub(crate) registers: Usage,
    /// What did not fit into them.
    pub(crate) spills: Spills,
    /// Who gave it those registers.
    pub(crate) allocator: Allocator,
    /// The phases that it went through.
    pub phases: Vec<PhaseReport>,
    /// Where the cycles go, and their lower bounds.
    pub(crate) estimate: Estimate,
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
    pub(crate) attempts: usize,
    /// How many of those orders it threw away.
    pub(crate) reverted: usize,
    /// How many definitions it moved to their one use, anywhere in the function.
    pub(crate) sunk: usize,
    /// Absent where the loop has no groups.
    pub(crate) groups: Option<Groups>,
}

/// The groups of a phase's last attempt at each region.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Groups {
    /// How many the directives asked for.
    pub asked: usize,
    /// How many got as many instructions as they have room for.
    pub filled: usize,
    /// How many of their members could not be put before all members of the later groups.
    pub conflicts: usize,
}

impl Report {
    pub(crate) fn new(input: &Input, options: &Options, outcome: &Outcome) -> Self {
        Self {
            input: input.name.clone(),
            target: input.target.name.clone(),
            llc: input.llc().map(|llc| llc.version.clone()),
            policy: options.reuse,
            verified: options.verify,
            functions: outcome.functions.iter().map(FunctionReport::new).collect(),
            reuse: reuse::summary(&outcome.store.events),
            warnings: outcome.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

impl FunctionReport {
    fn new(compiled: &Compiled) -> Self {
        Self {
            name: compiled.name().to_owned(),
            cycles: compiled.estimate.cycles,
            occupancy: compiled.occupancy,
            registers: compiled.usage,
            spills: compiled.spills,
            allocator: compiled.allocator,
            phases: compiled
                .phases
                .iter()
                .map(|(phase, function)| PhaseReport::new(compiled, *phase, function))
                .collect(),
            estimate: compiled.estimate.clone(),
        }
    }
}

impl PhaseReport {
    fn new(compiled: &Compiled, phase: Phase, function: &Function) -> Self {
        let blocks = function.hot_blocks();
        let attempts: Vec<_> = compiled.attempts_in(phase).filter(|attempt| blocks.contains(&attempt.block)).collect();
        let last_stage = attempts.last().map(|attempt| attempt.stage);
        let latest = attempts.iter().filter(|attempt| Some(attempt.stage) == last_stage);
        let groups = latest.filter_map(|attempt| attempt.placement.as_ref()).fold(Groups::default(), Groups::add);
        Self {
            phase,
            order: letters::of_blocks(function, &blocks),
            attempts: attempts.len(),
            reverted: attempts.iter().filter(|attempt| attempt.revert().is_some()).count(),
            sunk: if phase == Phase::Reentry { compiled.sunk.len() } else { 0 },
            groups: Some(groups).filter(|groups| groups.asked > 0),
        }
    }
}

impl Groups {
    fn add(mut self, placement: &Placement) -> Self {
        for pipeline in &placement.pipelines {
            self.asked += pipeline.groups.len();
            self.filled +=
                pipeline.groups.iter().filter(|group| group.members.len() as i64 >= group.size.into()).count();
            self.conflicts += pipeline.conflicts.len();
        }
        self
    }
}
