//! Decides, by the policy, whether an analysis runs again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::carried::{CarriedCounts, CarriedState};
use super::event::{Counts, Event, Site, Staleness, Use, Writer};

/// When the result of an analysis is used again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Policy {
    /// Each region keeps its own results, failures too.
    #[default]
    Cached,
    /// Everything is analysed from zero at every entry, after allocation too.
    None,
    /// As LLVM 22: IGLP's results share one slot for the whole process, never cleared.
    Static,
}

/// A place for one result, which its owner clears when what the analysis read has changed.
#[derive(Clone, Debug)]
pub struct Memo<T>(Option<(T, u64)>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Memo<T> {
    pub fn is_filled(&self) -> bool {
        self.0.is_some()
    }

    pub fn invalidate(&mut self) {
        self.0 = None;
    }
}

/// The results that pass between regions and phases, and the record of each use of an analysis.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Store {
    pub policy: Policy,
    pub events: Vec<Event>,
    carried: CarriedState,
}

impl Store {
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    /// A store for one function to work in apart from the others, until [`Self::merge`]. Under
    /// [`Policy::Static`], functions that write to the shared slots must take turns.
    pub fn fork(&self, function: &str) -> Self {
        Self { policy: self.policy, events: Vec::new(), carried: self.carried.fork(function) }
    }

    /// Takes a fork back. Merging in the functions' order gives the events of a sequential run.
    pub fn merge(&mut self, mut fork: Self) {
        debug_assert_eq!(self.policy, fork.policy);
        self.events.append(&mut fork.events);
        self.carried.merge(fork.carried);
    }

    /// The memo's result, from `compute` if there is none or the policy keeps none.
    /// `compute` also returns the work that it did.
    pub fn obtain<'m, T>(
        &mut self,
        analysis: &str,
        site: Site<'_>,
        memo: &'m mut Memo<T>,
        compute: impl FnOnce() -> (T, u64),
    ) -> &'m T {
        if self.policy == Policy::None {
            memo.invalidate();
        }
        let kind = if memo.is_filled() { Use::Reused } else { Use::Computed };
        let (value, work) = memo.0.get_or_insert_with(compute);
        self.record(analysis, site, kind, *work);
        value
    }

    /// Stores the counts that an analysis has just found. Under [`Policy::Static`], those named in `summed` are added
    /// to what the statics hold, and the others replace it.
    pub fn publish(
        &mut self,
        analysis: &str,
        site: Site<'_>,
        own: Counts,
        work: u64,
        summed: &[&str],
    ) -> CarriedCounts {
        self.record(analysis, site, Use::Computed, work);
        if self.policy != Policy::None {
            self.carried.set_own(analysis, site, own.clone(), work);
        }
        let used = match self.policy {
            Policy::Static => self.carried.write_statics(analysis, site, &own, summed).clone(),
            Policy::Cached | Policy::None => own.clone(),
        };
        CarriedCounts { used, own }
    }

    /// What an earlier phase left for the region, or nothing if the policy is to analyse it again.
    pub fn recall(&mut self, analysis: &str, site: Site<'_>) -> Option<CarriedCounts> {
        // A run that starts after allocation finds no counts, as a resumed llc does. The event says so.
        let (own, work) = match self.carried.own(analysis, site) {
            Some((counts, work)) => (counts.clone(), work),
            None => (Counts::new(), 0),
        };
        let used = match self.policy {
            Policy::None => return None,
            Policy::Cached => own.clone(),
            Policy::Static => self.carried.statics(analysis).cloned().unwrap_or_default(),
        };
        self.record(analysis, site, if used.is_empty() { Use::Missing } else { Use::Reused }, work);
        Some(CarriedCounts { used, own })
    }

    /// Sets a flag for the regions that follow, or clears it. Only `static` lets them see it.
    pub fn set_latch(&mut self, site: Option<Site<'_>>) {
        self.carried.latch = site.filter(|_| self.policy == Policy::Static).map(Writer::at);
    }

    /// Whether another region has left the flag set, which is then reported as stale.
    pub fn read_latch(&mut self, analysis: &str, site: Site<'_>) -> bool {
        let Some(writer) = self.carried.latch.clone() else { return false };
        let reversed = |value| Counts::from([("reversed".to_owned(), value)]);
        let staleness = Staleness { stale: reversed(1), right: reversed(0), writer };
        self.record(analysis, site, Use::Stale(Box::new(staleness)), 0);
        true
    }

    /// Notes that the counts used differ from the region's own in a way that their user heeds.
    pub fn report_stale(&mut self, analysis: &str, site: Site<'_>, carried: &CarriedCounts) {
        if let Some(writer) = self.carried.last_writer(analysis, site).cloned() {
            let staleness = Staleness { stale: carried.used.clone(), right: carried.own.clone(), writer };
            self.record(analysis, site, Use::Stale(Box::new(staleness)), 0);
        }
    }

    pub fn record(&mut self, analysis: &str, site: Site<'_>, kind: Use, work: u64) {
        self.record_many(analysis, site, kind, 1, work);
    }

    /// One event for `times` uses, for an analysis that is asked too often to record each.
    pub fn record_many(&mut self, analysis: &str, site: Site<'_>, kind: Use, times: u64, work: u64) {
        if times == 0 {
            return;
        }
        self.events.push(Event {
            analysis: analysis.to_owned(),
            function: site.function.to_owned(),
            region: site.region,
            phase: site.phase,
            kind,
            times,
            work,
        });
    }
}
