//! Operands, and the lanes of a register that each touches.

use super::{BlockId, VirtualId};
use crate::target::{Lanes, PhysicalRegister};

/// Models `Register` (Register.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Physical(PhysicalRegister),
    Virtual(VirtualId),
}

bitflags::bitflags! {
    /// Models `RegState` (MachineInstrBuilder.h).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OperandFlags: u16 {
        const DEFINITION = 1;
        const IMPLICIT = 1 << 1;
        const DEAD = 1 << 2;
        const KILLED = 1 << 3;
        const UNDEF = 1 << 4;
        const EARLY_CLOBBER = 1 << 5;
        /// Reads a value that was defined within the same bundle.
        const INTERNAL = 1 << 6;
        /// Names a part of a virtual register, as `%1.sub0` does.
        const SUBREGISTER = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterOperand {
    pub register: Register,
    /// Of a virtual register, the subregister's lanes or else all of its class's; otherwise 0.
    pub lanes: Lanes,
    pub flags: OperandFlags,
}

impl RegisterOperand {
    /// Whether it has any of these flags.
    pub fn is(&self, flags: OperandFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_definition(&self) -> bool {
        self.is(OperandFlags::DEFINITION)
    }

    pub fn is_read(&self) -> bool {
        !self.is(OperandFlags::DEFINITION | OperandFlags::UNDEF | OperandFlags::INTERNAL)
    }

    pub fn as_virtual(&self) -> Option<VirtualId> {
        match self.register {
            Register::Virtual(id) => Some(id),
            Register::Physical(_) => None,
        }
    }

    pub fn as_physical(&self) -> Option<PhysicalRegister> {
        match self.register {
            Register::Physical(register) => Some(register),
            Register::Virtual(_) => None,
        }
    }
}

/// Models `MachineOperand` (MachineOperand.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(RegisterOperand),
    Immediate(i64),
    Block(BlockId),
    FrameIndex(i32),
    /// The registers that a call does not preserve.
    Clobbers,
    /// Anything that scheduling does not look into: a symbol, metadata, `$noreg`.
    Other,
}

impl Operand {
    pub fn physical(register: PhysicalRegister, flags: OperandFlags) -> Self {
        Self::Register(RegisterOperand { register: Register::Physical(register), lanes: 0, flags })
    }

    pub fn register(&self) -> Option<&RegisterOperand> {
        match self {
            Self::Register(operand) => Some(operand),
            _ => None,
        }
    }

    pub fn register_mut(&mut self) -> Option<&mut RegisterOperand> {
        match self {
            Self::Register(operand) => Some(operand),
            _ => None,
        }
    }

    pub fn immediate(&self) -> Option<i64> {
        match *self {
            Self::Immediate(value) => Some(value),
            _ => None,
        }
    }
}
