//! Runs one block on symbolic values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::{Lanes, PhysicalRegister, Target};

/// What holds one register half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HalfLocation {
    Lane(VirtualId, u8),
    Unit(u16),
    /// A spill slot, and an offset in it.
    Slot(i32, i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SymbolicValue {
    /// A program that reads this may get any value.
    Undefined,
    /// What the location held as the block began.
    Entry(HalfLocation),
    /// One half of what an instruction wrote in this run of the block.
    Result { id: InstId, operand: usize, half: usize },
    /// A result from a later run of a block, which equals nothing here.
    Later(InstId),
    /// One half of what an expression gives, whichever instruction computes it.
    Computed(Rc<SymbolicExpression>, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SymbolicExpression {
    /// Absent for a plain constant, which several opcodes can give.
    pub opcode: Option<String>,
    pub immediates: Vec<i64>,
    pub inputs: Vec<SymbolicValue>,
}

/// What the replay takes an instruction to do.
pub enum Semantics {
    /// Stands in both versions, must read the same in both, and gives values of its own.
    Opaque,
    /// Locations of `to` beyond those of `from` become undefined.
    Move { to: Vec<HalfLocation>, from: Vec<HalfLocation> },
    /// Its first operand depends on its explicit operands alone.
    Pure { opcode: Option<String> },
}

impl Semantics {
    pub fn recomputed(instruction: &Instruction) -> Self {
        Self::Pure { opcode: Some(instruction.opcode.name.clone()) }
    }
}

pub fn locations(operand: &RegisterOperand) -> impl Iterator<Item = HalfLocation> + use<> {
    let RegisterOperand { register, lanes, .. } = *operand;
    let span = match register {
        Register::Physical(register) => register.units(),
        Register::Virtual(_) => lanes.trailing_zeros() as usize..(Lanes::BITS - lanes.leading_zeros()) as usize,
    };
    span.filter_map(move |index| match register {
        Register::Physical(_) => Some(HalfLocation::Unit(index as u16)),
        Register::Virtual(id) => (lanes >> index & 1 != 0).then_some(HalfLocation::Lane(id, index as u8)),
    })
}

/// The locations that a block has written so far.
#[derive(Default)]
pub struct SymbolicState(FxHashMap<HalfLocation, SymbolicValue>);

impl SymbolicState {
    pub fn get(&self, location: HalfLocation) -> SymbolicValue {
        self.0.get(&location).cloned().unwrap_or(SymbolicValue::Entry(location))
    }

    /// Nothing for a definition or an `undef` use.
    pub fn read(&self, operand: &Operand) -> Vec<SymbolicValue> {
        let used = operand.register().filter(|operand| !operand.is(OperandFlags::DEFINITION | OperandFlags::UNDEF));
        used.into_iter().flat_map(locations).map(|location| self.get(location)).collect()
    }

    pub fn step(&mut self, target: &Target, function: &Function, id: InstId, semantics: Semantics) {
        let instruction = &function[id];
        let mut writes: Vec<(HalfLocation, SymbolicValue)> = Vec::new();
        match semantics {
            Semantics::Move { to, from } => {
                let values = from
                    .into_iter()
                    .map(|location| self.get(location))
                    .chain(std::iter::repeat(SymbolicValue::Undefined));
                writes.extend(to.into_iter().zip(values));
            }
            Semantics::Pure { opcode } => {
                // As in LLVM, the masks and modes that it names implicitly do not count.
                let is_explicit =
                    |operand: &&Operand| operand.register().is_some_and(|named| !named.is(OperandFlags::IMPLICIT));
                let expression = Rc::new(SymbolicExpression {
                    opcode,
                    immediates: instruction.operands.iter().filter_map(Operand::immediate).collect(),
                    inputs: instruction
                        .operands
                        .iter()
                        .filter(is_explicit)
                        .flat_map(|operand| self.read(operand))
                        .collect(),
                });
                let results = instruction.definitions().flat_map(locations).enumerate();
                writes.extend(
                    results.map(|(half, location)| (location, SymbolicValue::Computed(Rc::clone(&expression), half))),
                );
            }
            Semantics::Opaque => {
                if instruction.operands.contains(&Operand::Clobbers) {
                    let units =
                        target.allocation.clobbered(&target.registers).into_iter().flat_map(PhysicalRegister::units);
                    writes.extend(units.map(|unit| (HalfLocation::Unit(unit as u16), SymbolicValue::Undefined)));
                }
                let is_void = instruction.opcode.name == "IMPLICIT_DEF";
                for (operand, named) in instruction.operands.iter().enumerate() {
                    let results =
                        named.register().filter(|named| named.is_definition()).into_iter().flat_map(locations);
                    let value = |half| {
                        if is_void { SymbolicValue::Undefined } else { SymbolicValue::Result { id, operand, half } }
                    };
                    writes.extend(results.enumerate().map(|(half, location)| (location, value(half))));
                }
            }
        }
        // An `undef` definition declares that the rest of its register holds nothing.
        for operand in instruction.definitions().filter(|operand| operand.is(OperandFlags::UNDEF)) {
            if let Some(register) = operand.as_virtual() {
                let whole = RegisterOperand { lanes: function.virtuals[register].lanes(), ..*operand };
                self.0.extend(locations(&whole).map(|location| (location, SymbolicValue::Undefined)));
            }
        }
        for (location, value) in writes {
            // A constant register, such as `null`, ignores what is written to it.
            if let HalfLocation::Unit(first) = location
                && target.registers.is_constant(PhysicalRegister { first, halves: 1 })
            {
                continue;
            }
            self.0.insert(location, value);
        }
    }
}
