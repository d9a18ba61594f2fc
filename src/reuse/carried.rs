//! The counts that pass from one phase to the next, and that LLVM 22 keeps in statics.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Policy, Site, Staleness, Store, Use, Writer};
use crate::program::RegionKey;

/// What an analysis found. One that gives up early leaves out the counts that it did not get to.
pub type Counts = BTreeMap<String, i64>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Carried {
    /// Each region's own results, by function. `static` keeps them only to tell what is stale.
    own: BTreeMap<String, Vec<Record>>,
    /// LLVM's statics, by analysis.
    slots: BTreeMap<String, Slot>,
    /// Who set the one flag that passes between regions. It lives for one stage, so is not saved.
    #[serde(skip)]
    latch: Option<Writer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Record {
    analysis: String,
    region: Option<RegionKey>,
    counts: Counts,
    work: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Slot {
    counts: Counts,
    writes: u64,
    /// The last two regions to write, the latest last: one of them is not the reader.
    writers: Vec<Writer>,
}

/// What the policy gives a region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub used: Counts,
    /// What the region would have been given alone.
    pub own: Counts,
}

impl Carried {
    pub(super) fn fork(&self, function: &str) -> Self {
        let own = self.own.get(function).map(|records| (function.to_owned(), records.clone()));
        Self { own: own.into_iter().collect(), slots: self.slots.clone(), latch: None }
    }

    pub(super) fn merge(&mut self, fork: Self) {
        self.own.extend(fork.own);
        for (analysis, slot) in fork.slots {
            let present = self.slots.entry(analysis).or_default();
            if slot.writes > present.writes {
                *present = slot;
            }
        }
    }
}

impl Record {
    fn answers(&self, analysis: &str, site: Site<'_>) -> bool {
        self.analysis == analysis && self.region == site.region
    }
}

impl Writer {
    fn at(site: Site<'_>) -> Self {
        Self { function: site.function.to_owned(), region: site.region, phase: site.phase }
    }

    fn is_at(&self, site: Site<'_>) -> bool {
        self.function == site.function && self.region == site.region
    }
}

impl Store {
    /// Stores what an analysis has just found. In a shared slot, the counts named in `summed` are
    /// added to those that were there, and the others replace them.
    pub fn publish(&mut self, analysis: &str, site: Site<'_>, own: Counts, work: u64, summed: &[&str]) -> Reading {
        self.record(analysis, site, Use::Computed, work);
        if self.policy != Policy::None {
            let records = self.carried.own.entry(site.function.to_owned()).or_default();
            records.retain(|record| !record.answers(analysis, site));
            records.push(Record { analysis: analysis.to_owned(), region: site.region, counts: own.clone(), work });
        }
        if self.policy != Policy::Static {
            return Reading { used: own.clone(), own };
        }
        let slot = self.carried.slots.entry(analysis.to_owned()).or_default();
        for (name, &value) in &own {
            let count = slot.counts.entry(name.clone()).or_default();
            *count = if summed.contains(&name.as_str()) { count.saturating_add(value) } else { value };
        }
        slot.writes = slot.writes.saturating_add(1);
        let other = slot.writers.drain(..).rfind(|writer| !writer.is_at(site));
        slot.writers.extend(other);
        slot.writers.push(Writer::at(site));
        Reading { used: slot.counts.clone(), own }
    }

    /// What an earlier phase left for the region, or nothing if the policy is to analyse it again.
    pub fn recall(&mut self, analysis: &str, site: Site<'_>) -> Option<Reading> {
        if self.policy == Policy::None {
            return None;
        }
        let mut records = self.carried.own.get(site.function).into_iter().flatten();
        let record = records.find(|record| record.answers(analysis, site));
        let (own, work) = record.map(|record| (record.counts.clone(), record.work)).unwrap_or_default();
        let used = match self.policy {
            Policy::Static => self.carried.slots.get(analysis).map(|slot| slot.counts.clone()).unwrap_or_default(),
            _ => own.clone(),
        };
        self.record(analysis, site, if used.is_empty() { Use::Missing } else { Use::Reused }, work);
        Some(Reading { used, own })
    }

    /// Sets a flag for the regions that follow, or clears it. Only `static` lets them see it.
    pub fn set_latch(&mut self, site: Option<Site<'_>>) {
        self.carried.latch = site.filter(|_| self.policy == Policy::Static).map(Writer::at);
    }

    /// Whether another region has left the flag set, which is then reported as stale.
    pub fn read_latch(&mut self, analysis: &str, site: Site<'_>) -> bool {
        let Some(writer) = self.carried.latch.clone() else { return false };
        let [right, stale] = [0, 1].map(|value| Counts::from([("reversed".to_owned(), value)]));
        self.record(analysis, site, Use::Stale(Box::new(Staleness { stale, right, writer })), 0);
        true
    }

    /// Notes that a reading differs from the region's own in a way that its user heeds.
    pub fn report_stale(&mut self, analysis: &str, site: Site<'_>, reading: &Reading) {
        let writers = self.carried.slots.get(analysis).map_or(&[][..], |slot| &slot.writers);
        if let Some(writer) = writers.iter().rfind(|writer| !writer.is_at(site)).or(writers.last()) {
            let staleness =
                Staleness { stale: reading.used.clone(), right: reading.own.clone(), writer: writer.clone() };
            self.record(analysis, site, Use::Stale(Box::new(staleness)), 0);
        }
    }
}
