//! Register allocation, copy expansion and bundling.
//!
//! The choices follow LLVM's greedy allocator, because the false dependences that they make decide
//! what the next scheduler may do. Nothing is renumbered or recomputed on the way: a reload lives
//! in the reading half of its user's position, and a spilled result in the writing half.

mod assign;
mod bundle;
mod clauses;
mod copies;
mod emit;
mod holders;
mod matrix;
mod places;
mod range;
mod ranges;
mod rewrite;
mod split;
mod timeline;
mod usage;

pub use usage::{Spills, spills, usage};

use crate::liveness::Liveness;
use crate::program::{Budget, Function};
use crate::target::Target;

/// No spilling can make room for an instruction's operands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{function}` runs out of `{file}` registers at `{opcode}`")]
pub struct OutOfRegisters {
    pub function: String,
    pub file: String,
    pub opcode: String,
    /// Where the instruction was written.
    pub line: Option<u32>,
}

/// Takes a function without PHIs, in which operands that are tied name the same register.
/// Each instruction that survives keeps its id.
pub fn allocate(target: &Target, function: &Function, liveness: &Liveness) -> Result<Function, OutOfRegisters> {
    let budget = Budget::new(target, &function.attributes);
    let timeline = timeline::Timeline::new(function);
    let assign = |lends_files| {
        let mut ranges = ranges::Ranges::new(target, function, liveness, &timeline);
        let holds = clauses::form(target, &budget, function, &timeline, &mut ranges);
        assign::Assigner::new(target, &budget, function, &timeline, &mut ranges, lends_files).run()?;
        Ok((ranges, holds))
    };
    // A value that waits in a sister file is never turned out, and may leave that file's own no room.
    let (ranges, holds) = assign(true).or_else(|_: OutOfRegisters| assign(false))?;

    let mut emitter = emit::Emitter::new(target, places::spare(target, &budget, &ranges));
    let is_movable = |id| function.instructions.get(id).is_none_or(|copy| copy.virtual_at(0).is_some());
    let mut function = rewrite::Rewriter::new(&mut emitter, function, &ranges, holds).run(&timeline, liveness);
    for block in function.blocks.keys() {
        copies::propagate(&emitter, &mut function, block, is_movable);
        emitter.expand(&mut function, block);
    }
    function.specialise(target);
    if target.allocation.bundles {
        for block in function.blocks.keys() {
            bundle::bundle(&mut emitter.opcodes, &mut function, block);
        }
    }
    Ok(function)
}

#[cfg(test)]
mod tests;
