//! What it would cost to put one node in each of its groups.
//!
//! Models the value of `PipelineSolver::addEdges` (AMDGPUIGroupLP.cpp). LLVM adds the edges, counts those that fail,
//! and removes them again. The same count is: the members of earlier groups that already follow the node, plus the
//! members of later groups that precede it once it is put after the other earlier ones.

use cranelift_entity::EntityRef;

use crate::dag::{NodeBitSet, NodeId, Reachability};
use crate::iglp::group::AssignedNode;

/// Sweeps over one node's groups from first to last, without touching the graph.
pub struct GroupCosts<'a> {
    reach: &'a Reachability,
    assigned: &'a [AssignedNode],
    /// What must follow the node.
    descendants: &'a NodeBitSet,
    /// What would precede it, once it is put after the members of the earlier groups.
    ancestors: NodeBitSet,
    /// The members of the later groups.
    later: NodeBitSet,
    /// Where the earlier groups end in `assigned`, and where the later ones start.
    earlier_end: usize,
    later_start: usize,
    /// The two parts of the cost.
    earlier_descendants: usize,
    later_ancestors: usize,
}

impl<'a> GroupCosts<'a> {
    /// `members` are the nodes of `assigned`.
    pub fn new(reach: &'a Reachability, assigned: &'a [AssignedNode], members: &NodeBitSet, node: NodeId) -> Self {
        let ancestors = reach.ancestors(node).clone();
        Self {
            reach,
            assigned,
            descendants: reach.descendants(node),
            later_ancestors: ancestors.intersection_count(members),
            earlier_descendants: 0,
            ancestors,
            later: members.clone(),
            earlier_end: 0,
            later_start: 0,
        }
    }

    /// No later group costs less than this.
    pub fn lower_bound(&self) -> u64 {
        self.earlier_descendants as u64
    }

    /// Each call must name a later group than the one before.
    pub fn of(&mut self, group: usize) -> u64 {
        let group = group as u32;
        debug_assert!(self.assigned[..self.later_start].last().is_none_or(|member| member.group < group));
        let mut earlier_end = self.later_start;
        while let Some(member) = self.assigned.get(self.later_start).filter(|member| member.group <= group) {
            self.later.remove(member.node.index());
            self.later_ancestors -= usize::from(self.ancestors.contains(member.node.index()));
            self.later_start += 1;
            earlier_end += usize::from(member.group < group);
        }
        let mut grew = false;
        // The last members come after most of the others, so few unions are needed.
        for member in self.assigned[self.earlier_end..earlier_end].iter().rev() {
            if self.descendants.contains(member.node.index()) {
                self.earlier_descendants += 1;
            } else if self.ancestors.insert(member.node.index()) {
                self.reach.add_ancestors(member.node, &mut self.ancestors);
                grew = true;
            }
        }
        self.earlier_end = earlier_end;
        if grew {
            self.later_ancestors = self.ancestors.intersection_count(&self.later);
        }
        (self.earlier_descendants + self.later_ancestors) as u64
    }
}
