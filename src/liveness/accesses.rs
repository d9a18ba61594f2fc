//! What each instruction of a run does to each register, in a form that holds for any legal order.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::set::killed_lanes;
use crate::program::{Function, InstId, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::Lanes;

/// The one lane of a register that is tracked whole.
const WHOLE: Lanes = 1;

/// All that one instruction does to one register.
///
/// Models `RegisterOperands` after `adjustLaneLiveness` (RegisterPressure.cpp).
#[derive(Clone, Copy, Debug, Default)]
pub struct RegAccess {
    /// A position in [`RegAccesses::registers`].
    pub register: u32,
    /// Only lanes that hold a value.
    pub read: Lanes,
    pub written: Lanes,
    /// The written lanes that something reads; the others are dead defs.
    pub useful: Lanes,
}

impl RegAccess {
    pub fn live_above(&self, below: Lanes) -> Lanes {
        (below & !self.written) | self.read
    }

    fn add(&mut self, operand: &RegisterOperand, by_lanes: bool) {
        let lanes = if by_lanes { operand.lanes } else { WHOLE };
        if !operand.is_definition() {
            self.read |= lanes;
            return;
        }
        self.written |= lanes;
        // Without lanes, a def that keeps the rest of its register has to count as reading it.
        if !by_lanes && operand.is(OperandFlags::SUBREGISTER) && !operand.is(OperandFlags::UNDEF) {
            self.read |= WHOLE;
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AccessedReg {
    pub register: Register,
    pub live_in: Lanes,
    pub live_out: Lanes,
}

/// The register accesses of a run of instructions, which are numbered by their position in it.
#[derive(Clone, Debug, Default)]
pub struct RegAccesses {
    pub registers: Vec<AccessedReg>,
    /// Instruction after instruction.
    pub all: Vec<RegAccess>,
    /// The registers that are live throughout and never accessed.
    pub live_through: Vec<(VirtualId, Lanes)>,
    /// Where each instruction's accesses begin in `all`, then where the last one's end.
    starts: Vec<u32>,
}

/// What is live around a run, and which of its registers are tracked how closely.
pub struct TrackingScope<'a> {
    pub live_in: &'a [(VirtualId, Lanes)],
    pub live_out: &'a [(VirtualId, Lanes)],
    /// If false, any part of a virtual register stands for the whole.
    pub by_lanes: bool,
    /// Whether to track an operand that names a physical register. Those are tracked whole.
    pub follows: &'a dyn Fn(&RegisterOperand) -> bool,
}

impl RegAccesses {
    pub fn new(function: &Function, run: impl Iterator<Item = InstId>, scope: &TrackingScope<'_>) -> Self {
        let (least, most) = run.size_hint();
        let mut collector = AccessCollector::with_room_for(most.unwrap_or(least));
        for id in run {
            collector.begin_instruction();
            for operand in function.unbundled(&id).iter().flat_map(|&member| function[member].registers()) {
                let has_effect = operand.is_definition() || operand.is_read();
                if has_effect && (operand.as_virtual().is_some() || (scope.follows)(operand)) {
                    collector.add(operand, scope.by_lanes);
                }
            }
        }
        collector.finish(scope)
    }

    /// The number of instructions.
    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Where an instruction's accesses lie in [`Self::all`].
    pub fn span(&self, instruction: usize) -> Range<usize> {
        self.starts[instruction] as usize..self.starts[instruction + 1] as usize
    }

    pub fn of(&self, instruction: usize) -> &[RegAccess] {
        &self.all[self.span(instruction)]
    }

    /// By register, what is live below the first `count` instructions, in whatever order they stand.
    pub fn live_below(&self, count: usize) -> Vec<Lanes> {
        let mut live: Vec<Lanes> = self.registers.iter().map(|register| register.live_out).collect();
        for access in (count..self.count()).rev().flat_map(|instruction| self.of(instruction)) {
            let lanes = &mut live[access.register as usize];
            *lanes = access.live_above(*lanes);
        }
        live
    }
}

struct AccessCollector {
    accesses: RegAccesses,
    /// Positions in [`RegAccesses::registers`].
    numbers: FxHashMap<Register, u32>,
    /// By access: whether no earlier lane of the register survives it.
    kills_all_lanes: Vec<bool>,
    /// Where the present instruction's accesses begin.
    first: usize,
}

impl AccessCollector {
    fn with_room_for(instructions: usize) -> Self {
        const USUAL_OPERANDS: usize = 3;
        let accesses = RegAccesses {
            registers: Vec::with_capacity(instructions),
            all: Vec::with_capacity(USUAL_OPERANDS * instructions),
            live_through: Vec::new(),
            starts: Vec::with_capacity(instructions + 1),
        };
        Self {
            accesses,
            numbers: FxHashMap::with_capacity_and_hasher(instructions, FxBuildHasher),
            kills_all_lanes: Vec::with_capacity(USUAL_OPERANDS * instructions),
            first: 0,
        }
    }

    fn begin_instruction(&mut self) {
        self.first = self.accesses.all.len();
        self.accesses.starts.push(self.first as u32);
    }

    fn add(&mut self, operand: &RegisterOperand, by_lanes: bool) {
        let RegAccesses { registers, all, .. } = &mut self.accesses;
        let is_physical = operand.as_physical().is_some();
        let register = *self.numbers.entry(operand.register).or_insert_with(|| {
            // No analysis covers physical registers here, so each is taken to hold a value on entry...
            let live_in = if is_physical { WHOLE } else { 0 };
            registers.push(AccessedReg { register: operand.register, live_in, live_out: 0 });
            registers.len() as u32 - 1
        });
        if is_physical {
            // ...and to be live out if its last operand is a def that is not dead.
            let is_unread = operand.is_definition() && !operand.is(OperandFlags::DEAD);
            registers[register as usize].live_out = if is_unread { WHOLE } else { 0 };
        }
        let known = (self.first..all.len()).find(|&at| all[at].register == register);
        let at = known.unwrap_or_else(|| {
            all.push(RegAccess { register, ..RegAccess::default() });
            self.kills_all_lanes.push(false);
            all.len() - 1
        });
        all[at].add(operand, by_lanes && !is_physical);
        self.kills_all_lanes[at] |= operand.is_definition() && killed_lanes(operand) == Lanes::MAX;
    }

    fn finish(self, scope: &TrackingScope<'_>) -> RegAccesses {
        let Self { mut accesses, numbers, kills_all_lanes, .. } = self;
        accesses.starts.push(accesses.all.len() as u32);
        let tracked = |lanes: Lanes| if scope.by_lanes { lanes } else { WHOLE };
        for &(register, lanes) in scope.live_in {
            match numbers.get(&Register::Virtual(register)) {
                Some(&number) => accesses.registers[number as usize].live_in = tracked(lanes),
                None => accesses.live_through.push((register, lanes)),
            }
        }
        for &(register, lanes) in scope.live_out {
            if let Some(&number) = numbers.get(&Register::Virtual(register)) {
                accesses.registers[number as usize].live_out = tracked(lanes);
            }
        }
        // Downwards: a read of a whole tuple keeps only its defined lanes live.
        let mut defined: Vec<Lanes> = accesses.registers.iter().map(|register| register.live_in).collect();
        for (access, kills_all) in accesses.all.iter_mut().zip(kills_all_lanes) {
            let defined = &mut defined[access.register as usize];
            access.read &= *defined;
            *defined = if kills_all { access.written } else { *defined | access.written };
        }
        // Upwards: which defs are read. The DAG keeps each read with its def, so no order changes that.
        let mut live = accesses.live_below(accesses.count());
        for access in accesses.all.iter_mut().rev() {
            let live = &mut live[access.register as usize];
            access.useful = access.written & *live;
            *live = access.live_above(*live);
        }
        accesses
    }
}
