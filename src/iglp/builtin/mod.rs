//! The strategies that `iglp_opt` names.

mod exp_counts;
mod exp_interleave;
mod single_wave;
#[cfg(test)]
mod tests;

use super::plan::Builder;
use super::view::View;
use super::{Precondition, SchedGroupMask, SchedulingPhase};
use crate::dag::Reachability;
use crate::profile::IglpStrategy;
use crate::reuse::{Counts, Reading, Site, Store};

/// The region that a strategy is asked to shape.
pub struct Context<'a> {
    pub view: &'a View<'a>,
    pub reach: &'a Reachability,
    pub entry: SchedulingPhase,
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

pub fn plan(strategy: IglpStrategy, groups: &mut Builder<'_, '_>, mut context: Context<'_>) -> Basis {
    match strategy {
        IglpStrategy::SmallGemm => alternate(groups, context.view, SchedGroupMask::DS, 2),
        IglpStrategy::SingleWaveGemm => single_wave::plan(groups, &mut context),
        IglpStrategy::ExpInterleave => exp_interleave::plan(groups, &mut context),
        IglpStrategy::SimpleExp => alternate(groups, context.view, SchedGroupMask::TRANS, 1),
    }
}

/// One matrix instruction, then `size` others, three times as often as there are matrix instructions.
fn alternate(groups: &mut Builder<'_, '_>, view: &View<'_>, other: SchedGroupMask, size: usize) -> Basis {
    let matrix = view.all(SchedGroupMask::MFMA).count();
    groups.run_in_order_made(false);
    for _ in 0..3 * matrix {
        groups.add(other, size, []);
        groups.add(SchedGroupMask::MFMA, 1, []);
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
