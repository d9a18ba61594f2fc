//! The list scheduler: grows an order from the top, the bottom or both.

mod boundary;
mod candidates;
mod issue;
mod policy;
mod resources;
mod sunits;
#[cfg(test)]
mod tests;

use cranelift_entity::EntityRef;

use self::boundary::SchedBoundary;
use self::candidates::{CandidateFilter, bias_phys_reg};
use self::policy::{CandPolicy, RegionTotals};
use self::resources::ResourceFactors;
use self::sunits::{PhysRegRole, SUnitTable};
use super::attempt::Pick;
use super::pressure::PressureHeuristic;
use super::zone::{PerZone, Zone};
use crate::dag::{Dag, DepKind, NodeId, PathLengths};
use crate::hazard::HazardRecognizer;
use crate::profile::SchedulerProfile;
use crate::program::{Function, Register};
use crate::target::{CandReason, Class, SchedDirection, SchedPass, Target, Traits};

/// One region, with its DAG built and mutated.
pub struct ListInput<'a> {
    pub target: &'a Target,
    pub pass: &'a SchedPass,
    pub function: &'a Function,
    pub dag: &'a Dag,
    pub paths: &'a PathLengths,
    /// The longest path from one iteration to the next if the region's block is a loop, else 0.
    pub cyclic_path: u32,
    pub pressure: Option<PressureHeuristic<'a>>,
    pub recognizer: Option<&'a mut HazardRecognizer>,
    pub trace: bool,
}

pub struct ListSchedule {
    pub order: Vec<NodeId>,
    /// The nodes in the order in which they were picked, each with its end.
    pub placements: Vec<(NodeId, Zone)>,
    /// Only for a trace.
    pub picks: Vec<Pick>,
    /// Whether a candidate reached a limit on pressure.
    pub has_high_pressure: bool,
}

/// Models `GenericSchedulerBase::SchedCandidate` (MachineScheduler.h).
#[derive(Clone, Copy)]
struct SchedCandidate {
    node: NodeId,
    zone: Zone,
    /// Whether the zone has to wait for it.
    is_pending: bool,
    /// Absent where it was the only choice.
    reason: Option<CandReason>,
}

/// Models `GenericScheduler`, `PostGenericScheduler` (MachineScheduler.cpp) and `GCNSchedStrategy`
/// (GCNSchedStrategy.cpp). What differs between them is in [`SchedPass`].
struct ListScheduler<'a> {
    input: ListInput<'a>,
    profile: &'a SchedulerProfile,
    sunits: &'a SUnitTable<'a>,
    totals: RegionTotals<'a>,
    is_acyclic_latency_limited: bool,
    has_phys_reg_roles: bool,
    boundaries: PerZone<SchedBoundary<'a>>,
    /// Each grows from its own end, so the bottom's is reversed.
    orders: PerZone<Vec<NodeId>>,
    is_scheduled: Vec<bool>,
    /// Each zone's last candidate, until it releases a node: LLVM's `TopCand` and `BotCand`.
    cached: PerZone<Option<SchedCandidate>>,
    /// For a trace, the rivals of each zone's last candidate.
    rivals: PerZone<Vec<NodeId>>,
    /// Scratch for [`Self::pick_from_queue`].
    candidates: Vec<NodeId>,
}

