//! The vector registers that an order of one region keeps live, counted from the top.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::dag::Region;
use crate::liveness::{Liveness, Pressure, RegAccesses, TrackingScope};
use crate::program::{Function, Register, VirtualId};
use crate::target::{Lanes, Target};

/// The two halves of a 32-bit register.
const WHOLE: Lanes = 0b11;

/// What one instruction does to the pressure.
#[derive(Clone, Default)]
struct PressureEffect {
    /// The registers that it defines and something reads.
    defined: i32,
    /// The values that it reads and that die in the region.
    reads: SmallVec<[u32; 4]>,
}

/// Registers that have the same readers, and so die together.
#[derive(Clone, Copy)]
struct DyingValue {
    size: i32,
    readers: u32,
}

/// The values of a region, in a form from which the pressure of any order follows in one pass.
#[derive(Clone)]
pub struct LiveValues {
    live_in: i32,
    /// By position in the region.
    effects: Vec<PressureEffect>,
    values: Vec<DyingValue>,
    /// The accumulator registers among the live ones, at most.
    pub accumulators: u32,
}

impl LiveValues {
    pub fn new(target: &Target, function: &Function, liveness: &Liveness, region: &Region) -> Self {
        let live = liveness.at(function, region.block, &[region.span.start, region.span.end]);
        let view = TrackingScope { live_in: &live[0], live_out: &live[1], by_lanes: true, follows: &|_| false };
        let code = region.instructions(function).iter().copied().filter(|&id| !function[id].is_debug());
        let mentions = RegAccesses::new(function, code, &view);
        let size = |register: VirtualId, lanes: Lanes| {
            let mut pressure = Pressure::default();
            pressure.change(&target.registers, function.virtuals[register], 0, lanes);
            (pressure.vector() + pressure.accumulator()) as i32
        };
        let mut effects = vec![PressureEffect::default(); mentions.count()];
        // For each 32-bit register, the readers of what it holds.
        let mut readers_of = FxHashMap::<(u32, u32), Vec<usize>>::default();
        // By set of readers, the registers that die with the last of them.
        let mut sizes = IndexMap::<Vec<usize>, i32>::new();
        for (position, effect) in effects.iter_mut().enumerate() {
            for mention in mentions.of(position) {
                let Register::Virtual(register) = mentions.registers[mention.register as usize].register else {
                    continue;
                };
                effect.defined += size(register, mention.useful);
                let registers_in = |lanes: Lanes| {
                    // Scalar registers do not count.
                    let lanes = if size(register, lanes) > 0 { lanes } else { 0 };
                    (0..Lanes::BITS)
                        .step_by(2)
                        .filter(move |at| lanes >> at & WHOLE != 0)
                        .map(|at| (mention.register, at))
                };
                for part in registers_in(mention.read) {
                    readers_of.entry(part).or_default().push(position);
                }
                // A write ends the value that the register held.
                for readers in registers_in(mention.written).filter_map(|part| readers_of.remove(&part)) {
                    *sizes.entry(readers).or_default() += 1;
                }
            }
        }
        for ((register, at), readers) in readers_of {
            if mentions.registers[register as usize].live_out >> at & WHOLE == 0 {
                *sizes.entry(readers).or_default() += 1;
            }
        }
        for (value, readers) in (0..).zip(sizes.keys()) {
            for &reader in readers {
                effects[reader].reads.push(value);
            }
        }
        let pressures = mentions.pressures(&target.registers, function, 0..mentions.count());
        Self {
            live_in: live[0].iter().map(|&(register, lanes)| size(register, lanes)).sum(),
            effects,
            values: sizes
                .into_iter()
                .map(|(readers, size)| DyingValue { size, readers: readers.len() as u32 })
                .collect(),
            accumulators: pressures.fold(Pressure::default(), Pressure::max).accumulator(),
        }
    }

    /// The registers that the instruction at a position defines.
    pub fn defined_at(&self, position: usize) -> u32 {
        self.effects[position].defined.unsigned_abs()
    }

    pub fn at_top(&self) -> RunningPressure<'_> {
        RunningPressure { effects: &self.effects, live: self.live_in, values: self.values.clone() }
    }
}

/// The pressure at a point that moves down an order.
pub struct RunningPressure<'a> {
    effects: &'a [PressureEffect],
    pub live: i32,
    /// With the readers that are still to come.
    values: Vec<DyingValue>,
}

impl RunningPressure<'_> {
    /// How many more registers would be live after the instruction at this position.
    pub fn growth(&self, position: usize) -> i32 {
        let effect = &self.effects[position];
        let read = effect.reads.iter().map(|&value| self.values[value as usize]);
        effect.defined - read.filter(|value| value.readers == 1).map(|value| value.size).sum::<i32>()
    }

    /// Moves past an instruction, and returns the registers that are live after it.
    pub fn advance(&mut self, position: usize) -> i32 {
        self.live += self.growth(position);
        for &value in &self.effects[position].reads {
            self.values[value as usize].readers -= 1;
        }
        self.live
    }
}
