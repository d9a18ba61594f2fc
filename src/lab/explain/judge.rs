//! Whether a change helps: it must remove the finding, and leave every function safe and no slower.

use std::collections::BTreeMap;

use super::context::{FunctionContext, RegionContext};
use super::finding::{Cause, DirectiveFinding, TriedAdvice};
use super::region::{self, ExplainedRegion};
use crate::compile::{Compiled, GroupTally, Input, Options};
use crate::lab::safety_record::why_unsafe;
use crate::program::short_name;
use crate::reuse::{Phase, Policy, Store};
use crate::sim::{self, SimulationSettings};
use crate::target::Target;

/// Cycles may grow by this factor, which is well within what the model can tell apart.
const SAME_SPEED: f64 = 1.02;

/// The functions of an input, with or without a change.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub input: &'a Input,
    pub options: &'a Options,
    pub functions: &'a [Compiled],
}

pub struct Verdict {
    pub tried: TriedAdvice,
    /// Whether the order that was asked for is worse than the one obtained, however it is reached.
    pub is_order_worse: bool,
}

/// What `explain` says of a finding's blocks, without the causes that take further compiles to tell.
struct Standing {
    /// How often each block has each cause.
    causes: BTreeMap<(u32, Cause), usize>,
    tally: GroupTally,
}

impl Standing {
    fn of(version: Version<'_>, compiled: &Compiled, blocks: &[u32]) -> Self {
        let store = Store::new(Policy::None);
        let context = FunctionContext::new(version.input, version.options, &store, compiled, "");
        let mut causes = BTreeMap::new();
        let mut statuses = Vec::new();
        let all = compiled.groups(&version.input.target);
        for groups in all.regions.iter().filter(|it| blocks.contains(&compiled.input.blocks[it.region.block].number)) {
            for finding in region::findings(&RegionContext::new(&context, groups)).iter().filter(|it| it.is_failure()) {
                *causes.entry((finding.block, finding.cause)).or_default() += 1;
            }
            statuses.extend(groups.outcomes(&compiled.input).iter().map(|group| group.status));
        }
        Self { causes, tally: statuses.into_iter().collect() }
    }

    /// The same from regions that are explained already, which spares the exact solver a second run. Absent if they
    /// have a cause that [`Self::of`] would call by another name.
    fn known<'a>(
        compiled: &Compiled,
        regions: impl Iterator<Item = &'a ExplainedRegion>,
        blocks: &[u32],
    ) -> Option<Self> {
        let mut causes = BTreeMap::new();
        let mut statuses = Vec::new();
        for region in regions {
            let block = compiled.input.blocks[region.block].number;
            if blocks.contains(&block) {
                region.causes.iter().for_each(|&cause| *causes.entry((block, cause)).or_default() += 1);
                statuses.extend(region.groups.iter().map(|group| group.status));
            }
        }
        let is_renamed =
            causes.keys().any(|(_, cause)| matches!(cause, Cause::MovedBeforeScheduler | Cause::StaleAnalysis));
        (!is_renamed).then(|| Self { causes, tally: statuses.into_iter().collect() })
    }

    /// The causes that it has more often than another.
    fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Cause> + 'a {
        self.causes
            .iter()
            .filter(|&(key, count)| other.causes.get(key).is_none_or(|known| count > known))
            .map(|(&(_, cause), _)| cause)
    }
}

