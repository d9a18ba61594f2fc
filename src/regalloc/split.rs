//! Cuts a range that gets no register into pieces, which fetch their value from a home.

use super::range::{LiveRange, Mention, Pending};
use super::timeline::{Position, Timeline, reading, writing};
use crate::program::InstId;
use crate::target::Lanes;

/// Where a split register's value waits between its pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Nowhere: this move of an immediate is repeated.
    Constant(InstId),
    /// The register of another file that begins at this unit.
    Register(u16),
    Slot(i32),
}

/// What a piece fetches before an instruction, and sends home after it.
#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    pub position: Position,
    pub fetched: Lanes,
    pub sent: Lanes,
}

/// One piece for each run of mentions in a block, apart from those that are `direct`, which use the home.
pub fn by_block(range: &LiveRange, timeline: &Timeline, direct: impl Fn(&Mention) -> bool) -> Vec<LiveRange> {
    let together =
        |a: &Mention, b: &Mention| timeline.block(a.position) == timeline.block(b.position) && direct(a) == direct(b);
    range
        .mentions
        .chunk_by(together)
        .filter(|mentions| !direct(&mentions[0]))
        .map(|mentions| piece(range, mentions))
        .collect()
}

/// Two pieces, parted where the value lies idle longest; of equal gaps, the one nearest the middle.
pub fn at_widest_gap(range: &LiveRange) -> Vec<LiveRange> {
    let mentions = &range.mentions;
    let merit = |&cut: &usize| {
        (mentions[cut].position - mentions[cut - 1].position, std::cmp::Reverse(cut.abs_diff(mentions.len() / 2)))
    };
    // Cutting well inside keeps a long range from being peeled one mention at a time.
    let margin = mentions.len() / 8;
    let halves = (margin + 1..mentions.len() - margin).max_by_key(merit).map(|cut| mentions.split_at(cut));
    halves.into_iter().flat_map(|(early, late)| [piece(range, early), piece(range, late)]).collect()
}

/// A lane is fetched just before its first read, and sent just after its last write.
pub fn traffic(mentions: &[Mention]) -> Vec<Traffic> {
    let mut resident = 0;
    let fetch = |mention: &Mention| {
        let fetched = mention.read & !resident;
        resident = mention.written | if mention.ends_all { 0 } else { resident | fetched };
        Traffic { position: mention.position, fetched, sent: 0 }
    };
    let mut traffic: Vec<Traffic> = mentions.iter().map(fetch).collect();
    let mut owed = mentions.last().map_or(0, |last| last.live_after);
    for (step, mention) in traffic.iter_mut().zip(mentions).rev() {
        step.sent = mention.written & owed;
        owed &= !mention.written;
    }
    traffic
}

fn piece(of: &LiveRange, mentions: &[Mention]) -> LiveRange {
    let mut piece = LiveRange { register: of.register, class: of.class, ..LiveRange::default() };
    let mut pending = Pending::default();
    for (step, &mention) in traffic(mentions).iter().zip(mentions).rev() {
        pending.need(step.sent, writing(step.position) + 1);
        pending.step_up(mention, &mut piece);
        pending.supply(step.fetched, reading(step.position), &mut piece);
    }
    piece.finish();
    piece
}
