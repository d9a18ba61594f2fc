//! Chooses among the candidates of one zone.
//!
//! LLVM compares candidates in pairs, heuristic by heuristic. Those comparisons nearly always form a total order, so
//! here each heuristic in turn keeps the candidates that it scores best. That is faster, and tells the trace who the
//! rivals were.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::boundary::SchedBoundary;
use super::policy::CandPolicy;
use super::sunits::{PhysRegRole, SUnitTable};
use crate::dag::NodeId;
use crate::profile::SchedulerProfile;
use crate::sched::pressure::{PressureChange, RegPressureDelta};
use crate::sched::zone::Zone;
use crate::target::CandReason;

/// Models `GenericScheduler::tryCandidate`, `PostGenericScheduler::tryCandidate` (MachineScheduler.cpp) and
/// `GCNSchedStrategy::tryPendingCandidate` (GCNSchedStrategy.cpp), which differ in their lists of reasons.
pub struct CandidateFilter<'a> {
    pub profile: &'a SchedulerProfile,
    pub sunits: &'a SUnitTable<'a>,
    pub boundary: &'a SchedBoundary<'a>,
    pub opposite: &'a SchedBoundary<'a>,
    pub policy: CandPolicy,
    /// After allocation, stalls and order are judged as from the top, even at the bottom.
    pub is_post_ra: bool,
    pub is_acyclic_latency_limited: bool,
    /// By node; absent while no candidate reaches a limit.
    pub pressure_deltas: Option<&'a [RegPressureDelta]>,
    /// Whether any node of the region has a [`PhysRegRole`].
    pub has_phys_reg_roles: bool,
}

impl CandidateFilter<'_> {
    /// Leaves the winner first in `candidates`, and returns the reason that decided. `rivals`, if given,
    /// receives the candidates as they stood before that reason.
    pub fn try_candidates(
        &self,
        reasons: &[CandReason],
        candidates: &mut Vec<NodeId>,
        mut rivals: Option<&mut Vec<NodeId>>,
    ) -> Option<CandReason> {
        if candidates.len() > 2 && reasons.contains(&CandReason::LongLoad) {
            return self.try_in_pairs(reasons, candidates, rivals);
        }
        let mut decided = None;
        for &reason in reasons {
            let count = candidates.len();
            if count <= 1 {
                break;
            }
            // Only a trace pays for the copy.
            let before = if rivals.is_some() { candidates.clone() } else { Vec::new() };
            self.apply(reason, candidates);
            if candidates.len() < count {
                decided = Some(reason);
                if let Some(rivals) = &mut rivals {
                    **rivals = before;
                }
            }
        }
        decided
    }

    /// For reasons that form no total order: each candidate in turn meets the best so far.
    fn try_in_pairs(
        &self,
        reasons: &[CandReason],
        candidates: &mut Vec<NodeId>,
        mut rivals: Option<&mut Vec<NodeId>>,
    ) -> Option<CandReason> {
        let mut decided = None;
        for next in candidates.split_off(1) {
            candidates.push(next);
            decided = self.try_candidates(reasons, candidates, rivals.as_deref_mut());
            candidates.truncate(1);
        }
        decided
    }

    /// Of two candidates, a load with over ten times the other's latency goes above it.
    fn try_long_load(&self, candidates: &mut Vec<NodeId>) {
        let shortest = candidates.iter().map(|&node| self.sunits[node].latency).min().expect("there are candidates");
        let is_long =
            |node: NodeId| self.sunits[node].is_load && self.sunits[node].latency > shortest.saturating_mul(10);
        keep_least(candidates, |node| is_long(node) != (self.boundary.zone == Zone::Top));
    }

    /// A heuristic that would score all alike is skipped, which spares a pass over the candidates.
    fn apply(&self, reason: CandReason, candidates: &mut Vec<NodeId>) {
        let Self { sunits, boundary, policy, .. } = *self;
        let judging = if self.is_post_ra && boundary.zone == Zone::Bottom { self.opposite } else { boundary };
        match reason {
            CandReason::PhysicalRegister => {
                if self.has_phys_reg_roles {
                    keep_least(candidates, |node| Reverse(bias_phys_reg(sunits, boundary.zone, self.opposite, node)));
                }
            }
            CandReason::ExcessPressure => self.try_pressure(candidates, |delta| delta.excess),
            CandReason::CriticalPressure => self.try_pressure(candidates, |delta| delta.critical_max),
            CandReason::RegionPressure => self.try_pressure(candidates, |delta| delta.current_max),
            CandReason::LoopLatency => {
                // Within a cycle, the other heuristics come first even in such a loop.
                if self.is_acyclic_latency_limited && boundary.issue.is_cycle_empty() {
                    self.try_latency(candidates);
                }
            }
            CandReason::Latency => {
                if policy.reduce_latency && !self.is_acyclic_latency_limited {
                    self.try_latency(candidates);
                }
            }
            CandReason::AnyLatency => self.try_latency(candidates),
            CandReason::LongLoad => self.try_long_load(candidates),
            CandReason::Stall => keep_least(candidates, |node| judging.stall_cycles(node)),
            CandReason::Cluster => {
                if boundary.cluster.is_some() || !self.profile.clusters_as_sets {
                    keep_least(candidates, |node| Reverse(boundary.continues_cluster(self.profile, node)));
                }
            }
            CandReason::WeakEdges => {
                if boundary.has_weak_edges {
                    keep_least(candidates, |node| boundary.readiness(node).weak_left);
                }
            }
            CandReason::CriticalUnit => {
                if let Some(unit) = policy.reduce_unit {
                    keep_least(candidates, |node| sunits[node].cycles_on(unit));
                }
            }
            CandReason::DemandedUnit => {
                if let Some(unit) = policy.demand_unit {
                    keep_least(candidates, |node| Reverse(sunits[node].cycles_on(unit)));
                }
            }
            CandReason::Order => match judging.zone {
                Zone::Top => keep_least(candidates, |node| node),
                Zone::Bottom => keep_least(candidates, Reverse),
            },
            // Only the `decoder_groups` picker has a decoder to ask.
            CandReason::DecoderGroup => {}
        }
    }

    /// Models `tryPressure` (MachineScheduler.cpp), whose order is that of [`PressureChange`].
    fn try_pressure(&self, candidates: &mut Vec<NodeId>, change: impl Fn(&RegPressureDelta) -> PressureChange) {
        if let Some(deltas) = self.pressure_deltas {
            keep_least(candidates, |node| change(&deltas[node.index()]));
        }
    }

    /// First the node that adds least to the latency so far, then the one with most ahead of it.
    ///
    /// Models `tryLatency` (MachineScheduler.cpp).
    fn try_latency(&self, candidates: &mut Vec<NodeId>) {
        let zone = self.boundary.zone;
        let scheduled = self.boundary.scheduled_latency();
        keep_least(candidates, |node| {
            let sunit = &self.sunits[node];
            (sunit.latency_behind(zone).max(scheduled), Reverse(sunit.latency_ahead(zone)))
        });
    }
}

