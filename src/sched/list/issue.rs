//! When each node issues in one zone, as the compiler's model sees it.
//!
//! The rule: micro-ops fill `issue_width` slots a cycle, and those that do not fit run over into the next. A node
//! issues in the first cycle from the present one in which its reserved units are free and, if it is in order, its
//! operands are there. The zone then stands in the first cycle that has a slot left for another node.

use smallvec::{SmallVec, smallvec};

use super::sunits::SUnitInfo;
use crate::hazard::HazardRecognizer;
use crate::sched::zone::Zone;
use crate::target::{CompilerModel, Queueing, Target};

/// Models the cycle and hazard state of `SchedBoundary` (MachineScheduler.h).
pub struct IssueState<'a> {
    model: &'a CompilerModel,
    zone: Zone,
    recognizer: Option<&'a mut HazardRecognizer>,
    /// As the profile has it.
    stalls_precede_hazards: bool,
    reservations: ReservedCycles,
    cycle: u32,
    used_slots: u32,
    /// On a machine without a buffer, nothing is ready before this cycle, so the zone skips to it.
    min_ready_cycle: Option<u32>,
    /// Whether a hazard may have ended, or begun, since each was last asked.
    may_have_cleared: bool,
    has_reserved: bool,
}

impl<'a> IssueState<'a> {
    pub fn new(target: &'a Target, zone: Zone, recognizer: Option<&'a mut HazardRecognizer>) -> Self {
        let model = &target.compiler;
        Self {
            model,
            zone,
            recognizer,
            stalls_precede_hazards: target.profile.scheduler.stalls_precede_hazards,
            reservations: ReservedCycles::new(model, zone),
            cycle: 0,
            used_slots: 0,
            min_ready_cycle: None,
            may_have_cleared: false,
            has_reserved: false,
        }
    }

    pub fn cycle(&self) -> u32 {
        self.cycle
    }

    pub fn is_cycle_empty(&self) -> bool {
        self.used_slots == 0
    }

    /// Whether a node cannot issue in the present cycle, whatever its operands.
    ///
    /// Models `SchedBoundary::checkHazard` (MachineScheduler.cpp).
    pub fn has_hazard(&self, sunit: &SUnitInfo<'_>) -> bool {
        // An empty cycle takes any node, even one with more micro-ops than it has slots.
        let lacks_slots = !self.is_cycle_empty()
            && (sunit.opens_cycle(self.zone) || self.used_slots + sunit.micro_ops > self.model.issue_width);
        lacks_slots
            || self.reservations.first_free_cycle(sunit, self.cycle) > self.cycle
            || self.recognizer.as_ref().is_some_and(|recognizer| recognizer.blocks(sunit.instruction))
    }

    /// Whether a node whose operands arrive in `ready_cycle` counts as ready. A buffer lets it issue ahead of them.
    pub fn note_ready_cycle(&mut self, ready_cycle: u32) -> bool {
        if self.model.buffer > 0 {
            return true;
        }
        self.min_ready_cycle = Some(self.min_ready_cycle.map_or(ready_cycle, |least| least.min(ready_cycle)));
        ready_cycle <= self.cycle
    }

    /// Before all queued nodes are noted anew.
    pub fn forget_ready_cycles(&mut self) {
        self.min_ready_cycle = None;
    }

    /// Whether a hazard may have ended since the last call.
    ///
    /// Models `SchedBoundary::CheckPending` (MachineScheduler.h).
    pub fn take_cleared_hazards(&mut self) -> bool {
        std::mem::take(&mut self.may_have_cleared)
    }

    /// Whether a hazard may have begun since the last call. Mostly none has, which spares a scan of the queue.
    pub fn take_new_hazards(&mut self) -> bool {
        std::mem::take(&mut self.has_reserved) || !self.is_cycle_empty() || self.recognizer.is_some()
    }

