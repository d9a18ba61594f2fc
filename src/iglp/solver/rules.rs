//! Evaluates a group's rules against a partial assignment.

use std::cell::RefCell;

use cranelift_entity::EntityRef;

use crate::dag::{DepKind, NodeId, Reachability};
use crate::iglp::group::SyncPipeline;
use crate::iglp::mask::SchedGroupMask;
use crate::iglp::region::IglpRegion;
use crate::iglp::rule::{InstructionRule, MemberRelation, NthInChain};
use crate::program::{Operand, Register};

/// The state of the solver when it asks.
pub struct RuleContext<'a> {
    pub region: &'a IglpRegion<'a>,
    pub reach: &'a Reachability,
    /// The watched edges that the members so far have added, in order.
    pub added: &'a [(NodeId, NodeId)],
    pub pipeline: &'a SyncPipeline,
}

impl RuleContext<'_> {
    /// Whether the group has room, and its rules allow the node. Models `SchedGroup::allowedByRules`
    /// (AMDGPUIGroupLP.cpp). Rules remember what they are asked, so a full group's are not asked.
    pub fn accepts(&self, group: usize, node: NodeId) -> bool {
        let found = &self.pipeline.groups[group];
        !found.is_full() && found.rules.iter().all(|rule| self.holds(rule, group, node))
    }

    fn holds(&self, rule: &InstructionRule, group: usize, node: NodeId) -> bool {
        let region = self.region;
        match rule {
            InstructionRule::Among(set) => set.contains(node.index()),
            InstructionRule::Precedes(set) => !self.reach.descendants(node).is_disjoint(set),
            InstructionRule::Is(nth) => self.resolve(nth) == Some(node),
            InstructionRule::Enables(nth) => self.resolve(nth).is_some_and(|mfma| self.reach.reaches(node, mfma)),
            InstructionRule::Related(offset, relation) => self.at_offset(group, *offset).is_some_and(|other| {
                self.pipeline.groups[other].is_empty()
                    || self.pipeline.members(other).any(|member| self.is_related(node, *relation, member))
            }),
            InstructionRule::FeedsCandidateOf(offset) => self.at_offset(group, *offset).is_some_and(|other| {
                !region.data_flow().descendants(node).is_disjoint(&region.matching(self.pipeline.groups[other].mask))
            }),
            InstructionRule::PermutesFor(writes) => self.is_permute_for(writes, group, node),
            InstructionRule::AfterPermutesOf(offset, permutes) => {
                self.at_offset(group, *offset).is_some_and(|other| self.is_after_permutes_of(other, permutes, node))
            }
            InstructionRule::WithinBits(limit) => self.fits_in_bits(*limit, group, node),
        }
    }

    fn at_offset(&self, group: usize, offset: i64) -> Option<usize> {
        let other = group.checked_add_signed(isize::try_from(offset).ok()?)?;
        (other < self.pipeline.groups.len()).then_some(other)
    }

    fn is_permute_for(&self, writes: &RefCell<Vec<NodeId>>, group: usize, node: NodeId) -> bool {
        if !self.region.is_permute(node) {
            return false;
        }
        let mut writes = writes.borrow_mut();
        let mut fed = self.region.successors(node).filter(|&next| self.region.is(next, SchedGroupMask::DS_WRITE));
        // An empty group remembers the writes of every permute that it is asked about, even one that goes elsewhere.
        if self.pipeline.groups[group].is_empty() {
            for write in fed.clone() {
                if !writes.contains(&write) {
                    writes.push(write);
                }
            }
        }
        fed.any(|write| writes.contains(&write))
    }

    fn is_after_permutes_of(&self, other: usize, permutes: &RefCell<Vec<NodeId>>, node: NodeId) -> bool {
        let mut permutes = permutes.borrow_mut();
        // Once some are found they are kept, whatever joins or leaves the other group later.
        if permutes.is_empty() {
            if self.pipeline.groups[other].is_empty() {
                return true;
            }
            let sources = self.pipeline.members(other).flat_map(|member| self.predecessors(member));
            permutes.extend(sources.filter(|&source| self.region.is_permute(source)));
        }
        permutes.iter().any(|&permute| self.reach.reaches(permute, node))
    }

    fn fits_in_bits(&self, limit: u32, group: usize, node: NodeId) -> bool {
        let is_bundle = !self.region.instruction(node).members.is_empty();
        if is_bundle {
            return false;
        }
        let taken: u32 = self.pipeline.members(group).map(|member| self.bits(member)).sum();
        self.pipeline.groups[group].is_empty() || (taken < limit && taken + self.bits(node) <= limit)
    }

    fn is_related(&self, node: NodeId, relation: MemberRelation, member: NodeId) -> bool {
        let region = self.region;
        match relation {
            MemberRelation::Reader => region.readers(member).any(|reader| reader == node),
            MemberRelation::Successor => region.successors(member).any(|next| next == node),
            MemberRelation::Descendant => self.reach.reaches(member, node),
            MemberRelation::Consumer => region.data_flow().reaches(member, node),
            MemberRelation::LoopCarriedProducer => {
                // Within one iteration, such a write shows as an anti-dependence on the old value's readers.
                let mut readers = region.dag[node].predecessors.iter().filter(|edge| edge.reason == DepKind::Anti);
                readers.any(|edge| edge.node == member || region.data_flow().reaches(edge.node, member))
            }
            MemberRelation::SameChain => {
                let is_matrix = |&node: &NodeId| region.is(node, SchedGroupMask::MFMA);
                let first = node.min(member);
                let mut chain =
                    std::iter::successors(Some(first), |&mfma| region.readers(mfma).filter(is_matrix).min());
                is_matrix(&first) && chain.any(|mfma| mfma == node.max(member))
            }
        }
    }

    /// Past a chain's end, LLVM follows the edges that the solver has added so far.
    fn resolve(&self, nth: &NthInChain) -> Option<NodeId> {
        if nth.found.get().is_none() {
            let mut mfma = nth.seed;
            for _ in 0..nth.steps {
                mfma = self.successors(mfma).find(|&next| self.region.is(next, SchedGroupMask::MFMA))?;
            }
            nth.found.set(Some(mfma));
        }
        nth.found.get()
    }

    fn predecessors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let added = self.added.iter().filter(move |&&(_, to)| to == node);
        self.region.predecessors(node).chain(added.map(|&(from, _)| from))
    }

    fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let added = self.added.iter().filter(move |&&(from, _)| from == node);
        self.region.successors(node).chain(added.map(|&(_, to)| to))
    }

    /// The width of the first operand, or 0 if that is no register.
    fn bits(&self, node: NodeId) -> u32 {
        const BITS_PER_HALF: u32 = 16;
        let Some(first) = self.region.instruction(node).operands.first().and_then(Operand::register) else { return 0 };
        let halves = match first.register {
            Register::Physical(register) => register.halves.into(),
            Register::Virtual(_) => first.lanes.count_ones(),
        };
        halves * BITS_PER_HALF
    }
}
