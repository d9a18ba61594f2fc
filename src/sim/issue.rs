//! How an in-order wave issues to execution units. The simulator, the exact search and the planner all use this model.
//!
//! A unit has one or more copies, and may have a queue in front of them.
//!
//! 1. An instruction *issues* once every unit that it holds accepts it. A unit without a queue accepts when a copy
//!    is free. One with a queue of `n` accepts when the `n`th-latest instruction has left the queue.
//! 2. It *starts* once a copy of each of those units is free, and holds them all from that cycle.
//!
//! Each time is thus a maximum of earlier times plus a constant, which the exact search relies on.

use smallvec::SmallVec;

use super::opcode_model::{Distances, OpcodeModel, run_cost};
use crate::program::{Function, InstId};
use crate::target::{HardwareModel, HardwareUnit, IssueCost, Target};

/// A unit's position among the units, and the cycles for which an instruction holds it.
pub type UnitHold = (usize, u32);

/// What the issue model needs to know of a unit.
#[derive(Clone, Copy, Debug)]
pub struct UnitShape {
    /// At least one.
    pub copies: u32,
    /// How many instructions may wait for a copy while their wave goes on.
    pub queue: u32,
}

impl UnitShape {
    pub fn of(unit: &HardwareUnit) -> Self {
        Self { copies: unit.count.get().into(), queue: unit.queue.into() }
    }

    /// For a model of one SIMD, which has its share of each queue.
    pub fn all_of(hardware: &HardwareModel) -> impl Iterator<Item = Self> {
        let shapes = hardware.units.values().map(Self::of).enumerate();
        shapes.map(|(unit, shape)| Self { queue: shape.queue.div_ceil(hardware.sharers(unit)), ..shape })
    }
}

/// A copy of a unit, or a place in its queue, is taken until a cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reservation<Owner> {
    pub until: u64,
    pub owner: Owner,
}

/// A unit's part of the table: its copies at `copies..queue`, earliest first, then a ring at `queue..end`.
#[derive(Clone, Copy, Debug)]
struct UnitEntries {
    copies: u32,
    queue: u32,
    end: u32,
    /// The entry that must end before the unit accepts an instruction: the ring's oldest, else the earliest copy.
    gate: u32,
}

/// The state of all units. `Owner` says who made a reservation, for a caller that explains stalls.
#[derive(Clone, Debug)]
pub struct ReservationTable<Owner = ()> {
    units: Vec<UnitEntries>,
    entries: Vec<Reservation<Owner>>,
}

impl<Owner: Copy + Default> ReservationTable<Owner> {
    /// With every unit idle.
    pub fn new(shapes: impl IntoIterator<Item = UnitShape>) -> Self {
        let mut units = Vec::new();
        let mut end = 0;
        for shape in shapes {
            debug_assert!(shape.copies > 0);
            let copies = end;
            let queue = copies + shape.copies;
            end = queue + shape.queue;
            units.push(UnitEntries { copies, queue, end, gate: if shape.queue > 0 { queue } else { copies } });
        }
        Self { units, entries: vec![Reservation::default(); end as usize] }
    }

