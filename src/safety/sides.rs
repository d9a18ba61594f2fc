//! Where the memory accesses stand among the waits and barriers that an author wrote.
//!
//! A hand-written wait may stand for a store or an LDS DMA transfer. These write no register, so final code does not
//! show what the wait is for. A new schedule is safe if each such wait covers the same accesses as before.

use crate::hazard::{Counters, Waitcnt};
use crate::program::{Access, Base, Function, Instruction};
use crate::target::{Class, Role, Target, Traits};

/// A function's accesses, cut at each hand-written wait and each barrier.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AccessOrder(Vec<AccessSpan>);

/// The accesses from one wait or barrier up to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct AccessSpan {
    /// Sorted.
    accesses: Vec<AccessShape>,
    /// In order, those on a counter that some wait leaves above zero, each with that counter. A global load into a
    /// register is `None`: which of them comes first is a matter for the check of loads in flight.
    counted: Vec<(usize, Option<AccessShape>)>,
    /// The opcode that ends it, and what that waits for. Absent at the function's end.
    end: Option<(String, Waitcnt)>,
}

/// What tells accesses apart, of all that scheduling and allocation leave alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct AccessShape {
    opcode: String,
    offsets: [Option<i64>; 3],
    /// The pointer of the IR and the offset from it, for each memory operand. Accesses that agree in these, or that
    /// have none, may alias, and no scheduler lets a store pass such an access.
    pointers: Vec<(String, i64)>,
}

impl AccessOrder {
    /// Takes code with its inline assembly expanded, before the compiler adds waits: any that it has are the author's.
    ///
    /// The order is empty without a hand-written wait or an inline barrier, as the compiler then knows of all
    /// that needs ordering.
    pub fn new(target: &Target, function: &Function) -> Self {
        let counters = Counters::new(target);
        let code = || function.blocks.keys().flat_map(|block| function.emitted(block)).map(|id| &function[id]);
        let written_wait = |instruction: &Instruction| match counters.read_wait(instruction) {
            Some((waits, is_soft)) if !is_soft => Some(waits),
            _ => None,
        };
        let is_inline_barrier = |found: &Instruction| found.class() == Class::Barrier && found.is_inline_asm();
        if !code().any(|found| written_wait(found).is_some() || is_inline_barrier(found)) {
            return Self::default();
        }
        let mut is_partly_awaited = vec![false; counters.names().len()];
        for (counter, allowed) in code().filter_map(written_wait).flat_map(Waitcnt::iter) {
            is_partly_awaited[counter] |= allowed > 0;
        }
        let mut spans = Vec::new();
        let mut span = AccessSpan::default();
        for instruction in code() {
            let waits = written_wait(instruction);
            if waits.is_some() || instruction.class() == Class::Barrier {
                span.end = Some((instruction.opcode.name.clone(), waits.unwrap_or_default()));
                spans.push(std::mem::take(&mut span));
            } else if is_authors_access(instruction) {
                let shape = AccessShape::new(function, instruction);
                let has_result = instruction.operands.first().and_then(|first| first.register());
                let has_result = has_result.is_some_and(|first| first.is_definition());
                // A wait may also stand for a read of LDS that other waves are about to overwrite.
                let is_named = !has_result || instruction.is(Traits::DS);
                for (counter, in_order) in counters.incremented(instruction) {
                    if in_order && is_partly_awaited[counter] {
                        span.counted.push((counter, is_named.then(|| shape.clone())));
                    }
                }
                // A permute only takes a place on its counter: it touches no memory that a barrier could be for.
                if instruction.is(Traits::LOAD | Traits::STORE | Traits::SIDE_EFFECTS) {
                    span.accesses.push(shape);
                }
            }
        }
        spans.push(span);
        for span in &mut spans {
            span.accesses.sort();
            // Stable, so each counter keeps its own order.
            span.counted.sort_by_key(|&(counter, _)| counter);
        }
        Self(spans)
    }

    /// Whether there is nothing to keep.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first difference from this order, in words.
    pub fn change_in(&self, other: &Self) -> Option<String> {
        if !self.0.iter().map(|span| &span.end).eq(other.0.iter().map(|span| &span.end)) {
            return Some("the hand-written waits and barriers have changed their order".to_owned());
        }
        let (position, (old, new)) = self.0.iter().zip(&other.0).enumerate().find(|(_, (old, new))| old != new)?;
        let end = match &old.end {
            Some((opcode, _)) => format!("`{opcode}`, number {} of the waits and barriers", position + 1),
            None => "the function's end".to_owned(),
        };
        let count = |span: &AccessSpan, shape| span.accesses.iter().filter(|&found| found == shape).count();
        Some(match old.accesses.iter().chain(&new.accesses).find(|&shape| count(old, shape) != count(new, shape)) {
            Some(shape) => format!("a `{}` has changed sides before {end}", shape.opcode),
            None => format!("a hand-written wait counts accesses that have changed their order before {end}"),
        })
    }
}

impl AccessShape {
    fn new(function: &Function, instruction: &Instruction) -> Self {
        let offsets = [Role::Offset, Role::Offset0, Role::Offset1].map(|role| instruction.operand(role)?.immediate());
        let pointer = |access: &Access| match access.base {
            Base::Pointer(id) => Some((function.memory.pointers[id].name.clone(), access.offset)),
            _ => None,
        };
        let pointers = instruction.accesses.iter().filter_map(pointer).collect();
        Self { opcode: instruction.opcode.name.clone(), offsets, pointers }
    }
}

/// Spills are the allocator's. They only add to a counter, which makes a hand-written wait stricter.
fn is_authors_access(instruction: &Instruction) -> bool {
    let is_spill = instruction.accesses.iter().any(|access| matches!(access.base, Base::Spill(_)));
    instruction.is(Traits::DS | Traits::BUFFER | Traits::IMAGE | Traits::FLAT | Traits::SMEM) && !is_spill
}
