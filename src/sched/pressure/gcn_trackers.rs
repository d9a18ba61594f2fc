//! The pressure at each zone's edge by the lanes that are really live, as `-amdgpu-use-amdgpu-trackers` has it.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::tracker::RegPressureTracker;
use crate::dag::{NodeId, Region};
use crate::liveness::{Pressure, RegAccesses};
use crate::program::{Function, Register};
use crate::sched::zone::{PerZone, Zone};
use crate::target::{Lanes, Target};

/// Models `GCNDownwardRPTracker` and `GCNUpwardRPTracker` (GCNRegPressure.cpp).
pub struct GcnTrackers<'a> {
    target: &'a Target,
    function: &'a Function,
    accesses: &'a RegAccesses,
    /// By register.
    live: PerZone<Vec<Lanes>>,
    /// By register: what the block reads above the region, and in the top zone.
    read_above: Vec<Lanes>,
    pub current: PerZone<Pressure>,
}

impl<'a> GcnTrackers<'a> {
    pub fn new(
        target: &'a Target,
        function: &'a Function,
        region: &Region,
        accesses: &'a RegAccesses,
        nodes: usize,
    ) -> Self {
        let mut read = FxHashMap::<Register, Lanes>::default();
        let above = function.blocks[region.block].order[..region.span.start].iter().map(|&id| &function[id]);
        for operand in above.filter(|instruction| !instruction.is_debug()).flat_map(|instruction| instruction.reads()) {
            *read.entry(operand.register).or_default() |= operand.lanes;
        }
        let read_above =
            accesses.registers.iter().map(|found| read.get(&found.register).copied().unwrap_or(0)).collect();
        let live = PerZone { top: accesses.live_below(0), bottom: accesses.live_below(nodes) };
        let pressure = |zone: Zone| accesses.pressure_of(&target.registers, function, &live[zone]);
        let current = PerZone { top: pressure(Zone::Top), bottom: pressure(Zone::Bottom) };
        Self { target, function, accesses, live, read_above, current }
    }

    /// The pressure if a node were scheduled next. `order` knows where the nodes that are left stand.
    ///
    /// Models `GCNDownwardRPTracker::bumpDownwardPressure`, and a trial of `GCNUpwardRPTracker::recede`.
    pub fn after(&self, order: &RegPressureTracker<'_>, zone: Zone, node: NodeId) -> Pressure {
        let mut pressure = self.current[zone];
        for at in self.accesses.span(node.index()) {
            let access = &self.accesses.all[at];
            let Some(class) = self.accesses.class(self.function, access.register) else { continue };
            let live = self.live[zone][access.register as usize];
            let mut change_to = |new: Lanes| pressure.change(&self.target.registers, class, live, new);
            match zone {
                Zone::Bottom => change_to(access.live_above(live)),
                Zone::Top => {
                    // LLVM looks for other readers from the start of the block, so even one that is scheduled counts.
                    // It then adds the results to what was live before, so that a tied one seems to end.
                    change_to(live | access.useful);
                    change_to(live & !order.sole_last_use(at, !self.read_above[access.register as usize]));
                }
            }
        }
        pressure
    }

    /// `order` has scheduled the node already.
    pub fn schedule(&mut self, order: &RegPressureTracker<'_>, zone: Zone, node: NodeId) {
        for access in self.accesses.of(node.index()) {
            let Some(class) = self.accesses.class(self.function, access.register) else { continue };
            let live = &mut self.live[zone][access.register as usize];
            let new = match zone {
                Zone::Bottom => access.live_above(*live),
                Zone::Top => {
                    self.read_above[access.register as usize] |= access.read;
                    order.live_below_top(access.register, *live | access.written)
                }
            };
            self.current[zone].change(&self.target.registers, class, std::mem::replace(live, new), new);
        }
    }
}
