//! The register pressure that LLVM's list scheduler believes in, at the edge of each zone.
//!
//! It is not the true pressure. A register counts whole while any of its lanes is live, and only if
//! the region accesses it; a class that may live in two files counts in neither; and from the top,
//! an instruction that overwrites its own input seems to free it.

use std::iter::once;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::sets::{PressureSets, SetPressure};
use super::unscheduled::UnscheduledAccesses;
use crate::dag::{Dag, NodeId};
use crate::liveness::{RegAccess, RegAccesses};
use crate::program::{Function, Instruction, OperandFlags, Register};
use crate::sched::zone::{PerZone, Zone};
use crate::target::Lanes;

#[derive(Clone, Copy)]
struct TrackedReg {
    weight: SetPressure,
    is_physical: bool,
    /// What each zone's tracker takes to be live.
    believed: PerZone<Lanes>,
    /// What is really live just above the bottom zone.
    below: Lanes,
}

/// What a node would do to one register's share of the pressure. Both together cancel.
struct LivenessChange {
    becomes_live: bool,
    dies: bool,
}

/// Models `RegPressureTracker` (RegisterPressure.cpp): `TopRPTracker`, `BotRPTracker` and the region's own
/// `RPTracker` of `ScheduleDAGMILive`, with its `PressureDiffs`.
pub struct RegPressureTracker<'a> {
    accesses: &'a RegAccesses,
    registers: Vec<TrackedReg>,
    unscheduled: UnscheduledAccesses,
    /// By node: whether the bottom zone asks the tracker about it, lane by lane, and not its `PressureDiff`.
    needs_lanes: Vec<bool>,
    /// By node: what scheduling it would change, from when that is asked until it may be different.
    diffs: Vec<PerZone<Option<SetPressure>>>,
    pub current: PerZone<SetPressure>,
    pub max: PerZone<SetPressure>,
    /// The peak of the original order.
    pub region_max: SetPressure,
    /// What is live out and never defined afresh in the region.
    pub live_through: SetPressure,
    /// No one node adds more than this.
    pub largest_increase: SetPressure,
}

impl<'a> RegPressureTracker<'a> {
    /// `accesses` holds the DAG's nodes, then its boundary.
    ///
    /// Models `ScheduleDAGMILive::initRegPressure` (MachineScheduler.cpp).
    pub fn new(
        function: &Function,
        dag: &Dag,
        accesses: &'a RegAccesses,
        sets: &PressureSets<'_>,
        track_lanes: bool,
    ) -> Self {
        let registers = accesses.registers.iter().map(|found| TrackedReg {
            weight: sets.weight(function, found.register),
            is_physical: matches!(found.register, Register::Physical(_)),
            believed: PerZone::default(),
            below: found.live_out,
        });
        let needs_lanes = dag.instructions().map(|(_, id)| track_lanes && !can_use_pressure_diff(&function[id]));
        let mut tracker = Self {
            accesses,
            registers: registers.collect(),
            unscheduled: UnscheduledAccesses::new(accesses, dag.size()),
            needs_lanes: needs_lanes.collect(),
            diffs: vec![PerZone::default(); dag.size()],
            current: PerZone::default(),
            max: PerZone::default(),
            region_max: SetPressure::default(),
            live_through: SetPressure::default(),
            largest_increase: SetPressure::default(),
        };
        tracker.discover_live_regs();
        // The boundary stays where it is, so the bottom zone starts above it.
        for boundary in dag.size()..accesses.count() {
            tracker.recede(boundary);
        }
        for node in 0..dag.size() {
            let mut all = SetPressure::default();
            for access in accesses.of(node) {
                all += tracker.register(access).weight;
            }
            tracker.largest_increase.raise_to(all);
        }
        tracker
    }

    /// What scheduling a node in a zone would add to the pressure there.
    ///
    /// Models `PressureDiff`, `RegPressureTracker::getDownwardPressure` and `getUpwardPressure` (RegisterPressure.cpp).
    pub fn diff(&mut self, zone: Zone, node: NodeId) -> SetPressure {
        if let Some(known) = self.diffs[node.index()][zone] {
            return known;
        }
        let mut diff = SetPressure::default();
        for at in self.accesses.span(node.index()) {
            let weight = &self.register(&self.accesses.all[at]).weight;
            if weight.is_zero() {
                continue;
            }
            let change = match zone {
                Zone::Top => self.downward_change(at),
                Zone::Bottom if self.needs_lanes[node.index()] => self.upward_change(at),
                Zone::Bottom => self.pressure_diff_change(at),
            };
            if change.becomes_live {
                diff += *weight;
            }
            if change.dies {
                diff -= *weight;
            }
        }
        self.diffs[node.index()][zone] = Some(diff);
        diff
    }

