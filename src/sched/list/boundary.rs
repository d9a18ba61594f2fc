//! One zone of the list scheduler: the nodes that it could take next, and the cycles and work behind it.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::issue::IssueState;
use super::resources::{ResourceFactors, ZoneResources};
use super::sunits::SUnitTable;
use crate::dag::{Dag, DepKind, NodeId, SDep};
use crate::hazard::HazardRecognizer;
use crate::profile::SchedulerProfile;
use crate::sched::zone::Zone;
use crate::target::Target;

/// What a node still waits for in one zone.
///
/// Models `SUnit::NumPredsLeft`, `WeakPredsLeft` and `TopReadyCycle` (ScheduleDAG.h), or their bottom-up twins.
#[derive(Clone, Copy)]
pub struct NodeReadiness {
    /// Edges to nodes that this zone has yet to schedule.
    pub strong_left: u32,
    pub weak_left: u32,
    /// The cycle in which its operands arrive; once it is scheduled, the cycle from which its results count.
    pub ready_cycle: u32,
}

/// The order within the two queues matters: ties among pending nodes go to the first, and a full queue takes no more.
/// As in LLVM's `ReadyQueue`, a node that leaves is replaced by the last.
///
/// Models `SchedBoundary` (MachineScheduler.cpp).
pub struct SchedBoundary<'a> {
    pub zone: Zone,
    pub available: Vec<NodeId>,
    /// Free of dependences, but held up by a hazard, or turned away by a full queue.
    pub pending: Vec<NodeId>,
    pub issue: IssueState<'a>,
    pub resources: ZoneResources,
    /// The cluster of the node that was scheduled last.
    pub cluster: Option<u32>,
    /// Where the last cluster edge that was released leads: `NextClusterSucc` or `NextClusterPred`.
    pub next_in_cluster: Option<NodeId>,
    pub has_weak_edges: bool,
    dag: &'a Dag,
    sunits: &'a SUnitTable<'a>,
    factors: &'a ResourceFactors,
    /// By node, the exit and the junctions included.
    readiness: Vec<NodeReadiness>,
    available_limit: usize,
    /// The longest path from this zone's end of the region to a scheduled node.
    expected_latency: u32,
    /// The cycle in which the paths that lead on from the scheduled nodes could end at the soonest.
    dependent_end: u64,
}

impl<'a> SchedBoundary<'a> {
    /// Queues the nodes that wait for nothing.
    ///
    /// Models `ScheduleDAGMI::initQueues` (MachineScheduler.cpp).
    pub fn new(
        zone: Zone,
        target: &'a Target,
        dag: &'a Dag,
        sunits: &'a SUnitTable<'a>,
        factors: &'a ResourceFactors,
        recognizer: Option<&'a mut HazardRecognizer>,
    ) -> Self {
        let count_edges = |node: NodeId| {
            let edges = zone.edges_behind(&dag[node]);
            let weak_left = edges.iter().filter(|edge| edge.reason.is_weak()).count() as u32;
            NodeReadiness { strong_left: edges.len() as u32 - weak_left, weak_left, ready_cycle: 0 }
        };
        let readiness: Vec<NodeReadiness> = dag.all_ids().map(count_edges).collect();
        let roots: Vec<NodeId> = dag.ids().filter(|node| readiness[node.index()].strong_left == 0).collect();
        let mut boundary = Self {
            zone,
            available: Vec::new(),
            pending: Vec::new(),
            issue: IssueState::new(target, zone, recognizer),
            resources: ZoneResources::new(factors),
            cluster: None,
            next_in_cluster: None,
            has_weak_edges: readiness.iter().any(|node| node.weak_left > 0),
            dag,
            sunits,
            factors,
            readiness,
            available_limit: target.compiler.scheduling.ready_limit.max(1),
            expected_latency: 0,
            dependent_end: 0,
        };
        match zone {
            Zone::Top => roots.into_iter().for_each(|node| boundary.release_node(node)),
            Zone::Bottom => {
                roots.into_iter().rev().for_each(|node| boundary.release_node(node));
                // The exit stays where it is, as if scheduled in cycle 0.
                boundary.release_dependents(dag.exit(), |_| false);
            }
        }
        boundary
    }

    pub fn readiness(&self, node: NodeId) -> NodeReadiness {
        self.readiness[node.index()]
    }

    /// Whether a node would continue the cluster that this zone has begun.
    pub fn continues_cluster(&self, profile: &SchedulerProfile, node: NodeId) -> bool {
        if profile.clusters_as_sets {
            self.cluster.is_some() && self.sunits[node].cluster == self.cluster
        } else {
            self.next_in_cluster == Some(node)
        }
    }

