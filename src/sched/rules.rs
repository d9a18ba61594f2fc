//! Chooses among the candidates at one end: each rule in turn keeps those that it scores best.

use cranelift_entity::EntityRef;

use super::End;
use super::costs::{Costs, Tie};
use super::frontier::Frontier;
use super::strain::Strain;
use crate::dag::NodeId;
use crate::target::Rule;

/// What one end should favour, given the work behind and ahead of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aim {
    pub shorten_path: bool,
    pub spare: Option<usize>,
    pub demand: Option<usize>,
}

pub struct Judge<'a> {
    pub costs: &'a Costs<'a>,
    pub frontier: &'a Frontier<'a>,
    pub opposite: &'a Frontier<'a>,
    pub aim: Aim,
    /// Whether the region is a loop whose iterations cannot overlap enough to hide its longest path.
    pub is_path_exposed: bool,
    /// By node; absent while no candidate comes near a limit.
    pub strains: Option<&'a [Strain]>,
    /// Whether any node of the region is tied to a physical register.
    pub has_ties: bool,
}

impl Judge<'_> {
    /// Leaves the winner first in `field`, and returns the rule that decided. `rivals`, if given,
    /// receives the field as it stood before that rule.
    pub fn narrow(
        &self,
        rules: &[Rule],
        field: &mut Vec<NodeId>,
        mut rivals: Option<&mut Vec<NodeId>>,
    ) -> Option<Rule> {
        let mut decided = None;
        for &rule in rules {
            let size = field.len();
            if size <= 1 {
                break;
            }
            let before = rivals.is_some().then(|| field.clone());
            self.apply(rule, field);
            if field.len() < size {
                decided = Some(rule);
                if let Some((rivals, before)) = rivals.as_deref_mut().zip(before) {
                    *rivals = before;
                }
            }
        }
        decided
    }

    fn apply(&self, rule: Rule, field: &mut Vec<NodeId>) {
        let (costs, frontier, clock) = (self.costs, self.frontier, &self.frontier.clock);
        match (rule, self.strains) {
            (Rule::PhysicalRegister, _) if self.has_ties => {
                keep_least(field, |node| -tie_bias(costs, frontier.end, self.opposite, node));
            }
            (Rule::ExcessPressure, Some(strains)) => keep_least(field, |node| strains[node.index()].excess),
            (Rule::CriticalPressure, Some(strains)) => keep_least(field, |node| strains[node.index()].critical),
            (Rule::RegionPressure, Some(strains)) => keep_least(field, |node| strains[node.index()].region),
            (Rule::LoopLatency, _) if self.is_path_exposed && clock.issued == 0 => self.shorten_path(field),
            (Rule::Latency, _) if self.aim.shorten_path && !self.is_path_exposed => self.shorten_path(field),
            (Rule::Stall, _) => keep_least(field, |node| match costs[node].in_order {
                true => frontier.progress(node).ready.saturating_sub(clock.cycle),
                false => 0,
            }),
            (Rule::Cluster, _) if frontier.cluster.is_some() => {
                keep_least(field, |node| costs[node].cluster != frontier.cluster);
            }
            (Rule::WeakEdges, _) if frontier.has_weak_edges => keep_least(field, |node| frontier.progress(node).weak),
            (Rule::CriticalUnit, _) => {
                if let Some(unit) = self.aim.spare {
                    keep_least(field, |node| costs[node].cycles_on(unit));
                }
            }
            (Rule::DemandedUnit, _) => {
                if let Some(unit) = self.aim.demand {
                    keep_least(field, |node| !costs[node].cycles_on(unit));
                }
            }
            (Rule::Order, _) if frontier.end == End::Top => keep_least(field, |node| node),
            (Rule::Order, _) => keep_least(field, std::cmp::Reverse),
            _ => {}
        }
    }

    /// First the node that adds least to the latency so far, then the one with most ahead of it.
    fn shorten_path(&self, field: &mut Vec<NodeId>) {
        let covered = self.frontier.clock.covered_latency();
        keep_least(field, |node| {
            let (behind, ahead) = self.costs[node].paths(self.frontier.end);
            u64::from(behind.max(covered)) << 32 | u64::from(!ahead)
        });
    }
}

/// Positive where taking a node now shortens the life of a physical register, negative where it lengthens it.
pub fn tie_bias(costs: &Costs<'_>, end: End, opposite: &Frontier<'_>, node: NodeId) -> i32 {
    match (costs[node].tie, end) {
        (Tie::None, _) => 0,
        (Tie::Copy { from_physical: true, .. }, End::Top) | (Tie::Copy { to_physical: true, .. }, End::Bottom) => 1,
        (Tie::Copy { .. }, _) if opposite.progress(node).strong == 0 => -1,
        (Tie::Constant, End::Top) => -1,
        _ => 1,
    }
}

/// Keeps the order of those that stay.
fn keep_least<K: Ord>(field: &mut Vec<NodeId>, score: impl Fn(NodeId) -> K) {
    let Some(mut least) = field.first().map(|&node| score(node)) else { return };
    let mut kept = 1;
    for position in 1..field.len() {
        let node = field[position];
        let found = score(node);
        if found < least {
            (least, kept) = (found, 0);
        } else if found > least {
            continue;
        }
        field[kept] = node;
        kept += 1;
    }
    field.truncate(kept);
}
