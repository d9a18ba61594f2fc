//! Traces a difference between two compiles of a function to the counts that caused it.

use std::sync::Arc;

use super::result::{CountsWriter, FirstMoved, NamedRegion, StaleRead, StaleReadEvidence, StaleReadKind};
use crate::compile::Compiled;
use crate::iglp::StrategyUse;
use crate::program::{BlockId, Directive, Function, InstId, RegionKey};
use crate::reuse::{Event, Phase, Use};
use crate::sched::{Attempt, phase_of};
use crate::target::Target;

/// `MFMAExpInterleaveOpt`, which overwrites its counts, where `MFMASmallGemmSingleWaveOpt` adds to them.
const EXP_INTERLEAVE: i64 = 2;

/// What one compiler process made.
#[derive(Clone)]
pub struct ProcessRun {
    pub functions: Vec<Arc<Compiled>>,
    pub events: Vec<Event>,
}

/// How the suspect compile of a function differs from the reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspect {
    /// It follows other functions, and the reference is alone.
    AfterOthers,
    /// Its regions share the statics, and the reference has a result for each.
    SharedByRegions,
    /// It starts after allocation, and the reference goes the whole way.
    Resumed,
    /// It analyses at every entry, and the reference keeps the first result.
    Recomputed,
}

/// An attempt that had other counts than its counterpart in the reference.
#[derive(Clone, Copy)]
struct MisledAttempt<'a> {
    attempt: &'a Attempt,
    used: &'a StrategyUse,
    counterpart: &'a Attempt,
    right: &'a StrategyUse,
}

impl Suspect {
    /// Nothing unless the final opcodes differ. `reference` has one function, which `run` has at `position`.
    pub fn stale_reads(
        self,
        target: &Target,
        reference: &ProcessRun,
        run: &ProcessRun,
        position: usize,
    ) -> Vec<StaleRead> {
        let right = &reference.functions[0];
        let stale = &run.functions[position];
        let changed = changed_blocks(right.after(Phase::Waits), stale.after(Phase::Waits));
        let Some(&first_changed) = changed.first() else { return Vec::new() };
        let mut reads = Vec::new();
        for cause in self.causes(right, stale, &changed) {
            let MisledAttempt { attempt, used, .. } = cause;
            let phase = phase_of(attempt.stage);
            let block = if changed.contains(&attempt.block) { attempt.block } else { first_changed };
            let is_here = |event: &Event| {
                event.function == stale.name() && event.region == Some(attempt.region) && event.phase == phase
            };
            // Counts that no analysis of the store gave were not carried.
            let Some(read) = run.events.iter().position(is_here) else { continue };
            let ordinal = iglp_opts(&stale.input).position(|(_, id)| id == used.directive);
            reads.push(StaleRead {
                kind: self.kind(used.id, phase),
                function: stale.name().to_owned(),
                between_functions: self == Self::AfterOthers,
                region: named_region(&stale.input, attempt.region),
                phase,
                analysis: run.events[read].analysis.clone(),
                stale: used.counts.clone(),
                right: cause.right.counts.clone(),
                writer: self.writer(run, read),
                moved: first_moved(target, right, stale, block),
                right_cycles: right.estimate.cycles,
                stale_cycles: stale.estimate.cycles,
                verdict: None,
                evidence: StaleReadEvidence {
                    ordinal: ordinal.expect("ids outlive our phases, which add no directive"),
                    block,
                    right: right.clone(),
                    stale: stale.clone(),
                },
            });
        }
        reads
    }

    /// For each region, the first attempt that had other counts and left another order.
    fn causes<'a>(self, right: &'a Compiled, stale: &'a Compiled, changed: &[BlockId]) -> Vec<MisledAttempt<'a>> {
        let mut misled: Vec<_> = stale.attempts.iter().filter_map(|attempt| self.misled(attempt, right)).collect();
        let mut causes: Vec<MisledAttempt> = Vec::new();
        for &found in misled.iter().filter(|found| changed.contains(&found.attempt.block)) {
            let is_new = causes.iter().all(|known| known.attempt.region != found.attempt.region);
            if is_new && kept_opcodes(stale, found.attempt).ne(kept_opcodes(right, found.counterpart)) {
                causes.push(found);
            }
        }
        if causes.is_empty() {
            // Like instructions that changed places may still get other registers, and so other waits.
            misled.truncate(1);
            return misled;
        }
        causes
    }

    fn misled<'a>(self, attempt: &'a Attempt, reference: &'a Compiled) -> Option<MisledAttempt<'a>> {
        let used = strategy(attempt)?;
        let of_region =
            || reference.attempts.iter().filter(|other| other.region == attempt.region && strategy(other).is_some());
        // With other counts, a stage may run that the reference skips.
        let counterpart = of_region().find(|other| other.stage == attempt.stage).or_else(|| of_region().next())?;
        let right = strategy(counterpart)?;
        let is_heeded = used.stale || right.stale || matches!(self, Self::Resumed | Self::Recomputed);
        (is_heeded && used.counts != right.counts).then_some(MisledAttempt { attempt, used, counterpart, right })
    }