    /// Paths no longer than this cost nothing more.
    ///
    /// Models `SchedBoundary::getScheduledLatency` (MachineScheduler.h).
    pub fn scheduled_latency(&self) -> u32 {
        self.expected_latency.max(self.issue.cycle())
    }

    /// The longest path that still lies ahead, from a scheduled node or a queued one.
    ///
    /// Models `computeRemLatency` (MachineScheduler.cpp).
    pub fn remaining_latency(&self) -> u32 {
        // This fits, since the zone has only moved on from the cycle in which the longest of them began.
        let dependent = self.dependent_end.saturating_sub(self.issue.cycle().into()) as u32;
        let queued = self.available.iter().chain(&self.pending);
        queued.map(|&node| self.sunits[node].latency_ahead(self.zone)).fold(dependent, u32::max)
    }

    /// The critical unit, if its work outlasts the latency so far by a cycle.
    ///
    /// Models `SchedBoundary::isResourceLimited` (MachineScheduler.h).
    pub fn limiting_unit(&self) -> Option<usize> {
        let hidden = self.factors.of_cycles(self.scheduled_latency().saturating_add(1));
        self.resources.critical.filter(|_| self.resources.critical_work() >= hidden)
    }

    /// Models `SchedBoundary::getLatencyStallCycles` (MachineScheduler.cpp).
    pub fn stall_cycles(&self, node: NodeId) -> u32 {
        // So an MFMA scores 0 however late its operands are: its unit is reserved, and not merely in order.
        if !self.sunits[node].is_unbuffered {
            return 0;
        }
        self.readiness(node).ready_cycle.saturating_sub(self.issue.cycle())
    }

    /// Schedules a node in this zone.
    ///
    /// Models `SchedBoundary::bumpNode` (MachineScheduler.cpp).
    pub fn bump_node(&mut self, node: NodeId) {
        let sunit = &self.sunits[node];
        let cycle = self.issue.cycle();
        let readiness = &mut self.readiness[node.index()];
        debug_assert_eq!(readiness.strong_left, 0, "only a released node is picked");
        // Both of these count from the cycle of the pick, even if the node then stalls for a unit.
        readiness.ready_cycle = readiness.ready_cycle.max(cycle);
        self.dependent_end = self.dependent_end.max(u64::from(cycle) + u64::from(sunit.latency_ahead(self.zone)));

        self.expected_latency = self.expected_latency.max(sunit.latency_behind(self.zone));
        self.cluster = sunit.cluster;
        self.resources.add(self.factors, sunit);
        self.issue.issue(sunit, readiness.ready_cycle);
    }

    /// Queues the nodes that waited only for this one, and returns whether there were any.
    ///
    /// Models `ScheduleDAGMI::releaseSuccessors` and `releasePredecessors` (MachineScheduler.cpp).
    pub fn release_dependents(&mut self, node: NodeId, is_scheduled: impl Fn(NodeId) -> bool) -> bool {
        let start = self.readiness(node).ready_cycle;
        let edges = self.zone.edges_ahead(&self.dag[node]);
        let counted = self.pass_junctions(node);
        let mut has_released = false;
        for edge in edges {
            if !self.dag.is_junction(edge.node) {
                has_released |= self.release_edge(edge, start, &is_scheduled);
            } else if let NodeReadiness { strong_left: 0, ready_cycle, .. } = self.readiness(edge.node) {
                let beyond = self.zone.edges_ahead(&self.dag[edge.node]).iter();
                for edge in beyond.filter(|beyond| !counted.contains(&(edge.node, beyond.node))) {
                    has_released |= self.release_edge(edge, ready_cycle, &is_scheduled);
                }
            }
        }
        has_released
    }

    /// Returns whether that has released the node at its far end.
    fn release_edge(&mut self, edge: &SDep, start: u32, is_scheduled: impl Fn(NodeId) -> bool) -> bool {
        let dependent = &mut self.readiness[edge.node.index()];
        if edge.reason.is_weak() {
            dependent.weak_left -= 1;
            if edge.reason == DepKind::Cluster {
                self.next_in_cluster = Some(edge.node);
            }
            return false;
        }
        dependent.ready_cycle = dependent.ready_cycle.max(start.saturating_add(edge.latency));
        dependent.strong_left -= 1;
        // The other zone may have taken it already.
        let is_released = dependent.strong_left == 0 && edge.node < self.dag.exit() && !is_scheduled(edge.node);
        if is_released {
            self.release_node(edge.node);
        }
        is_released
    }