    pub fn schedule(&mut self, zone: Zone, node: NodeId) {
        let accesses = self.accesses;
        let lanes = |register: &TrackedReg| (register.believed, register.below);
        let mut before = SmallVec::<[_; 8]>::new();
        for at in accesses.span(node.index()) {
            before.push(lanes(self.register(&accesses.all[at])));
            self.unscheduled.remove(accesses.all[at].register, at);
        }
        match zone {
            Zone::Top => self.advance(node.index()),
            Zone::Bottom => self.recede(node.index()),
        }
        // LLVM patches the other nodes' diffs in `updatePressureDiffs`. Here they are dropped and asked again.
        for (at, before) in accesses.span(node.index()).zip(before) {
            let access = &accesses.all[at];
            let register = self.register(access);
            if register.weight.is_zero() || (lanes(register) == before && self.is_redundant_read(at)) {
                continue;
            }
            for other in self.unscheduled.of(access.register) {
                self.diffs[self.unscheduled.node(other)] = PerZone::default();
            }
        }
    }

    /// Which of `lanes` end at an access, and have no unscheduled reader above it.
    pub fn sole_last_use(&self, at: usize, lanes: Lanes) -> Lanes {
        let access = &self.accesses.all[at];
        if access.read & lanes == 0 {
            return 0;
        }
        let last_used = lanes & self.last_used_lanes(access, self.unscheduled.after(at));
        let unread =
            |left: Lanes, earlier: usize| Some(left & !self.accesses.all[earlier].read).filter(|&left| left != 0);
        self.unscheduled.before(at).try_fold(last_used, unread).unwrap_or(0)
    }

    /// Which of a register's `lanes` are really live just below the top zone.
    pub fn live_below_top(&self, register: u32, lanes: Lanes) -> Lanes {
        self.live_above(&self.registers[register as usize], self.unscheduled.of(register), lanes)
    }

    fn register(&self, access: &RegAccess) -> &TrackedReg {
        &self.registers[access.register as usize]
    }

    /// Whether two neighbours of a read that was just scheduled read as much, so that no other access
    /// can tell that it is gone. This keeps a register with many readers from costing their square.
    fn is_redundant_read(&self, at: usize) -> bool {
        let all = &self.accesses.all;
        let covers = |&other: &usize| all[other].written == 0 && all[at].read & !all[other].read == 0;
        let before = self.unscheduled.before(at).take(2).take_while(covers);
        let after = self.unscheduled.after(at).take(2).take_while(covers);
        all[at].written == 0 && before.count() + after.count() >= 2
    }

    /// Walks the original order upwards. What is live at the end of the walk is live in. A register is live out if
    /// the walk meets a def or a use of it that it had no reason to expect; LLVM learns of no others.
    ///
    /// Models `RegPressureTracker::recede` with `discoverLiveOut`, then `initLiveThru` (RegisterPressure.cpp).
    fn discover_live_regs(&mut self) {
        let mut current = SetPressure::default();
        let mut has_untied_def = vec![false; self.registers.len()];
        for instruction in (0..self.accesses.count()).rev() {
            let mut with_dead_defs = current;
            let mut new_uses = SetPressure::default();
            for access in self.accesses.of(instruction) {
                let TrackedReg { weight, believed, below, .. } = &mut self.registers[access.register as usize];
                let PerZone { top: live, bottom: live_out } = believed;
                let mut discovered = access.useful & !*live;
                if access.written != 0 && access.useful == 0 && *live == 0 {
                    with_dead_defs += *weight;
                }
                if *live != 0 && *live & !access.useful == 0 {
                    current -= *weight;
                }
                *live &= !access.useful;
                if access.read != 0 {
                    if *live == 0 {
                        discovered |= *below & !access.written;
                        new_uses += *weight;
                    }
                    *live |= access.live_above(*below);
                }
                // It was live all the way down from here, so it is added to whatever peak the walk has seen.
                if *live_out == 0 && discovered != 0 {
                    self.region_max += *weight;
                }
                *live_out |= discovered;
                *below = access.live_above(*below);
                has_untied_def[access.register as usize] |= access.useful != 0 && *live & access.useful == 0;
            }
            current += new_uses;
            self.region_max.raise_to(with_dead_defs);
            self.region_max.raise_to(current);
        }
        for (number, register) in self.registers.iter_mut().enumerate() {
            register.below = self.accesses.registers[number].live_out;
            if register.believed.top != 0 {
                self.current.top += register.weight;
            }
            if register.believed.bottom != 0 {
                self.current.bottom += register.weight;
                if !has_untied_def[number] && !register.is_physical {
                    self.live_through += register.weight;
                }
            }
        }
        self.max = self.current;
    }

    /// Which of `lanes` are live just above these unscheduled accesses, which are all of a register's from some
    /// point on.
    fn live_above(&self, register: &TrackedReg, accesses: impl Iterator<Item = usize>, mut lanes: Lanes) -> Lanes {
        let mut live = 0;
        for access in accesses.map(|at| &self.accesses.all[at]) {
            live |= access.read & lanes;
            // The first access to a lane decides it.
            lanes &= !(access.read | access.written);
            if lanes == 0 {
                break;
            }
        }
        live | (register.below & lanes)
    }

