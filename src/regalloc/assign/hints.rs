//! The registers that a range would rather have.

use smallvec::SmallVec;

use super::Assigner;
use crate::program::{OperandFlags, Register, RegisterOperand};
use crate::regalloc::range::LiveRange;
use crate::regalloc::timeline::Position;

/// A register whose place is wanted, as the instruction at `position` has it.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    register: Register,
    position: Position,
    frequency: f32,
}

impl Assigner<'_> {
    /// What would make a copy vanish: fixed registers first, then by how often the copies run.
    /// A range without copies may have a register that an earlier pass preferred.
    pub(super) fn wishes(&self, range: &LiveRange) -> SmallVec<[Wish; 2]> {
        let mut wishes = SmallVec::<[Wish; 2]>::new();
        for position in range.mentions.iter().map(|mention| mention.position) {
            let Some(register) = self.partner(range, position) else { continue };
            let frequency = self.timeline.frequency(position);
            match wishes.iter_mut().find(|wish| wish.register == register) {
                Some(wish) => wish.frequency += frequency,
                None => wishes.push(Wish { register, position, frequency }),
            }
        }
        let is_virtual = |wish: &Wish| matches!(wish.register, Register::Virtual(_));
        wishes.sort_by(|a, b| {
            is_virtual(a)
                .cmp(&is_virtual(b))
                .then(b.frequency.total_cmp(&a.frequency))
                .then(a.register.cmp(&b.register))
        });
        if wishes.is_empty() {
            let preferred = range.register.and_then(|register| self.function.preferred.get(&register));
            let wanted = preferred.zip(range.mentions.first());
            wishes.extend(wanted.map(|(&register, first)| Wish { register, position: first.position, frequency: 0.0 }));
        }
        wishes
    }

    /// If the instruction is a copy, the register that the range would have to share to be rid of it.
    fn partner(&self, range: &LiveRange, position: Position) -> Option<Register> {
        let (to, from) = self.function[self.timeline.instruction(position)?].as_copy()?;
        let (own, other) = if to.as_virtual() == range.register { (to, from) } else { (from, to) };
        let part = |operand: &RegisterOperand| operand.is(OperandFlags::SUBREGISTER).then_some(operand.lanes);
        match other.register {
            Register::Physical(mut register) => {
                register.first = register.first.checked_sub(own.lanes.trailing_zeros() as u16)?;
                let file = self.target.allocation.file_of(&self.target.registers, register)?;
                let is_usable = (file == range.class.file || Some(file) == range.class.alternative)
                    && !self.target.registers.is_reserved(register);
                is_usable.then_some(Register::Physical(register))
            }
            // LLVM sees no hint in a copy between different subregisters.
            Register::Virtual(_) => (part(own) == part(other)).then_some(other.register),
        }
    }

    fn wanted_place(&self, wish: &Wish) -> Option<u16> {
        match wish.register {
            Register::Physical(register) => Some(register.first),
            Register::Virtual(register) => self.ranges.place(register, wish.position),
        }
    }

    pub(super) fn hints(&self, range: &LiveRange) -> SmallVec<[u16; 4]> {
        self.wishes(range).iter().filter_map(|wish| self.wanted_place(wish)).collect()
    }

    /// The fixed register that the range wants most. A special one is only ever held by those that want it.
    pub(super) fn fixed_hint(&self, range: &LiveRange) -> Option<u16> {
        match self.wishes(range).first()?.register {
            Register::Physical(register) => self.target.registers.file_of(register).and(Some(register.first)),
            Register::Virtual(_) => None,
        }
    }

    /// The place that the range wants most, if that is known by now.
    pub(super) fn first_hint(&self, range: &LiveRange) -> Option<u16> {
        self.wanted_place(self.wishes(range).first()?)
    }
}
