//! How far scheduling a candidate would push register pressure past each of its limits.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::gcn_trackers::GcnTrackers;
use super::sets::SetPressure;
use super::tracker::RegPressureTracker;
use crate::dag::NodeId;
use crate::liveness::Pressure;
use crate::sched::zone::Zone;
use crate::target::MAX_PRESSURE_SETS;

/// By how many units one pressure set moves past a limit. The least is preferred, and the derived order is that of
/// `tryPressure`: a later set is the safer one to raise, and so the less useful one to lower.
///
/// Models `PressureChange` (RegisterPressure.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PressureChange {
    Decrease {
        set: u8,
        /// Below zero.
        units: i32,
    },
    #[default]
    None,
    Increase {
        set: Reverse<u8>,
        /// Zero for a set that just reaches its limit, which is still worse than staying below it.
        units: i32,
    },
}

impl PressureChange {
    pub(super) fn new(set: usize, units: i32) -> Self {
        let set = set as u8;
        if units < 0 { Self::Decrease { set, units } } else { Self::Increase { set: Reverse(set), units } }
    }
}

/// Models `RegPressureDelta` (RegisterPressure.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegPressureDelta {
    /// Against the registers that exist.
    pub excess: PressureChange,
    /// Against those that keep the occupancy or, without one, the peak so far of a set that is in excess anyway.
    pub critical_max: PressureChange,
    /// Against the peak of the original order.
    pub current_max: PressureChange,
}

/// The limits of one pressure set.
#[derive(Clone, Copy, Debug)]
pub struct SetLimits {
    pub set: usize,
    /// From here on, registers would spill.
    pub excess: i32,
    /// From here on, the function would lose a wave.
    pub critical: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum PressureLimits {
    /// Each set against the registers that exist, and against the highest pressure so far.
    Generic(SetPressure),
    /// Two sets against an occupancy. Vector excess counts from `lookahead` below its limit.
    Occupancy { scalar: SetLimits, vector: SetLimits, lookahead: i32 },
}

/// Gives each candidate its [`RegPressureDelta`].
///
/// Models `GenericScheduler::initCandidate` (MachineScheduler.cpp) and `GCNSchedStrategy::initCandidate`.
pub struct PressureHeuristic<'a> {
    tracker: RegPressureTracker<'a>,
    /// Where present, they judge the candidates against an occupancy.
    gcn: Option<GcnTrackers<'a>>,
    limits: PressureLimits,
    /// The highest pressure at the time that a node last changed each set: LLVM's `RegionCriticalPSets`.
    scheduled_max: SetPressure,
    /// By node.
    deltas: Vec<RegPressureDelta>,
    has_reached_a_limit: bool,
}

impl<'a> PressureHeuristic<'a> {
    pub fn new(
        tracker: RegPressureTracker<'a>,
        gcn: Option<GcnTrackers<'a>>,
        limits: PressureLimits,
        nodes: usize,
    ) -> Self {
        Self {
            tracker,
            gcn,
            limits,
            scheduled_max: SetPressure::default(),
            deltas: vec![RegPressureDelta::default(); nodes],
            has_reached_a_limit: false,
        }
    }

    /// Whether any candidate has, even one that was not picked.
    ///
    /// Models `GCNSchedStrategy::HasHighPressure` (GCNSchedStrategy.h).
    pub fn has_reached_a_limit(&self) -> bool {
        self.has_reached_a_limit
    }

