//! Finds the places in the IR from which directives reach the hot loop, by asking llc.

use std::ops::Range;

use rayon::prelude::*;

use super::Watcher;
use super::frame::{self, Anchor, Frame, Kept, Slot, slot_of};
use super::listing::{Edits, Kind, Listing};
use crate::diagnostic::{Diagnostic, Result};
use crate::llc::{Ir, Llc, Scheduler, Stop};
use crate::program::Function;
use crate::target::Target;
use crate::{dag, mir};

/// A longer region is also tried in pieces, in which the scheduler strays less and llc links groups far sooner.
const LONG_REGION: usize = 250;
/// For each way of cutting it: a piece ends at the first workgroup barrier after this many instructions.
const SHORTEST_PIECES: [usize; 2] = [150, 30];

/// The user's IR and llc.
pub struct Workshop<'a> {
    pub llc: &'a Llc,
    pub target: &'a Target,
    pub listing: Listing<'a>,
    /// What has been chosen for the functions so far.
    pub settled: Edits,
    pub watcher: &'a dyn Watcher,
}

impl Workshop<'_> {
    /// A function as it reaches a scheduler, once the IR is edited.
    pub fn compile(&self, name: &str, edits: Edits, scheduler: Scheduler) -> Result<Function> {
        let text = self.listing.edited(&edits.and(&self.settled));
        let run = || self.llc.compile(Ir::Text(&text), Some(self.target), Stop::Before(scheduler));
        // Ctrl-C ends llc too.
        let source = run().or_else(|error| if self.watcher.is_interrupted() { run() } else { Err(error) })?;
        let found = mir::parse(&source, self.target)?.program.functions.into_iter().find(|found| found.name == name);
        found.ok_or_else(|| Diagnostic::new(format!("llc has no code for `{name}`")))
    }

    /// A frame for `iglp_opt`, then those for groups. There are none if no block of the IR is the hot loop's.
    pub fn frames(&self, name: &str) -> Result<Vec<Frame>> {
        let blocks = self.listing.blocks(name);
        let anchors = [
            (Kind::Terminator, Anchor::BlockEnd),
            (Kind::Priority, Anchor::Priority),
            (Kind::Border, Anchor::Border),
            (Kind::Barrier, Anchor::Barrier),
        ];
        let slot = |position: usize| {
            let &(_, anchor) = anchors.iter().find(|(kind, _)| *kind == self.listing.kind(position))?;
            Some(Slot {
                anchor,
                position: Some(position),
                line: Some(self.listing.line(position)),
                cuts: anchor == Anchor::Barrier,
            })
        };
        let places: Vec<Slot> = blocks.iter().cloned().flatten().filter_map(slot).collect();
        let uncut = places.iter().map(|&place| Slot { cuts: false, ..place }).collect();
        let survey = self.frame(name, uncut, Kept::None, &blocks)?.function;
        let (slots, _) = self.select(&survey, &places, usize::MAX);
        let is_hot = |block: &Range<usize>| {
            slots.iter().flat_map(|slot| slot.position).any(|position| block.contains(&position))
        };
        let hot: Vec<Range<usize>> = blocks.into_iter().filter(is_hot).collect();
        let matrices =
            |block: &Range<usize>| block.clone().filter(|&position| self.listing.kind(position) == Kind::Matrix);
        let Some(hottest) = hot.iter().max_by_key(|block| (matrices(block).count(), block.len())) else {
            return Ok(Vec::new());
        };
        let position = matrices(hottest).next().unwrap_or(hottest.end - 1);
        let hint = Slot {
            anchor: Anchor::FirstMatrix,
            position: Some(position),
            line: Some(self.listing.line(position)),
            cuts: false,
        };
        let open: Vec<Slot> = slots.iter().copied().filter(|slot| slot.anchor != Anchor::Border).collect();
        let (open, kept) =
            if frame::needs_its_barriers(&survey) { (slots.clone(), Kept::All) } else { (open, Kept::None) };
        let mut layouts = vec![(vec![hint], Kept::All), (open.clone(), kept)];
        if open.len() < slots.len() {
            layouts.push((slots, Kept::Borders));
        }
        for shortest in SHORTEST_PIECES {
            let mut pieces = [open.clone(), self.select(&survey, &places, shortest).1].concat();
            pieces.sort_by_key(|slot| slot.position);
            if layouts.iter().all(|(known, _)| *known != pieces) {
                layouts.push((pieces, kept));
            }
        }
        layouts.into_par_iter().map(|(slots, kept)| self.frame(name, slots, kept, &hot)).collect()
    }

    /// Of the places whose markers lie on the hot path: those that end a region, and those that would cut a long one.
    fn select(&self, survey: &Function, places: &[Slot], shortest: usize) -> (Vec<Slot>, Vec<Slot>) {
        let (mut slots, mut cuts) = (Vec::new(), Vec::new());
        for region in survey.hot_blocks().into_iter().flat_map(|block| dag::regions(self.target, survey, block)) {
            let code: Vec<_> =
                region.instructions(survey).iter().map(|&id| &survey[id]).filter(|found| !found.is_debug()).collect();
            let mut start = 0;
            for (position, instruction) in code.iter().enumerate() {
                let Some(&place) = slot_of(instruction).and_then(|slot| places.get(slot)) else { continue };
                if !place.cuts {
                    slots.push(place);
                } else if code.len() > LONG_REGION && (position - start).min(code.len() - position) >= shortest {
                    cuts.push(place);
                    start = position;
                }
            }
        }
        for places in [&mut slots, &mut cuts] {
            places.sort_by_key(|slot| slot.position);
            places.dedup();
        }
        (slots, cuts)
    }

    fn frame(&self, name: &str, slots: Vec<Slot>, kept: Kept, blocks: &[Range<usize>]) -> Result<Frame> {
        let goes = |&position: &usize| match self.listing.kind(position) {
            Kind::Groups => true,
            Kind::Fence => kept != Kept::All,
            Kind::Border => kept == Kept::None,
            _ => false,
        };
        let removed: Vec<usize> = blocks.iter().cloned().flatten().filter(goes).collect();
        let marked = frame::edits(&slots, &removed, |slot| vec![frame::marker(slot)]);
        Ok(Frame::new(self.target, self.compile(name, marked, Scheduler::PreRa)?, slots, kept, removed))
    }
}