    fn kind(self, strategy: i64, phase: Phase) -> StaleReadKind {
        match self {
            Self::Resumed => StaleReadKind::LostOnResume,
            Self::Recomputed => StaleReadKind::Recomputed,
            _ if strategy == EXP_INTERLEAVE && phase == Phase::PostRa => StaleReadKind::StaleAfterAllocation,
            Self::AfterOthers => StaleReadKind::LeakedCounts,
            Self::SharedByRegions if phase == Phase::Reentry => StaleReadKind::Reentry,
            Self::SharedByRegions => StaleReadKind::TwoRegions,
        }
    }

    /// The last to write before the event at `read`.
    fn writer(self, run: &ProcessRun, read: usize) -> Option<CountsWriter> {
        let reader = &run.events[read];
        let may_have_written = |event: &&Event| {
            let is_outside = match self {
                Self::AfterOthers => event.function != reader.function,
                Self::SharedByRegions => true,
                Self::Resumed | Self::Recomputed => false,
            };
            is_outside && event.analysis == reader.analysis && event.kind == Use::Computed
        };
        let function_of = |event: &Event| {
            let found = run.functions.iter().find(|compiled| compiled.name() == event.function);
            found.expect("each event of a run is of one of its functions")
        };
        let has_succeeded = |event: &Event| {
            let attempts = function_of(event).attempts_in(event.phase);
            let mut used = attempts.filter(|attempt| Some(attempt.region) == event.region).filter_map(strategy);
            used.any(|used| used.failed.is_none())
        };
        let is_other_region = |event: &Event| event.function != reader.function || event.region != reader.region;
        // An analysis that failed left most counts as they were, so an earlier success is the one to blame.
        let writes = run.events[..read].iter().filter(may_have_written);
        let event = writes.max_by_key(|event| (is_other_region(event), has_succeeded(event)))?;
        let region = event.region.map(|key| named_region(&function_of(event).input, key));
        Some(CountsWriter { function: event.function.clone(), region, phase: event.phase })
    }
}

pub fn strategy(attempt: &Attempt) -> Option<&StrategyUse> {
    attempt.placement.as_ref()?.strategy.as_ref()
}

/// The function's `iglp_opt`s, each after its block.
pub fn iglp_opts(function: &Function) -> impl Iterator<Item = (BlockId, InstId)> {
    let all = function.blocks.keys().flat_map(|block| function.code(block).map(move |(id, _)| (block, id)));
    all.filter(|&(_, id)| matches!(function[id].directive(), Some(Directive::Strategy { .. })))
}

pub fn opcodes(function: &Function, block: BlockId) -> impl Iterator<Item = &str> {
    function.emitted(block).map(|id| function[id].opcode.name.as_str())
}

/// The blocks whose opcodes differ between two of our compiles of one function.
pub fn changed_blocks(one: &Function, other: &Function) -> Vec<BlockId> {
    assert_eq!(one.blocks.len(), other.blocks.len(), "our phases neither add nor remove blocks");
    one.blocks.keys().filter(|&block| opcodes(one, block).ne(opcodes(other, block))).collect()
}

/// The opcodes of a region as an attempt left it.
fn kept_opcodes<'a>(compiled: &'a Compiled, attempt: &'a Attempt) -> impl Iterator<Item = &'a str> {
    let function = compiled.after(phase_of(attempt.stage));
    let members = attempt.kept().iter().flat_map(|id| function.unbundled(id)).map(|&id| &function[id]);
    members.filter(|instruction| instruction.emits_code()).map(|instruction| instruction.opcode.name.as_str())
}

fn named_region(function: &Function, key: RegionKey) -> NamedRegion {
    let block = function.blocks.values().find(|block| block.former_number.unwrap_or(block.number) == key.block);
    let block_name = block.expect("a region's key names a block of its function").name();
    NamedRegion { block: key.block, block_name, strategies_above: key.strategies_above }
}

fn first_moved(target: &Target, right: &Compiled, stale: &Compiled, block: BlockId) -> FirstMoved {
    // A wait differs only because of what follows it, so it is named only if nothing else moved.
    let differs = |phase| opcodes(right.after(phase), block).ne(opcodes(stale.after(phase), block));
    let phase = if differs(Phase::PostRa) { Phase::PostRa } else { Phase::Waits };
    let [right, stale] = [right, stale].map(|compiled| compiled.after(phase));
    let position = opcodes(right, block).zip(opcodes(stale, block)).take_while(|(one, other)| one == other).count();
    let text = |function: &Function| {
        Some(abridge(&crate::program::display(target, function, function.emitted(block).nth(position)?)))
    };
    let found = &right.blocks[block];
    FirstMoved { block: found.number, block_name: found.name(), position, right: text(right), stale: text(stale) }
}

/// An instruction without implicit operands and kill flags, and with `$vgpr0_vgpr1_vgpr2` as `$vgpr0..vgpr2`.
fn abridge(instruction: &str) -> String {
    let explicit = instruction.split_once(", implicit").map_or(instruction, |(explicit, _)| explicit);
    let shorten = |word: &str| match word.split('_').collect::<Vec<_>>()[..] {
        [first, _, .., last] if first.starts_with('$') => format!("{first}..{last}"),
        _ => word.to_owned(),
    };
    explicit.split(' ').filter(|&word| word != "killed").map(shorten).collect::<Vec<_>>().join(" ")
}
