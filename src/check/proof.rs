//! Proves that each read sees the same value in both versions of a function.
//!
//! Each block is replayed once. A read of what came into the block leaves an obligation about the block's
//! entry, which every predecessor must meet; an obligation that is met again round a loop holds.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::replay::{HalfLocation, Semantics, SymbolicExpression, SymbolicState, SymbolicValue};
use super::violation::{InstructionRef, Violation};
use crate::program::{BlockId, Function, InstId, Operand};
use crate::target::Target;

/// Expressions nest this deep only where one feeds itself round a loop, and then no proof ends.
const DEEPEST_EXPRESSION: usize = 16;

/// A read, as its instruction and operand.
type OperandRead = (InstId, usize);

struct Proof<'a> {
    after: &'a Function,
    assumed: FxHashSet<(BlockId, SymbolicValue, SymbolicValue)>,
    open: Vec<(OperandRead, BlockId, SymbolicValue, SymbolicValue)>,
}

pub fn same_values(
    target: &Target,
    before: &Function,
    after: &Function,
    semantics: impl Fn(&Function, InstId) -> Semantics,
) -> Result<(), Violation> {
    let mut proof = Proof { after, assumed: FxHashSet::default(), open: Vec::new() };
    let mut exits = PrimaryMap::<BlockId, [SymbolicState; 2]>::new();
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for (block, contents) in &before.blocks {
        contents.successors.iter().for_each(|&successor| predecessors[successor].push(block));
        let replay = |function: &Function| {
            let mut state = SymbolicState::default();
            let mut reads = Vec::new();
            for id in function.members(block) {
                let semantics = semantics(function, id);
                if matches!(semantics, Semantics::Opaque) {
                    let values = function[id].operands.iter().map(|operand| state.read(operand));
                    reads.push((id, values.collect::<Vec<_>>()));
                }
                state.step(target, function, id, semantics);
            }
            (state, reads)
        };
        let (old_exit, wanted) = replay(before);
        let (new_exit, found) = replay(after);
        let mut wanted: FxHashMap<_, _> = wanted.into_iter().collect();
        for (id, found) in found {
            same_shape(before, after, id)?;
            for (operand, (wanted, found)) in wanted.remove(&id).into_iter().flatten().zip(found).enumerate() {
                let mut found = found.into_iter();
                for wanted in wanted {
                    proof.equate((id, operand), block, wanted, found.next().unwrap_or(SymbolicValue::Undefined))?;
                }
            }
        }
        exits.push([old_exit, new_exit]);
    }
    while let Some((read, block, wanted, found)) = proof.open.pop() {
        // As the function begins, physical registers hold its arguments and virtual ones nothing.
        if block.as_u32() == 0 && wanted != found && !matches!(wanted, SymbolicValue::Entry(HalfLocation::Lane(..))) {
            return Err(proof.violation(read, &found));
        }
        for &predecessor in &predecessors[block] {
            let [old, new] = &exits[predecessor];
            match lift(&wanted, old, 0).zip(lift(&found, new, 0)) {
                Some((wanted, found)) => proof.equate(read, predecessor, wanted, found)?,
                None => return Err(proof.violation(read, &found)),
            }
        }
    }
    Ok(())
}

/// Apart from its registers, an instruction's operands do not change.
fn same_shape(before: &Function, after: &Function, id: InstId) -> Result<(), Violation> {
    let (old, new) = (&before[id].operands, &after[id].operands);
    let differs = |&index: &usize| match (old.get(index), new.get(index)) {
        (Some(Operand::Register(old)), Some(Operand::Register(new))) => old.is_definition() != new.is_definition(),
        (old, new) => old != new,
    };
    let operand = (0..old.len().max(new.len())).find(differs);
    operand.map_or(Ok(()), |operand| Err(Violation::Changed { at: InstructionRef::new(after, id), operand }))
}

/// A value at a block's entry, in the terms of the predecessor that ends in `exit`.
fn lift(value: &SymbolicValue, exit: &SymbolicState, depth: usize) -> Option<SymbolicValue> {
    Some(match value {
        SymbolicValue::Entry(location) => exit.get(*location),
        SymbolicValue::Result { id, .. } => SymbolicValue::Later(*id),
        SymbolicValue::Computed(..) if depth == DEEPEST_EXPRESSION => return None,
        SymbolicValue::Computed(expression, half) => {
            let inputs = expression.inputs.iter().map(|input| lift(input, exit, depth + 1)).collect::<Option<_>>()?;
            SymbolicValue::Computed(
                Rc::new(SymbolicExpression { inputs, ..SymbolicExpression::clone(expression) }),
                *half,
            )
        }
        SymbolicValue::Undefined | SymbolicValue::Later(_) => value.clone(),
    })
}

impl Proof<'_> {
    /// Shows that two values are equal, or leaves that as an obligation for the predecessors of `block`.
    fn equate(
        &mut self,
        read: OperandRead,
        block: BlockId,
        wanted: SymbolicValue,
        found: SymbolicValue,
    ) -> Result<(), Violation> {
        match (&wanted, &found) {
            (SymbolicValue::Undefined, _) => Ok(()),
            (SymbolicValue::Result { .. }, _) if wanted == found => Ok(()),
            (SymbolicValue::Computed(old, half), SymbolicValue::Computed(new, same))
                if (half, &old.opcode, &old.immediates, old.inputs.len())
                    == (same, &new.opcode, &new.immediates, new.inputs.len()) =>
            {
                let mut pairs = old.inputs.iter().zip(&new.inputs);
                pairs.try_for_each(|(wanted, found)| self.equate(read, block, wanted.clone(), found.clone()))
            }
            (SymbolicValue::Entry(_), _) | (SymbolicValue::Computed(..), SymbolicValue::Entry(_)) => {
                if self.assumed.insert((block, wanted.clone(), found.clone())) {
                    self.open.push((read, block, wanted, found));
                }
                Ok(())
            }
            _ => Err(self.violation(read, &found)),
        }
    }

    fn violation(&self, (id, operand): OperandRead, found: &SymbolicValue) -> Violation {
        let by = match *found {
            SymbolicValue::Result { id, .. } | SymbolicValue::Later(id) => Some(InstructionRef::new(self.after, id)),
            _ => None,
        };
        Violation::WrongValue { at: InstructionRef::new(self.after, id), operand, by }
    }
}
