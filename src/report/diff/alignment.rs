//! Lines up two listings. Any change renumbers registers, so instructions match by all but those.

use schemars::JsonSchema;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::report::listing::ListingEntry;

/// The search takes time with the square of the length, so longer listings are aligned piece by piece.
const LONGEST_PIECE: usize = 4000;

/// One line of two aligned listings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AlignedRow {
    /// A position in the old listing.
    pub before: Option<usize>,
    /// A position in the new one.
    pub after: Option<usize>,
    /// How the two differ.
    pub change: RowChange,
}

/// What became of an instruction. One that has moved is removed in one row and added in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RowChange {
    /// Both have it, though perhaps with other operands.
    Same,
    /// A wait or a nop has another count.
    Changed,
    /// Only the old version has it here.
    Removed,
    /// Only the new one has.
    Added,
}

pub fn align(before: &[ListingEntry], after: &[ListingEntry]) -> Vec<AlignedRow> {
    let [old, new] = [before, after].map(|listing| listing.iter().map(mnemonic).collect::<Vec<_>>());
    let pieces = old.len().max(new.len()).div_ceil(LONGEST_PIECE);
    let mut rows = Vec::new();
    for piece in 0..pieces {
        let [olds, news] = [old.len(), new.len()].map(|length| length * piece / pieces..length * (piece + 1) / pieces);
        for operation in capture_diff_slices(Algorithm::Myers, &old[olds.clone()], &new[news.clone()]) {
            let (tag, removed, added) = operation.as_tag_tuple();
            let (removed, added) = (removed.map(|at| olds.start + at), added.map(|at| news.start + at));
            if tag == DiffTag::Equal {
                rows.extend(removed.zip(added).map(|(earlier, later)| {
                    let is_changed = has_count(old[earlier]) && before[earlier].text != after[later].text;
                    let change = if is_changed { RowChange::Changed } else { RowChange::Same };
                    AlignedRow { before: Some(earlier), after: Some(later), change }
                }));
            } else {
                rows.extend(removed.map(|at| AlignedRow { before: Some(at), after: None, change: RowChange::Removed }));
                rows.extend(added.map(|at| AlignedRow { before: None, after: Some(at), change: RowChange::Added }));
            }
        }
    }
    rows
}

/// The encoding follows from the registers.
fn mnemonic(entry: &ListingEntry) -> &str {
    let word = entry.text.split_whitespace().next().unwrap_or_default();
    word.trim_end_matches("_e32").trim_end_matches("_e64")
}

fn has_count(mnemonic: &str) -> bool {
    mnemonic.starts_with("s_wait") || mnemonic == "s_nop"
}
