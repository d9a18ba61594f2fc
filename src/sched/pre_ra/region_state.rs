//! A region before allocation, with what is live around it and what its attempts have found.

use std::cell::LazyCell;

use cranelift_entity::EntityRef;

use crate::dag::Region;
use crate::liveness::{LiveRegs, Liveness, Pressure, RegAccesses, TrackingScope, fix_subregister_flags};
use crate::program::{Budget, Function, InstId, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::sched::region::ScheduledRegion;
use crate::target::{Lanes, Target};

/// Models one region's entries in `Regions`, `LiveIns`, `Pressure`, `RegionsWithHighRP` and `RegionsWithExcessRP` of
/// `GCNScheduleDAGMILive` (GCNSchedStrategy.h).
#[derive(Clone)]
pub struct RegionState {
    pub region: Region,
    pub live_in: LiveRegs,
    /// Below the boundary, if there is one.
    pub live_out: LiveRegs,
    /// A rematerialised register that LLVM still lists as live in, and so counts in the pressure down to its def.
    pub stale_live_in: Option<(VirtualId, Lanes)>,
    /// Of the present order.
    pub pressure: Pressure,
    /// Whether its last attempt left it at the function's occupancy, and no wave was lost since: `RegionsWithMinOcc`.
    pub is_at_minimum: bool,
    /// Whether a candidate has ever reached a limit.
    pub has_high_pressure: bool,
    /// Whether an order has ever needed more registers than the function may use.
    pub has_excess_pressure: bool,
}

impl RegionState {
    pub fn new(region: Region) -> Self {
        Self {
            region,
            live_in: LiveRegs::new(),
            live_out: LiveRegs::new(),
            stale_live_in: None,
            pressure: Pressure::default(),
            is_at_minimum: false,
            has_high_pressure: false,
            has_excess_pressure: false,
        }
    }

    /// Finds what is live around regions that stand in visiting order, in one walk of each block.
    pub fn find_live_regs(states: &mut [Self], function: &Function, liveness: &Liveness) {
        for in_block in states.chunk_by_mut(|a, b| a.region.block == b.region.block) {
            let spans = in_block.iter().rev().map(|state| &state.region.span);
            let positions: Vec<usize> = spans.flat_map(|span| [span.start, span.end + 1]).collect();
            let mut live = liveness.at(function, in_block[0].region.block, &positions);
            for (state, around) in in_block.iter_mut().rev().zip(live.chunks_exact_mut(2)) {
                state.live_in = std::mem::take(&mut around[0]);
                state.live_out = std::mem::take(&mut around[1]);
            }
        }
    }

    /// Without debug instructions.
    pub fn instructions<'f>(&self, function: &'f Function) -> impl Iterator<Item = InstId> + use<'f> {
        self.region.instructions(function).iter().copied().filter(|&id| !function[id].is_debug())
    }

    /// Of its instructions in their present order, then of its boundary.
    pub fn accesses(&self, target: &Target, function: &Function) -> RegAccesses {
        // Most regions name no register of a file.
        let budget = LazyCell::new(|| Budget::new(target, &function.attributes));
        let is_reserved = |register| match target.registers.file_of(register) {
            Some(file) => {
                let number = target.registers.file(file).number_of(register);
                budget.is_reserved(register) || u32::from(number) >= budget.allocatable(file)
            }
            None => target.registers.is_reserved(register),
        };
        let is_allocatable = |operand: &RegisterOperand| operand.as_physical().is_some_and(|found| !is_reserved(found));
        let scope = TrackingScope {
            live_in: &self.live_in,
            live_out: &self.live_out,
            by_lanes: target.compiler.scheduling.track_lanes,
            follows: &is_allocatable,
        };
        RegAccesses::new(function, self.instructions(function).chain(self.region.boundary(function)), &scope)
    }

    pub fn measure_pressure(&mut self, target: &Target, function: &Function, accesses: &RegAccesses) {
        let count = accesses.count() - usize::from(self.region.boundary(function).is_some());
        self.pressure = self.max_pressure(target, function, accesses, 0..count);
        // Rematerialisation can empty a region. What passes through it still takes registers.
        if count == 0 {
            for &(register, lanes) in self.live_in.iter().chain(&self.stale_live_in) {
                self.pressure.change(&target.registers, function.virtuals[register], 0, lanes);
            }
        }
    }

    /// `accesses` are those that the region was scheduled with.
    pub fn install(&self, target: &Target, function: &mut Function, accesses: &RegAccesses, new: &ScheduledRegion) {
        if new.order.is_sorted() {
            return;
        }
        self.region.reorder(function, &new.attempt.after);
        let numbered: Vec<_> = new.order.iter().map(|&node| (node.index(), new.dag.instruction(node))).collect();
        fix_subregister_flags(function, accesses, &numbered, target.compiler.scheduling.track_lanes);
    }

    /// The peak of an order and its boundary, where a result may take the register of an operand that ends there.
    ///
    /// Models `GCNUpwardRPTracker::recede` (GCNRegPressure.cpp).
    pub fn upward_pressure(
        &self,
        target: &Target,
        function: &Function,
        accesses: &RegAccesses,
        order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator,
    ) -> Pressure {
        let ids: Vec<InstId> = self.instructions(function).chain(self.region.boundary(function)).collect();
        let registers = &target.registers;
        let mut live = accesses.live_below(accesses.count());
        let mut pressure = accesses.pressure_of(registers, function, &live);
        let mut peak = raised(target, Pressure::default(), pressure);
        let boundary = order.len()..accesses.count();
        for instruction in order.chain(boundary).rev() {
            let mut at_results = pressure;
            for access in accesses.of(instruction) {
                let Some(class) = accesses.class(function, access.register) else { continue };
                let below = &mut live[access.register as usize];
                at_results.change(registers, class, *below, *below & !access.written);
                at_results.change(registers, class, 0, access.written);
                pressure.change(registers, class, *below, access.live_above(*below));
                *below = access.live_above(*below);
            }
            let mut at_operands = pressure;
            for early in function[ids[instruction]].definitions().filter(|def| def.is(OperandFlags::EARLY_CLOBBER)) {
                let Some(register) = early.as_virtual() else { continue };
                at_operands.change(registers, function.virtuals[register], 0, early.lanes);
            }
            peak = raised(target, raised(target, peak, at_results), at_operands);
        }
        peak
    }

    /// The true pressure of an order, unlike the one that the list scheduler believes in.
    ///
    /// Models `GCNScheduleDAGMILive::getRealRegPressure` (GCNSchedStrategy.cpp).
    pub fn max_pressure(
        &self,
        target: &Target,
        function: &Function,
        accesses: &RegAccesses,
        order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
    ) -> Pressure {
        let upwards = accesses.pressures(&target.registers, function, order.clone());
        let raise = |peak, next| raised(target, peak, next);
        let Some((stale, lanes)) = self.stale_live_in else { return upwards.fold(Pressure::default(), raise) };
        let names_stale = |&instruction: &usize| {
            let mut named = accesses.of(instruction).iter().map(|access| accesses.registers[access.register as usize]);
            named.any(|found| found.register == Register::Virtual(stale))
        };
        let from_def_down = order.skip_while(|instruction| !names_stale(instruction)).count();
        let with_stale = upwards.enumerate().map(|(from_bottom, mut pressure)| {
            if from_bottom >= from_def_down {
                pressure.change(&target.registers, function.virtuals[stale], 0, lanes);
            }
            pressure
        });
        with_stale.fold(Pressure::default(), raise)
    }
}

fn raised(target: &Target, peak: Pressure, next: Pressure) -> Pressure {
    peak.max(if target.profile.scheduler.either_file_peaks_apart { next } else { next.without_either() })
}
