//! One attempt at one region: build the DAG, mutate it, order it.

use std::borrow::Cow;

use super::attempt::{Attempt, SchedOptions, phase_of};
use super::cyclic_path::cyclic_critical_path;
use super::ilp;
use super::list::{self, ListInput, ListSchedule};
use super::pressure::{GcnTrackers, PressureHeuristic, PressureLimits, PressureSets, RegPressureTracker};
use super::zone::Zone;
use crate::dag::{self, Dag, DagEditor, NodeId, PathLengths, Region};
use crate::hazard::HazardRecognizer;
use crate::iglp::{IGroupLpMutation, IglpRecord, SchedulingPhase};
use crate::liveness::RegAccesses;
use crate::program::{Function, Register, VirtualId};
use crate::reuse::{Site, Store};
use crate::target::{DagMutation, Picker, SchedPass, SchedStage, Target, Traits};

/// What stays the same while a function is scheduled.
///
/// Models `MachineSchedContext` (MachineScheduler.h).
pub struct SchedContext<'a> {
    pub target: &'a Target,
    pub options: &'a SchedOptions<'a>,
    pub store: &'a mut Store,
    pub pass: Cow<'a, SchedPass>,
}

/// How one region is to be scheduled this time.
pub struct RegionPolicy<'a> {
    pub stage: SchedStage,
    /// Whether IGLP is the only mutation.
    pub is_iglp_only: bool,
    /// Before allocation: those of the region's instructions, then of its boundary.
    pub accesses: Option<&'a RegAccesses>,
    /// Present where pressure is tracked, which needs `accesses`.
    pub pressure: Option<(PressureLimits, &'a PressureSets<'a>)>,
}

impl RegionPolicy<'_> {
    pub fn post_ra(is_iglp_only: bool) -> Self {
        Self { stage: SchedStage::PostRa, is_iglp_only, accesses: None, pressure: None }
    }
}

/// A new order that is not yet installed.
pub struct ScheduledRegion {
    pub attempt: Attempt,
    pub dag: Dag,
    pub order: Vec<NodeId>,
    /// As [`ListSchedule`] has them. Empty if the whole order was found before any instruction moved.
    pub placements: Vec<(NodeId, Zone)>,
    /// Whether a candidate reached a limit on pressure.
    pub has_high_pressure: bool,
}

impl ScheduledRegion {
    pub fn into_attempt(mut self, options: &SchedOptions<'_>) -> Attempt {
        if options.graphs {
            self.dag.expand_junctions(Dag::MOST_SHOWN_EDGES);
        }
        Attempt { graph: options.graphs.then_some(self.dag), ..self.attempt }
    }
}