    /// Makes every unit idle again.
    pub fn clear(&mut self) {
        self.entries.fill(Reservation::default());
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    pub fn shape(&self, unit: usize) -> UnitShape {
        let UnitEntries { copies, queue, end, .. } = self.units[unit];
        UnitShape { copies: queue - copies, queue: end - queue }
    }

    /// The reservation that must end before the unit accepts another instruction.
    #[inline]
    pub fn gate(&self, unit: usize) -> Reservation<Owner> {
        self.entries[self.units[unit].gate as usize]
    }

    /// The first cycle in which a copy of the unit is free.
    #[inline]
    pub fn free_at(&self, unit: usize) -> u64 {
        self.entries[self.units[unit].copies as usize].until
    }

    /// The cycle in which an instruction can issue, if nothing else holds it beyond `ready`.
    #[inline]
    pub fn issue_cycle(&self, holds: &[UnitHold], ready: u64) -> u64 {
        holds.iter().fold(ready, |cycle, &(unit, _)| cycle.max(self.gate(unit).until))
    }

    /// The cycle in which an instruction starts, if it issues in `issue`.
    #[inline]
    pub fn start_cycle(&self, holds: &[UnitHold], issue: u64) -> u64 {
        holds.iter().fold(issue, |cycle, &(unit, _)| cycle.max(self.free_at(unit)))
    }

    /// Reserves the units of an instruction that issues in `issue`, and returns the cycle in which it starts.
    #[inline(always)]
    pub fn reserve(&mut self, holds: &[UnitHold], issue: u64, owner: Owner) -> u64 {
        debug_assert_eq!(self.issue_cycle(holds, issue), issue, "a unit does not accept the instruction yet");
        let start = self.start_cycle(holds, issue);
        for &(unit, cycles) in holds {
            let unit = &mut self.units[unit];
            // The earliest copy is taken, and moves back to its place in the order.
            let until = start + u64::from(cycles);
            let mut place = unit.copies as usize;
            while place + 1 < unit.queue as usize && self.entries[place + 1].until < until {
                self.entries[place] = self.entries[place + 1];
                place += 1;
            }
            self.entries[place] = Reservation { until, owner };
            if unit.queue < unit.end {
                self.entries[unit.gate as usize] = Reservation { until: start, owner };
                unit.gate = if unit.gate + 1 < unit.end { unit.gate + 1 } else { unit.queue };
            }
        }
        start
    }

    /// When each of a unit's reservations ends: its copies, earliest first, then its queue, oldest first.
    pub fn ends_of(&self, unit: usize) -> impl Iterator<Item = u64> {
        let UnitEntries { copies, queue, end, gate } = self.units[unit];
        let oldest = gate.max(queue);
        (copies..queue).chain(oldest..end).chain(queue..oldest).map(|entry| self.entries[entry as usize].until)
    }

    /// The same for all units. Two tables that agree on these behave alike.
    pub fn ends(&self) -> impl Iterator<Item = u64> {
        (0..self.units.len()).flat_map(|unit| self.ends_of(unit))
    }
}

/// The cost of an instruction, for a search that models one SIMD and moves a bundle as one.
///
/// A bundle takes one issue slot, and holds each unit for as long as all its members together. The SIMDs that share a
/// unit run the same code, so it is held for all of them.
pub fn bundled_cost(target: &Target, function: &Function, id: InstId) -> IssueCost {
    let mut total = IssueCost::default();
    for &member in function.unbundled(&id) {
        let cost = run_cost(target, &function[member].opcode, &function.attributes.conditions);
        total.issues |= cost.issues;
        total.bytes = total.bytes.saturating_add(cost.bytes);
        total.latency = total.latency.max(total.interval().saturating_add(cost.latency));
        for (unit, cycles) in cost.holds {
            let cycles = cycles.saturating_mul(target.hardware.sharers(unit));
            match total.holds.iter_mut().find(|(held, _)| *held == unit) {
                Some((_, held)) => *held = held.saturating_add(cycles),
                None => total.holds.push((unit, cycles)),
            }
        }
    }
    total
}

/// What an instruction does to those that follow it, apart from holding its units, in that same model of one SIMD.
#[derive(Clone, Default)]
pub struct IssueEffects {
    /// The cycles for which it holds its wave.
    pub hold: u32,
    pub bus: Option<UnitHold>,
    /// The cycles from its issue until its unit can take it.
    pub delay: u32,
    /// The distances that start at it, each with its length.
    pub starts: SmallVec<[(u32, u32); 4]>,
    /// Those that end at it.
    pub ends: Distances,
}

impl IssueEffects {
    /// The members of a bundle are of one kind, so the first speaks for them.
    pub fn of(target: &Target, function: &Function, id: InstId) -> Self {
        let hardware = &target.hardware;
        let model = OpcodeModel::new(target, &function[function.unbundled(&id)[0]], &function.attributes.conditions);
        if !model.cost.issues {
            return Self::default();
        }
        let release = if model.cost.joins_waves { hardware.barrier_delay.into() } else { 0 };
        Self {
            hold: model.prefix + model.transfer + release,
            bus: model.bus.map(|(unit, cycles)| (unit, cycles.saturating_mul(hardware.sharers(unit)))),
            delay: model.delay,
            starts: model.starts,
            ends: model.ends,
        }
    }
}
