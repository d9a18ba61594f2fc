//! Tracing a difference between two compiles of a function to the counts that caused it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Verdict;
use crate::compile::Compiled;
use crate::iglp::StrategyUse;
use crate::mir;
use crate::program::{BlockId, Directive, Function, InstId, RegionKey};
use crate::reuse::{Counts, Event, Phase, Use, Writer};
use crate::sched::{Attempt, phase_of};
use crate::target::Target;

/// The `iglp_opt` whose counts are overwritten, where the other's are added up.
const EXP_INTERLEAVE: i64 = 2;

/// A way in which carried counts change code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Counts that an earlier function left were never cleared.
    LeakedCounts,
    /// After allocation, strategy 2 used another region's result.
    StaleAfterAllocation,
    /// Two regions of one function share their counts.
    TwoRegions,
    /// A region that is scheduled again before allocation read another's counts.
    Reentry,
    /// A compile that is stopped before the post-RA scheduler, and resumed, has no counts.
    LostOnResume,
    /// Analysing again, as the policy `none` does, gives other counts than `cached` kept.
    Recomputed,
}

impl Kind {
    /// Those that one whole compile by llc shows.
    pub const OF_ONE_COMPILE: [Self; 4] =
        [Self::LeakedCounts, Self::StaleAfterAllocation, Self::TwoRegions, Self::Reentry];
    pub const ALL: [Self; 6] = [
        Self::LeakedCounts,
        Self::StaleAfterAllocation,
        Self::TwoRegions,
        Self::Reentry,
        Self::LostOnResume,
        Self::Recomputed,
    ];
}

/// A region whose code was changed by counts other than its own.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// How it came by them.
    pub kind: Kind,
    /// The function whose code changed.
    pub function: String,
    /// Whether it takes another function to show it.
    pub between_functions: bool,
    /// The region that read the counts.
    pub region: RegionKey,
    /// The first phase in which they changed its order.
    pub phase: Phase,
    /// The analysis that the counts are from.
    pub analysis: String,
    /// What the region was given. A count that is missing is zero.
    pub stale: Counts,
    /// What it would otherwise have been given.
    pub right: Counts,
    /// Who last wrote the stale counts. Absent where they were lost or recomputed.
    pub writer: Option<Writer>,
    /// The first instruction of the final code that is not where it would be.
    pub moved: Moved,
    /// Of one iteration of the function's hottest loop, with the right counts.
    pub right_cycles: f64,
    /// The same with the stale ones.
    pub stale_cycles: f64,
    /// With `--llc`, whether llc shows it.
    pub llc: Option<Verdict>,
    /// How many `iglp_opt`s come before the region's in its function.
    #[serde(skip)]
    pub(crate) ordinal: usize,
    /// The block of `moved`, in both compiles.
    #[serde(skip)]
    pub(crate) block: BlockId,
    /// The function compiled with the right counts, and with the stale ones.
    #[serde(skip)]
    pub(crate) compiles: [Arc<Compiled>; 2],
}

/// The first place where two orders have different opcodes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Moved {
    /// The `N` of `bb.N`.
    pub block: u32,
    /// Among the block's instructions that emit code, from 0.
    pub position: usize,
    /// What stands there with the right counts.
    pub right: Option<String>,
    /// What stands there with the stale ones.
    pub stale: Option<String>,
}

/// What one compiler process made.
#[derive(Clone)]
pub struct Run {
    pub functions: Vec<Arc<Compiled>>,
    pub events: Vec<Event>,
}

/// What a compile is held against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// In company, against alone.
    Company,
    /// Alone with one slot, against a result for each region.
    Regions,
    /// From after allocation, against the whole way.
    Resumed,
    /// `none` against `cached`.
    Recomputed,
}

impl Comparison {
    /// Nothing unless the final opcodes differ. `right` has one function, which `wrong` has at `position`.
    pub fn findings(self, target: &Target, right: &Run, wrong: &Run, position: usize) -> Vec<Finding> {
        let compiles = [right.functions[0].clone(), wrong.functions[position].clone()];
        let [good, bad] = &compiles;
        let changed = changed_blocks(good.after(Phase::Waits), bad.after(Phase::Waits));
        let Some(&first_changed) = changed.first() else { return Vec::new() };
        let finding = |(attempt, counterpart): (&Attempt, &Attempt)| {
            let (phase, used) = (phase_of(attempt.stage), strategy(attempt)?);
            let block = if changed.contains(&attempt.block) { attempt.block } else { first_changed };
            let is_here = |event: &Event| {
                event.function == bad.name() && event.region == Some(attempt.region) && event.phase == phase
            };
            let read = wrong.events.iter().position(is_here)?;
            Some(Finding {
                kind: self.kind(used.id, phase),
                function: bad.name().to_owned(),
                between_functions: self == Self::Company,
                region: attempt.region,
                phase,
                analysis: wrong.events[read].analysis.clone(),
                stale: used.counts.clone(),
                right: strategy(counterpart)?.counts.clone(),
                writer: self.writer(wrong, read),
                moved: moved(target, good, bad, block),
                right_cycles: good.estimate.cycles,
                stale_cycles: bad.estimate.cycles,
                llc: None,
                ordinal: strategies(&bad.input).position(|(_, id)| id == used.directive)?,
                block,
                compiles: compiles.clone(),
            })
        };
        self.causes(good, bad, &changed).into_iter().filter_map(finding).collect()
    }

