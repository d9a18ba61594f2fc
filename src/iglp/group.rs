//! Groups and pipelines as the solver sees them.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::mask::SchedGroupMask;
use super::region::{IglpRegion, NodeSet};
use super::rule::InstructionRule;
use crate::dag::NodeId;

/// Models `SchedGroup` (AMDGPUIGroupLP.cpp). Its members are kept in its [`SyncPipeline`].
pub struct SchedGroup {
    pub mask: SchedGroupMask,
    /// As it was asked for.
    pub size: i32,
    pub directive: NodeId,
    /// Whether a `sched_group_barrier` made it, and not a strategy.
    pub written: bool,
    pub rules: Vec<InstructionRule>,
    /// How many members it has.
    filled: u32,
    capacity: u32,
    matching: NodeSet,
    /// It can take only the nodes before this one.
    scope_end: usize,
}

impl SchedGroup {
    /// Models `SchedGroup::initSchedGroup` (AMDGPUIGroupLP.cpp): a written group takes from above its barrier, and a
    /// strategy's from the whole region.
    pub fn new(region: &IglpRegion<'_>, directive: NodeId, written: bool, mask: SchedGroupMask, size: i32) -> Self {
        // LLVM keeps the size unsigned, so a negative one is no limit. But adding the barrier itself wraps -1 to 0.
        let capacity = if size == -1 && region.profile.size_counts_barrier { 0 } else { size.cast_unsigned() };
        let scope_end = if written { directive.index() } else { region.dag.size() };
        let matching = region.matching(mask);
        Self { mask, size, directive, written, rules: Vec::new(), filled: 0, capacity, matching, scope_end }
    }

    /// Where its candidates end. A group of size 0 has none.
    pub fn candidates_end(&self) -> usize {
        if self.size == 0 { 0 } else { self.scope_end }
    }

    pub fn is_candidate(&self, node: NodeId) -> bool {
        node.index() < self.candidates_end() && self.matching.contains(node.index())
    }

    /// How many nodes in its scope match its mask, even if it has no room for any.
    pub fn matches_in_scope(&self) -> u32 {
        self.matching.count_below(self.scope_end) as u32
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    pub fn is_full(&self) -> bool {
        self.filled >= self.capacity
    }
}

/// A node in a group. The order is that in which LLVM links them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AssignedNode {
    /// A position in [`SyncPipeline::groups`].
    pub group: u32,
    pub node: NodeId,
}

/// The groups of one sync id. Models an entry of `PipelineSolver::CurrPipeline` (AMDGPUIGroupLP.cpp).
pub struct SyncPipeline {
    pub sync: i32,
    /// In the order in which they are to run.
    pub groups: Vec<SchedGroup>,
    /// The nodes that are some group's candidates, in region order.
    pub candidates: Vec<NodeId>,
    assigned: Vec<AssignedNode>,
}

impl SyncPipeline {
    pub fn new(sync: i32, groups: Vec<SchedGroup>, candidates: Vec<NodeId>) -> Self {
        Self { sync, groups, candidates, assigned: Vec::new() }
    }

    /// The members of all groups, sorted.
    pub fn assigned(&self) -> &[AssignedNode] {
        &self.assigned
    }

    /// Where a group's members lie in [`Self::assigned`].
    pub fn span(&self, group: usize) -> Range<usize> {
        let start = self.assigned.partition_point(|member| (member.group as usize) < group);
        start..start + self.groups[group].filled as usize
    }

    pub fn members(&self, group: usize) -> impl ExactSizeIterator<Item = NodeId> + Clone {
        self.assigned[self.span(group)].iter().map(|member| member.node)
    }

    /// Models `SchedGroup::add` (AMDGPUIGroupLP.cpp).
    pub fn push(&mut self, group: usize, node: NodeId) {
        debug_assert!(self.groups[group].is_candidate(node) && !self.groups[group].is_full());
        debug_assert!(self.members(group).all(|member| member < node), "nodes are assigned in region order");
        self.assigned.insert(self.span(group).end, AssignedNode { group: group as u32, node });
        self.groups[group].filled += 1;
    }

    /// Takes out the group's latest member. Models `SchedGroup::pop` (AMDGPUIGroupLP.cpp).
    pub fn pop(&mut self, group: usize) -> NodeId {
        let last = self.span(group).next_back().expect("only an assignment that was made is taken back");
        self.groups[group].filled -= 1;
        self.assigned.remove(last).node
    }

    /// Gives all groups other members, and returns those that they had.
    pub fn replace(&mut self, assigned: Vec<AssignedNode>) -> Vec<AssignedNode> {
        debug_assert!(assigned.is_sorted());
        for group in &mut self.groups {
            group.filled = 0;
        }
        for member in &assigned {
            self.groups[member.group as usize].filled += 1;
        }
        std::mem::replace(&mut self.assigned, assigned)
    }
}
