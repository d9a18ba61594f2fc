//! Splits a range that gets no register, and finds its value a place to wait.

use super::Assigner;
use crate::program::{Base, InstId, Instruction, VirtualId};
use crate::regalloc::range::{LiveRange, Mention, RangeId};
use crate::regalloc::split::{self, Home};
use crate::target::{FileId, FileKind, RegisterClass};

/// Bounds the search for values that must change file together.
const LONGEST_CHAIN: usize = 256;

impl Assigner<'_> {
    pub(super) fn split(&mut self, id: RangeId) {
        let range = &self.ranges.all[id];
        let Some(register) = range.register else { return };
        if self.is_piece(id) {
            return self.add_pieces(register, split::at_widest_gap(range));
        }
        let home = match self.constant(range) {
            Some(definition) => Home::Constant(definition),
            None if self.move_to_sister(id).is_some() => return,
            None => Home::Slot(self.new_slot()),
        };
        self.ranges.homes.insert(register, home);
        self.add_pieces(register, split::by_block(&self.ranges.all[id], self.timeline, |_| false));
    }

    fn add_pieces(&mut self, register: VirtualId, pieces: Vec<LiveRange>) {
        for piece in pieces {
            let piece = self.ranges.add_piece(register, piece);
            self.enqueue(piece);
        }
    }

    fn new_slot(&mut self) -> i32 {
        let last = self.last_slot.unwrap_or_else(|| {
            let accesses = self.function.instructions.values().flat_map(|instruction| &instruction.accesses);
            let slots =
                accesses.filter_map(|access| if let Base::Spill(slot) = access.base { Some(slot) } else { None });
            slots.fold(-1, i32::max)
        });
        *self.last_slot.insert(last.wrapping_add(1))
    }

    /// Vector and accumulator registers are a copy apart, which is far cheaper than memory.
    fn sister_file(&self, class: RegisterClass) -> Option<FileId> {
        let wanted = match self.target.registers.file(class.file).kind {
            _ if class.alternative.is_some() || class.halves < 2 || !self.lends_files => return None,
            FileKind::Vector => FileKind::Accumulator,
            FileKind::Accumulator => FileKind::Vector,
            FileKind::Scalar => return None,
        };
        self.target.registers.files.iter().position(|file| file.kind == wanted).map(|index| FileId(index as u8))
    }

    /// Gives the value a home in the sister file. The instructions that can reach it there do so;
    /// matrix instructions only if the values that they accumulate with can all move too.
    fn move_to_sister(&mut self, id: RangeId) -> Option<()> {
        let file = self.sister_file(self.ranges.all[id].class)?;
        let whole_chain = self.chain(id, file).and_then(|chain| Some((self.find_homes(&chain, file)?, true)));
        let (homes, is_chained) = whole_chain.or_else(|| Some((self.find_homes(&[id], file)?, false)))?;
        for (member, home, place) in homes {
            self.unsettle(member);
            let home = self.ranges.all.push(home);
            self.settle(home, place);
            let range = &self.ranges.all[member];
            let register = range.register?;
            let is_direct = |mention: &Mention| {
                self.mentioned_by(mention).is_some_and(|instruction| {
                    let is_own = |position: usize| instruction.virtual_at(position) == Some(register);
                    let is_linked = instruction.accumulation().into_iter().flatten().any(is_own);
                    let mut positions = (0..instruction.operands.len()).filter(|&position| is_own(position));
                    (is_chained || !is_linked)
                        && positions.all(|position| instruction.accepts(self.target, position, file))
                })
            };
            let pieces = split::by_block(range, self.timeline, is_direct);
            self.ranges.homes.insert(register, Home::Register(place));
            self.add_pieces(register, pieces);
        }
        Some(())
    }

    fn mentioned_by(&self, mention: &Mention) -> Option<&Instruction> {
        Some(&self.function[self.timeline.instruction(mention.position)?])
    }

    /// The ranges that matrix instructions join to this one, unless one of them cannot follow it to `file`.
    fn chain(&self, id: RangeId, file: FileId) -> Option<Vec<RangeId>> {
        let mut chain = vec![id];
        let mut next = 0;
        while let Some(&member) = chain.get(next) {
            let range = &self.ranges.all[member];
            for instruction in range.mentions.iter().filter_map(|mention| self.mentioned_by(mention)) {
                let Some(pair) = instruction.accumulation() else { continue };
                if pair.iter().all(|&position| instruction.virtual_at(position) != range.register) {
                    continue;
                }
                for position in pair.into_iter().filter(|&position| instruction.immediate(position).is_none()) {
                    let register = instruction.virtual_at(position)?;
                    let other = self.ranges.whole(register)?;
                    let can_follow = instruction.accepts(self.target, position, file)
                        && !self.ranges.homes.contains_key(&register)
                        && !self.is_indivisible(other);
                    if !can_follow || chain.len() > LONGEST_CHAIN {
                        return None;
                    }
                    chain.extend(Some(other).filter(|other| !chain.contains(other)));
                }
            }
            next += 1;
        }
        Some(chain)
    }

    /// A free place in `file` for each of the ranges, or for none.
    fn find_homes(&mut self, members: &[RangeId], file: FileId) -> Option<Vec<(RangeId, LiveRange, u16)>> {
        let mut homes = Vec::new();
        for &member in members {
            let range = &self.ranges.all[member];
            let class = RegisterClass { file, alternative: None, ..range.class };
            let home = LiveRange { class, segments: range.segments.clone(), ..LiveRange::default() };
            let Some(place) = self.matrix.first_free(&home, &self.places.of(class)) else { break };
            self.matrix.take(&home, place);
            homes.push((member, home, place));
        }
        homes.iter().for_each(|(_, home, place)| self.matrix.release(home, *place));
        (homes.len() == members.len()).then_some(homes)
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