    /// For each region, the first attempt that had other counts and left another order, with its counterpart.
    fn causes<'c>(self, good: &'c Compiled, bad: &'c Compiled, changed: &[BlockId]) -> Vec<(&'c Attempt, &'c Attempt)> {
        let misled = bad.attempts.iter().filter_map(|attempt| {
            let of_region = || good.attempts.iter().filter(|other| other.region == attempt.region);
            let same_stage = of_region().find(|other| other.stage == attempt.stage && strategy(other).is_some());
            let counterpart = same_stage.or_else(|| of_region().find(|other| strategy(other).is_some()))?;
            let (used, own) = (strategy(attempt)?, strategy(counterpart)?);
            let is_heeded = used.stale || own.stale || matches!(self, Self::Resumed | Self::Recomputed);
            (is_heeded && used.counts != own.counts).then_some((attempt, counterpart))
        });
        let misled: Vec<_> = misled.collect();
        let kept = |compiled: &'c Compiled, attempt: &'c Attempt| {
            let function = compiled.after(phase_of(attempt.stage));
            let members = attempt.kept().iter().flat_map(move |id| function.unbundled(id));
            members.filter(move |&&id| function[id].emits_code()).map(move |&id| &function[id].opcode.name)
        };
        let mut causes: Vec<(&Attempt, &Attempt)> = Vec::new();
        for &(attempt, counterpart) in misled.iter().filter(|(attempt, _)| changed.contains(&attempt.block)) {
            let is_new = causes.iter().all(|(known, _)| known.region != attempt.region);
            if is_new && kept(bad, attempt).ne(kept(good, counterpart)) {
                causes.push((attempt, counterpart));
            }
        }
        // Like instructions that changed places may still get other registers, and so other waits.
        if causes.is_empty() { misled.into_iter().take(1).collect() } else { causes }
    }

    fn kind(self, strategy: i64, phase: Phase) -> Kind {
        match self {
            Self::Resumed => Kind::LostOnResume,
            Self::Recomputed => Kind::Recomputed,
            _ if strategy == EXP_INTERLEAVE && phase == Phase::PostRa => Kind::StaleAfterAllocation,
            Self::Company => Kind::LeakedCounts,
            Self::Regions if phase == Phase::Reentry => Kind::Reentry,
            Self::Regions => Kind::TwoRegions,
        }
    }

    /// The last to write before the event at `read`. An analysis that failed left most counts as they were.
    fn writer(self, run: &Run, read: usize) -> Option<Writer> {
        let reader = &run.events[read];
        let writes = run.events[..read].iter().filter(|event| {
            let is_outside = match self {
                Self::Company => event.function != reader.function,
                Self::Regions => true,
                Self::Resumed | Self::Recomputed => false,
            };
            is_outside && event.analysis == reader.analysis && event.kind == Use::Computed
        });
        let has_succeeded = |event: &Event| {
            let attempts = run.functions.iter().filter(|compiled| compiled.name() == event.function);
            let attempts = attempts.flat_map(|compiled| compiled.attempts_in(event.phase));
            let mut used = attempts.filter(|attempt| Some(attempt.region) == event.region).filter_map(strategy);
            used.any(|used| used.failed.is_none())
        };
        let is_other = |event: &Event| (&event.function, event.region) != (&reader.function, reader.region);
        let event = writes.max_by_key(|event| (is_other(event), has_succeeded(event)))?;
        Some(Writer { function: event.function.clone(), region: event.region, phase: event.phase })
    }
}

pub fn strategy(attempt: &Attempt) -> Option<&StrategyUse> {
    attempt.placement.as_ref()?.strategy.as_ref()
}

/// The function's `iglp_opt`s, each after its block.
pub fn strategies(function: &Function) -> impl Iterator<Item = (BlockId, InstId)> {
    let all = function.blocks.keys().flat_map(|block| function.code(block).map(move |(id, _)| (block, id)));
    all.filter(|&(_, id)| matches!(function[id].directive(), Some(Directive::Strategy { .. })))
}

pub fn opcodes(function: &Function, block: BlockId) -> impl Iterator<Item = &str> {
    function.emitted(block).map(|id| function[id].opcode.name.as_str())
}

/// The blocks whose opcodes differ between two compiles of one function.
pub fn changed_blocks(one: &Function, other: &Function) -> Vec<BlockId> {
    let blocks = one.blocks.keys().take(other.blocks.len());
    blocks.filter(|&block| opcodes(one, block).ne(opcodes(other, block))).collect()
}

fn moved(target: &Target, good: &Compiled, bad: &Compiled, block: BlockId) -> Moved {
    // A wait differs only because of what follows it, so it is named only if nothing else moved.
    let differs = |phase| opcodes(good.after(phase), block).ne(opcodes(bad.after(phase), block));
    let phase = if differs(Phase::PostRa) { Phase::PostRa } else { Phase::Waits };
    let (good, bad) = (good.after(phase), bad.after(phase));
    let position = opcodes(good, block).zip(opcodes(bad, block)).take_while(|(one, other)| one == other).count();
    let text = |function: &Function| {
        let text = mir::display(target, function, function.emitted(block).nth(position)?);
        text.split(", implicit")
            .next()
            .map(|explicit| explicit.replace("killed ", "").split(' ').map(abridge).collect::<Vec<_>>().join(" "))
    };
    Moved { block: good.blocks[block].number, position, right: text(good), stale: text(bad) }
}

/// Writes a tuple of registers as its first and last: `$vgpr0_vgpr1_vgpr2` is `$vgpr0..vgpr2`.
fn abridge(word: &str) -> String {
    match word.split('_').collect::<Vec<_>>()[..] {
        [first, _, .., last] if first.starts_with('$') => format!("{first}..{last}"),
        _ => word.to_owned(),
    }
}