    /// Counts a scheduled node at each of its junctions.
    ///
    /// Where the node has a direct edge too, LLVM adds no other, so that edge must be the one to release. The junction's
    /// edge to such a node is counted here, ahead of it, and returned.
    fn pass_junctions(&mut self, node: NodeId) -> FxHashSet<(NodeId, NodeId)> {
        let dag = self.dag;
        let mut counted = FxHashSet::default();
        if dag.junctions().len() == 0 {
            return counted;
        }
        let edges = self.zone.edges_ahead(&dag[node]);
        for edge in edges.iter().filter(|edge| dag.is_junction(edge.node)) {
            self.release_edge(edge, self.readiness(node).ready_cycle, |_| false);
            let NodeReadiness { strong_left: 0, ready_cycle, .. } = self.readiness(edge.node) else { continue };
            let direct: FxHashSet<NodeId> =
                edges.iter().filter(|edge| !edge.reason.is_weak()).map(|edge| edge.node).collect();
            for beyond in self.zone.edges_ahead(&dag[edge.node]).iter().filter(|beyond| direct.contains(&beyond.node)) {
                self.release_edge(beyond, ready_cycle, |_| false);
                counted.insert((edge.node, beyond.node));
            }
        }
        counted
    }

    /// Takes a node that either zone schedules out of this one's queues.
    ///
    /// Models `SchedBoundary::removeReady` (MachineScheduler.cpp).
    pub fn remove_ready(&mut self, node: NodeId) {
        if self.readiness(node).strong_left > 0 {
            return;
        }
        if let Some(position) = self.available.iter().position(|&found| found == node) {
            self.available.swap_remove(position);
        } else {
            let position = self.pending.iter().position(|&found| found == node);
            self.pending.swap_remove(position.expect("a released node is in one of the queues"));
        }
    }

    /// Sorts the queued nodes by whether they have a hazard now, and lets cycles pass until one has none.
    ///
    /// Models the first half of `SchedBoundary::pickOnlyChoice` (MachineScheduler.cpp).
    pub fn refresh_queues(&mut self) {
        if self.issue.take_cleared_hazards() {
            self.release_pending();
        }
        if self.issue.take_new_hazards() {
            let has_hazard = |node: NodeId| self.issue.has_hazard(&self.sunits[node]);
            move_matching(&mut self.available, &mut self.pending, usize::MAX, has_hazard);
        }
        while self.available.is_empty() {
            assert!(!self.pending.is_empty(), "an acyclic DAG has a root for as long as it has nodes");
            self.issue.wait(1);
            self.release_pending();
        }
    }

    /// Lets cycles pass until a pending node has its operands and no hazard.
    ///
    /// Models the end of `GCNSchedStrategy::pickNode` (GCNSchedStrategy.cpp).
    pub fn wait_for(&mut self, node: NodeId) {
        self.issue.wait(self.readiness(node).ready_cycle.saturating_sub(self.issue.cycle()));
        while self.issue.has_hazard(&self.sunits[node]) {
            self.issue.wait(1);
        }
        self.release_pending();
    }

    /// Models `SchedBoundary::releaseNode` (MachineScheduler.cpp).
    fn release_node(&mut self, node: NodeId) {
        let is_ready = self.issue.note_ready_cycle(self.readiness(node).ready_cycle);
        if is_ready && self.available.len() < self.available_limit && !self.issue.has_hazard(&self.sunits[node]) {
            self.available.push(node);
        } else {
            self.pending.push(node);
        }
    }

    /// Models `SchedBoundary::releasePending` (MachineScheduler.cpp).
    fn release_pending(&mut self) {
        self.issue.take_cleared_hazards();
        if self.available.is_empty() {
            self.issue.forget_ready_cycles();
        }
        let can_issue = |node: NodeId| {
            self.issue.note_ready_cycle(self.readiness[node.index()].ready_cycle)
                && !self.issue.has_hazard(&self.sunits[node])
        };
        move_matching(&mut self.pending, &mut self.available, self.available_limit, can_issue);
    }
}

/// Moves nodes from one queue to the other, until that holds `limit`.
fn move_matching(from: &mut Vec<NodeId>, to: &mut Vec<NodeId>, limit: usize, mut matches: impl FnMut(NodeId) -> bool) {
    let mut position = 0;
    while position < from.len() && to.len() < limit {
        if matches(from[position]) {
            to.push(from.swap_remove(position));
        } else {
            position += 1;
        }
    }
}