/// `regions` are those of `before`. Absent if the changed input lacks the finding's function.
pub fn judge(
    finding: &DirectiveFinding,
    change: &str,
    regions: &[ExplainedRegion],
    before: Version<'_>,
    after: Version<'_>,
) -> Option<Verdict> {
    let target = &before.input.target;
    let find = |functions: &'_ [Compiled], name: &str| functions.iter().position(|compiled| compiled.name() == name);
    let position = find(before.functions, &finding.function)?;
    let old = &before.functions[position];
    let new = &after.functions[find(after.functions, &finding.function)?];
    let is_own = |name: String| name == finding.block_name || finding.copies.contains(&name);
    let blocks: Vec<u32> =
        old.input.blocks.values().filter(|block| is_own(block.name())).map(|block| block.number).collect();
    let own_regions = regions.iter().filter(|region| region.function == position);
    let old_standing = Standing::known(old, own_regions, &blocks).unwrap_or_else(|| Standing::of(before, old, &blocks));
    let new_standing = Standing::of(after, new, &blocks);
    let at_occupancy = [old, new].map(|compiled| cycles_at_occupancy(target, compiled));

    // A flag reaches every function, and so may the counts that an `iglp_opt` leaves behind.
    let harm_to_another = || {
        before.functions.iter().filter(|other| other.name() != finding.function).find_map(|old| {
            let new = &after.functions[find(after.functions, old.name())?];
            let is_changed = old.estimate != new.estimate || old.occupancy != new.occupancy;
            let at_occupancy = is_changed.then(|| [old, new].map(|compiled| cycles_at_occupancy(target, compiled)));
            harm(target, old, new, at_occupancy, &format!("`{}`", short_name(old.name())))
        })
    };
    let unmet = why_unmet(finding.cause, &old_standing, &new_standing);
    let own_harm = harm(target, old, new, Some(at_occupancy), "it");
    let is_order_worse = unmet.is_none() && own_harm.is_some();
    let tried = TriedAdvice {
        change: change.to_owned(),
        is_by_compiler: new.is_by_compiler,
        group_tally: new_standing.tally,
        cycles_before: old.estimate.cycles,
        cycles: new.estimate.cycles,
        occupancy_before: old.occupancy,
        occupancy: new.occupancy,
        cycles_at_occupancy_before: at_occupancy[0],
        cycles_at_occupancy: at_occupancy[1],
        objection: unmet.or(own_harm).or_else(harm_to_another),
    };
    Some(Verdict { tried, is_order_worse })
}

fn why_unmet(cause: Cause, old: &Standing, new: &Standing) -> Option<String> {
    let is_mended = match cause {
        // With no map to the IR, instructions that have moved show only as groups that go short.
        Cause::MovedBeforeScheduler => new.tally.met > old.tally.met,
        _ => old.beyond(new).any(|gone| gone == cause),
    };
    let remaining = match new.beyond(old).next() {
        _ if !is_mended => cause,
        // A slip in a directive hides what else is in the way, and mending it is a step forward all the same.
        Some(_) if cause < Cause::Reverted && new.tally.unmet() < old.tally.unmet() => return None,
        Some(other) => other,
        None => return None,
    };
    Some(format!("the request is still not met ({remaining})"))
}

/// `at_occupancy` has the cycles before and after, unless they are the same.
fn harm(
    target: &Target,
    old: &Compiled,
    new: &Compiled,
    at_occupancy: Option<[f64; 2]>,
    subject: &str,
) -> Option<String> {
    if let Some(reason) = why_unsafe(target, old, new) {
        return Some(format!("{subject} is unsafe: {reason}"));
    }
    if new.spills.stores > old.spills.stores {
        return Some(format!("{subject} spills more: {} stores against {}", new.spills.stores, old.spills.stores));
    }
    if let Some([before, after]) = at_occupancy.filter(|&[before, after]| after > before * SAME_SPEED) {
        let (waves, waves_before) = (new.occupancy, old.occupancy);
        return Some(format!(
            "{subject} is slower: {after:.0} cycles at occupancy {waves} against {before:.0} at {waves_before}"
        ));
    }
    // A launch may have fewer waves than fit.
    let (before, after) = (old.estimate.cycles, new.estimate.cycles);
    (after > before * SAME_SPEED && new.occupancy <= old.occupancy)
        .then(|| format!("{subject} is slower: {after:.0} cycles against {before:.0}"))
}

fn cycles_at_occupancy(target: &Target, compiled: &Compiled) -> f64 {
    let waves = compiled.occupancy.clamp(1, sim::MAX_WAVES);
    if waves == compiled.estimate.waves {
        return compiled.estimate.cycles;
    }
    sim::simulate(target, compiled.after(Phase::Waits), &SimulationSettings { waves, timeline: false }).cycles
}
