//! Finds a pipeline's groups in an order of instructions.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::iglp::{FilledGroup, SchedGroupMask};
use crate::program::{Function, InstId};
use crate::target::Target;

/// Each instruction's position in some order.
pub type Positions = FxHashMap<InstId, usize>;

pub fn positions(order: impl IntoIterator<Item = InstId>) -> Positions {
    order.into_iter().zip(0..).collect()
}

/// What one group asks of an order.
#[derive(Clone, Debug)]
pub struct GroupRequest {
    pub mask: SchedGroupMask,
    /// How many instructions; 0 if it asks for nothing.
    pub size: usize,
    /// The `sched_group_barrier` that made it; absent for a strategy's group.
    pub barrier: Option<InstId>,
    /// Whether the region has that many instructions for it above its barrier.
    pub is_fillable: bool,
    /// The solver's choice.
    pub members: Vec<InstId>,
}

impl GroupRequest {
    /// How many instructions a group asks for. A strategy makes more groups, and larger ones, than it expects to
    /// fill, so its groups ask for what they got.
    pub fn size_of(group: &FilledGroup) -> usize {
        if group.from_strategy { group.members.len() } else { group.size.max(0) as usize }
    }
}

impl From<&FilledGroup> for GroupRequest {
    fn from(group: &FilledGroup) -> Self {
        let size = Self::size_of(group);
        Self {
            mask: group.mask,
            size,
            barrier: (!group.from_strategy).then_some(group.directive),
            is_fillable: group.from_strategy || group.candidates as usize >= size,
            members: group.members.clone(),
        }
    }
}

/// For each group, the instructions that meet it, or nothing if it is not met.
pub type Matching = Vec<Option<Vec<InstId>>>;

/// Matches the pipelines of one region against its orders.
#[derive(Clone, Copy)]
pub struct GroupMatcher<'a> {
    pub target: &'a Target,
    pub function: &'a Function,
    /// The order in which the region reached the scheduler.
    pub written: &'a Positions,
}

impl GroupMatcher<'_> {
    /// Meets as many of the groups as the order allows, with the solver's own members if these meet them all.
    ///
    /// An author asks for classes, not for instructions. So a group takes any member of the pipeline that matches its
    /// mask and, if it is a written one, any other match that was written above it.
    pub fn matching(&self, groups: &[GroupRequest], order: &[InstId]) -> Matching {
        if let Some(matching) = by_members(groups, order) {
            return matching;
        }
        let by_mask = self.matches_by_mask(groups, order);
        let candidates = |index: usize| match &groups[index] {
            group if group.is_fillable => self.in_reach(group, &by_mask[&group.mask]),
            _ => Vec::new(),
        };
        let sizes: Vec<usize> = groups.iter().map(|group| group.size).collect();
        let to_ids = |taken: Vec<usize>| taken.into_iter().map(|position| order[position]).collect();
        fill_most(&sizes, candidates).into_iter().map(|taken| taken.map(to_ids)).collect()
    }

    /// For each group, the positions in the order that it may take, rising. One that asks for nothing has none.
    pub(super) fn candidates(&self, groups: &[GroupRequest], order: &[InstId]) -> Vec<Vec<usize>> {
        let by_mask = self.matches_by_mask(groups, order);
        let of = |group: &GroupRequest| match group.size {
            0 => Vec::new(),
            _ => self.in_reach(group, &by_mask[&group.mask]),
        };
        groups.iter().map(of).collect()
    }

    fn in_reach(&self, group: &GroupRequest, matches: &[MaskMatch]) -> Vec<usize> {
        let barrier = group.barrier.and_then(|barrier| self.written.get(&barrier).copied());
        matches.iter().filter(|found| found.is_member || found.written < barrier).map(|found| found.position).collect()
    }

    /// Pipelines have many groups and few masks, so each mask goes through the order once.
    fn matches_by_mask(&self, groups: &[GroupRequest], order: &[InstId]) -> FxHashMap<SchedGroupMask, Vec<MaskMatch>> {
        let members: FxHashSet<InstId> = groups.iter().flat_map(|group| &group.members).copied().collect();
        let mut by_mask = FxHashMap::default();
        for group in groups {
            by_mask.entry(group.mask).or_insert_with(|| self.matches(group.mask, order, &members));
        }
        by_mask
    }

    fn matches(&self, mask: SchedGroupMask, order: &[InstId], members: &FxHashSet<InstId>) -> Vec<MaskMatch> {
        let matching = order.iter().enumerate().filter(|&(_, &id)| mask.can_add(self.target, self.function, id));
        let describe = |(position, id): (usize, &InstId)| MaskMatch {
            position,
            written: self.written.get(id).copied(),
            is_member: members.contains(id),
        };
        matching.map(describe).collect()
    }
}

/// An instruction that matches some mask.
struct MaskMatch {
    /// In the order that is judged.
    position: usize,
    /// In the written order. Absent for a definition that was sunk into the region, which lies above every barrier.
    written: Option<usize>,
    is_member: bool,
}

/// The usual case, in which each group's members follow those of the group before. It takes one pass.
fn by_members(groups: &[GroupRequest], order: &[InstId]) -> Option<Matching> {
    let mut rest = order.iter().copied();
    let mut matching = Vec::with_capacity(groups.len());
    for group in groups {
        let taken: Vec<InstId> = rest.by_ref().filter(|id| group.members.contains(id)).take(group.size).collect();
        if taken.len() < group.size {
            return None;
        }
        matching.push(Some(taken));
    }
    Some(matching)
}

/// Gives as many groups as possible their size in positions, each group's after those of the groups before it.
/// `candidates` lists, in rising order, the positions that a group may take.
///
/// This is the search for a longest increasing subsequence. Taking the earliest candidates never rules out a later
/// group, so of all ways to fill `k` of the groups so far, only the one that ends soonest matters.
pub(super) fn fill_most(sizes: &[usize], candidates: impl Fn(usize) -> Vec<usize>) -> Vec<Option<Vec<usize>>> {
    // `ends[k]` is the first free position after that way. `improved[g]` has each `k` whose way then ended in group `g`.
    let mut ends = vec![0];
    let mut improved = vec![FixedBitSet::new(); sizes.len()];
    let asking = || (0..sizes.len()).filter(|&group| sizes[group] > 0);
    for group in asking() {
        let candidates = candidates(group);
        let mut first = candidates.len();
        // From the longest way down, so that none uses this group twice.
        for filled in (0..ends.len()).rev() {
            while first > 0 && candidates[first - 1] >= ends[filled] {
                first -= 1;
            }
            let Some(&last) = candidates[first..].get(sizes[group] - 1) else { continue };
            match ends.get_mut(filled + 1) {
                Some(end) if *end <= last + 1 => continue,
                Some(end) => *end = last + 1,
                None => ends.push(last + 1),
            }
            improved[group].grow_and_insert(filled + 1);
        }
    }
    let mut is_filled = vec![false; sizes.len()];
    let mut filled = ends.len() - 1;
    for group in asking().rev() {
        if improved[group].contains(filled) {
            is_filled[group] = true;
            filled -= 1;
        }
    }
    debug_assert_eq!(filled, 0, "each way extends one that is a group shorter");

    let mut taken: Vec<Option<Vec<usize>>> = sizes.iter().map(|&size| (size == 0).then(Vec::new)).collect();
    let mut end = 0;
    for group in asking().filter(|&group| is_filled[group]) {
        let own: Vec<usize> = candidates(group).into_iter().filter(|&at| at >= end).take(sizes[group]).collect();
        end = own[sizes[group] - 1] + 1;
        taken[group] = Some(own);
    }
    taken
}
