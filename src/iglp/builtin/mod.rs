//! The strategies that `iglp_opt` names.

mod exp_counts;
mod exp_interleave;
mod single_wave;
#[cfg(test)]
mod tests;

use super::plan::Builder;
use super::view::View;
use super::{Entry, Mask, Precondition};
use crate::dag::Reachability;
use crate::reuse::{Counts, Reading, Site, Store};

/// By id.
pub const NAMES: [&str; 4] = ["small-gemm", "single-wave-gemm", "exp-interleave", "simple-exp"];

/// The region that a strategy is asked to shape.
pub struct Context<'a> {
    pub view: &'a View<'a>,
    pub reach: &'a Reachability,
    pub entry: Entry,
    pub site: Site<'a>,
    pub store: &'a mut Store,
}

/// What a strategy went by.
#[derive(Default)]
pub struct Basis {
    pub counts: Counts,
    pub failed: Option<Precondition>,
    pub stale: bool,
}

impl Context<'_> {
    fn basis(&mut self, analysis: &str, reading: Reading, stale: bool) -> Basis {
        if stale {
            self.store.report_stale(analysis, self.site, &reading);
        }
        Basis { counts: reading.used, failed: None, stale }
    }
}

pub fn carries_state(id: i64) -> bool {
    matches!(id, 1 | 2)
}

pub fn name(id: i64) -> Option<&'static str> {
    NAMES.get(usize::try_from(id).ok()?).copied()
}

pub fn plan(id: i64, groups: &mut Builder<'_, '_>, mut context: Context<'_>) -> Basis {
    match id {
        0 => alternate(groups, context.view, Mask::DS, 2),
        1 => single_wave::plan(groups, &mut context),
        2 => exp_interleave::plan(groups, &mut context),
        3 => alternate(groups, context.view, Mask::TRANS, 1),
        _ => Basis::default(),
    }
}

/// One matrix instruction, then `size` others, three times as often as there are matrix instructions.
fn alternate(groups: &mut Builder<'_, '_>, view: &View<'_>, other: Mask, size: usize) -> Basis {
    let matrix = view.all(Mask::MFMA).count();
    groups.run_in_order_made(false);
    for _ in 0..3 * matrix {
        groups.add(other, size, []);
        groups.add(Mask::MFMA, 1, []);
    }
    Basis { counts: counts([("mfma", matrix)]), failed: needs_matrix(matrix), stale: false }
}

fn needs_matrix(found: usize) -> Option<Precondition> {
    (found == 0).then(|| Precondition { needs: "a matrix instruction in its region".into(), found: "none".into() })
}

fn counts<const N: usize>(named: [(&str, usize); N]) -> Counts {
    named.into_iter().map(|(name, count)| (name.to_owned(), count as i64)).collect()
}

/// A count that was never written is zero, as a static is. The limit is for a saved state that was edited.
fn count(counts: &Counts, name: &str) -> usize {
    counts.get(name).map_or(0, |&count| count.clamp(0, 1 << 16) as usize)
}
