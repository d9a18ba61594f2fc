//! A function with slots for directives.
//!
//! A slot is marked by an empty group with a sync id of its own. Put in the IR, the marker shows where the compiler
//! will put the real groups among the machine instructions.

use std::sync::Arc;

use super::listing::DirectiveEdits;
use crate::compile;
use crate::diagnostic::Result;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask, Strategy};
use crate::program::{Directive, Function, Instruction, SourceLine};
use crate::target::{Opcode, Opcodes, Target};

/// Among a function's layouts, the one whose only slot is where authors put an `iglp_opt`.
pub const STOCK_LAYOUT: usize = 0;
/// The sync id of the first slot's marker; no kernel has so many pipelines.
const FIRST_MARKER: i32 = 0x7fff_0000;

/// Which of the hot loop's `sched_barrier`s stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptBarriers {
    All,
    /// Those with mask 0, which end a region.
    Boundaries,
    None,
}

/// What a slot stands just above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotAnchor {
    BlockEnd,
    FirstMatrix,
    SetPriority,
    /// A `sched_barrier(0)`.
    RegionBoundary,
    WorkgroupBarrier,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirectiveSlot {
    pub anchor: SlotAnchor,
    /// Absent where the input has no IR.
    pub place: Option<IrPlace>,
    /// Whether a new `sched_barrier(0)` follows the slot.
    pub ends_region: bool,
}

/// Where an anchor is in the IR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IrPlace {
    /// Among the module's instructions.
    pub position: usize,
    /// From 1.
    pub line: usize,
    pub source_line: Option<SourceLine>,
}

/// One layout of slots in a function.
pub struct SlottedFunction {
    /// As it reaches the pre-RA scheduler, with a marker in each slot.
    pub function: Function,
    pub slots: Vec<DirectiveSlot>,
    pub kept: KeptBarriers,
    /// The positions of the IR's directives that go.
    removed: Vec<usize>,
    group_opcode: Arc<Opcode>,
    strategy_opcode: Arc<Opcode>,
}

pub fn marker(slot: usize) -> Directive {
    // Markers past the last sync id fall together, which only hides some slots of an absurdly large function.
    let sync = FIRST_MARKER.saturating_add(slot.try_into().unwrap_or(i32::MAX));
    Directive::Group { mask: 0, size: 0, sync }
}

/// The slot that an instruction marks.
pub fn slot_of(instruction: &Instruction) -> Option<usize> {
    let Directive::Group { mask: 0, size: 0, sync } = instruction.directive()? else { return None };
    sync.checked_sub(FIRST_MARKER)?.try_into().ok()
}

impl SlottedFunction {
    pub fn new(
        target: &Target,
        function: Function,
        slots: Vec<DirectiveSlot>,
        kept: KeptBarriers,
        removed: Vec<usize>,
    ) -> Self {
        let mut opcodes = Opcodes::new(target);
        let group_opcode = opcodes.get(marker(0).spelling().0);
        let strategy_opcode = opcodes.get(Directive::Strategy { id: 0 }.spelling().0);
        Self { function, slots, kept, removed, group_opcode, strategy_opcode }
    }

    /// With one slot, where `--strategy` puts an `iglp_opt` or `--pipeline` its groups.
    pub fn as_installed(target: &Target, mut function: Function, anchor: SlotAnchor) -> Result<Self> {
        let placeholder = if anchor == SlotAnchor::FirstMatrix {
            PipelineSpec::Strategy(0)
        } else {
            PipelineSpec::Groups(vec![GroupSpec { mask: SchedGroupMask::empty(), size: 0, sync: 0 }])
        };
        let first_added = function.instructions.len();
        compile::install(target, &mut function, Some(&Strategy::of_pipeline(&placeholder)?))?;
        let slots = vec![DirectiveSlot { anchor, place: None, ends_region: false }];
        let mut slotted = Self::new(target, function, slots, KeptBarriers::None, Vec::new());
        let marker = slotted.instruction(marker(0));
        for added in slotted.function.instructions.values_mut().skip(first_added) {
            *added = marker.clone();
        }
        Ok(slotted)
    }

    /// The function with these pipelines in its slots.
    pub fn filled(&self, pipelines: &[PipelineSpec]) -> Function {
        let mut function = self.function.clone();
        for (block, contents) in &self.function.blocks {
            let mut order = Vec::with_capacity(contents.order.len());
            for (id, instruction) in self.function.code(block) {
                let Some(slot) = slot_of(instruction).filter(|&slot| slot < self.slots.len()) else {
                    order.push(id);
                    continue;
                };
                for directive in directives_in(pipelines, slot) {
                    order.push(function.instructions.push(self.instruction(directive)));
                }
            }
            function.blocks[block].order = order;
        }
        function
    }

    /// The same, as changes to the IR.
    pub fn edits(&self, pipelines: &[PipelineSpec]) -> DirectiveEdits {
        edits(&self.slots, &self.removed, |slot| directives_in(pipelines, slot))
    }

    fn instruction(&self, directive: Directive) -> Instruction {
        let is_strategy = matches!(directive, Directive::Strategy { .. });
        let opcode = if is_strategy { &self.strategy_opcode } else { &self.group_opcode };
        Instruction::new(opcode.clone(), directive.spelling().1)
    }
}

fn directives_in(pipelines: &[PipelineSpec], slot: usize) -> Vec<Directive> {
    pipelines.get(slot).map_or_else(Vec::new, PipelineSpec::directives)
}

pub fn edits(slots: &[DirectiveSlot], removed: &[usize], contents: impl Fn(usize) -> Vec<Directive>) -> DirectiveEdits {
    let mut edits = DirectiveEdits { removed: removed.iter().copied().collect(), ..DirectiveEdits::default() };
    for (index, slot) in slots.iter().enumerate() {
        let Some(place) = &slot.place else { continue };
        let added = edits.added.entry(place.position).or_default();
        added.extend(contents(index));
        if slot.ends_region {
            added.push(Directive::Barrier { mask: 0 });
        }
    }
    edits
}
