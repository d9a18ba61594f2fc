//! Checks where instructions stand: in their regions, and in the order that memory needs.

use cranelift_entity::SecondaryMap;

use super::overlap;
use super::violation::{Site, Violation};
use crate::program::{AccessFlags, Directive, Function, InstId, Instruction};
use crate::target::{Class, Traits};

#[derive(Clone, Copy)]
struct Seat {
    /// Each boundary is a region of its own.
    region: u32,
    position: u32,
}

/// One version of the function on a line, without debug instructions and bundle headers.
pub struct Layout<'a> {
    function: &'a Function,
    pub code: Vec<InstId>,
    seats: SecondaryMap<InstId, Option<Seat>>,
}

impl<'a> Layout<'a> {
    pub fn pair(before: &'a Function, after: &'a Function) -> Result<[Self; 2], Violation> {
        let edges = |function: &'a Function| function.blocks.values().map(|block| &block.successors);
        if !edges(before).eq(edges(after)) {
            return Err(Violation::Blocks);
        }
        Ok([Self::new(before)?, Self::new(after)?])
    }

    fn new(function: &'a Function) -> Result<Self, Violation> {
        let mut layout = Self { function, code: Vec::new(), seats: SecondaryMap::new() };
        let mut region = 0;
        for block in function.blocks.keys() {
            for id in function.members(block) {
                let step = u32::from(is_boundary(&function[id]));
                let seat = Seat { region: region + step, position: layout.code.len() as u32 };
                if layout.seats[id].replace(seat).is_some() {
                    return Err(Violation::Repeated(Site::new(function, id)));
                }
                layout.code.push(id);
                region += 2 * step;
            }
            region += 1;
        }
        Ok(layout)
    }
}

fn is_boundary(instruction: &Instruction) -> bool {
    instruction.is(Traits::CALL | Traits::TERMINATOR | Traits::BOUNDARY)
        || instruction.directive() == Some(Directive::Barrier { mask: 0 })
}

/// Whether both versions have the instruction, in the same region.
pub fn stays([before, after]: &[Layout; 2], id: InstId) -> bool {
    before.seats[id].zip(after.seats[id]).is_some_and(|(old, new)| old.region == new.region)
}

/// Only the instructions that are `free` may come, go or change region.
pub fn regions_hold(layouts: &[Layout; 2], free: impl Fn(&Function, InstId) -> bool) -> Result<(), Violation> {
    let stray = |layout: &Layout| {
        let mut strays = layout.code.iter().filter(|&&id| !stays(layouts, id) && !free(layout.function, id));
        strays.next().map(|&id| Site::new(layout.function, id))
    };
    match stray(&layouts[0]) {
        Some(site) if layouts[1].seats[site.id].is_some() => Err(Violation::Displaced(site)),
        Some(site) => Err(Violation::Missing(site)),
        None => stray(&layouts[1]).map_or(Ok(()), |site| Err(Violation::Added(site))),
    }
}

/// An instruction is recomputed in another region only for a reader that is there.
pub fn strays_are_used(layouts: &[Layout; 2]) -> Result<(), Violation> {
    let Layout { function, code, seats } = &layouts[1];
    let region = |id: InstId| seats[id].map(|seat| seat.region);
    for (position, &id) in code.iter().enumerate().filter(|&(_, &id)| !stays(layouts, id)) {
        // A boundary that reads it counts as the end of its region.
        let length = code[position..].partition_point(|&other| region(other) == region(id));
        let mut reads = code[position + 1..].iter().take(length).flat_map(|&other| function[other].reads());
        if !reads.any(|operand| operand.as_virtual() == function[id].virtual_at(0)) {
            return Err(Violation::Displaced(Site::new(function, id)));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// Nothing that has an effect may cross it.
    Barrier,
    Store,
    Load,
    Exception,
}

fn effect(instruction: &Instruction) -> Option<Effect> {
    let accesses = &instruction.accesses;
    let is_constant =
        !instruction.is(Traits::STORE) && !accesses.is_empty() && accesses.iter().all(overlap::never_changes);
    let touches_memory = instruction.is(Traits::LOAD | Traits::STORE) && !is_constant;
    let is_ordered = accesses.is_empty()
        || accesses.iter().any(|access| access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ORDERED));
    if instruction.class() == Class::Directive {
        None
    } else if instruction.is(Traits::CALL | Traits::SIDE_EFFECTS) || touches_memory && is_ordered {
        Some(Effect::Barrier)
    } else if touches_memory {
        Some(if instruction.is(Traits::STORE) { Effect::Store } else { Effect::Load })
    } else {
        instruction.is(Traits::FP_EXCEPTION).then_some(Effect::Exception)
    }
}

/// Looks at every pair of instructions with effects whose order has changed.
pub fn memory_order_holds([before, after]: &[Layout; 2]) -> Result<(), Violation> {
    let function = before.function;
    // Those met so far, by their new position.
    let mut met: Vec<(u32, InstId, Effect)> = Vec::new();
    for &later in &before.code {
        let (Some(seat), Some(own)) = (after.seats[later], effect(&function[later])) else { continue };
        let index = met.partition_point(|&(position, ..)| position < seat.position);
        for &(_, earlier, other) in &met[index..] {
            let sites = || (Site::new(function, earlier), Site::new(function, later));
            let either = |effect| own == effect || other == effect;
            if either(Effect::Barrier) {
                let (earlier, later) = sites();
                return Err(Violation::BarrierOrder { earlier, later });
            }
            if either(Effect::Store) && !either(Effect::Exception) && !overlap::are_apart(function, earlier, later) {
                let (earlier, later) = sites();
                return Err(Violation::MemoryOrder { earlier, later });
            }
        }
        met.insert(index, (seat.position, later, own));
    }
    Ok(())
}
