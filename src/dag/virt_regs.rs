//! Data, anti and output dependences through virtual registers, lane by lane, from the bottom of a region upwards.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::latency::{Latencies, RegDef};
use super::packed::read_half;
use super::{Dag, DepKind, NodeId, SDep};
use crate::program::{OperandFlags, RegisterOperand, VirtualId};
use crate::target::{Lanes, Target};

/// A use whose def the walk has yet to meet, in these lanes.
#[derive(Clone, Copy)]
struct LaneUse {
    node: NodeId,
    lanes: Lanes,
    /// Those whose value matters.
    needed: Lanes,
    /// What the reader's model adds to the def's latency.
    delay: i32,
}

/// The nearest def of these lanes below the present instruction.
#[derive(Clone, Copy)]
struct LaneDef {
    node: NodeId,
    lanes: Lanes,
}

#[derive(Default)]
struct VirtRegState {
    uses: SmallVec<[LaneUse; 2]>,
    defs: SmallVec<[LaneDef; 1]>,
}

/// Models `ScheduleDAGInstrs::CurrentVRegDefs` and `CurrentVRegUses` (ScheduleDAGInstrs.cpp).
pub struct VirtRegDeps<'a> {
    latencies: Latencies<'a>,
    track_lanes: bool,
    packed_reads_by_half: bool,
    registers: FxHashMap<VirtualId, VirtRegState>,
}

impl<'a> VirtRegDeps<'a> {
    pub fn new(target: &Target, latencies: Latencies<'a>, dag: &Dag) -> Self {
        let expected = if latencies.function.allocated { 0 } else { dag.size() };
        let packed_reads_by_half = target.profile.scheduler.packed_reads_by_half;
        Self {
            latencies,
            packed_reads_by_half,
            track_lanes: target.compiler.scheduling.track_lanes,
            registers: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
        }
    }

    /// Makes the exit node read what the region's boundary reads.
    pub fn add_exit_uses(&mut self, dag: &mut Dag) {
        let exit = dag.exit();
        let Some(boundary) = dag[exit].instruction else { return };
        for operand in self.latencies.function[boundary].reads() {
            self.add_use(dag, exit, operand, 0);
        }
    }

    /// Models `ScheduleDAGInstrs::addVRegUseDeps` (ScheduleDAGInstrs.cpp).
    pub fn add_use(&mut self, dag: &mut Dag, node: NodeId, operand: &RegisterOperand, delay: i32) {
        let Some(register) = operand.as_virtual() else { return };
        if !operand.is_read() {
            return;
        }
        let lanes = self.lanes(operand);
        let reader = dag[node].instruction.filter(|_| self.packed_reads_by_half);
        let half = reader.and_then(|id| read_half(&self.latencies.function[id], operand));
        // LLVM counts the half from the start of the register, even if the operand is a later part of it.
        let needed = half.map_or(Lanes::MAX, |half| half.fold(0, |needed, lane| needed | 1 << lane));
        let state = self.registers.entry(register).or_default();
        state.uses.push(LaneUse { node, lanes, needed, delay });
        for later in state.defs.iter().filter(|later| later.lanes & lanes != 0 && later.node != node) {
            dag.link(node, SDep::through(operand.register, later.node, DepKind::Anti, 0));
        }
    }

    /// Models `ScheduleDAGInstrs::addVRegDefDeps` (ScheduleDAGInstrs.cpp).
    pub fn add_def(&mut self, dag: &mut Dag, def: RegDef<'_>, register: VirtualId) {
        let RegDef { node, instruction, position, operand } = def;
        let latencies = self.latencies;
        let lanes = self.lanes(operand);
        let killed = lanes | undefined_lanes(def);
        let state = self.registers.entry(register).or_default();

        state.uses.retain(|later| {
            if later.lanes & lanes != 0 && later.needed & lanes == 0 {
                dag.order(node, later.node, DepKind::Artificial, 0);
            } else if later.lanes & lanes != 0 {
                let latency = latencies.of_result(instruction, position, later.delay);
                dag.link(node, SDep::through(operand.register, later.node, DepKind::Data, latency));
            }
            later.lanes &= !killed;
            later.lanes != 0
        });

        // This def takes over the lanes that it shares with each later one, which keeps the others.
        let mut known = 0;
        for index in 0..state.defs.len() {
            let later = state.defs[index];
            known |= later.lanes;
            if later.lanes & lanes == 0 || later.node == node {
                continue;
            }
            let latency = latencies.of_overwrite(instruction);
            dag.link(node, SDep::through(operand.register, later.node, DepKind::Output, latency));
            state.defs[index] = LaneDef { node, lanes: later.lanes & lanes };
            if later.lanes & !lanes != 0 {
                state.defs.push(LaneDef { node: later.node, lanes: later.lanes & !lanes });
            }
        }
        if lanes & !known != 0 {
            state.defs.push(LaneDef { node, lanes });
        }
    }

    fn lanes(&self, operand: &RegisterOperand) -> Lanes {
        if self.track_lanes { operand.lanes } else { Lanes::MAX }
    }
}

/// An `undef` def leaves every other lane without a value, but for those that the same instruction goes on to write.
fn undefined_lanes(def: RegDef<'_>) -> Lanes {
    if !def.operand.is(OperandFlags::UNDEF) {
        return 0;
    }
    let following = def.instruction.definitions().skip(def.position + 1);
    let written = following.filter(|other| other.register == def.operand.register);
    !written.fold(0, |lanes, other| lanes | other.lanes)
}
