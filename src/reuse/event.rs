//! What happened to an analysis, and where.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::RegionKey;

/// What an analysis found. One that gives up early leaves out the counts that it did not get to.
pub type Counts = BTreeMap<String, i64>;

/// A step on the way from input to cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Phase {
    /// The analyses of a kernel, before it is lowered.
    Kernel,
    /// The first pass of the scheduler before register allocation.
    PreRa,
    /// Its later stages, which take some regions again.
    Reentry,
    /// Register allocation, copy expansion and bundling.
    Allocation,
    /// The scheduler after register allocation.
    PostRa,
    /// The insertion of counter waits and nops.
    Waits,
}

/// Who asks for an analysis.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub function: &'a str,
    pub region: Option<RegionKey>,
    pub phase: Phase,
}

/// How a request for an analysis was answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Use {
    Computed,
    Reused,
    /// Nothing was carried to this phase, as when a compile is resumed, so every count is zero.
    Missing,
    /// Follows the event that gave the region counts other than its own.
    Stale(Box<Staleness>),
    /// Follows the reuse of a result whose key left out something that it depends on.
    WrongKey,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Staleness {
    pub stale: Counts,
    /// What the region would have had alone. Empty if it was never analysed.
    pub right: Counts,
    pub writer: Writer,
}

/// Who wrote a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Writer {
    pub function: String,
    pub region: Option<RegionKey>,
    pub phase: Phase,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub analysis: String,
    pub function: String,
    pub region: Option<RegionKey>,
    pub phase: Phase,
    pub kind: Use,
    /// How many like uses this stands for.
    pub times: u64,
    /// Steps done or, on reuse, spared, by all of them. Each analysis counts its own kind of step.
    pub work: u64,
}

/// One line of the reuse report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tally {
    pub analysis: String,
    pub phase: Phase,
    pub computed: u64,
    pub reused: u64,
    /// How many of those were another region's, or another pair's.
    pub stale: u64,
    pub work_done: u64,
    pub work_saved: u64,
}

/// The events' totals for each analysis and phase, in order of first appearance.
pub fn summary(events: &[Event]) -> Vec<Tally> {
    let mut tallies = IndexMap::new();
    for Event { analysis, phase, kind, times, work, .. } in events {
        let tally = tallies.entry((analysis, phase)).or_insert_with(|| Tally {
            analysis: analysis.clone(),
            phase: *phase,
            computed: 0,
            reused: 0,
            stale: 0,
            work_done: 0,
            work_saved: 0,
        });
        // A saved run that was edited may hold any number.
        let add = |total: &mut u64, more: &u64| *total = total.saturating_add(*more);
        match kind {
            Use::Computed => {
                add(&mut tally.computed, times);
                add(&mut tally.work_done, work);
            }
            Use::Reused => {
                add(&mut tally.reused, times);
                add(&mut tally.work_saved, work);
            }
            Use::Stale(_) | Use::WrongKey => add(&mut tally.stale, times),
            Use::Missing => {}
        }
    }
    tallies.into_values().collect()
}
