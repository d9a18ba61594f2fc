//! The vector registers that an order of one region keeps live, counted from the top.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::dag::Region;
use crate::liveness::{Liveness, Mentions, Pressure, View};
use crate::program::{Function, Register, VirtualId};
use crate::target::{Lanes, Target};

/// The two halves of a 32-bit register.
const WHOLE: Lanes = 0b11;

#[derive(Clone, Default)]
struct Effect {
    born: i32,
    /// The values that it reads and that die in the region.
    reads: SmallVec<[u32; 4]>,
}

/// Registers that have the same readers, and so die together.
#[derive(Clone, Copy)]
struct Value {
    size: i32,
    readers: u32,
}

pub struct Values {
    live_in: i32,
    /// By position in the region.
    effects: Vec<Effect>,
    values: Vec<Value>,
    /// The accumulator registers among the live ones, at most.
    pub accumulators: u32,
}

impl Values {
    pub fn new(target: &Target, function: &Function, liveness: &Liveness, region: &Region) -> Self {
        let live = liveness.at(function, region.block, &[region.span.start, region.span.end]);
        let view = View { live_in: &live[0], live_out: &live[1], by_lanes: true, follows: &|_| false };
        let code = region.instructions(function).iter().copied().filter(|&id| !function[id].is_debug());
        let mentions = Mentions::new(function, code, &view);
        let size = |register: VirtualId, lanes: Lanes| {
            let mut pressure = Pressure::default();
            pressure.change(&target.registers, function.virtuals[register], 0, lanes);
            (pressure.vector() + pressure.accumulator()) as i32
        };
        let mut effects = vec![Effect::default(); mentions.count()];
        // For each 32-bit register, the readers of what it holds.
        let mut held = FxHashMap::<(u32, u32), Vec<usize>>::default();
        let mut sizes = IndexMap::<Vec<usize>, i32>::new();
        for (position, effect) in effects.iter_mut().enumerate() {
            for mention in mentions.of(position) {
                let Register::Virtual(register) = mentions.registers[mention.register as usize].register else {
                    continue;
                };
                effect.born += size(register, mention.useful);
                let parts = |lanes: Lanes| {
                    let lanes = if size(register, lanes) > 0 { lanes } else { 0 };
                    (0..Lanes::BITS)
                        .step_by(2)
                        .filter(move |at| lanes >> at & WHOLE != 0)
                        .map(|at| (mention.register, at))
                };
                parts(mention.read).for_each(|part| held.entry(part).or_default().push(position));
                for readers in parts(mention.written).filter_map(|part| held.remove(&part)) {
                    *sizes.entry(readers).or_default() += 1;
                }
            }
        }
        for ((register, at), readers) in held {
            if mentions.registers[register as usize].live_out >> at & WHOLE == 0 {
                *sizes.entry(readers).or_default() += 1;
            }
        }
        for (value, readers) in (0..).zip(sizes.keys()) {
            readers.iter().for_each(|&reader| effects[reader].reads.push(value));
        }
        let pressures = mentions.pressures(&target.registers, function, 0..mentions.count());
        Self {
            live_in: live[0].iter().map(|&(register, lanes)| size(register, lanes)).sum(),
            effects,
            values: sizes.into_iter().map(|(readers, size)| Value { size, readers: readers.len() as u32 }).collect(),
            accumulators: pressures.fold(Pressure::default(), Pressure::max).accumulator(),
        }
    }

    /// The registers that the instruction at a position brings to life.
    pub fn born(&self, position: usize) -> u32 {
        self.effects[position].born.unsigned_abs()
    }

    pub fn gauge(&self) -> Gauge<'_> {
        Gauge { effects: &self.effects, live: self.live_in, values: self.values.clone() }
    }
}

pub struct Gauge<'a> {
    effects: &'a [Effect],
    pub live: i32,
    values: Vec<Value>,
}

impl Gauge<'_> {
    /// How many more registers would be live after the instruction at this position.
    pub fn growth(&self, position: usize) -> i32 {
        let effect = &self.effects[position];
        let read = effect.reads.iter().map(|&value| self.values[value as usize]);
        effect.born - read.filter(|value| value.readers == 1).map(|value| value.size).sum::<i32>()
    }

    /// Returns the registers that are live after it.
    pub fn pass(&mut self, position: usize) -> i32 {
        self.live += self.growth(position);
        self.effects[position].reads.iter().for_each(|&value| self.values[value as usize].readers -= 1);
        self.live
    }
}
