//! Splits a range that gets no register, and finds its value a place to wait.

use super::Assigner;
use crate::program::{Base, InstId};
use crate::regalloc::range::{LiveRange, Mention, RangeId};
use crate::regalloc::split::{self, Home};
use crate::target::{FileId, FileKind, RegisterClass};

impl Assigner<'_> {
    pub(super) fn split(&mut self, id: RangeId) {
        let Some(register) = self.ranges.all[id].register else { return };
        let pieces = if self.is_piece(id) {
            split::at_widest_gap(&self.ranges.all[id])
        } else {
            let home = self.find_home(id);
            self.homes.insert(register, home);
            split::by_block(&self.ranges.all[id], self.timeline)
        };
        for piece in pieces {
            let piece = self.ranges.add_piece(register, piece);
            self.enqueue(piece);
        }
    }

    fn find_home(&mut self, id: RangeId) -> Home {
        if let Some(definition) = self.constant(&self.ranges.all[id]) {
            return Home::Constant(definition);
        }
        let range = &self.ranges.all[id];
        if let Some(file) = self.sister_file(range.class) {
            let class = RegisterClass { file, ..range.class };
            let home = LiveRange { class, segments: range.segments.clone(), ..LiveRange::default() };
            if let Some(place) = self.matrix.first_free(&home, &self.places.of(class)) {
                let home = self.ranges.all.push(home);
                self.settle(home, place);
                return Home::Register(place);
            }
        }
        let last = self.last_slot.unwrap_or_else(|| {
            let accesses = self.function.instructions.values().flat_map(|instruction| &instruction.accesses);
            let slots =
                accesses.filter_map(|access| if let Base::Spill(slot) = access.base { Some(slot) } else { None });
            slots.fold(-1, i32::max)
        });
        Home::Slot(*self.last_slot.insert(last.wrapping_add(1)))
    }

    /// Vector and accumulator registers are a copy apart, which is far cheaper than memory.
    fn sister_file(&self, class: RegisterClass) -> Option<FileId> {
        let files = &self.target.registers.files;
        let wanted = match self.target.registers.file(class.file).kind {
            _ if class.alternative.is_some() || class.halves < 2 => return None,
            FileKind::Vector => FileKind::Accumulator,
            FileKind::Accumulator => FileKind::Vector,
            _ => return None,
        };
        files.iter().position(|file| file.kind == wanted).map(|index| FileId(index as u8))
    }

    /// The range's only definition, if that moves an immediate into all of it and no read takes a part.
    pub(super) fn constant(&self, range: &LiveRange) -> Option<InstId> {
        let mut writers = range.mentions.iter().filter(|mention| mention.written != 0);
        let (Some(only), None) = (writers.next(), writers.next()) else { return None };
        let is_whole = |mention: &Mention| mention.read == 0 || mention.read == only.written;
        let id = self.timeline.instruction(only.position)?;
        (only.written == range.class.lanes()
            && range.mentions.iter().all(is_whole)
            && self.function[id].moves_constant())
        .then_some(id)
    }
}