    /// The lanes whose values end at an access, given those that follow it. A lane that it overwrites is one.
    ///
    /// Models `RegPressureTracker::getLastUsedLanes` (RegisterPressure.cpp).
    fn last_used_lanes(&self, access: &RegAccess, later: impl Iterator<Item = usize>) -> Lanes {
        access.read & !self.live_above(self.register(access), later, access.read & !access.written)
    }

    /// Models `RegPressureTracker::bumpDownwardPressure` (RegisterPressure.cpp).
    fn downward_change(&self, at: usize) -> LivenessChange {
        let access = &self.accesses.all[at];
        let live = self.register(access).believed.top;
        if live == 0 {
            return LivenessChange { becomes_live: access.useful != 0, dies: false };
        }
        // The node would move above the earlier readers, so it is only the last use if there are none. If it also
        // defines the register, LLVM does not count that again, since it still takes the register to be live.
        let dies = live & !access.read == 0
            && live & !self.last_used_lanes(access, self.unscheduled.after(at)) == 0
            && self.unscheduled.before(at).all(|earlier| self.accesses.all[earlier].read & live == 0);
        LivenessChange { becomes_live: false, dies }
    }

    /// A `PressureDiff` knows no lanes: any def ends the register, and a use starts it unless it is live already.
    /// `updatePressureDiffs` applies that exception neither to a physical register nor to one that is redefined.
    fn pressure_diff_change(&self, at: usize) -> LivenessChange {
        let access = &self.accesses.all[at];
        let register = self.register(access);
        let dies = access.useful != 0;
        let becomes_live = access.read != 0 && (register.believed.bottom == 0 || dies || register.is_physical);
        LivenessChange { becomes_live, dies }
    }

    /// Models `RegPressureTracker::bumpUpwardPressure` (RegisterPressure.cpp).
    fn upward_change(&self, at: usize) -> LivenessChange {
        let access = &self.accesses.all[at];
        let register = self.register(access);
        let live = register.believed.bottom;
        let is_read = access.read != 0;
        let defines_all = live != 0 && live & !access.useful == 0;
        let stays_live = || is_read && self.live_above(register, once(at).chain(self.unscheduled.after(at)), live) != 0;
        LivenessChange { becomes_live: is_read && live == 0, dies: defines_all && !stays_live() }
    }

    /// Models `RegPressureTracker::advance` (RegisterPressure.cpp).
    fn advance(&mut self, node: usize) {
        let mut dead_defs = SetPressure::default();
        for access in self.accesses.of(node) {
            // The node now stands above all that is unscheduled.
            let last_used = self.last_used_lanes(access, self.unscheduled.of(access.register));
            let TrackedReg { weight, believed: PerZone { top: live, .. }, .. } =
                &mut self.registers[access.register as usize];
            if *live != 0 && *live & !last_used == 0 {
                self.current.top -= *weight;
            }
            *live &= !last_used;
            if *live == 0 && access.useful != 0 {
                self.current.top += *weight;
            } else if *live == 0 && access.written != 0 {
                dead_defs += *weight;
            }
            *live |= access.useful;
        }
        // A dead def holds a register for a moment, which shows only in the peak.
        let mut peak = self.current.top;
        peak += dead_defs;
        self.max.top.raise_to(peak);
    }

    /// Models `RegPressureTracker::recede` (RegisterPressure.cpp).
    fn recede(&mut self, node: usize) {
        let mut with_dead_defs = self.current.bottom;
        for access in self.accesses.of(node) {
            let TrackedReg { weight, believed: PerZone { bottom: live, .. }, below, .. } =
                &mut self.registers[access.register as usize];
            let was_live = *live != 0;
            if access.written != 0 && !was_live {
                with_dead_defs += *weight;
            }
            *below = access.live_above(*below);
            *live &= !access.useful;
            // LLVM widens a use to every lane that is live there, read or not.
            if access.read != 0 {
                *live |= *below;
            }
            match (was_live, *live != 0) {
                (false, true) => self.current.bottom += *weight,
                (true, false) => self.current.bottom -= *weight,
                _ => {}
            }
        }
        self.max.bottom.raise_to(with_dead_defs);
        self.max.bottom.raise_to(self.current.bottom);
    }
}

/// A `PressureDiff` would be wrong for a physical register or the def of a subregister.
///
/// Models `canUsePressureDiffs` (GCNSchedStrategy.cpp).
fn can_use_pressure_diff(instruction: &Instruction) -> bool {
    let mut explicit = instruction.registers().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
    !explicit.any(|operand| {
        operand.as_physical().is_some() || (operand.is_definition() && operand.is(OperandFlags::SUBREGISTER))
    })
}
