//! The counts that pass from one phase to the next, and that LLVM 22 keeps in statics.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::event::{Counts, Site, Writer};
use crate::program::RegionKey;

/// Saved runs hold this, so its fields keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct CarriedState {
    /// Each region's own results, by function. `static` keeps them only to tell what is stale.
    own: BTreeMap<String, Vec<RegionResult>>,
    /// LLVM's statics, by analysis.
    slots: BTreeMap<String, StaticSlot>,
    /// Who set the one flag that passes between regions. It lives for one stage, so is not saved.
    #[serde(skip)]
    pub latch: Option<Writer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct RegionResult {
    analysis: String,
    region: Option<RegionKey>,
    counts: Counts,
    work: u64,
}

/// Models the statics of one strategy (AMDGPUIGroupLP.cpp).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct StaticSlot {
    counts: Counts,
    /// Tells which of two forks has the later value.
    writes: u64,
    /// The last two regions to write, the latest last: one of them is not the reader.
    writers: Vec<Writer>,
}

/// What the policy gives a region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CarriedCounts {
    pub used: Counts,
    /// What the region would have been given alone.
    pub own: Counts,
}

impl CarriedState {
    pub fn fork(&self, function: &str) -> Self {
        let own = self.own.get(function).map(|records| (function.to_owned(), records.clone()));
        Self { own: own.into_iter().collect(), slots: self.slots.clone(), latch: None }
    }

    pub fn merge(&mut self, fork: Self) {
        self.own.extend(fork.own);
        for (analysis, slot) in fork.slots {
            let present = self.slots.entry(analysis).or_default();
            if slot.writes > present.writes {
                *present = slot;
            }
        }
    }

    /// The region's own counts and the work that they took, if it was analysed.
    pub fn own(&self, analysis: &str, site: Site<'_>) -> Option<(&Counts, u64)> {
        let result = self.own.get(site.function)?.iter().find(|result| result.answers(analysis, site))?;
        Some((&result.counts, result.work))
    }

    pub fn set_own(&mut self, analysis: &str, site: Site<'_>, counts: Counts, work: u64) {
        let results = self.own.entry(site.function.to_owned()).or_default();
        results.retain(|result| !result.answers(analysis, site));
        results.push(RegionResult { analysis: analysis.to_owned(), region: site.region, counts, work });
    }

    /// What the statics hold, if anything was written to them.
    pub fn statics(&self, analysis: &str) -> Option<&Counts> {
        self.slots.get(analysis).map(|slot| &slot.counts)
    }

    /// The counts named in `summed` are added to those that were there, and the others replace them.
    pub fn write_statics(&mut self, analysis: &str, site: Site<'_>, counts: &Counts, summed: &[&str]) -> &Counts {
        let slot = self.slots.entry(analysis.to_owned()).or_default();
        for (name, &value) in counts {
            let count = slot.counts.entry(name.clone()).or_default();
            *count = if summed.contains(&name.as_str()) { count.saturating_add(value) } else { value };
        }
        slot.writes = slot.writes.saturating_add(1);
        let other = slot.writers.drain(..).rfind(|writer| !writer.is_at(site));
        slot.writers.extend(other);
        slot.writers.push(Writer::at(site));
        &slot.counts
    }

    /// Who last wrote the statics: another region, if any has.
    pub fn last_writer(&self, analysis: &str, site: Site<'_>) -> Option<&Writer> {
        let writers = &self.slots.get(analysis)?.writers;
        writers.iter().rfind(|writer| !writer.is_at(site)).or(writers.last())
    }
}

impl RegionResult {
    fn answers(&self, analysis: &str, site: Site<'_>) -> bool {
        self.analysis == analysis && self.region == site.region
    }
}

impl Writer {
    pub(super) fn at(site: Site<'_>) -> Self {
        Self { function: site.function.to_owned(), region: site.region, phase: site.phase }
    }

    fn is_at(&self, site: Site<'_>) -> bool {
        self.function == site.function && self.region == site.region
    }
}
