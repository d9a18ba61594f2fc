//! Spills in the hot loop.

use super::draft::Draft;
use super::finding::{Cost, Culprit, FindingCause};
use super::hot_path::{self, HotPath};
use super::register_cap;
use crate::program::InstId;
use crate::sim::Relaxation;
use crate::target::{Family, Traits};

pub const SMALLER_TILE: &str = "keep fewer values live: use a smaller tile, or unroll and prefetch less";

pub fn find(hot: &HotPath<'_>) -> Option<Draft> {
    let spills = hot_path::spills(hot.code);
    if spills.is_empty() {
        return None;
    }
    let cost = hot.saving(&Relaxation { omitted: spills.iter().copied().collect(), ..Relaxation::default() })?;
    let cost = Cost { spills: spills.len() as u32, ..cost };
    let draft = register_cap::draft(hot).unwrap_or_else(|| without_cap(hot));
    Some(cite_spills(hot, draft, &spills).cost(cost))
}

pub fn cite_spills(hot: &HotPath<'_>, mut draft: Draft, spills: &[InstId]) -> Draft {
    let (stores, reloads): (Vec<InstId>, Vec<InstId>) = spills.iter().partition(|&&id| hot.code[id].is(Traits::STORE));
    for (ids, noun) in [(stores, "spill"), (reloads, "reload")] {
        if let Some(&first) = ids.first() {
            let role =
                if ids.len() == 1 { format!("the {noun}") } else { format!("the first of {} {noun}s", ids.len()) };
            draft = draft.cite(hot, first, role);
        }
    }
    draft
}

fn without_cap(hot: &HotPath<'_>) -> Draft {
    let (target, dialect) = (hot.target, hot.dialect);
    let title = format!("the {} spills, as it keeps more values than there are registers", hot.noun());
    let draft = Draft::new(hot, FindingCause::LoopSpills, title).help(SMALLER_TILE);
    if hot.input.is_assembly() && target.family == Family::Amdgpu {
        return draft.blame(Culprit::Unknown, "final code does not show whether a request for waves had a part in it");
    }
    draft
        .blame(Culprit::Source, "no attribute of the function keeps it from more registers")
        .try_changes(["iterative-minreg", "iterative-maxocc"].map(|name| dialect.scheduler(target, name)))
}
