//! Whether each group's request was met. Every report takes its answer from here.

mod matcher;
mod pipeline;
mod spare;
mod status;
mod stranded;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

pub use self::matcher::{GroupMatcher, GroupRequest, Positions, positions};
pub use self::pipeline::PipelineOutcome;
use self::pipeline::RegionOrders;
pub use self::spare::without_spare_slots;
pub use self::status::{GroupOutcome, GroupStatus, GroupTally, PhaseGroups};
use super::outcome::Compiled;
use crate::dag::{self, Region};
use crate::iglp::IglpRecord;
use crate::program::{BlockId, Function, InstId};
use crate::reuse::Phase;
use crate::sched::Attempt;
use crate::target::{SchedStage, Target};

/// A region with directives, and what became of its groups.
#[derive(Clone, Debug)]
pub struct RegionGroups<'a> {
    /// In the function as it came in.
    pub region: Region,
    /// Those of the first scheduler that saw it. There are none if that skipped it, as it does a lone directive.
    pub attempts: Vec<&'a Attempt>,
    /// The order that this scheduler left: the compiler's own, where that is known.
    pub scheduled: Vec<InstId>,
    /// By sync id.
    pub pipelines: Vec<PipelineOutcome>,
}

/// The regions of a function that have directives, in the input's order.
#[derive(Clone, Debug)]
pub struct FunctionGroups<'a> {
    function: &'a Function,
    pub regions: Vec<RegionGroups<'a>>,
}

impl Compiled {
    /// The groups of every block.
    pub fn groups(&self, target: &Target) -> FunctionGroups<'_> {
        self.groups_in(target, self.input.blocks.keys())
    }

    /// The groups of the hot loop or, without one, of the hot path.
    pub fn hot_groups(&self, target: &Target) -> FunctionGroups<'_> {
        self.groups_in(target, self.input.hot_blocks())
    }

    fn groups_in(&self, target: &Target, blocks: impl IntoIterator<Item = BlockId>) -> FunctionGroups<'_> {
        let function = &self.input;
        let first_directive = |code: &[InstId]| code.iter().copied().filter(|&id| is_directive(function, id)).min();
        // A region keeps its directives through all stages, so the lowest of their ids names it.
        let mut attempts: FxHashMap<InstId, Vec<&Attempt>> = FxHashMap::default();
        for attempt in
            self.attempts.iter().filter(|attempt| (attempt.stage == SchedStage::PostRa) == function.allocated)
        {
            if let Some(directive) = first_directive(&attempt.before) {
                attempts.entry(directive).or_default().push(attempt);
            }
        }
        let final_positions = OnceCell::new();
        let mut regions = Vec::new();
        for block in blocks.into_iter().filter(|&block| has_directive(function, block)) {
            for region in dag::regions(target, function, block) {
                let Some(directive) = first_directive(region.instructions(function)) else { continue };
                let attempts = attempts.remove(&directive).unwrap_or_default();
                let orders = RegionOrders::new(target, self, &region, &attempts);
                let mut pipelines = Vec::new();
                for (sync, requests) in orders.requests() {
                    pipelines.push(orders.pipeline(
                        sync,
                        requests,
                        final_positions.get_or_init(|| self.final_positions()),
                    ));
                }
                let scheduled = orders.scheduled;
                regions.push(RegionGroups { region, attempts, scheduled, pipelines });
            }
        }
        FunctionGroups { function, regions }
    }

    /// Where the input's instructions stand in the final order. One that allocation removed,
    /// or that cannot be followed through the compiler, has no position.
    pub fn final_positions(&self) -> Positions {
        let last = self.after(Phase::PostRa);
        let in_last = positions(last.blocks.keys().flat_map(|block| last.members(block)));
        self.across_allocation()
            .pairs()
            .filter_map(|(id, counterpart)| Some((id, *in_last.get(&counterpart)?)))
            .collect()
    }
}

fn is_directive(function: &Function, id: InstId) -> bool {
    function[id].directive().is_some()
}

fn has_directive(function: &Function, block: BlockId) -> bool {
    function.blocks[block].order.iter().any(|&id| is_directive(function, id))
}

impl FunctionGroups<'_> {
    pub fn outcomes(&self) -> Vec<GroupOutcome> {
        self.regions.iter().flat_map(|region| region.outcomes(self.function)).collect()
    }

    pub fn tally(&self) -> GroupTally {
        self.pipelines().flat_map(|pipeline| pipeline.statuses.iter().flatten().copied()).collect()
    }

    /// Nothing if the phase scheduled no group that asks for something.
    pub fn after(&self, phase: Phase) -> Option<PhaseGroups> {
        let mut sum = PhaseGroups::default();
        for pipeline in self.pipelines() {
            let Some((_, matching)) = pipeline.matchings.iter().find(|(found, _)| *found == phase) else { continue };
            for ((request, status), taken) in pipeline.requests.iter().zip(&pipeline.statuses).zip(matching) {
                let Some(status) = *status else { continue };
                sum.asked += 1;
                if !matches!(status, GroupStatus::Unfilled | GroupStatus::SpareSlots) {
                    sum.filled += 1;
                    sum.conflicts += if taken.is_some() { 0 } else { request.size };
                }
            }
        }
        (sum.asked > 0).then_some(sum)
    }

    fn pipelines(&self) -> impl Iterator<Item = &PipelineOutcome> {
        self.regions.iter().flat_map(|region| &region.pipelines)
    }
}

impl<'a> RegionGroups<'a> {
    /// `function` is the one that came in.
    pub fn outcomes(&self, function: &Function) -> Vec<GroupOutcome> {
        let block = &function.blocks[self.region.block];
        let mut outcomes = Vec::new();
        for PipelineOutcome { sync, requests, statuses, .. } in &self.pipelines {
            for (number, (request, status)) in (1..).zip(requests.iter().zip(statuses)) {
                let Some(status) = *status else { continue };
                outcomes.push(GroupOutcome {
                    block: block.number,
                    block_name: block.name(),
                    sync: *sync,
                    number,
                    mask: request.mask.to_string(),
                    size: request.size,
                    status,
                });
            }
        }
        outcomes
    }

    /// Whether the region was scheduled, and every order was thrown away.
    pub fn is_reverted(&self) -> bool {
        pipeline::is_reverted(&self.attempts)
    }

    /// What the directives came to in the attempt whose order stands, else in the first.
    pub fn record(&self) -> Option<&'a IglpRecord> {
        pipeline::standing_record(&self.attempts)
    }
}
