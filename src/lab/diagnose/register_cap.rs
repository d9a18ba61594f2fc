//! The attributes, stated or assumed, that keep a function from more registers, and the changes that lift them.

use super::change::{Change, attribute_change};
use super::draft::Draft;
use super::finding::{Culprit, FindingCause};
use super::hot_path::HotPath;
use super::spills::SMALLER_TILE;
use crate::program::{Attributes, Budget, NO_REGISTER_LIMIT};
use crate::target::Family;

/// One limit, with the registers that it would leave if it were the only one.
struct Cap {
    registers: u32,
    name: String,
    reason: String,
}

/// Absent if the function may have all the registers that there are.
pub fn draft(hot: &HotPath<'_>) -> Option<Draft> {
    let budget = Budget::new(hot.target, &hot.compiled.input.attributes);
    if hot.target.family != Family::Amdgpu || budget.max_vector >= budget.addressable_vector {
        return None;
    }
    let limits = Limits::of(hot);
    let mut caps = limits.caps();
    caps.retain(|cap| cap.registers < budget.addressable_vector);
    caps.sort_by_key(|cap| cap.registers);
    let (first, others) = caps.split_first()?;
    let title = format!("{} caps the registers at {}, and the {} spills", first.name, budget.max_vector, hot.noun());

    // Only a count of waves that gives more registers is worth a compile.
    let mut counts: Vec<u32> = (1..=budget.min_waves).rev().collect();
    counts.dedup_by_key(|waves| budget.vector_limit(*waves));
    counts.retain(|&waves| budget.vector_limit(waves) > budget.max_vector);
    let mut changes: Vec<Change> = counts.into_iter().filter_map(|waves| limits.lift_to(waves)).collect();
    changes.dedup_by(|one, other| one.words == other.words);
    Some(
        Draft::new(hot, FindingCause::RegisterCap, title)
            .blame(Culprit::RegisterLimit, &first.reason)
            .note(others.iter().map(|cap| format!("{} alone would cap them at {}", cap.name, cap.registers)))
            .help(format!("use smaller work-groups and fewer waves, or {SMALLER_TILE}"))
            .try_changes(changes.into_iter().map(Some)),
    )
}

struct Limits<'a> {
    hot: &'a HotPath<'a>,
    attributes: &'a Attributes,
    /// Of the largest work-group.
    threads: u32,
    wave_size: u32,
}

impl<'a> Limits<'a> {
    fn of(hot: &'a HotPath<'a>) -> Self {
        let attributes = &hot.compiled.input.attributes;
        let wave_size = hot.target.occupancy.in_modes(|feature| attributes.has_feature(feature)).wave_size;
        Self { hot, attributes, threads: Budget::most_threads(hot.target, attributes), wave_size }
    }

    /// For work-groups of so many threads, and with at most one of the function's other limits.
    fn budget(&self, threads: u32, kept: Option<&String>) -> Budget {
        let names = &self.hot.target.occupancy.attributes;
        let mut attributes = self.attributes.clone();
        // With its LDS, a small work-group could rule out a request for waves, which LLVM would then ignore.
        let dropped = [&names.waves, &names.vector, &names.shared_bytes];
        attributes.named.retain(|name, _| Some(name) == kept || !dropped.contains(&name));
        attributes.named.insert(names.group_size.clone(), format!("1,{threads}"));
        Budget::new(self.hot.target, &attributes)
    }

    /// The fewest waves that the function asks for.
    fn asked_waves(&self) -> u32 {
        self.budget(self.wave_size, Some(&self.hot.target.occupancy.attributes.waves)).min_waves
    }

    fn caps(&self) -> Vec<Cap> {
        let Self { threads, wave_size, .. } = *self;
        let model = &self.hot.target.occupancy;
        let names = &model.attributes;
        // Clang writes the default out, so an attribute with that value may be nobody's choice.
        let default = format!("1,{}", model.default_group_size);
        let is_assumed = self.attributes.named.get(&names.group_size).is_none_or(|stated| *stated == default);
        vec![
            Cap {
                registers: self.budget(threads, None).max_vector,
                name: format!("the {} work-group size of {threads}", if is_assumed { "assumed" } else { "stated" }),
                reason: format!("all {threads} threads of a work-group must fit on one compute unit"),
            },
            Cap {
                registers: self.budget(wave_size, Some(&names.waves)).max_vector,
                name: format!("the request for {} waves", self.asked_waves()),
                reason: format!("by `{}`, LLVM spills rather than lose a wave", names.waves),
            },
            Cap {
                registers: self.budget(wave_size, Some(&names.vector)).max_vector,
                name: format!("`{}`", names.vector),
                reason: "the function asks for no more".to_owned(),
            },
        ]
    }

    /// All that has to change for the function to have the registers of so many waves. Absent if the user cannot
    /// change one of them, or the launch's own work-groups are too large.
    fn lift_to(&self, waves: u32) -> Option<Change> {
        let (target, dialect) = (self.hot.target, self.hot.dialect);
        let fits = |&threads: &u32| self.budget(threads, None).min_waves <= waves;
        let mut changes = Vec::new();
        if !fits(&self.threads) {
            let halves = (1..u32::BITS).map(|halvings| self.threads.next_power_of_two() >> halvings);
            let size = match self.hot.compiled.launch.workgroup_waves {
                Some(launched) => Some(launched.saturating_mul(self.wave_size)).filter(fits),
                None => halves.take_while(|&size| size >= self.wave_size).find(fits),
            };
            changes.push(dialect.group_size(target, size?)?);
        }
        if self.asked_waves() > waves {
            changes.push(dialect.waves(target, waves)?);
        }
        let limit = &target.occupancy.attributes.vector;
        if self.attributes.named.contains_key(limit) {
            changes.push(attribute_change(limit, NO_REGISTER_LIMIT, format!("drop the limit `{limit}`"))?);
        }
        changes.into_iter().reduce(Change::and)
    }
}
