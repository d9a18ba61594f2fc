//! How many registers the live lanes take.

use serde::{Deserialize, Serialize};

use super::accesses::RegAccesses;
use crate::program::{Function, Register, Usage};
use crate::target::{FileKind, Lanes, RegisterClass, Registers};

/// A lane is half a register. This is the lower lane of each.
const LOW_HALVES: Lanes = 0x5555_5555_5555_5555;

/// Registers of each kind. Each count is a maximum of its own, so they need not occur together.
///
/// Models `GCNRegPressure` (GCNRegPressure.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pressure {
    registers: [u32; RegKind::COUNT],
    /// The whole size of every tuple of which any lane is live.
    tuples: [u32; RegKind::COUNT],
}

/// Models `GCNRegPressure::RegKind` (GCNRegPressure.h).
#[derive(Clone, Copy)]
enum RegKind {
    Scalar,
    Vector,
    Accumulator,
    /// Vector or accumulator, as the allocator chooses.
    Either,
}

impl RegKind {
    const COUNT: usize = 4;

    fn of(registers: &Registers, class: RegisterClass) -> Self {
        match registers.file(class.file).kind {
            FileKind::Scalar => Self::Scalar,
            _ if class.alternative.is_some() => Self::Either,
            FileKind::Vector => Self::Vector,
            FileKind::Accumulator => Self::Accumulator,
        }
    }
}

impl Pressure {
    pub fn scalar(&self) -> u32 {
        self.registers[RegKind::Scalar as usize]
    }

    /// Values that may live in either file count here.
    pub fn vector(&self) -> u32 {
        self.registers[RegKind::Vector as usize] + self.registers[RegKind::Either as usize]
    }

    pub fn accumulator(&self) -> u32 {
        self.registers[RegKind::Accumulator as usize]
    }

    pub fn usage(&self) -> Usage {
        Usage { scalar: self.scalar(), vector: self.vector(), accumulator: self.accumulator() }
    }

    pub fn scalar_tuples(&self) -> u32 {
        self.tuples[RegKind::Scalar as usize]
    }

    pub fn vector_tuples(&self) -> u32 {
        let vector = self.tuples[RegKind::Vector as usize] + self.tuples[RegKind::Either as usize];
        vector.max(self.tuples[RegKind::Accumulator as usize])
    }

    /// Accounts for one register whose live lanes go from `old` to `new`.
    ///
    /// Models `GCNRegPressure::inc` (GCNRegPressure.cpp).
    pub fn change(&mut self, registers: &Registers, class: RegisterClass, old: Lanes, new: Lanes) {
        if old == new {
            return;
        }
        // Either half takes the whole register.
        let covered = |lanes: Lanes| ((lanes | (lanes >> 1)) & LOW_HALVES).count_ones();
        let tuple = |lanes: Lanes| if lanes != 0 && class.halves != 2 { class.size() } else { 0 };
        let kind = RegKind::of(registers, class) as usize;
        // Rematerialisation takes registers out of a peak that they need not be part of, so this may reach zero.
        self.registers[kind] = (self.registers[kind] + covered(new)).saturating_sub(covered(old));
        self.tuples[kind] = (self.tuples[kind] + tuple(new)).saturating_sub(tuple(old));
    }

    /// The same, with the registers that may live in either file counted as vector ones.
    pub fn without_either(mut self) -> Self {
        for counts in [&mut self.registers, &mut self.tuples] {
            counts[RegKind::Vector as usize] += std::mem::take(&mut counts[RegKind::Either as usize]);
        }
        self
    }

    pub fn max(self, other: Self) -> Self {
        let larger =
            |a: [u32; RegKind::COUNT], b: [u32; RegKind::COUNT]| std::array::from_fn(|kind| a[kind].max(b[kind]));
        Self { registers: larger(self.registers, other.registers), tuples: larger(self.tuples, other.tuples) }
    }
}

impl RegAccesses {
    /// Absent for a physical register, which no [`Pressure`] counts.
    pub fn class(&self, function: &Function, register: u32) -> Option<RegisterClass> {
        match self.registers[register as usize].register {
            Register::Virtual(id) => Some(function.virtuals[id]),
            Register::Physical(_) => None,
        }
    }

    /// Of these lanes of each accessed register, and of all that is live throughout.
    pub fn pressure_of(&self, registers: &Registers, function: &Function, live: &[Lanes]) -> Pressure {
        let accessed = (0..).zip(live).filter_map(|(register, &lanes)| Some((self.class(function, register)?, lanes)));
        let mut pressure = Pressure::default();
        for (class, lanes) in
            accessed.chain(self.live_through.iter().map(|&(id, lanes)| (function.virtuals[id], lanes)))
        {
            pressure.change(registers, class, 0, lanes);
        }
        pressure
    }

    /// The pressure at each instruction of `order`, from the last to the first: what is live above
    /// it, and what it writes. Instructions that are not in `order` come after all that are.
    ///
    /// Models `GCNScheduleDAGMILive::getRealRegPressure` (GCNSchedStrategy.cpp), which takes their maximum.
    pub fn pressures<'a>(
        &'a self,
        registers: &'a Registers,
        function: &'a Function,
        order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + 'a,
    ) -> impl Iterator<Item = Pressure> + 'a {
        let mut live = self.live_below(order.len());
        let mut pressure = self.pressure_of(registers, function, &live);
        order.rev().map(move |instruction| {
            let mut peak = pressure;
            for access in self.of(instruction) {
                let Some(class) = self.class(function, access.register) else { continue };
                let below = live[access.register as usize];
                let above = access.live_above(below);
                // Results need their registers while the operands still hold theirs, even if they are dead.
                peak.change(registers, class, below, above | access.written);
                pressure.change(registers, class, below, above);
                live[access.register as usize] = above;
            }
            peak
        })
    }
}