/// What scheduling a node now does to the live range of a physical register. The greatest is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PhysRegBias {
    Defer,
    Neutral,
    Prefer,
}

/// Models `biasPhysReg` (MachineScheduler.cpp).
pub fn bias_phys_reg(sunits: &SUnitTable<'_>, zone: Zone, opposite: &SchedBoundary<'_>, node: NodeId) -> PhysRegBias {
    match (sunits[node].phys_reg_role, zone) {
        (PhysRegRole::None, _) => PhysRegBias::Neutral,
        // The physical register's producer or consumer is scheduled, so the copy should follow at once.
        (PhysRegRole::Copy { from_physical: true, .. }, Zone::Top)
        | (PhysRegRole::Copy { to_physical: true, .. }, Zone::Bottom) => PhysRegBias::Prefer,
        // The physical register belongs to the far end of the region, and nothing waits for the copy.
        (PhysRegRole::Copy { .. }, _) if opposite.readiness(node).strong_left == 0 => PhysRegBias::Defer,
        // Otherwise the copy frees what waits for it, and is moved up against that afterwards.
        (PhysRegRole::Copy { .. }, _) => PhysRegBias::Prefer,
        // A constant belongs as late as it can be.
        (PhysRegRole::MoveImmediate, Zone::Top) => PhysRegBias::Defer,
        (PhysRegRole::MoveImmediate, Zone::Bottom) => PhysRegBias::Prefer,
    }
}

/// Keeps the candidates with the least score, in their order.
fn keep_least<K: Ord>(candidates: &mut Vec<NodeId>, score: impl Fn(NodeId) -> K) {
    let mut least = score(candidates[0]);
    let mut kept = 1;
    for position in 1..candidates.len() {
        let node = candidates[position];
        let found = score(node);
        if found > least {
            continue;
        }
        if found < least {
            least = found;
            kept = 0;
        }
        candidates[kept] = node;
        kept += 1;
    }
    candidates.truncate(kept);
}