/// Models `ScheduleDAGMILive::schedule` and `ScheduleDAGMI::schedule` (MachineScheduler.cpp), from `initQueues` on.
pub fn schedule(input: ListInput<'_>) -> ListSchedule {
    let sunits = SUnitTable::new(&input.target.compiler, input.function, input.dag, input.paths);
    let factors = ResourceFactors::new(&input.target.compiler);
    let mut scheduler = ListScheduler::new(input, &sunits, &factors);
    let mut picks = Vec::new();
    let mut placements = Vec::with_capacity(scheduler.input.dag.size());
    for _ in 0..scheduler.input.dag.size() {
        let candidate = scheduler.pick_node();
        if scheduler.input.trace {
            picks.push(scheduler.describe(candidate));
        }
        placements.push((candidate.node, candidate.zone));
        scheduler.schedule_node(candidate);
    }
    let PerZone { top: mut order, bottom } = scheduler.orders;
    order.extend(bottom.into_iter().rev());
    assert!(scheduler.is_scheduled.iter().all(|&is_scheduled| is_scheduled), "a schedule has every node");
    assert_eq!(order.len(), scheduler.is_scheduled.len(), "a schedule has no node twice");
    let has_high_pressure = scheduler.input.pressure.is_some_and(|pressure| pressure.has_reached_a_limit());
    ListSchedule { order, placements, picks, has_high_pressure }
}

impl<'a> ListScheduler<'a> {
    fn new(mut input: ListInput<'a>, sunits: &'a SUnitTable<'a>, factors: &'a ResourceFactors) -> Self {
        let ListInput { target, dag, .. } = input;
        // The recognizer can only look back, so at the bottom it never finds a hazard.
        let recognizer = input.recognizer.take();
        let boundaries = PerZone {
            top: SchedBoundary::new(Zone::Top, target, dag, sunits, factors, recognizer),
            bottom: SchedBoundary::new(Zone::Bottom, target, dag, sunits, factors, None),
        };
        // As in `GenericScheduler::registerRoots`: some roots have no edge to the exit, and pending ones are missed.
        let root_depths = boundaries.bottom.available.iter().map(|&node| sunits[node].depth);
        let critical_path = root_depths.fold(input.paths.depth(dag.exit()), u32::max);
        let totals = RegionTotals::new(&target.compiler, factors, sunits, critical_path);
        Self {
            is_acyclic_latency_limited: totals.is_acyclic_latency_limited(input.cyclic_path),
            has_phys_reg_roles: sunits.iter().any(|sunit| sunit.phys_reg_role != PhysRegRole::None),
            input,
            profile: &target.profile.scheduler,
            sunits,
            totals,
            boundaries,
            orders: PerZone::default(),
            is_scheduled: vec![false; dag.size()],
            cached: PerZone::default(),
            rivals: PerZone::default(),
            candidates: Vec::new(),
        }
    }

    /// Models `GCNSchedStrategy::pickNode` (GCNSchedStrategy.cpp) and `PostGenericScheduler::pickNode`.
    fn pick_node(&mut self) -> SchedCandidate {
        let zone = match self.input.pass.direction {
            SchedDirection::Both => return self.pick_bidirectional(),
            SchedDirection::TopDown => Zone::Top,
            SchedDirection::BottomUp => Zone::Bottom,
        };
        if let Some(only) = self.pick_only_choice(zone) {
            return only;
        }
        // After allocation latency always counts. Before it, LLVM sets no policy for a single zone.
        let policy = if self.input.function.allocated {
            CandPolicy { reduce_latency: true, reduce_unit: self.boundaries[zone].limiting_unit(), demand_unit: None }
        } else {
            CandPolicy::default()
        };
        self.pick_from_queue(zone, policy)
    }

    /// Models `GCNSchedStrategy::pickNodeBidirectional` (GCNSchedStrategy.cpp), and that of `PostGenericScheduler`.
    fn pick_bidirectional(&mut self) -> SchedCandidate {
        if let Some(only) = self.pick_only_choice(Zone::Bottom).or_else(|| self.pick_only_choice(Zone::Top)) {
            return only;
        }
        let bottom = self.zone_candidate(Zone::Bottom);
        let top = self.zone_candidate(Zone::Top);
        let bias = |SchedCandidate { node, zone, .. }| {
            bias_phys_reg(self.sunits, zone, &self.boundaries[zone.opposite()], node)
        };
        let continues_cluster =
            |SchedCandidate { node, zone, .. }| self.boundaries[zone].continues_cluster(self.profile, node);
        if self.input.function.allocated {
            let rank = |found: SchedCandidate| {
                (self.boundaries.top.stall_cycles(found.node), !continues_cluster(found), found.node)
            };
            return if rank(top) < rank(bottom) { top } else { bottom };
        }
        match (bottom.is_pending, top.is_pending) {
            // A pending candidate never beats the other zone's, unless both are pending.
            (true, _) => top,
            // LLVM does compare these two, but uses the answer only to mark the pick as pending.
            (false, true) => SchedCandidate { is_pending: bias(top) != bias(bottom), ..bottom },
            // No other heuristic compares across zones, and the bottom wins ties.
            (false, false) if (bias(top), continues_cluster(top)) > (bias(bottom), continues_cluster(bottom)) => top,
            (false, false) => bottom,
        }
    }

