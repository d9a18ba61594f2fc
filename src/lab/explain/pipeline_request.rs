//! What is left of one pipeline's request, once the groups that have a finding are taken out of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::RegionContext;
use crate::compile::{GroupRequest, PipelineOutcome, without_spare_slots};
use crate::iglp::{FilledGroup, FilledPipeline, GroupMember, IglpRecord, SchedGroupMask};
use crate::program::InstId;

pub struct PipelineRequest<'a> {
    /// As the first attempt filled it.
    pub pipeline: &'a FilledPipeline,
    /// For each group, whether a finding accounts for it already.
    explained: Vec<bool>,
    /// How many slots of the other groups no instruction is left for.
    spare_slots: usize,
    /// The most of those that the groups of each mask may have.
    spare_by_mask: FxHashMap<SchedGroupMask, usize>,
    /// Whether its region has other pipelines, so that a group's name needs the sync id.
    is_one_of_several: bool,
}

/// A member of a later group that precedes a member of an earlier one.
#[derive(Clone, Copy)]
pub struct Inversion {
    /// Of the earlier group.
    pub delayed: GroupMember,
    /// Of the later group.
    pub predecessor: GroupMember,
}

impl Inversion {
    pub fn instructions(self) -> [InstId; 2] {
        [self.delayed.instruction, self.predecessor.instruction]
    }
}

impl<'a> PipelineRequest<'a> {
    pub fn new(pipeline: &'a FilledPipeline, is_one_of_several: bool) -> Self {
        let explained = vec![false; pipeline.groups.len()];
        Self { pipeline, explained, spare_slots: 0, spare_by_mask: FxHashMap::default(), is_one_of_several }
    }

    pub fn is_from_strategy(&self) -> bool {
        self.pipeline.groups.iter().any(|group| group.from_strategy)
    }

    /// The written groups that ask for something and have no finding yet, with their indices.
    pub fn unexplained(&self) -> impl Iterator<Item = (usize, &'a FilledGroup)> + '_ {
        let groups = self.pipeline.groups.iter().enumerate();
        groups.filter(|&(index, group)| !self.explained[index] && !group.from_strategy && group.size != 0)
    }

    pub fn mark_explained(&mut self, groups: &[(usize, &FilledGroup)]) {
        for &(index, _) in groups {
            self.explained[index] = true;
        }
    }

    /// Puts groups back into the request, less so many slots between them. Which stay empty is the solver's choice.
    pub fn trim(&mut self, groups: &[(usize, &FilledGroup)], spare_slots: usize) {
        for &(index, _) in groups {
            self.explained[index] = false;
        }
        self.spare_slots += spare_slots;
        for mask in groups.iter().map(|(_, group)| group.mask).collect::<FxHashSet<_>>() {
            *self.spare_by_mask.entry(mask).or_default() += spare_slots;
        }
    }

    pub fn most_spare_slots(&self, mask: SchedGroupMask) -> usize {
        self.spare_by_mask.get(&mask).copied().unwrap_or(0)
    }

    pub fn has_finding(&self) -> bool {
        self.explained.contains(&true)
    }

    /// Another attempt may make more groups than the first did, so `index` may be past the end.
    fn is_explained(&self, index: usize) -> bool {
        self.explained.get(index) == Some(&true)
    }

    /// The same pipeline, as another attempt or another solver filled it.
    pub fn filled_in<'r>(&self, record: &'r IglpRecord) -> Option<&'r FilledPipeline> {
        record.pipelines.iter().find(|pipeline| pipeline.sync == self.pipeline.sync)
    }

    /// The slots of a group that still count.
    pub fn slots_of(&self, index: usize, group: &FilledGroup) -> usize {
        if self.is_explained(index) { 0 } else { GroupRequest::size_of(group) }
    }

    pub fn slots(&self) -> usize {
        self.pipeline.groups.iter().enumerate().map(|(index, group)| self.slots_of(index, group)).sum()
    }

    /// Whether the first scheduler's order meets the groups that have no finding.
    pub fn is_rest_met(&self, context: &RegionContext<'_>, outcome: &PipelineOutcome) -> bool {
        let mut rest = outcome.requests.clone();
        for (index, request) in rest.iter_mut().enumerate() {
            if self.is_explained(index) {
                request.size = 0;
            }
        }
        context.matcher().matching(&rest, context.scheduled).iter().all(Option::is_some)
            || self.spare_slots > 0 && without_spare_slots(context.matcher(), &rest, context.scheduled).is_some()
    }

    /// Whether a solver's assignment fills every slot that counts, but for the spare ones.
    pub fn is_filled_by(&self, assignment: &FilledPipeline) -> bool {
        let empty =
            |(index, group): (usize, &FilledGroup)| self.slots_of(index, group).saturating_sub(group.members.len());
        assignment.groups.iter().enumerate().map(empty).sum::<usize>() <= self.spare_slots
    }

    /// Whether it does so with every ordering edge in place.
    pub fn is_solved_by(&self, assignment: &FilledPipeline) -> bool {
        self.is_filled_by(assignment) && self.inversions(assignment).is_empty()
    }

    /// Those between groups that have no finding.
    pub fn inversions(&self, assignment: &FilledPipeline) -> Vec<Inversion> {
        let counts = |member: GroupMember| !self.is_explained(member.group as usize);
        let mut inversions = Vec::new();
        for conflict in assignment.conflicts.iter().filter(|conflict| counts(conflict.member)) {
            let predecessors = conflict.preceded_by.iter().copied().filter(|&member| counts(member));
            inversions.extend(predecessors.map(|predecessor| Inversion { delayed: conflict.member, predecessor }));
        }
        inversions
    }

    /// `group 3 (mfma)`, counted from 1 in the order in which they are to run.
    pub fn group_name(&self, index: usize, mask: SchedGroupMask) -> String {
        let sync = if self.is_one_of_several { format!(" of sync id {}", self.pipeline.sync) } else { String::new() };
        format!("group {} ({mask}){sync}", index + 1)
    }
}

/// Whether an instruction matches a written group and lies above it.
pub fn is_candidate(context: &RegionContext<'_>, group: &FilledGroup, id: InstId) -> bool {
    context.written.get(&id) < context.written.get(&group.directive) && context.parent.matches(group.mask, id)
}