    /// Lets at least so many cycles pass.
    ///
    /// Models `SchedBoundary::bumpCycle` (MachineScheduler.cpp).
    pub fn wait(&mut self, cycles: u32) {
        if cycles == 0 {
            return;
        }
        let idle = self.min_ready_cycle.map_or(0, |ready| ready.saturating_sub(self.cycle));
        let cycles = cycles.max(idle);
        self.cycle = self.cycle.saturating_add(cycles);
        self.used_slots = self.used_slots.saturating_sub(cycles.saturating_mul(self.model.issue_width));
        self.may_have_cleared = true;
        if let Some(recognizer) = &mut self.recognizer {
            (0..cycles).for_each(|_| recognizer.advance());
        }
    }

    /// Issues a node whose operands arrive in `ready_cycle`, which is not in the past.
    pub fn issue(&mut self, sunit: &SUnitInfo<'_>, ready_cycle: u32) {
        if !self.stalls_precede_hazards {
            self.tell_recognizer(sunit);
        }
        let waits_for_operands = match self.model.buffer {
            // It was pending until they came.
            0 => false,
            1 => true,
            _ => sunit.is_unbuffered,
        };
        let units_free = self.reservations.first_free_cycle(sunit, self.cycle);
        let start = if waits_for_operands { units_free.max(ready_cycle) } else { units_free };
        if sunit.has_reserved_resource {
            self.reservations.reserve(sunit, self.cycle, start);
            self.has_reserved = true;
        }
        self.wait(start - self.cycle);
        if self.stalls_precede_hazards {
            self.tell_recognizer(sunit);
        }

        self.used_slots += sunit.micro_ops;
        let full_cycles = self.used_slots / self.model.issue_width;
        self.wait(full_cycles.max(sunit.closes_cycle(self.zone).into()));
    }

    fn tell_recognizer(&mut self, sunit: &SUnitInfo<'_>) {
        if let Some(recognizer) = &mut self.recognizer {
            recognizer.issue(sunit.instruction);
            self.may_have_cleared = true;
        }
    }
}

/// The last use of each instance of each reserved unit.
///
/// A unit is held from its user's issue onwards in program order. So from the top, the last user's cycles keep the
/// next one away; from the bottom, where cycles count backwards, the next user's own do.
///
/// Models `SchedBoundary::ReservedCycles` and `getNextResourceCycle` (MachineScheduler.cpp).
struct ReservedCycles {
    zone: Zone,
    /// By unit and instance. A unit that is not reserved has no instances here.
    last_uses: Vec<SmallVec<[Option<UnitReservation>; 2]>>,
}

#[derive(Clone, Copy)]
struct UnitReservation {
    start: u32,
    cycles: u32,
}

impl ReservedCycles {
    fn new(model: &CompilerModel, zone: Zone) -> Self {
        let instances = model.units.iter().map(|unit| match unit.queueing {
            Queueing::Reserved => smallvec![None; unit.count as usize],
            Queueing::InOrder | Queueing::OutOfOrder => SmallVec::new(),
        });
        Self { zone, last_uses: instances.collect() }
    }

    /// The first cycle from `now` on in which every unit of the node has a free instance.
    fn first_free_cycle(&self, sunit: &SUnitInfo<'_>, now: u32) -> u32 {
        if !sunit.has_reserved_resource {
            return now;
        }
        let instances = sunit.units.iter().filter_map(|&(unit, cycles)| self.first_free_instance(unit, cycles, now));
        instances.map(|(cycle, _)| cycle).fold(now, u32::max)
    }

    fn reserve(&mut self, sunit: &SUnitInfo<'_>, now: u32, start: u32) {
        for &(unit, cycles) in sunit.units {
            if let Some((_, instance)) = self.first_free_instance(unit, cycles, now) {
                self.last_uses[unit][instance] = Some(UnitReservation { start, cycles });
            }
        }
    }

    /// When a reserved unit can next be held for so many cycles, and which instance.
    fn first_free_instance(&self, unit: usize, cycles: u32, now: u32) -> Option<(u32, usize)> {
        let free_from = |last_use: &Option<UnitReservation>| match (last_use, self.zone) {
            (None, _) => now,
            (Some(last), Zone::Top) => last.start.saturating_add(last.cycles),
            (Some(last), Zone::Bottom) => last.start.saturating_add(cycles).max(now),
        };
        self.last_uses[unit].iter().map(free_from).zip(0..).min()
    }
}
