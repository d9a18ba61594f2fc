//! An independent check of a schedule or an allocation.
//!
//! Both versions of a function run on symbolic values, and each read must see the same value in
//! both. Nothing here uses the dependence graph, alias analysis or liveness, so a fault in one of
//! those cannot hide itself.

mod moves;
mod order;
mod overlap;
mod proof;
mod registers;
mod replay;
mod violation;

pub use violation::Violation;

use self::order::Layout;
use self::replay::Meaning;
use crate::program::{Function, InstId, Instruction};
use crate::target::{Target, Traits};

/// `after` must be `before` reordered, with the same instruction ids. An instruction that can be
/// recomputed may also have moved to the region of a reader, under its own id or a new one.
pub fn schedule(target: &Target, before: &Function, after: &Function) -> Result<(), Violation> {
    let layouts = Layout::pair(before, after)?;
    let can_repeat = |instruction: &Instruction| {
        instruction.is(Traits::REMATERIALIZABLE | Traits::MOVE_IMMEDIATE)
            && !instruction.is(Traits::STORE | Traits::SIDE_EFFECTS)
            && instruction.virtual_at(0).is_some()
    };
    order::regions_hold(&layouts, |function, id| can_repeat(&function[id]))?;
    order::strays_are_used(&layouts)?;
    order::memory_order_holds(&layouts)?;
    let meaning = |function: &Function, id: InstId| match order::stays(&layouts, id) {
        true => Meaning::Itself,
        false => Meaning::recomputed(&function[id]),
    };
    proof::same_values(target, before, after, meaning)
}

/// `after` must be `before` in physical registers, with the same instruction ids. Copies, spills
/// and moves of constants may come and go.
pub fn allocation(target: &Target, before: &Function, after: &Function) -> Result<(), Violation> {
    let layouts = Layout::pair(before, after)?;
    let meaning = |function: &Function, id: InstId| moves::meaning(target, before, function, id);
    order::regions_hold(&layouts, |function, id| !matches!(meaning(function, id), Meaning::Itself))?;
    order::memory_order_holds(&layouts)?;
    for &id in &layouts[1].code {
        let original = matches!(meaning(after, id), Meaning::Itself).then(|| &before[id]);
        registers::fit(target, before, original, after, id)?;
    }
    proof::same_values(target, before, after, meaning)
}

#[cfg(test)]
mod tests;
