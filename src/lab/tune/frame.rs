//! A function with slots for directives.
//!
//! A slot is marked by an empty group with a sync id of its own. Put in the IR, it shows where llc
//! will put the real groups among the machine instructions.

use std::sync::Arc;

use super::choice::Pipeline;
use super::listing::Edits;
use crate::compile;
use crate::diagnostic::Result;
use crate::iglp::Strategy;
use crate::program::{Directive, Function, Instruction};
use crate::target::{Opcode, Opcodes, Target};

/// The sync id of the first slot's marker; no kernel has so many pipelines.
const FIRST_MARKER: i32 = 0x7fff_0000;

/// What becomes of the `sched_barrier`s that the hot loop has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    All,
    /// Those with mask 0, which end a region.
    Borders,
    None,
}

/// What a slot stands just above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    BlockEnd,
    FirstMatrix,
    Priority,
    Border,
    Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub anchor: Anchor,
    /// The anchor's position among the IR's instructions.
    pub position: Option<usize>,
    /// The anchor's line in the IR, from 0.
    pub line: Option<usize>,
    /// Whether a new `sched_barrier(0)` follows the slot.
    pub cuts: bool,
}

pub struct Frame {
    /// With a marker in each slot.
    pub function: Function,
    pub slots: Vec<Slot>,
    pub kept: Kept,
    /// The positions of the IR instructions that go.
    pub removed: Vec<usize>,
    /// Those of a group and of a strategy.
    opcodes: [Arc<Opcode>; 2],
}

pub fn marker(slot: usize) -> Directive {
    Directive::Group { mask: 0, size: 0, sync: FIRST_MARKER.saturating_add(slot.try_into().unwrap_or(i32::MAX)) }
}

pub fn slot_of(instruction: &Instruction) -> Option<usize> {
    let Directive::Group { mask: 0, size: 0, sync } = instruction.directive()? else { return None };
    sync.checked_sub(FIRST_MARKER)?.try_into().ok()
}

/// Whether the hot loop's `sched_barrier`s may do a job that the scheduler cannot see: holding an instruction below
/// a hand-written wait, or inside a stretch of raised priority.
pub fn needs_its_barriers(function: &Function) -> bool {
    let is_opaque = |instruction: &Instruction| {
        let name = &instruction.opcode.name;
        name.starts_with("INLINEASM") || name.starts_with("S_SETPRIO")
    };
    let mut code = function.hot_blocks().into_iter().flat_map(|block| function.code(block));
    code.any(|(_, instruction)| is_opaque(instruction))
}

pub fn count_barriers(function: &Function) -> usize {
    let code = function.blocks.keys().flat_map(|block| function.code(block));
    code.filter(|(_, instruction)| matches!(instruction.directive(), Some(Directive::Barrier { .. }))).count()
}

impl Frame {
    pub fn new(target: &Target, function: Function, slots: Vec<Slot>, kept: Kept, removed: Vec<usize>) -> Self {
        let mut opcodes = Opcodes::new(target);
        let opcodes = [marker(0), Directive::Strategy { id: 0 }].map(|directive| opcodes.get(directive.spelling().0));
        Self { function, slots, kept, removed, opcodes }
    }

    /// With one slot, where `--strategy` puts an `iglp_opt` or `--pipeline` its groups.
    pub fn installed(target: &Target, mut function: Function, anchor: Anchor) -> Result<Self> {
        let strategy = if anchor == Anchor::FirstMatrix { Strategy::load("0") } else { Strategy::parse_line("none:0") };
        let known = function.instructions.len();
        compile::install(target, &mut function, Some(&strategy?))?;
        let slots = vec![Slot { anchor, position: None, line: None, cuts: false }];
        let mut frame = Self::new(target, function, slots, Kept::None, Vec::new());
        let mark = frame.instruction(marker(0));
        frame.function.instructions.values_mut().skip(known).for_each(|added| *added = mark.clone());
        Ok(frame)
    }

    /// The function with these directives in its slots.
    pub fn filled(&self, pipelines: &[Pipeline]) -> Function {
        let mut function = self.function.clone();
        for (block, found) in &self.function.blocks {
            let mut order = Vec::with_capacity(found.order.len());
            for (id, instruction) in self.function.code(block) {
                match slot_of(instruction).filter(|&slot| slot < self.slots.len()) {
                    Some(slot) => {
                        let directives = pipelines.get(slot).into_iter().flat_map(Pipeline::directives);
                        order.extend(
                            directives.map(|directive| function.instructions.push(self.instruction(directive))),
                        );
                    }
                    None => order.push(id),
                }
            }
            function.blocks[block].order = order;
        }
        function
    }

    /// The same, as changes to the IR.
    pub fn edits(&self, pipelines: &[Pipeline]) -> Edits {
        edits(&self.slots, &self.removed, |slot| pipelines.get(slot).map(Pipeline::directives).unwrap_or_default())
    }

    fn instruction(&self, directive: Directive) -> Instruction {
        let opcode = &self.opcodes[usize::from(matches!(directive, Directive::Strategy { .. }))];
        Instruction::new(opcode.clone(), directive.spelling().1)
    }
}

pub fn edits(slots: &[Slot], removed: &[usize], contents: impl Fn(usize) -> Vec<Directive>) -> Edits {
    let mut edits = Edits { removed: removed.iter().copied().collect(), ..Edits::default() };
    for (index, slot) in slots.iter().enumerate() {
        let Some(position) = slot.position else { continue };
        let cut = slot.cuts.then_some(Directive::Barrier { mask: 0 });
        edits.added.entry(position).or_default().extend(contents(index).into_iter().chain(cut));
    }
    edits
}
