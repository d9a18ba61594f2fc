//! Register allocation, copy expansion and bundling.
//!
//! The choices follow LLVM's greedy allocator, because the false dependences that they make decide what the post-RA
//! scheduler may do. Nothing is renumbered or recomputed on the way: a reload lives in the use slot of its user, and a
//! spilled result in the def slot.

mod bundle;
mod clauses;
mod copies;
mod emit;
mod error;
mod greedy;
mod interval;
mod intervals;
mod matrix;
mod order;
mod rewrite;
mod slot_indexes;
mod split;
#[cfg(test)]
mod tests;
mod unions;
mod usage;

pub use self::error::OutOfRegisters;
pub use self::usage::{Spills, spills, usage};

use self::emit::MoveEmitter;
use self::greedy::RaGreedy;
use self::intervals::LiveIntervals;
use self::rewrite::VirtRegRewriter;
use self::slot_indexes::SlotIndexes;
use crate::liveness::Liveness;
use crate::program::{Budget, Function};
use crate::target::Target;

#[derive(Debug)]
pub struct AllocatedFunction {
    pub function: Function,
    /// Whether eviction stopped early, so that it may spill more than LLVM would.
    pub is_out_of_budget: bool,
}

/// Takes a function without PHIs, in which operands that are tied name the same register.
/// Each instruction that survives keeps its id.
pub fn allocate(
    target: &Target,
    function: &Function,
    liveness: &Liveness,
) -> Result<AllocatedFunction, OutOfRegisters> {
    let budget = Budget::new(target, &function.attributes);
    let indexes = SlotIndexes::new(function);
    let assign = |is_first_attempt| {
        let mut intervals = LiveIntervals::new(target, function, liveness, &indexes);
        let kills = clauses::form(target, &budget, function, &indexes, &mut intervals);
        let mut indexes = indexes.clone();
        indexes.add_entries(kills.iter().map(|kill| kill.after));
        let is_out_of_budget =
            RaGreedy::new(target, &budget, function, &indexes, &mut intervals, is_first_attempt).run()?;
        Ok((intervals, kills, is_out_of_budget))
    };
    // A value that is spilled to the other file, or that another is rematerialised from, never gives up its register,
    // and may leave others no room.
    let (intervals, kills, is_out_of_budget) = assign(true).or_else(|_: OutOfRegisters| assign(false))?;

    let mut emitter = MoveEmitter::new(target, order::spare(target, &budget, &intervals));
    let mut allocated = VirtRegRewriter::new(&mut emitter, function, &intervals, kills).run(&indexes, liveness);
    // A write to a fixed register, such as a result's, must stay. LLVM knows these as not `renamable`.
    let is_renamable = |id| function.instructions.get(id).is_none_or(|given| given.virtual_at(0).is_some());
    for block in allocated.blocks.keys() {
        copies::propagate(&emitter, &mut allocated, block, is_renamable);
        emitter.expand(&mut allocated, block);
    }
    allocated.specialise(target);
    if target.allocation.bundles {
        for block in allocated.blocks.keys() {
            bundle::bundle(&mut emitter.opcodes, &mut allocated, block);
        }
    }
    Ok(AllocatedFunction { function: allocated, is_out_of_budget })
}
