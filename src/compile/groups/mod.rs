//! Whether each group's request was met. Every report takes its answer from here.

mod matcher;
mod status;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use self::matcher::{GroupMatcher, GroupRequest, Matching, Positions, positions};
pub use self::status::{GroupOutcome, GroupStatus, GroupTally, PhaseGroups};
use super::Compiled;
use crate::dag::{self, Region};
use crate::iglp::{Mask, Placement};
use crate::program::{BlockId, Directive, Function, InstId};
use crate::reuse::Phase;
use crate::sched::{Attempt, phase_of};
use crate::target::{SchedStage, Target};

/// A region with directives, and what became of its groups.
#[derive(Clone, Debug)]
pub struct RegionGroups<'a> {
    /// In the function as it came in.
    pub region: Region,
    /// Those of the first scheduler that saw it. There are none if that skipped it, as it does a lone directive.
    pub attempts: Vec<&'a Attempt>,
    /// By sync id.
    pub pipelines: Vec<PipelineOutcome>,
}

/// The groups of one sync id, in the order in which they are to run.
#[derive(Clone, Debug)]
pub struct PipelineOutcome {
    pub sync: i32,
    /// As the attempt whose order stands filled them.
    pub requests: Vec<GroupRequest>,
    /// For each group that asks for something.
    pub statuses: Vec<Option<GroupStatus>>,
    /// In the order that each scheduling phase left. The last is the final one; all ids are from before allocation.
    matchings: Vec<(Phase, Matching)>,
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
                let judge = RegionJudge::new(function, &region, &attempts);
                let pipelines = judge.requests().into_iter().map(|(sync, requests)| {
                    judge.pipeline(sync, requests, final_positions.get_or_init(|| self.final_positions()))
                });
                let pipelines = pipelines.collect();
                regions.push(RegionGroups { region, attempts, pipelines });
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
                if status != GroupStatus::Unfilled {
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
        is_reverted(&self.attempts)
    }

    /// What the directives came to in the attempt whose order stands, else in the first.
    pub fn placement(&self) -> Option<&'a Placement> {
        placement(&self.attempts)
    }
}

fn is_reverted(attempts: &[&Attempt]) -> bool {
    !attempts.is_empty() && attempts.iter().all(|attempt| attempt.revert().is_some())
}

fn placement<'a>(attempts: &[&'a Attempt]) -> Option<&'a Placement> {
    let standing = attempts.iter().rfind(|attempt| attempt.revert().is_none());
    standing.or(attempts.first())?.placement.as_ref()
}

impl PipelineOutcome {
    pub fn is_met(&self) -> bool {
        self.statuses.iter().flatten().all(|&status| status == GroupStatus::Met)
    }

    /// For each group, the instructions that met it before allocation, if the post-RA scheduler undid the pipeline.
    pub fn undone(&self) -> Option<&Matching> {
        let [.., (_, before_allocation), _] = &self.matchings[..] else { return None };
        self.statuses.contains(&Some(GroupStatus::UndonePostRa)).then_some(before_allocation)
    }
}

/// Gives the groups of one region their status.
struct RegionJudge<'a> {
    function: &'a Function,
    attempts: &'a [&'a Attempt],
    /// As it reached the scheduler.
    code: &'a [InstId],
    written: Positions,
}

impl<'a> RegionJudge<'a> {
    fn new(function: &'a Function, region: &Region, attempts: &'a [&'a Attempt]) -> Self {
        let code = attempts.first().map_or(region.instructions(function), |first| &first.before);
        Self { function, attempts, code, written: positions(code.iter().copied()) }
    }

    /// By sync id.
    fn requests(&self) -> BTreeMap<i32, Vec<GroupRequest>> {
        if let Some(placement) = placement(self.attempts) {
            let pipelines = placement.pipelines.iter();
            return pipelines.map(|found| (found.sync, found.groups.iter().map(Into::into).collect())).collect();
        }
        // No solver saw the region, so its written groups have no members.
        let mut requests: BTreeMap<i32, Vec<GroupRequest>> = BTreeMap::new();
        for &id in self.code {
            if let Some(Directive::Group { mask, size, sync }) = self.function[id].directive() {
                let (mask, size) = (Mask::from_bits_retain(mask), size.max(0) as usize);
                let request = GroupRequest { mask, size, barrier: Some(id), is_fillable: true, members: Vec::new() };
                requests.entry(sync).or_default().push(request);
            }
        }
        requests
    }

    fn pipeline(&self, sync: i32, requests: Vec<GroupRequest>, final_positions: &Positions) -> PipelineOutcome {
        let matcher = GroupMatcher { function: self.function, written: &self.written };
        let first_phase = if self.function.allocated { Phase::PostRa } else { Phase::PreRa };
        let mut order = self.attempts.first().map_or(self.code, |first| first.kept());
        let mut matchings = vec![(first_phase, matcher.matching(&requests, order))];
        if let [_, .., last] = self.attempts {
            order = last.kept();
            matchings.push((phase_of(last.stage), matcher.matching(&requests, order)));
        }
        let (_, scheduled) = matchings.last().expect("the first phase has a matching");
        let was_met = scheduled.iter().all(Option::is_some);
        if !self.function.allocated {
            let after_allocation = self.final_matching(&requests, scheduled, order, final_positions);
            matchings.push((Phase::PostRa, after_allocation));
        }

        let (_, last) = matchings.last().expect("the first phase has a matching");
        let status = |(request, taken): (&GroupRequest, &Option<Vec<InstId>>)| match taken {
            _ if request.size == 0 => None,
            Some(_) => Some(GroupStatus::Met),
            None if was_met => Some(GroupStatus::UndonePostRa),
            None if request.members.len() < request.size => Some(GroupStatus::Unfilled),
            None if is_reverted(self.attempts) => Some(GroupStatus::Reverted),
            None => Some(GroupStatus::OutOfOrder),
        };
        let statuses = requests.iter().zip(last).map(status).collect();
        PipelineOutcome { sync, requests, statuses, matchings }
    }

    /// Matches the groups against the final order of the region's own instructions.
    ///
    /// Nothing is claimed of an instruction without a final position: its group asks for one fewer, and a group that
    /// has only such instructions stays as it was.
    fn final_matching(
        &self,
        requests: &[GroupRequest],
        scheduled: &Matching,
        order: &[InstId],
        final_positions: &Positions,
    ) -> Matching {
        let position = |id: &InstId| final_positions.get(self.function.unbundled(id).first()?);
        let mut final_order: Vec<InstId> = order.iter().copied().filter(|id| position(id).is_some()).collect();
        final_order.sort_by_cached_key(position);
        let follow = |(request, taken): (&GroupRequest, &Option<Vec<InstId>>)| {
            let own = taken.as_ref().unwrap_or(&request.members);
            let lost = own.iter().filter(|id| position(id).is_none()).count();
            // What stood in for a member before allocation may do so afterwards too.
            let members = request.members.iter().chain(taken.iter().flatten()).copied().collect();
            GroupRequest { size: request.size - lost, members, ..*request }
        };
        let followed: Vec<GroupRequest> = requests.iter().zip(scheduled).map(follow).collect();
        let matcher = GroupMatcher { function: self.function, written: &self.written };
        let mut matching = matcher.matching(&followed, &final_order);
        for (group, request) in followed.iter().enumerate() {
            if request.size == 0 {
                matching[group].clone_from(&scheduled[group]);
            }
        }
        matching
    }
}
