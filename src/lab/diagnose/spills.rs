//! Spills in the hot loop, and the limit on registers that is behind them.

use super::change::{Change, Edit};
use super::draft::Draft;
use super::finding::{Cost, Culprit, FindingCause};
use super::hot_path::{self, HotPath};
use crate::program::{Attributes, Budget, InstId, NO_REGISTER_LIMIT};
use crate::sim::Relaxation;
use crate::target::{Family, Traits};

const SMALLER_TILE: &str = "keep fewer values live: use a smaller tile, or unroll and prefetch less";

pub fn find(hot: &HotPath<'_>) -> Option<Draft> {
    let spills = hot_path::spills(hot.code);
    if spills.is_empty() {
        return None;
    }
    let cost = hot.saving(&Relaxation { omitted: spills.iter().copied().collect(), ..Relaxation::default() })?;
    let cost = Cost { spills: spills.len() as u32, ..cost };
    let draft = register_cap(hot).unwrap_or_else(|| without_cap(hot));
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

/// Absent if no attribute of the function, stated or assumed, keeps it from more registers.
fn register_cap(hot: &HotPath<'_>) -> Option<Draft> {
    let (target, dialect) = (hot.target, hot.dialect);
    if target.family != Family::Amdgpu {
        return None;
    }
    let (names, attributes) = (&target.occupancy.attributes, &hot.compiled.input.attributes);
    let budget = Budget::new(target, attributes);
    let cap = budget.max_vector;
    if cap >= budget.addressable_vector {
        return None;
    }
    let lifts = |name: &String| {
        let mut without = attributes.clone();
        without.named.remove(name);
        Budget::new(target, &without).max_vector > cap
    };
    let draft = |limit: String| {
        let title = format!("{limit} caps the registers at {cap}, and the {} spills", hot.noun());
        Draft::new(hot, FindingCause::RegisterCap, title)
    };
    if lifts(&names.vector) {
        return Some(
            draft(format!("`{}`", names.vector))
                .blame(Culprit::RegisterLimit, "the function asks for no more")
                .help(SMALLER_TILE)
                .try_changes([Some(Change {
                    edit: Edit::Attribute { key: names.vector.clone(), value: NO_REGISTER_LIMIT.to_owned() },
                    words: "drop that attribute".to_owned(),
                    condition: None,
                })]),
        );
    }
    if lifts(&names.waves) {
        // Only a count that gives more registers is worth a compile.
        let mut fewer: Vec<u32> = (1..budget.min_waves).rev().collect();
        fewer.dedup_by_key(|waves| budget.vector_limit(*waves));
        fewer.retain(|&waves| budget.vector_limit(waves) > cap);
        return Some(
            draft(format!("the request for {} waves", budget.min_waves))
                .blame(Culprit::RegisterLimit, format!("by `{}`, LLVM spills rather than lose a wave", names.waves))
                .help(format!("ask for fewer waves, or {SMALLER_TILE}"))
                .try_changes(fewer.into_iter().map(|waves| dialect.waves(target, waves))),
        );
    }
    let threads = Budget::most_threads(target, attributes);
    // Clang writes the default out, so an attribute with that value may be nobody's choice.
    let default = format!("1,{}", target.occupancy.default_group_size);
    let is_assumed = attributes.named.get(&names.group_size).is_none_or(|stated| *stated == default);
    let adjective = if is_assumed { "assumed" } else { "stated" };
    let reason = format!("all {threads} threads of a work-group must fit on one compute unit");
    Some(
        draft(format!("the {adjective} work-group size of {threads}"))
            .blame(Culprit::RegisterLimit, reason)
            .help(format!("use smaller work-groups, or {SMALLER_TILE}"))
            .try_changes(smaller_groups(hot, attributes, threads, cap)),
    )
}

/// The launch's own size if that is known to be smaller. Otherwise each half that gives more registers.
fn smaller_groups(hot: &HotPath<'_>, attributes: &Attributes, threads: u32, mut cap: u32) -> Vec<Option<Change>> {
    let target = hot.target;
    let wave_size = target.occupancy.in_modes(|feature| attributes.has_feature(feature)).wave_size;
    let sizes: Vec<u32> = match hot.compiled.launch.workgroup_waves {
        Some(waves) => vec![waves.saturating_mul(wave_size)],
        None => (1..u32::BITS).map(|halvings| threads.next_power_of_two() >> halvings).collect(),
    };
    let mut changes = Vec::new();
    for size in sizes.into_iter().filter(|size| (wave_size..threads).contains(size)) {
        let mut changed = attributes.clone();
        changed.named.insert(target.occupancy.attributes.group_size.clone(), format!("1,{size}"));
        let registers = Budget::new(target, &changed).max_vector;
        if registers > cap {
            cap = registers;
            changes.push(hot.dialect.group_size(target, size));
        }
    }
    changes
}

fn without_cap(hot: &HotPath<'_>) -> Draft {
    let (target, dialect) = (hot.target, hot.dialect);
    let title = format!("the {} spills, as it keeps more values than there are registers", hot.noun());
    let draft = Draft::new(hot, FindingCause::LoopSpills, title).help(SMALLER_TILE);
    if hot.input.is_assembly() {
        return draft.blame(Culprit::Unknown, "final code does not show whether a request for waves had a part in it");
    }
    draft
        .blame(Culprit::Source, "no attribute of the function keeps it from more registers")
        .try_changes(["iterative-minreg", "iterative-maxocc"].map(|name| dialect.scheduler(target, name)))
}