    fn zone_candidate(&mut self, zone: Zone) -> SchedCandidate {
        let is_post_ra = self.input.function.allocated;
        let policy = self.totals.bidirectional_policy(&self.boundaries[zone], is_post_ra);
        // LLVM stores a candidate with the default policy, whatever it was picked under, and reuses it if that
        // equals the present one. It does so even if the zone's cycle or pressure has changed, and forgets that
        // the candidate was pending.
        let candidate = match self.cached[zone] {
            Some(old) if policy == CandPolicy::default() && !self.is_scheduled[old.node.index()] => {
                SchedCandidate { is_pending: false, ..old }
            }
            // After allocation the policy is only compared, and never passed on.
            _ => self.pick_from_queue(zone, if is_post_ra { CandPolicy::default() } else { policy }),
        };
        self.cached[zone] = Some(candidate);
        candidate
    }

    /// Leaves at least one node available. A sole one evaluates no pressure, so it cannot mark a region as high.
    ///
    /// Models `pickOnlyChoice` (GCNSchedStrategy.cpp).
    fn pick_only_choice(&mut self, zone: Zone) -> Option<SchedCandidate> {
        self.boundaries[zone].refresh_queues();
        match self.boundaries[zone].available[..] {
            [node] if !self.should_check_pending(zone) => {
                Some(SchedCandidate { node, zone, is_pending: false, reason: None })
            }
            _ => None,
        }
    }

    /// Models `shouldCheckPending` (GCNSchedStrategy.cpp).
    fn should_check_pending(&self, zone: Zone) -> bool {
        let SchedBoundary { available, pending, .. } = &self.boundaries[zone];
        !pending.is_empty()
            && self.profile.pending_candidates
            && !self.input.pass.pending_rules.is_empty()
            && self.input.target.compiler.buffer > 0
            && available.len() + pending.len() <= self.profile.pending_queue_limit
    }

    /// The best available node, unless a pending one beats it by the pass's shorter list of reasons.
    ///
    /// Models `GCNSchedStrategy::pickNodeFromQueue` (GCNSchedStrategy.cpp).
    fn pick_from_queue(&mut self, zone: Zone, policy: CandPolicy) -> SchedCandidate {
        let ListInput { pass, trace, .. } = self.input;
        let boundary = &self.boundaries[zone];
        let pending: &[NodeId] = if self.should_check_pending(zone) { &boundary.pending } else { &[] };
        let pressure = self.input.pressure.as_mut();
        let filter = CandidateFilter {
            profile: self.profile,
            sunits: self.sunits,
            boundary,
            opposite: &self.boundaries[zone.opposite()],
            policy,
            is_post_ra: self.input.function.allocated,
            is_acyclic_latency_limited: self.is_acyclic_latency_limited,
            pressure_deltas: pressure.and_then(|pressure| pressure.deltas(zone, [&boundary.available, pending])),
            has_phys_reg_roles: self.has_phys_reg_roles,
        };
        let candidates = &mut self.candidates;
        let rivals = &mut self.rivals[zone];

        candidates.clone_from(&boundary.available);
        rivals.clear();
        let reason = filter.try_candidates(&pass.rules, candidates, trace.then_some(rivals));
        let best = SchedCandidate { node: candidates[0], zone, is_pending: false, reason };

        // It stands first, so it wins every tie.
        candidates.truncate(1);
        candidates.extend(pending);
        let mut pending_rivals = Vec::new();
        let reason = filter.try_candidates(&pass.pending_rules, candidates, trace.then_some(&mut pending_rivals));
        if candidates[0] == best.node {
            return best;
        }
        *rivals = pending_rivals;
        SchedCandidate { node: candidates[0], zone, is_pending: true, reason }
    }

