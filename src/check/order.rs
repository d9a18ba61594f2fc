//! Checks where instructions stand: in their regions, and in the order that memory needs.

use cranelift_entity::SecondaryMap;

use super::overlap;
use super::violation::{InstructionRef, Violation};
use crate::program::{AccessFlags, Directive, Function, InstId, Instruction};
use crate::target::{Class, Traits};

#[derive(Clone, Copy)]
struct LinePosition {
    /// Each boundary is a region of its own.
    region: u32,
    position: u32,
}

/// One version of the function on a line, without debug instructions and bundle headers.
pub struct LinearCode<'a> {
    function: &'a Function,
    pub code: Vec<InstId>,
    positions: SecondaryMap<InstId, Option<LinePosition>>,
}

impl<'a> LinearCode<'a> {
    pub fn pair(before: &'a Function, after: &'a Function) -> Result<[Self; 2], Violation> {
        let edges = |function: &'a Function| function.blocks.values().map(|block| &block.successors);
        if !edges(before).eq(edges(after)) {
            return Err(Violation::Blocks);
        }
        Ok([Self::new(before)?, Self::new(after)?])
    }

    fn new(function: &'a Function) -> Result<Self, Violation> {
        let mut layout = Self { function, code: Vec::new(), positions: SecondaryMap::new() };
        let mut region = 0;
        for block in function.blocks.keys() {
            for id in function.members(block) {
                // A boundary starts a region, and so does what follows it.
                let step = u32::from(is_boundary(&function[id]));
                let placed = LinePosition { region: region + step, position: layout.code.len() as u32 };
                if layout.positions[id].replace(placed).is_some() {
                    return Err(Violation::Repeated(InstructionRef::new(function, id)));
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
pub fn stays([before, after]: &[LinearCode; 2], id: InstId) -> bool {
    before.positions[id].zip(after.positions[id]).is_some_and(|(old, new)| old.region == new.region)
}

/// Only the instructions that are `free` may come, go or change region.
pub fn regions_hold(layouts: &[LinearCode; 2], free: impl Fn(&Function, InstId) -> bool) -> Result<(), Violation> {
    let moved = |layout: &LinearCode| {
        let mut moved = layout.code.iter().filter(|&&id| !stays(layouts, id) && !free(layout.function, id));
        moved.next().map(|&id| InstructionRef::new(layout.function, id))
    };
    match moved(&layouts[0]) {
        Some(site) if layouts[1].positions[site.id].is_some() => Err(Violation::Displaced(site)),
        Some(site) => Err(Violation::Missing(site)),
        None => moved(&layouts[1]).map_or(Ok(()), |site| Err(Violation::Added(site))),
    }
}

/// An instruction is rematerialised in another region only for a reader that is there.
pub fn rematerialised_are_used(layouts: &[LinearCode; 2]) -> Result<(), Violation> {
    let LinearCode { function, code, positions } = &layouts[1];
    let region = |id: InstId| positions[id].map(|placed| placed.region);
    for (position, &id) in code.iter().enumerate().filter(|&(_, &id)| !stays(layouts, id)) {
        // A boundary that reads it counts as the end of its region.
        let length = code[position..].partition_point(|&other| region(other) == region(id));
        let mut reads = code[position + 1..].iter().take(length).flat_map(|&other| function[other].reads());
        if !reads.any(|operand| operand.as_virtual() == function[id].virtual_at(0)) {
            return Err(Violation::Displaced(InstructionRef::new(function, id)));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MemoryEffect {
    /// Nothing that has an effect may cross it.
    Barrier,
    Store,
    Load,
    Exception,
}

fn effect(instruction: &Instruction) -> Option<MemoryEffect> {
    let accesses = &instruction.accesses;
    let is_constant =
        !instruction.is(Traits::STORE) && !accesses.is_empty() && accesses.iter().all(overlap::never_changes);
    let touches_memory = instruction.is(Traits::LOAD | Traits::STORE) && !is_constant;
    let is_ordered = accesses.is_empty()
        || accesses.iter().any(|access| access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ORDERED));
    if instruction.class() == Class::Directive {
        None
    } else if instruction.is(Traits::CALL | Traits::SIDE_EFFECTS) || touches_memory && is_ordered {
        Some(MemoryEffect::Barrier)
    } else if touches_memory {
        Some(if instruction.is(Traits::STORE) { MemoryEffect::Store } else { MemoryEffect::Load })
    } else {
        instruction.is(Traits::FP_EXCEPTION).then_some(MemoryEffect::Exception)
    }
}

/// Looks at every pair of instructions with effects whose order has changed.
pub fn memory_order_holds([before, after]: &[LinearCode; 2]) -> Result<(), Violation> {
    let function = before.function;
    // Those met so far, by their new position.
    let mut met: Vec<(u32, InstId, MemoryEffect)> = Vec::new();
    for &later in &before.code {
        let (Some(placed), Some(own)) = (after.positions[later], effect(&function[later])) else { continue };
        let index = met.partition_point(|&(position, ..)| position < placed.position);
        for &(_, earlier, other) in &met[index..] {
            let sites = || (InstructionRef::new(function, earlier), InstructionRef::new(function, later));
            let either = |effect| own == effect || other == effect;
            if either(MemoryEffect::Barrier) {
                let (earlier, later) = sites();
                return Err(Violation::BarrierOrder { earlier, later });
            }
            if either(MemoryEffect::Store)
                && !either(MemoryEffect::Exception)
                && !overlap::are_apart(function, earlier, later)
            {
                let (earlier, later) = sites();
                return Err(Violation::MemoryOrder { earlier, later });
            }
        }
        met.insert(index, (placed.position, later, own));
    }
    Ok(())
}
