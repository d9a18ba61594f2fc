//! A function with slots for directives.
//!
//! A slot is marked by an empty group with a sync id of its own. Put in the IR, the marker shows where the compiler
//! will put the real groups among the machine instructions.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::listing::DirectiveEdits;
use super::proposal::{Proposal, ProposalKind};
use super::source::PastePoint;
use crate::compile;
use crate::diagnostic::Result;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask, Strategy};
use crate::ir::SourcePosition;
use crate::lab::hand_written::hot_barriers;
use crate::program::{Directive, Function, InstId, Instruction};
use crate::target::{Opcode, Opcodes, Target};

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
    pub paste_point: Option<PastePoint>,
    /// The positions of other copies of its place in the source, which get the same directives.
    pub copies: Vec<usize>,
}

impl DirectiveSlot {
    pub fn paste_point(&self) -> Option<&PastePoint> {
        self.place.as_ref()?.paste_point.as_ref()
    }

    pub(super) fn position(&self) -> usize {
        self.place.as_ref().expect("the slot is in IR").position
    }

    /// Whether the two come from one place in the source.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.anchor == other.anchor && self.paste_point().is_some() && self.paste_point() == other.paste_point()
    }
}

/// Where new directives go, and which of the old ones go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotLayout {
    pub slots: Vec<DirectiveSlot>,
    pub kept: KeptBarriers,
    /// The positions of the IR's directives that go.
    pub removed: Vec<usize>,
    /// Their statements in the source, each once. Absent where some are not known.
    pub old_lines: Option<Vec<SourcePosition>>,
    /// Whether a `sched_barrier` is among them.
    pub drops_barriers: bool,
}

/// Changes nothing.
impl Default for SlotLayout {
    fn default() -> Self {
        let old_lines = Some(Vec::new());
        Self { slots: Vec::new(), kept: KeptBarriers::All, removed: Vec::new(), old_lines, drops_barriers: false }
    }
}

impl SlotLayout {
    pub(super) fn edits(&self, contents: impl Fn(usize) -> Vec<Directive>) -> DirectiveEdits {
        let mut edits = DirectiveEdits { removed: self.removed.iter().copied().collect(), ..DirectiveEdits::default() };
        for (index, slot) in self.slots.iter().enumerate() {
            let mut directives = contents(index);
            directives.extend(slot.ends_region.then_some(Directive::Barrier { mask: 0 }));
            let Some(place) = slot.place.as_ref().filter(|_| !directives.is_empty()) else { continue };
            for &position in place.copies.iter().chain([&place.position]) {
                edits.added.entry(position).or_default().extend(&directives);
            }
        }
        edits
    }

    /// Whether the loop has a `sched_barrier` afterwards, given whether it had one before.
    pub(super) fn leaves_a_barrier(&self, had_one: bool) -> bool {
        had_one && self.kept != KeptBarriers::None || self.slots.iter().any(|slot| slot.ends_region)
    }
}

/// Where a directive stands among the pipelines of a layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PipelinePlace {
    pub slot: usize,
    pub position: usize,
}

/// One layout of slots in a function.
pub struct SlottedFunction {
    /// As it reaches the pre-RA scheduler, with a marker in each slot.
    pub function: Function,
    pub layout: SlotLayout,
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
    pub fn new(target: &Target, function: Function, layout: SlotLayout) -> Self {
        let mut opcodes = Opcodes::new(target);
        let group_opcode = opcodes.get(marker(0).spelling().0);
        let strategy_opcode = opcodes.get(Directive::Strategy { id: 0 }.spelling().0);
        Self { function, layout, group_opcode, strategy_opcode }
    }

    /// The same slots in another form of the function.
    pub fn with_function(&self, function: Function) -> Self {
        let (group_opcode, strategy_opcode) = (self.group_opcode.clone(), self.strategy_opcode.clone());
        Self { function, layout: self.layout.clone(), group_opcode, strategy_opcode }
    }

    /// With one slot, where `--strategy` puts an `iglp_opt` or `--pipeline` its groups.
    pub fn as_installed(target: &Target, mut function: Function, anchor: SlotAnchor) -> Result<Self> {
        let placeholder = if anchor == SlotAnchor::FirstMatrix {
            PipelineSpec::Strategy(0)
        } else {
            PipelineSpec::Groups(vec![GroupSpec { mask: SchedGroupMask::empty(), size: 0, sync: 0 }])
        };
        let first_added = function.instructions.len();
        let drops_barriers = hot_barriers(&function) > 0;
        compile::install(target, &mut function, Some(&Strategy::of_pipeline(&placeholder)?))?;
        let slots = vec![DirectiveSlot { anchor, place: None, ends_region: false }];
        let layout =
            SlotLayout { slots, kept: KeptBarriers::None, removed: Vec::new(), old_lines: None, drops_barriers };
        let mut slotted = Self::new(target, function, layout);
        let marker = slotted.instruction(marker(0));
        for added in slotted.function.instructions.values_mut().skip(first_added) {
            *added = marker.clone();
        }
        Ok(slotted)
    }

    /// The function with these pipelines in its slots. Their directives get new ids, from the top down.
    pub fn filled(&self, pipelines: &[PipelineSpec]) -> Function {
        let mut function = self.function.clone();
        for (block, contents) in &self.function.blocks {
            let mut order = Vec::with_capacity(contents.order.len());
            for (id, instruction) in self.function.code(block) {
                let Some(slot) = self.slot_at(instruction) else {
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

    /// Each directive that [`Self::filled`] adds.
    pub fn filled_directives(&self, pipelines: &[PipelineSpec]) -> impl Iterator<Item = (InstId, PipelinePlace)> {
        let code = self.function.blocks.keys().flat_map(|block| self.function.code(block));
        let slots = code.filter_map(|(_, instruction)| self.slot_at(instruction));
        let places =
            |slot| (0..directives_in(pipelines, slot).len()).map(move |position| PipelinePlace { slot, position });
        (self.function.instructions.len()..).map(InstId::new).zip(slots.flat_map(places))
    }

    /// A later form of the function that was filled with these pipelines, with markers in their place again.
    pub fn emptied(&self, mut function: Function, pipelines: &[PipelineSpec]) -> Self {
        let places: FxHashMap<_, _> = self.filled_directives(pipelines).collect();
        for block in function.blocks.values_mut() {
            block.order.retain(|id| places.get(id).is_none_or(|place| place.position == 0));
        }
        for (id, place) in places {
            function[id] = self.instruction(marker(place.slot));
        }
        self.with_function(function)
    }

    fn slot_at(&self, instruction: &Instruction) -> Option<usize> {
        slot_of(instruction).filter(|&slot| slot < self.layout.slots.len())
    }

    pub fn proposal(&self, kind: ProposalKind, pipelines: Vec<PipelineSpec>) -> Proposal {
        Proposal { function: Some(self.filled(&pipelines)), ..Proposal::new(kind, self.layout.clone(), pipelines) }
    }

    fn instruction(&self, directive: Directive) -> Instruction {
        let is_strategy = matches!(directive, Directive::Strategy { .. });
        let opcode = if is_strategy { &self.strategy_opcode } else { &self.group_opcode };
        Instruction::new(opcode.clone(), directive.spelling().1)
    }
}

pub fn directives_in(pipelines: &[PipelineSpec], slot: usize) -> Vec<Directive> {
    pipelines.get(slot).map_or_else(Vec::new, PipelineSpec::directives)
}
