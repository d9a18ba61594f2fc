//! Gives each group of a pipeline its status.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::matcher::{GroupMatcher, GroupRequest, Matching, Positions, positions};
use super::spare::{has_stranded_in_turn, without_spare_slots};
use super::status::GroupStatus;
use super::stranded::stranded_work;
use crate::compile::outcome::Compiled;
use crate::dag::Region;
use crate::iglp::{IglpRecord, SchedGroupMask};
use crate::program::{Directive, Function, InstId};
use crate::reuse::Phase;
use crate::sched::{Attempt, phase_of};
use crate::target::Target;

/// The groups of one sync id, in the order in which they are to run.
#[derive(Clone, Debug)]
pub struct PipelineOutcome {
    pub sync: i32,
    /// As the attempt whose order stands filled them.
    pub requests: Vec<GroupRequest>,
    /// For each group that asks for something.
    pub statuses: Vec<Option<GroupStatus>>,
    /// Whether it has more slots than instructions, and a scheduler's order met it apart from those.
    pub has_spare_slots: bool,
    /// Work below the groups that matches one which went short, unless the final order has it all in its turn.
    pub stranded: Vec<InstId>,
    /// In the order that each scheduling phase left. The last is the final one; all ids are from before allocation.
    pub(super) matchings: Vec<(Phase, Matching)>,
}

impl PipelineOutcome {
    /// Whether every slot is filled in its turn.
    pub fn is_met(&self) -> bool {
        self.statuses.iter().flatten().all(|&status| status == GroupStatus::Met)
    }

    /// For each group, the instructions that met it before allocation, if the post-RA scheduler undid the pipeline.
    pub fn undone(&self) -> Option<&Matching> {
        let [.., (_, before_allocation), _] = &self.matchings[..] else { return None };
        self.statuses.contains(&Some(GroupStatus::UndonePostRa)).then_some(before_allocation)
    }
}

/// One region with the orders that decide the status of its groups.
pub struct RegionOrders<'a> {
    target: &'a Target,
    function: &'a Function,
    first_phase: Phase,
    attempts: &'a [&'a Attempt],
    /// As it reached the scheduler.
    code: &'a [InstId],
    written: Positions,
    /// As the first scheduler left it.
    pub scheduled: Vec<InstId>,
}

