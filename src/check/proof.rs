//! Proves that each read sees the same value in both versions of a function.
//!
//! Each block is replayed once. A read of what came into the block leaves a claim about the block's
//! entry, which every predecessor must make good; a claim that is met again round a loop holds.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::replay::{Cell, Meaning, Recipe, State, Value};
use super::violation::{Site, Violation};
use crate::program::{BlockId, Function, InstId, Operand};
use crate::target::Target;

/// Recipes nest this deep only where one feeds itself round a loop, and then no proof ends.
const DEEPEST_RECIPE: usize = 16;

/// A read, as its instruction and operand.
type Read = (InstId, usize);

struct Proof<'a> {
    after: &'a Function,
    claimed: FxHashSet<(BlockId, Value, Value)>,
    open: Vec<(Read, BlockId, Value, Value)>,
}

pub fn same_values(
    target: &Target,
    before: &Function,
    after: &Function,
    meaning: impl Fn(&Function, InstId) -> Meaning,
) -> Result<(), Violation> {
    let mut proof = Proof { after, claimed: FxHashSet::default(), open: Vec::new() };
    let mut exits = PrimaryMap::<BlockId, [State; 2]>::new();
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for (block, contents) in &before.blocks {
        contents.successors.iter().for_each(|&successor| predecessors[successor].push(block));
        let replay = |function: &Function| {
            let (mut state, mut reads) = (State::default(), Vec::new());
            for id in function.members(block) {
                let (instruction, meaning) = (&function[id], meaning(function, id));
                if matches!(meaning, Meaning::Itself) {
                    let values = instruction.operands.iter().map(|operand| state.read(operand));
                    reads.push((id, values.collect::<Vec<_>>()));
                }
                state.step(target, function, id, meaning);
            }
            (state, reads)
        };
        let ((old_exit, wanted), (new_exit, found)) = (replay(before), replay(after));
        let mut wanted: FxHashMap<_, _> = wanted.into_iter().collect();
        for (id, found) in found {
            same_shape(before, after, id)?;
            for (operand, (wanted, found)) in wanted.remove(&id).into_iter().flatten().zip(found).enumerate() {
                let mut found = found.into_iter();
                for wanted in wanted {
                    proof.equate((id, operand), block, wanted, found.next().unwrap_or(Value::Undefined))?;
                }
            }
        }
        exits.push([old_exit, new_exit]);
    }
    while let Some((read, block, wanted, found)) = proof.open.pop() {
        // As the function begins, physical registers hold its arguments and virtual ones nothing.
        if block.as_u32() == 0 && wanted != found && !matches!(wanted, Value::Entry(Cell::Lane(..))) {
            return Err(proof.refute(read, &found));
        }
        for &predecessor in &predecessors[block] {
            let [old, new] = &exits[predecessor];
            match lift(&wanted, old, 0).zip(lift(&found, new, 0)) {
                Some((wanted, found)) => proof.equate(read, predecessor, wanted, found)?,
                None => return Err(proof.refute(read, &found)),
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
    operand.map_or(Ok(()), |operand| Err(Violation::Changed { at: Site::new(after, id), operand }))
}

/// A value at a block's entry, in the terms of the predecessor that ends in `exit`.
fn lift(value: &Value, exit: &State, depth: usize) -> Option<Value> {
    Some(match value {
        Value::Entry(cell) => exit.get(*cell),
        Value::Result { id, .. } => Value::Later(*id),
        Value::Computed(..) if depth == DEEPEST_RECIPE => return None,
        Value::Computed(recipe, half) => {
            let inputs = recipe.inputs.iter().map(|input| lift(input, exit, depth + 1)).collect::<Option<_>>()?;
            Value::Computed(Rc::new(Recipe { inputs, ..Recipe::clone(recipe) }), *half)
        }
        Value::Undefined | Value::Later(_) => value.clone(),
    })
}

impl Proof<'_> {
    fn equate(&mut self, read: Read, block: BlockId, wanted: Value, found: Value) -> Result<(), Violation> {
        match (&wanted, &found) {
            (Value::Undefined, _) => Ok(()),
            (Value::Result { .. }, _) if wanted == found => Ok(()),
            (Value::Computed(old, half), Value::Computed(new, same))
                if (half, &old.opcode, &old.immediates, old.inputs.len())
                    == (same, &new.opcode, &new.immediates, new.inputs.len()) =>
            {
                let mut pairs = old.inputs.iter().zip(&new.inputs);
                pairs.try_for_each(|(wanted, found)| self.equate(read, block, wanted.clone(), found.clone()))
            }
            (Value::Entry(_), _) | (Value::Computed(..), Value::Entry(_)) => {
                if self.claimed.insert((block, wanted.clone(), found.clone())) {
                    self.open.push((read, block, wanted, found));
                }
                Ok(())
            }
            _ => Err(self.refute(read, &found)),
        }
    }

    fn refute(&self, (id, operand): Read, found: &Value) -> Violation {
        let by = match *found {
            Value::Result { id, .. } | Value::Later(id) => Some(Site::new(self.after, id)),
            _ => None,
        };
        Violation::WrongValue { at: Site::new(self.after, id), operand, by }
    }
}
