//! The tests, beyond its mask, that a strategy's group puts to a candidate.

use std::cell::{Cell, RefCell};

use cranelift_entity::EntityRef;

use super::SchedGroupMask;
use super::plan::Line;
use super::view::{NodeSet, View};
use crate::dag::{DepKind, NodeId, Reachability};
use crate::program::{Operand, Register};

/// Some rules remember what they saw when first asked, as LLVM's do, and that changes results.
#[derive(Clone)]
pub enum Rule {
    Among(NodeSet),
    /// It comes before one of these, by dependences or by the order of the groups so far.
    Precedes(NodeSet),
    /// It is this matrix instruction.
    Is(ChainLink),
    /// It comes before this matrix instruction.
    Enables(ChainLink),
    /// The group at this offset is empty, or has a member to which the candidate is so related.
    Related(i64, Relation),
    /// It feeds an instruction that the mask of the group at this offset matches.
    FeedsCandidateOf(i64),
    /// It is a permute, and feeds an LDS write that a permute fed when the group was still empty.
    PermutesFor(RefCell<Vec<NodeId>>),
    /// It comes after a permute that leads straight to the group at this offset.
    AfterPermutesOf(i64, RefCell<Vec<NodeId>>),
    /// With it, the group's first operands have at most this many bits. A first member may have more.
    WithinBits(u32),
}

/// What a candidate is to a member of another group.
#[derive(Clone, Copy, Debug)]
pub enum Relation {
    Reader,
    Successor,
    Descendant,
    /// It uses the member's result, directly or through other instructions.
    Consumer,
    /// It writes, for a loop's next iteration, a register that the member or one of its sources read.
    Refiller,
    /// Both are matrix instructions, and one accumulates onto the other's result.
    SameChain,
}

/// The matrix instruction that lies some steps down a chain.
#[derive(Clone)]
pub struct ChainLink {
    seed: NodeId,
    steps: usize,
    found: Cell<Option<NodeId>>,
}

/// The state of the solver when it asks.
pub struct Scene<'a> {
    pub view: &'a View<'a>,
    pub reach: &'a Reachability,
    /// The watched edges that the members so far have added, in order.
    pub added: &'a [(NodeId, NodeId)],
    pub line: &'a Line,
}

impl Scene<'_> {
    pub fn admits(&self, stage: usize, node: NodeId) -> bool {
        self.line.stages[stage].rules.iter().all(|rule| self.holds(rule, stage, node))
    }

    fn holds(&self, rule: &Rule, stage: usize, node: NodeId) -> bool {
        let view = self.view;
        match rule {
            Rule::Among(set) => set.contains(node.index()),
            Rule::Precedes(set) => !self.reach.descendants(node).is_disjoint(set),
            Rule::Is(link) => link.resolve(self) == Some(node),
            Rule::Enables(link) => link.resolve(self).is_some_and(|target| self.reach.reaches(node, target)),
            Rule::Related(offset, relation) => self.neighbour(stage, *offset).is_some_and(|mut members| {
                members.len() == 0 || members.any(|member| self.is_related(node, *relation, member))
            }),
            Rule::FeedsCandidateOf(offset) => self.offset(stage, *offset).is_some_and(|other| {
                !view.flow().descendants(node).is_disjoint(&view.matching(self.line.stages[other].mask))
            }),
            Rule::PermutesFor(_) if !view.is_permute(node) => false,
            Rule::PermutesFor(writes) => {
                let mut writes = writes.borrow_mut();
                let fed = view.successors(node).filter(|&next| view.is(next, SchedGroupMask::DS_WRITE));
                if self.line.stages[stage].filled == 0 {
                    let new: Vec<NodeId> = fed.clone().filter(|write| !writes.contains(write)).collect();
                    writes.extend(new);
                }
                fed.into_iter().any(|write| writes.contains(&write))
            }
            Rule::AfterPermutesOf(offset, permutes) => {
                let mut permutes = permutes.borrow_mut();
                if permutes.is_empty() {
                    let Some(members) = self.neighbour(stage, *offset) else { return false };
                    if members.len() == 0 {
                        return true;
                    }
                    let sources = members.flat_map(|member| self.predecessors(member));
                    permutes.extend(sources.filter(|&source| view.is_permute(source)));
                }
                permutes.iter().any(|&permute| self.reach.reaches(permute, node))
            }
            Rule::WithinBits(limit) => {
                let members = self.line.members(stage);
                let is_first = members.len() == 0;
                let taken: u32 = members.map(|member| self.bits(member)).sum();
                view.instruction(node).members.is_empty()
                    && (is_first || (taken < *limit && taken + self.bits(node) <= *limit))
            }
        }
    }

    fn offset(&self, stage: usize, offset: i64) -> Option<usize> {
        stage.checked_add_signed(isize::try_from(offset).ok()?).filter(|&other| other < self.line.stages.len())
    }

    fn neighbour(&self, stage: usize, offset: i64) -> Option<impl ExactSizeIterator<Item = NodeId>> {
        Some(self.line.members(self.offset(stage, offset)?))
    }

    fn is_related(&self, node: NodeId, relation: Relation, member: NodeId) -> bool {
        let view = self.view;
        match relation {
            Relation::Reader => view.readers(member).any(|reader| reader == node),
            Relation::Successor => view.successors(member).any(|next| next == node),
            Relation::Descendant => self.reach.reaches(member, node),
            Relation::Consumer => view.flow().reaches(member, node),
            Relation::Refiller => {
                let mut readers = view.dag[node].predecessors.iter().filter(|edge| edge.reason == DepKind::Anti);
                readers.any(|edge| edge.node == member || view.flow().reaches(edge.node, member))
            }
            Relation::SameChain => {
                let next =
                    |&link: &NodeId| view.readers(link).filter(|&reader| view.is(reader, SchedGroupMask::MFMA)).min();
                let (first, last) = (node.min(member), node.max(member));
                view.is(first, SchedGroupMask::MFMA)
                    && std::iter::successors(Some(first), next).any(|link| link == last)
            }
        }
    }

    fn predecessors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let added = self.added.iter().filter(move |&&(_, to)| to == node);
        self.view.predecessors(node).chain(added.map(|&(from, _)| from))
    }

    fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let added = self.added.iter().filter(move |&&(from, _)| from == node);
        self.view.successors(node).chain(added.map(|&(_, to)| to))
    }

    fn bits(&self, node: NodeId) -> u32 {
        let first = self.view.instruction(node).operands.first().and_then(Operand::register);
        let halves = first.map_or(0, |operand| match operand.register {
            Register::Physical(register) => register.halves.into(),
            Register::Virtual(_) => operand.lanes.count_ones(),
        });
        halves * 16
    }
}

impl ChainLink {
    pub fn new(seed: NodeId, steps: usize) -> Self {
        Self { seed, steps, found: Cell::new(None) }
    }

    /// Past a chain's end, LLVM follows the edges that the solver has added so far.
    fn resolve(&self, scene: &Scene<'_>) -> Option<NodeId> {
        if self.found.get().is_none() {
            let next = |link, _| scene.successors(link).find(|&next| scene.view.is(next, SchedGroupMask::MFMA));
            self.found.set((0..self.steps).try_fold(self.seed, next));
        }
        self.found.get()
    }
}
