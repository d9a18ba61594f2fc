//! One change that may be written: attributes, the old directives that go, and a pipeline for each slot.

use super::attributes::AttributeSetting;
use super::listing::DirectiveEdits;
use super::slots::{DirectiveSlot, SlotLayout, directives_in};
use crate::iglp::PipelineSpec;
use crate::program::Function;

/// Where a proposal comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProposalKind {
    /// No groups, or an `iglp_opt` where authors put one.
    Stock,
    /// Other attributes, with the directives as written.
    Attributes,
    Search,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub kind: ProposalKind,
    pub attributes: Vec<AttributeSetting>,
    pub layout: SlotLayout,
    /// By slot. Slots past the end stay empty.
    pub pipelines: Vec<PipelineSpec>,
    /// As it reaches the pre-RA scheduler, where that is known without a compile.
    pub(super) function: Option<Function>,
}

impl Proposal {
    pub(super) fn new(kind: ProposalKind, layout: SlotLayout, pipelines: Vec<PipelineSpec>) -> Self {
        Self { kind, attributes: Vec::new(), layout, pipelines, function: None }
    }

    pub(super) fn of_attributes(attributes: Vec<AttributeSetting>) -> Self {
        Self { attributes, ..Self::new(ProposalKind::Attributes, SlotLayout::default(), Vec::new()) }
    }

    /// As changes to the IR of the function with this name.
    pub(super) fn edits(&self, function: &str) -> DirectiveEdits {
        let mut edits = self.layout.edits(|slot| directives_in(&self.pipelines, slot));
        for AttributeSetting { key, value, .. } in &self.attributes {
            edits.attributes.insert((function.to_owned(), key.clone()), value.clone());
        }
        edits
    }

    /// The lines that it takes in source. An attribute reaches further than a directive, and counts as two.
    pub(super) fn lines(&self) -> usize {
        2 * self.attributes.len() + self.pipelines.iter().map(PipelineSpec::lines).sum::<usize>()
    }

    /// The slots that add a directive.
    pub fn filled_slots(&self) -> impl Iterator<Item = (&DirectiveSlot, &PipelineSpec)> {
        let slots = self.layout.slots.iter().zip(&self.pipelines);
        slots.filter(|(slot, pipeline)| slot.ends_region || !pipeline.is_empty())
    }

    pub(super) fn filled_slots_mut(&mut self) -> impl Iterator<Item = &mut DirectiveSlot> {
        let slots = self.layout.slots.iter_mut().zip(&self.pipelines);
        slots.filter(|(slot, pipeline)| slot.ends_region || !pipeline.is_empty()).map(|(slot, _)| slot)
    }

    /// The stock choice that it has in every slot, if it has no groups or cuts of its own.
    pub fn stock_pipeline(&self) -> Option<&PipelineSpec> {
        let first = self.pipelines.first().filter(|first| first.groups().is_empty())?;
        let has_cuts = self.layout.slots.iter().any(|slot| slot.ends_region);
        (!has_cuts && self.pipelines.iter().all(|pipeline| pipeline == first)).then_some(first)
    }
}
