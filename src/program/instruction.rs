//! One machine instruction, and the scheduling directive that it may be.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use smallvec::SmallVec;

use super::{Access, Base, InstId, Operand, RegisterOperand};
use crate::ir::{IGLP_OPT, SCHED_BARRIER, SCHED_GROUP_BARRIER};
use crate::target::{Class, Opcode, Role, Traits};

/// Where an instruction was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The line of the MIR or YAML, from 1.
    pub line: u32,
    /// The `N` of `debug-location !N`.
    pub debug_location: Option<u32>,
}

/// A line of the program that the kernel was compiled from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceLine {
    /// As the debug information names it.
    pub file: String,
    /// From 1.
    pub line: u32,
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// An instruction as assembly spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    /// One statement, without its comment. On `INLINEASM` it is the whole template, with `$0` for an operand.
    pub text: String,
    /// Whether it comes from inline assembly, into which the compiler does not look.
    pub is_inline: bool,
    pub source_line: Option<SourceLine>,
}

/// Models `MachineInstr` (MachineInstr.h).
#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Arc<Opcode>,
    /// The opcode's traits as they hold here: `nofpexcept` clears one, inline assembly declares
    /// its own, and a bundle's header has the effects of all its members.
    pub traits: Traits,
    /// In LLVM's order: explicit definitions, explicit uses, implicit operands.
    pub operands: Vec<Operand>,
    pub accesses: SmallVec<[Access; 1]>,
    /// Not empty only on a bundle's header.
    pub members: Vec<InstId>,
    /// The one address space that a fence orders, where it does not order all.
    pub fenced_space: Option<u8>,
    /// Absent on what a phase has added.
    pub origin: Option<Origin>,
    /// Present on what was read from assembly, and on `INLINEASM`.
    pub assembly: Option<Arc<Assembly>>,
}

/// A `sched_barrier`, a `sched_group_barrier` or an `iglp_opt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    Barrier { mask: u32 },
    Group { mask: u32, size: i32, sync: i32 },
    Strategy { id: i64 },
}

impl Instruction {
    pub fn new(opcode: Arc<Opcode>, operands: Vec<Operand>) -> Self {
        Self {
            traits: opcode.traits,
            opcode,
            operands,
            accesses: SmallVec::new(),
            members: Vec::new(),
            fenced_space: None,
            origin: None,
            assembly: None,
        }
    }

    pub fn class(&self) -> Class {
        self.opcode.class
    }

    /// Whether it has any of these traits.
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub fn is_debug(&self) -> bool {
        self.class() == Class::Debug
    }

    /// Whether it is inline assembly, or one of its statements.
    pub fn is_inline_asm(&self) -> bool {
        self.assembly.as_ref().is_some_and(|assembly| assembly.is_inline)
    }

    /// The line of the kernel's source that the assembly's `.loc` gives it.
    pub fn source_line(&self) -> Option<SourceLine> {
        self.assembly.as_ref()?.source_line.clone()
    }

    /// Whether it writes or reads a spill slot.
    pub fn is_spill(&self) -> bool {
        self.accesses.iter().any(|access| matches!(access.base, Base::Spill(_)))
    }

    pub fn emits_code(&self) -> bool {
        !matches!(self.class(), Class::Directive | Class::Debug | Class::Meta)
    }

    pub fn registers(&self) -> impl DoubleEndedIterator<Item = &RegisterOperand> {
        self.operands.iter().filter_map(Operand::register)
    }

    pub fn definitions(&self) -> impl DoubleEndedIterator<Item = &RegisterOperand> {
        self.registers().filter(|operand| operand.is_definition())
    }

    /// The uses that read a value: neither `undef` nor internal to a bundle.
    pub fn reads(&self) -> impl DoubleEndedIterator<Item = &RegisterOperand> {
        self.registers().filter(|operand| operand.is_read())
    }

    /// The explicit operand to which the opcode's rule gives this role.
    pub fn operand(&self, role: Role) -> Option<&Operand> {
        let position = self.opcode.roles.iter().position(|&found| found == role)?;
        self.operands.get(position)
    }

    pub fn immediate(&self, position: usize) -> Option<i64> {
        self.operands.get(position)?.immediate()
    }

    pub fn directive(&self) -> Option<Directive> {
        if self.class() != Class::Directive {
            return None;
        }
        // LLVM keeps these operands as 32-bit integers.
        let word = |position: usize| self.immediate(position).map(|value| value as i32);
        match self.opcode.name.as_str() {
            "SCHED_BARRIER" => Some(Directive::Barrier { mask: word(0)? as u32 }),
            "SCHED_GROUP_BARRIER" => Some(Directive::Group { mask: word(0)? as u32, size: word(1)?, sync: word(2)? }),
            "IGLP_OPT" => Some(Directive::Strategy { id: self.immediate(0)? }),
            _ => None,
        }
    }
}

impl Directive {
    /// The most `sched_group_barrier`s in one region.
    pub const MAX_GROUPS: usize = 10_000;

    /// The name and the arguments of the intrinsic that spells this directive in IR.
    pub fn intrinsic(self) -> (&'static str, Vec<i64>) {
        match self {
            Self::Barrier { mask } => (SCHED_BARRIER, vec![mask.cast_signed().into()]),
            Self::Group { mask, size, sync } => {
                (SCHED_GROUP_BARRIER, vec![mask.cast_signed().into(), size.into(), sync.into()])
            }
            Self::Strategy { id } => (IGLP_OPT, vec![id]),
        }
    }

    /// The opcode's name and the operands of the instruction that spells this directive.
    pub fn spelling(self) -> (&'static str, Vec<Operand>) {
        let (name, values): (&str, &[i64]) = match self {
            Self::Barrier { mask } => ("SCHED_BARRIER", &[mask.into()]),
            Self::Group { mask, size, sync } => ("SCHED_GROUP_BARRIER", &[mask.into(), size.into(), sync.into()]),
            Self::Strategy { id } => ("IGLP_OPT", &[id]),
        };
        (name, values.iter().copied().map(Operand::Immediate).collect())
    }
}