impl SchedContext<'_> {
    /// Models `ScheduleDAGMILive::schedule` and `ScheduleDAGMI::schedule` (MachineScheduler.cpp).
    pub fn schedule(
        &mut self,
        function: &Function,
        region: &Region,
        policy: &RegionPolicy<'_>,
        recognizer: Option<&mut HazardRecognizer>,
    ) -> ScheduledRegion {
        let track_lanes = self.target.compiler.scheduling.track_lanes;
        let (mut dag, placement) = self.mutated_dag(function, region, policy);
        if self.pass.picker == Picker::Ilp {
            dag.expand_junctions(usize::MAX);
        }
        let paths = PathLengths::new(&dag);
        paths.bias_critical_paths(&mut dag);

        let mut pressure = None;
        let mut cyclic_path = 0;
        if let Some((limits, sets)) = policy.pressure {
            let accesses = policy.accesses.expect("pressure is tracked only before allocation");
            let tracker = RegPressureTracker::new(function, &dag, accesses, sets, track_lanes);
            let by_lanes = self.target.compiler.scheduling.pressure.gcn_trackers;
            let gcn = by_lanes.then(|| GcnTrackers::new(self.target, function, region, accesses, dag.size()));
            pressure = Some(PressureHeuristic::new(tracker, gcn, limits, dag.size()));
            // LLVM takes the live-out registers from the pressure tracker, so without one it sees no recurrence.
            cyclic_path = cyclic_critical_path(function, region, &dag, &paths, accesses, track_lanes);
        }
        let ListSchedule { order, placements, picks, has_high_pressure } = if self.pass.picker == Picker::Ilp {
            ListSchedule {
                order: ilp::schedule(&dag, &paths),
                placements: Vec::new(),
                picks: Vec::new(),
                has_high_pressure: false,
            }
        } else {
            list::schedule(ListInput {
                target: self.target,
                pass: &self.pass,
                function,
                dag: &dag,
                paths: &paths,
                cyclic_path,
                pressure,
                recognizer,
                trace: self.options.trace,
            })
        };
        let before = dag.instructions().map(|(_, id)| id).collect();
        let after = order.iter().map(|&node| dag.instruction(node)).collect();
        let attempt = Attempt { placement, picks, ..Attempt::new(region, policy.stage, before, after) };
        ScheduledRegion { attempt, dag, order, placements, has_high_pressure }
    }

    /// The region's DAG with the pass's mutations applied, and what IGLP did to it.
    ///
    /// Models `ScheduleDAGMI::postProcessDAG` (MachineScheduler.cpp).
    pub fn mutated_dag(
        &mut self,
        function: &Function,
        region: &Region,
        policy: &RegionPolicy<'_>,
    ) -> (Dag, Option<IglpRecord>) {
        let target = self.target;
        let profile = &self.target.profile.scheduler;
        let mut dag = dag::build(target, function, region);
        let editor = &mut DagEditor::new(&mut dag);
        let mut record = None;
        for mutation in self.pass.mutations.clone() {
            if policy.is_iglp_only && mutation != DagMutation::Iglp {
                continue;
            }
            editor.dag.expand_junctions(usize::MAX);
            match mutation {
                DagMutation::ClusterLoads => dag::cluster_mem_ops(editor, target, profile, function, Traits::LOAD),
                DagMutation::ClusterStores => dag::cluster_mem_ops(editor, target, profile, function, Traits::STORE),
                DagMutation::Iglp => record = self.apply_iglp(editor, function, region, policy.stage),
                DagMutation::FuseConditions => dag::fuse_conditions(editor, function),
                DagMutation::PairDualIssue => dag::pair_vopd(editor, target, function),
                DagMutation::FenceLatency => dag::add_barrier_latency(editor.dag, target, function),
                DagMutation::ConstrainCopies => {
                    if let Some(accesses) = policy.accesses {
                        let nodes = editor.dag.size();
                        dag::constrain_copies(editor, function, |register| is_local(accesses, nodes, register));
                    }
                }
            }
        }
        (dag, record)
    }

    fn apply_iglp(
        &mut self,
        editor: &mut DagEditor<'_>,
        function: &Function,
        region: &Region,
        stage: SchedStage,
    ) -> Option<IglpRecord> {
        // Releasing the DAG drops the editor's reachability, which the next mutation would have to build again.
        if region.instructions(function).iter().all(|&id| function[id].directive().is_none()) {
            return None;
        }
        let phase = match stage {
            SchedStage::Initial => SchedulingPhase::Initial,
            SchedStage::Unclustered => SchedulingPhase::Unclustered,
            SchedStage::LowOccupancy | SchedStage::Rematerialize => SchedulingPhase::Reentry,
            SchedStage::PostRa => SchedulingPhase::PostRa,
        };
        let SchedOptions { solver, strategy, junction_threshold, .. } = *self.options;
        let site = Site { function: &function.name, region: Some(region.key), phase: phase_of(stage) };
        IGroupLpMutation { target: self.target, phase, solver, strategy, junction_threshold }.apply(
            editor.release(),
            function,
            site,
            self.store,
        )
    }
}

/// Whether a register is born in a region of so many nodes and dies before its last.
///
/// Models `LiveRange::isLocal` (LiveInterval.h), as `CopyConstrain` calls it.
fn is_local(accesses: &RegAccesses, nodes: usize, register: VirtualId) -> bool {
    let Some(number) = accesses.registers.iter().position(|found| found.register == Register::Virtual(register)) else {
        return false;
    };
    let accessed = &accesses.registers[number];
    let mut from_last_node = (nodes - 1..accesses.count()).flat_map(|instruction| accesses.of(instruction));
    accessed.live_in == 0 && accessed.live_out == 0 && !from_last_node.any(|access| access.register as usize == number)
}
