//! Decides, by the policy, whether an analysis runs again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::carried::Carried;
use super::{Event, Site, Use};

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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Store {
    pub policy: Policy,
    pub events: Vec<Event>,
    pub(super) carried: Carried,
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