    /// Models `ScheduleDAGMILive::scheduleMI`, `GenericScheduler::schedNode` and `ScheduleDAGMI::updateQueues`
    /// (MachineScheduler.cpp).
    fn schedule_node(&mut self, SchedCandidate { node, zone, is_pending, .. }: SchedCandidate) {
        debug_assert!(!self.is_scheduled[node.index()], "a node leaves both zones' queues as it is scheduled");
        if is_pending {
            self.boundaries[zone].wait_for(node);
        }
        self.boundaries.top.remove_ready(node);
        self.boundaries.bottom.remove_ready(node);
        self.is_scheduled[node.index()] = true;
        self.orders[zone].push(node);
        if let Some(pressure) = &mut self.input.pressure {
            pressure.schedule(zone, node);
        }
        self.boundaries[zone].bump_node(node);
        if self.boundaries[zone].release_dependents(node, |other| self.is_scheduled[other.index()]) {
            self.cached[zone] = None;
        }
        if !self.input.function.allocated {
            self.reschedule_phys_reg_copies(zone, node);
        }
    }

    /// Moves the scheduled copies that only serve the last node's physical registers up against it.
    ///
    /// Models `GenericScheduler::reschedulePhysReg` (MachineScheduler.cpp).
    fn reschedule_phys_reg_copies(&mut self, zone: Zone, node: NodeId) {
        let ListInput { dag, function, .. } = self.input;
        let order = &mut self.orders[zone];
        // All arrive just above one instruction: the node itself, or the one that was below it.
        let anchor = match zone {
            Zone::Top => Some(node),
            Zone::Bottom => order.iter().rev().nth(1).copied(),
        };
        for edge in zone.edges_behind(&dag[node]) {
            let is_physical = edge.reason == DepKind::Data && matches!(edge.register, Some(Register::Physical(_)));
            if !is_physical || edge.node == dag.exit() || Some(edge.node) == anchor {
                continue;
            }
            let instruction = &function[dag.instruction(edge.node)];
            let is_copy = instruction.class() == Class::Copy || instruction.is(Traits::MOVE_IMMEDIATE);
            if !is_copy || zone.edges_ahead(&dag[edge.node]).len() > 1 {
                continue;
            }
            let position = |order: &[NodeId], wanted: Option<NodeId>| {
                let found = order.iter().rposition(|&node| Some(node) == wanted);
                found.expect("this zone has scheduled the anchor, and all that the node waited for")
            };
            order.remove(position(order, Some(edge.node)));
            // The bottom's order is reversed, so there "above" is one further on.
            let above_anchor = position(order, anchor) + usize::from(zone == Zone::Bottom);
            order.insert(above_anchor, edge.node);
        }
    }

    fn describe(&self, SchedCandidate { node, zone, is_pending, reason }: SchedCandidate) -> Pick {
        let instruction = |&node: &NodeId| self.sunits[node].instruction;
        // An only choice did not replace the rivals of the candidate before it.
        let rivals: &[NodeId] = if reason.is_some() { &self.rivals[zone] } else { &[] };
        Pick {
            instruction: instruction(&node),
            end: zone,
            cycle: self.boundaries[zone].issue.cycle(),
            rule: reason,
            rivals: rivals.iter().filter(|&&rival| rival != node).map(instruction).collect(),
            was_pending: is_pending,
        }
    }
}
