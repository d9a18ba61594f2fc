//! Cuts an interval that gets no register into pieces, which reload their value and store it back.
//!
//! Stands in for `SplitEditor` (SplitKit.h), without its splitting by regions of the control-flow graph.

use std::cmp::Reverse;

use super::interval::{FirstUnit, InstrAccess, LiveInterval, OpenSegments};
use super::slot_indexes::{InstrIndex, SlotIndexes, def_slot, use_slot};
use crate::program::InstId;
use crate::target::Lanes;

/// Where a split register's value comes from at the start of a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillLocation {
    /// It is rematerialised: this instruction is repeated.
    Remat(InstId),
    /// A register of the other vector file.
    OtherFile(FirstUnit),
    /// A spill slot, by its frame index.
    Stack(i32),
}

/// The lanes that a piece reloads before an instruction, and stores after it.
#[derive(Clone, Copy, Debug)]
pub struct SpillCode {
    pub position: InstrIndex,
    pub reloaded: Lanes,
    pub stored: Lanes,
}

/// One piece for each run of accesses in a block, apart from the `direct` ones, which use the spill location itself.
/// Models `RAGreedy::tryBlockSplit` (RegAllocGreedy.cpp).
pub fn by_block(
    interval: &LiveInterval,
    indexes: &SlotIndexes,
    direct: impl Fn(&InstrAccess) -> bool,
) -> Vec<LiveInterval> {
    let together = |one: &InstrAccess, next: &InstrAccess| {
        indexes.block(one.position) == indexes.block(next.position) && direct(one) == direct(next)
    };
    let runs = interval.accesses.chunk_by(together).filter(|run| !direct(&run[0]));
    runs.map(|run| piece(interval, run)).collect()
}

/// Two pieces, parted where the value lies idle longest; of equal gaps, the one nearest the middle.
/// Stands in for `RAGreedy::tryLocalSplit` (RegAllocGreedy.cpp).
pub fn at_widest_gap(interval: &LiveInterval) -> Vec<LiveInterval> {
    let accesses = &interval.accesses;
    let gap = |cut: usize| accesses[cut].position - accesses[cut - 1].position;
    // Cutting well inside keeps a long interval from being peeled one access at a time.
    let margin = accesses.len() / 8;
    let cut = (margin + 1..accesses.len() - margin)
        .max_by_key(|&cut| (gap(cut), Reverse(cut.abs_diff(accesses.len() / 2))))
        .expect("a piece with one access is unspillable, so is never split");
    vec![piece(interval, &accesses[..cut]), piece(interval, &accesses[cut..])]
}

/// For each access of a piece: a lane is reloaded just before its first read, and stored just after its last write.
/// Models `InlineSpiller::spillAroundUses` (InlineSpiller.cpp).
pub fn spill_code(accesses: &[InstrAccess]) -> Vec<SpillCode> {
    let mut code = Vec::with_capacity(accesses.len());
    let mut in_register = 0;
    for access in accesses {
        code.push(SpillCode { position: access.position, reloaded: access.read & !in_register, stored: 0 });
        in_register = if access.is_undef_write { access.written } else { in_register | access.read | access.written };
    }
    // Only what is live after the piece has to be stored.
    let mut to_store = accesses.last().map_or(0, |last| last.live_after);
    for (step, access) in code.iter_mut().zip(accesses).rev() {
        step.stored = access.written & to_store;
        to_store &= !access.written;
    }
    code
}

fn piece(of: &LiveInterval, accesses: &[InstrAccess]) -> LiveInterval {
    let mut piece = LiveInterval { register: of.register, class: of.class, ..LiveInterval::default() };
    let mut open = OpenSegments::default();
    for (step, &access) in spill_code(accesses).iter().zip(accesses).rev() {
        open.need(step.stored, def_slot(step.position) + 1);
        open.step_up(access, &mut piece);
        open.supply(step.reloaded, use_slot(step.position), &mut piece);
    }
    piece.finish();
    piece
}