    /// Deltas by node, valid for the nodes in these queues; nothing if all of theirs are empty.
    pub fn deltas(&mut self, zone: Zone, queues: [&[NodeId]; 2]) -> Option<&[RegPressureDelta]> {
        let current = self.tracker.current[zone];
        // Far from the limits, where most picks are, no candidate needs a look.
        if let (PressureLimits::Occupancy { scalar, vector, .. }, None) = (self.limits, &self.gcn) {
            let largest = &self.tracker.largest_increase;
            let is_out_of_reach = |of: SetLimits| current[of.set] + largest[of.set] < of.critical.min(of.excess);
            if is_out_of_reach(scalar) && is_out_of_reach(vector) {
                return None;
            }
        }
        let mut has_any = false;
        for &node in queues.into_iter().flatten() {
            let delta = match (self.limits, &self.gcn) {
                (PressureLimits::Generic(limits), _) => {
                    let diff = self.tracker.diff(zone, node);
                    self.generic_delta(zone, &limits, &diff)
                }
                (PressureLimits::Occupancy { scalar, vector, lookahead }, None) => {
                    occupancy_delta(scalar, vector, lookahead, &current, &self.tracker.diff(zone, node))
                }
                (PressureLimits::Occupancy { scalar, vector, lookahead }, Some(gcn)) => {
                    let current = by_set(scalar, vector, &gcn.current[zone]);
                    let mut diff = by_set(scalar, vector, &gcn.after(&self.tracker, zone, node));
                    diff -= current;
                    occupancy_delta(scalar, vector, lookahead, &current, &diff)
                }
            };
            has_any |= delta != RegPressureDelta::default();
            self.deltas[node.index()] = delta;
        }
        self.has_reached_a_limit |= has_any;
        has_any.then_some(&self.deltas)
    }

    /// Models `ScheduleDAGMILive::updateScheduledPressure` (MachineScheduler.cpp).
    pub fn schedule(&mut self, zone: Zone, node: NodeId) {
        if let PressureLimits::Occupancy { .. } = self.limits {
            self.tracker.schedule(zone, node);
            if let Some(gcn) = &mut self.gcn {
                gcn.schedule(&self.tracker, zone, node);
            }
            return;
        }
        let diff = self.tracker.diff(zone, node);
        self.tracker.schedule(zone, node);
        for set in (0..MAX_PRESSURE_SETS).filter(|&set| diff[set] != 0) {
            self.scheduled_max[set] = self.scheduled_max[set].max(self.tracker.max[zone][set]);
        }
    }

    /// Models `RegPressureTracker::getUpwardPressureDelta` (RegisterPressure.cpp).
    fn generic_delta(&self, zone: Zone, limits: &SetPressure, diff: &SetPressure) -> RegPressureDelta {
        let RegPressureTracker { current, max, region_max, live_through, .. } = &self.tracker;
        let mut delta = RegPressureDelta::default();
        // Each part names only the first set that has one. Going backwards leaves that one standing.
        for set in (0..MAX_PRESSURE_SETS).rev().filter(|&set| diff[set] != 0) {
            let old = current[zone][set];
            let new = old + diff[set];
            // No order helps what is live throughout, so it is not held against any.
            let limit = limits[set] + live_through[set];
            let excess = new.max(limit) - old.max(limit);
            if excess != 0 {
                delta.excess = PressureChange::new(set, excess);
            }
            if new <= max[zone][set] {
                continue;
            }
            if region_max[set] > limits[set] && new > self.scheduled_max[set] {
                delta.critical_max = PressureChange::new(set, new - self.scheduled_max[set]);
            }
            if new > region_max[set] {
                delta.current_max = PressureChange::new(set, new - max[zone][set]);
            }
        }
        delta
    }
}

fn by_set(scalar: SetLimits, vector: SetLimits, pressure: &Pressure) -> SetPressure {
    let mut sets = SetPressure::default();
    sets[scalar.set] = pressure.scalar() as i32;
    sets[vector.set] = pressure.vector() as i32;
    sets
}

/// Each part names one set only, and measures the pressure after the node, not what the node adds.
fn occupancy_delta(
    scalar: SetLimits,
    vector: SetLimits,
    lookahead: i32,
    current: &SetPressure,
    diff: &SetPressure,
) -> RegPressureDelta {
    let after = |of: SetLimits| current[of.set] + diff[of.set];
    let past = |of: SetLimits, limit: i32| match after(of) - limit {
        ..0 => PressureChange::None,
        units => PressureChange::new(of.set, units),
    };
    // Once vector registers are near to spilling, scalar ones do not count, however many they are.
    let excess = if current[vector.set] + lookahead >= vector.excess {
        past(vector, vector.excess)
    } else if current[scalar.set] >= scalar.excess {
        past(scalar, scalar.excess)
    } else {
        PressureChange::None
    };
    // Either set costs the same wave, so the one that is further past its limit counts.
    let worse = if after(scalar) - scalar.critical > after(vector) - vector.critical { scalar } else { vector };
    RegPressureDelta { excess, critical_max: past(worse, worse.critical), current_max: PressureChange::None }
}
