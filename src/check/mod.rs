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

use self::order::LinearCode;
use self::replay::Semantics;
use crate::program::{Function, InstId, Instruction};
use crate::target::{Target, Traits};

/// `after` must be `before` reordered, with the same instruction ids. An instruction that can be
/// rematerialised may also have moved to the region of a reader, under its own id or a new one.
pub fn schedule(target: &Target, before: &Function, after: &Function) -> Result<(), Violation> {
    let layouts = LinearCode::pair(before, after)?;
    let can_repeat = |instruction: &Instruction| {
        instruction.is(Traits::REMATERIALIZABLE | Traits::MOVE_IMMEDIATE)
            && !instruction.is(Traits::STORE | Traits::SIDE_EFFECTS)
            && instruction.virtual_at(0).is_some()
    };
    order::regions_hold(&layouts, |function, id| can_repeat(&function[id]))?;
    order::rematerialised_are_used(&layouts)?;
    order::memory_order_holds(&layouts)?;
    let semantics = |function: &Function, id: InstId| {
        if order::stays(&layouts, id) { Semantics::Opaque } else { Semantics::recomputed(&function[id]) }
    };
    proof::same_values(target, before, after, semantics)
}

/// `after` must be `before` in physical registers, with the same instruction ids. Copies, spills
/// and rematerialised instructions may come and go.
pub fn allocation(target: &Target, before: &Function, after: &Function) -> Result<(), Violation> {
    let layouts = LinearCode::pair(before, after)?;
    let repeated = moves::rematerialised(target, before, after, &layouts[1].code);
    let semantics = |function: &Function, id: InstId| match moves::semantics(target, before, function, id) {
        Semantics::Opaque if repeated.contains(&id) => Semantics::recomputed(&function[id]),
        semantics => semantics,
    };
    order::regions_hold(&layouts, |function, id| !matches!(semantics(function, id), Semantics::Opaque))?;
    order::memory_order_holds(&layouts)?;
    for &id in &layouts[1].code {
        let original = matches!(semantics(after, id), Semantics::Opaque).then(|| &before[id]);
        registers::fit(target, before, original, after, id)?;
    }
    proof::same_values(target, before, after, semantics)
}

#[cfg(test)]
mod tests;
