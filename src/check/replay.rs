//! Runs one block on symbolic values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::{Lanes, PhysicalRegister, Target};

/// What holds one register half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Lane(VirtualId, u8),
    Unit(u16),
    /// A spill slot, and an offset in it.
    Slot(i32, i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A program that reads this is content with anything.
    Undefined,
    /// What the cell held as the block began.
    Entry(Cell),
    /// One half of what an instruction wrote in this run of the block.
    Result { id: InstId, operand: usize, half: usize },
    /// A result from a later run of a block, which equals nothing here.
    Later(InstId),
    /// One half of what a recipe gives, whichever instruction follows it.
    Computed(Rc<Recipe>, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// Absent for a plain constant, which several opcodes can give.
    pub opcode: Option<String>,
    pub immediates: Vec<i64>,
    pub inputs: Vec<Value>,
}

/// What the replay takes an instruction to do.
pub enum Meaning {
    /// Stands in both versions, must read the same in both, and gives values of its own.
    Itself,
    /// Cells of `to` beyond those of `from` become undefined.
    Move { to: Vec<Cell>, from: Vec<Cell> },
    /// Its first operand depends on its explicit operands alone.
    Pure { opcode: Option<String> },
}

impl Meaning {
    pub fn recomputed(instruction: &Instruction) -> Self {
        Self::Pure { opcode: Some(instruction.opcode.name.clone()) }
    }
}

pub fn cells(operand: &RegisterOperand) -> impl Iterator<Item = Cell> + use<> {
    let RegisterOperand { register, lanes, .. } = *operand;
    let span = match register {
        Register::Physical(register) => register.units(),
        Register::Virtual(_) => lanes.trailing_zeros() as usize..(Lanes::BITS - lanes.leading_zeros()) as usize,
    };
    span.filter_map(move |index| match register {
        Register::Physical(_) => Some(Cell::Unit(index as u16)),
        Register::Virtual(id) => (lanes >> index & 1 != 0).then_some(Cell::Lane(id, index as u8)),
    })
}

/// The cells that a block has written so far.
#[derive(Default)]
pub struct State(FxHashMap<Cell, Value>);

impl State {
    pub fn get(&self, cell: Cell) -> Value {
        self.0.get(&cell).cloned().unwrap_or(Value::Entry(cell))
    }

    /// Nothing for a definition or an `undef` use.
    pub fn read(&self, operand: &Operand) -> Vec<Value> {
        let used = operand.register().filter(|operand| !operand.is(OperandFlags::DEFINITION | OperandFlags::UNDEF));
        used.into_iter().flat_map(cells).map(|cell| self.get(cell)).collect()
    }

    pub fn step(&mut self, target: &Target, function: &Function, id: InstId, meaning: Meaning) {
        let instruction = &function[id];
        let mut writes: Vec<(Cell, Value)> = Vec::new();
        match meaning {
            Meaning::Move { to, from } => {
                let values = from.into_iter().map(|cell| self.get(cell)).chain(std::iter::repeat(Value::Undefined));
                writes.extend(to.into_iter().zip(values));
            }
            Meaning::Pure { opcode } => {
                // As in LLVM, the masks and modes that it names implicitly do not count.
                let is_explicit =
                    |operand: &&Operand| operand.register().is_some_and(|named| !named.is(OperandFlags::IMPLICIT));
                let recipe = Rc::new(Recipe {
                    opcode,
                    immediates: instruction.operands.iter().filter_map(Operand::immediate).collect(),
                    inputs: instruction
                        .operands
                        .iter()
                        .filter(is_explicit)
                        .flat_map(|operand| self.read(operand))
                        .collect(),
                });
                let results = instruction.definitions().flat_map(cells).enumerate();
                writes.extend(results.map(|(half, cell)| (cell, Value::Computed(Rc::clone(&recipe), half))));
            }
            Meaning::Itself => {
                if instruction.operands.contains(&Operand::Clobbers) {
                    let units =
                        target.allocation.clobbered(&target.registers).into_iter().flat_map(PhysicalRegister::units);
                    writes.extend(units.map(|unit| (Cell::Unit(unit as u16), Value::Undefined)));
                }
                let is_void = instruction.opcode.name == "IMPLICIT_DEF";
                for (operand, named) in instruction.operands.iter().enumerate() {
                    let results = named.register().filter(|named| named.is_definition()).into_iter().flat_map(cells);
                    let value = |half| if is_void { Value::Undefined } else { Value::Result { id, operand, half } };
                    writes.extend(results.enumerate().map(|(half, cell)| (cell, value(half))));
                }
            }
        }
        // An `undef` definition declares that the rest of its register holds nothing.
        for operand in instruction.definitions().filter(|operand| operand.is(OperandFlags::UNDEF)) {
            if let Some(register) = operand.as_virtual() {
                let whole = RegisterOperand { lanes: function.virtuals[register].lanes(), ..*operand };
                self.0.extend(cells(&whole).map(|cell| (cell, Value::Undefined)));
            }
        }
        let is_constant = |cell: &Cell| matches!(*cell, Cell::Unit(first) if target.registers.is_constant(PhysicalRegister { first, halves: 1 }));
        self.0.extend(writes.into_iter().filter(|(cell, _)| !is_constant(cell)));
    }
}
