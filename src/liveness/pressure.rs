//! How many registers the live lanes take.

use serde::{Deserialize, Serialize};

use super::Mentions;
use crate::program::{Function, Register, Usage};
use crate::target::{FileKind, Lanes, RegisterClass, Registers};

const LOW_HALVES: Lanes = 0x5555_5555_5555_5555;

/// Registers of each kind. Each count is a maximum of its own, so they need not occur together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pressure {
    registers: [u32; Kind::COUNT],
    /// The whole size of every tuple of which any lane is live.
    tuples: [u32; Kind::COUNT],
}

#[derive(Clone, Copy)]
enum Kind {
    Scalar,
    Vector,
    Accumulator,
    /// Vector or accumulator, as the allocator chooses.
    Either,
}

impl Kind {
    const COUNT: usize = 4;

    fn of(registers: &Registers, class: RegisterClass) -> Self {
        match registers.files.get(usize::from(class.file.0)).map(|file| file.kind) {
            Some(FileKind::Vector | FileKind::Accumulator) if class.alternative.is_some() => Self::Either,
            Some(FileKind::Vector) => Self::Vector,
            Some(FileKind::Accumulator) => Self::Accumulator,
            _ => Self::Scalar,
        }
    }
}

impl Pressure {
    pub fn scalar(&self) -> u32 {
        self.registers[Kind::Scalar as usize]
    }

    /// Values that may live in either file count here.
    pub fn vector(&self) -> u32 {
        self.registers[Kind::Vector as usize] + self.registers[Kind::Either as usize]
    }

    pub fn accumulator(&self) -> u32 {
        self.registers[Kind::Accumulator as usize]
    }

    pub fn usage(&self) -> Usage {
        Usage { scalar: self.scalar(), vector: self.vector(), accumulator: self.accumulator() }
    }

    pub fn scalar_tuples(&self) -> u32 {
        self.tuples[Kind::Scalar as usize]
    }

    pub fn vector_tuples(&self) -> u32 {
        let vector = self.tuples[Kind::Vector as usize] + self.tuples[Kind::Either as usize];
        vector.max(self.tuples[Kind::Accumulator as usize])
    }

    /// Accounts for one register whose live lanes go from `old` to `new`.
    pub fn change(&mut self, registers: &Registers, class: RegisterClass, old: Lanes, new: Lanes) {
        let covered = |lanes: Lanes| ((lanes | lanes >> 1) & LOW_HALVES).count_ones();
        let tuple = |lanes: Lanes| if lanes != 0 && class.halves != 2 { class.size() } else { 0 };
        let kind = Kind::of(registers, class) as usize;
        self.registers[kind] = (self.registers[kind] + covered(new)).saturating_sub(covered(old));
        self.tuples[kind] = (self.tuples[kind] + tuple(new)).saturating_sub(tuple(old));
    }

    pub fn max(self, other: Self) -> Self {
        let larger = |a: [u32; Kind::COUNT], b: [u32; Kind::COUNT]| std::array::from_fn(|kind| a[kind].max(b[kind]));
        Self { registers: larger(self.registers, other.registers), tuples: larger(self.tuples, other.tuples) }
    }
}

impl Mentions {
    /// The pressure at each instruction of `order`, from the last to the first: what is live above
    /// it, and what it writes. Instructions that are not in `order` come after all that are.
    pub fn pressures<'a>(
        &'a self,
        registers: &'a Registers,
        function: &'a Function,
        order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + 'a,
    ) -> impl Iterator<Item = Pressure> + 'a {
        let mut live = self.live_below(order.len());
        let class = move |register: u32| match self.registers[register as usize].register {
            Register::Virtual(id) => Some(function.virtuals[id]),
            Register::Physical(_) => None,
        };
        let mut pressure = Pressure::default();
        let mentioned = (0..).zip(&live).filter_map(|(register, &lanes)| Some((class(register)?, lanes)));
        for (class, lanes) in mentioned.chain(self.passing.iter().map(|&(id, lanes)| (function.virtuals[id], lanes))) {
            pressure.change(registers, class, 0, lanes);
        }
        order.rev().map(move |instruction| {
            let mut peak = pressure;
            for mention in self.of(instruction) {
                let Some(class) = class(mention.register) else { continue };
                let below = live[mention.register as usize];
                let above = mention.live_above(below);
                peak.change(registers, class, below, above | mention.written);
                pressure.change(registers, class, below, above);
                live[mention.register as usize] = above;
            }
            peak
        })
    }

    /// By register, what is live below the first `count` instructions, in whatever order they stand.
    pub fn live_below(&self, count: usize) -> Vec<Lanes> {
        let mut live = self.live_out();
        for mention in (count..self.count()).rev().flat_map(|instruction| self.of(instruction)) {
            live[mention.register as usize] = mention.live_above(live[mention.register as usize]);
        }
        live
    }
}