impl<'a> RegionOrders<'a> {
    pub fn new(target: &'a Target, compiled: &'a Compiled, region: &Region, attempts: &'a [&'a Attempt]) -> Self {
        let function = &compiled.input;
        let code = attempts.first().map_or(region.instructions(function), |first| &first.before);
        let mut scheduled = attempts.last().map_or(code, |last| last.kept()).to_vec();
        if compiled.mispredicted.iter().any(|block| block.phase == Phase::PreRa) {
            // The attempts are the model's, and the function after the phase has the compiler's order.
            let actual = positions(compiled.after(Phase::Reentry).blocks[region.block].order.iter().copied());
            scheduled.sort_by_key(|id| actual.get(id));
        }
        Self {
            target,
            function,
            first_phase: compiled.first_phase(),
            attempts,
            code,
            written: positions(code.iter().copied()),
            scheduled,
        }
    }

    /// By sync id.
    pub fn requests(&self) -> BTreeMap<i32, Vec<GroupRequest>> {
        if let Some(record) = standing_record(self.attempts) {
            let pipelines = record.pipelines.iter();
            return pipelines.map(|found| (found.sync, found.groups.iter().map(Into::into).collect())).collect();
        }
        // No solver saw the region, so its written groups have no members.
        let mut requests: BTreeMap<i32, Vec<GroupRequest>> = BTreeMap::new();
        for &id in self.code {
            if let Some(Directive::Group { mask, size, sync }) = self.function[id].directive() {
                let (mask, size) = (SchedGroupMask::from_bits_retain(mask), size.max(0) as usize);
                let request = GroupRequest { mask, size, barrier: Some(id), is_fillable: true, members: Vec::new() };
                requests.entry(sync).or_default().push(request);
            }
        }
        requests
    }

    pub fn pipeline(&self, sync: i32, requests: Vec<GroupRequest>, final_positions: &Positions) -> PipelineOutcome {
        let as_written = self.judge(sync, requests, final_positions);
        if as_written.is_met() || as_written.requests.iter().all(|request| request.members.len() >= request.size) {
            return as_written;
        }
        let (matcher, requests) = (self.matcher(), &as_written.requests);
        let final_order = self.whole_final_order(final_positions);
        // The post-RA scheduler fills the groups afresh, so it may leave other slots empty than the first one did.
        let trim = |order: &[InstId]| without_spare_slots(matcher, requests, order);
        let trimmed = trim(&final_order).or_else(|| trim(&self.scheduled));
        let stranded = self.stranded(requests);
        let is_spare = |_: &_| stranded.is_empty() || has_stranded_in_turn(matcher, requests, &stranded, &final_order);
        let Some(trimmed) = trimmed.filter(is_spare) else { return PipelineOutcome { stranded, ..as_written } };
        let mut outcome = self.judge(sync, trimmed, final_positions);
        for ((status, trimmed), written) in outcome.statuses.iter_mut().zip(&outcome.requests).zip(&as_written.requests)
        {
            if trimmed.size < written.size && status.is_none_or(|status| status == GroupStatus::Met) {
                *status = Some(GroupStatus::SpareSlots);
            }
        }
        PipelineOutcome { requests: as_written.requests, has_spare_slots: true, ..outcome }
    }

    fn stranded(&self, requests: &[GroupRequest]) -> Vec<InstId> {
        let short = requests.iter().filter(|request| request.members.len() < request.size);
        let masks: FxHashSet<SchedGroupMask> = short.map(|request| request.mask).collect();
        let mut stranded = stranded_work(self.target, self.function, self.code);
        stranded.retain(|&id| masks.iter().any(|mask| mask.can_add(self.target, self.function, id)));
        stranded
    }

    fn matcher(&self) -> GroupMatcher<'_> {
        GroupMatcher { target: self.target, function: self.function, written: &self.written }
    }

    /// An instruction without a final position stays behind the one that it followed before allocation.
    fn whole_final_order(&self, final_positions: &Positions) -> Vec<InstId> {
        let mut position = None;
        let mut placed = Vec::with_capacity(self.scheduled.len());
        for id in &self.scheduled {
            position = self.function.unbundled(id).first().and_then(|id| final_positions.get(id)).or(position);
            placed.push((position, *id));
        }
        placed.sort_by_key(|&(position, _)| position);
        placed.into_iter().map(|(_, id)| id).collect()
    }

    fn judge(&self, sync: i32, requests: Vec<GroupRequest>, final_positions: &Positions) -> PipelineOutcome {
        let matcher = self.matcher();
        let first_phase = self.first_phase;
        let order = &self.scheduled;
        let mut matchings = match self.attempts {
            [first, .., last] => vec![
                (first_phase, matcher.matching(&requests, first.kept())),
                (phase_of(last.stage), matcher.matching(&requests, order)),
            ],
            _ => vec![(first_phase, matcher.matching(&requests, order))],
        };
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
        PipelineOutcome { sync, requests, statuses, has_spare_slots: false, stranded: Vec::new(), matchings }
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
        let mut matching = self.matcher().matching(&followed, &final_order);
        for (group, request) in followed.iter().enumerate() {
            if request.size == 0 {
                matching[group].clone_from(&scheduled[group]);
            }
        }
        matching
    }
}

pub fn is_reverted(attempts: &[&Attempt]) -> bool {
    !attempts.is_empty() && attempts.iter().all(|attempt| attempt.revert().is_some())
}

pub fn standing_record<'a>(attempts: &[&'a Attempt]) -> Option<&'a IglpRecord> {
    let standing = attempts.iter().rfind(|attempt| attempt.revert().is_none());
    standing.or(attempts.first())?.placement.as_ref()
}
