//! What a strategy is given, and what it reports back.

use crate::dag::Reachability;
use crate::iglp::options::SchedulingPhase;
use crate::iglp::record::Precondition;
use crate::iglp::region::IglpRegion;
use crate::reuse::{CarriedCounts, Counts, Site, Store};

/// Bounds the groups that the counts of an edited saved run can ask for.
const MAX_COUNT: i64 = 1 << 16;

/// The region that a strategy is asked to shape.
pub struct StrategyContext<'a> {
    pub region: &'a IglpRegion<'a>,
    pub reach: &'a Reachability,
    pub phase: SchedulingPhase,
    pub site: Site<'a>,
    pub store: &'a mut Store,
}

/// What a strategy went by.
#[derive(Default)]
pub struct StrategyBasis {
    pub counts: Counts,
    pub failed: Option<Precondition>,
    /// Whether the region's own counts would have given other groups.
    pub stale: bool,
}

impl StrategyContext<'_> {
    /// Also tells the store if the counts were stale.
    pub fn conclude(self, analysis: &str, carried: CarriedCounts, stale: bool) -> StrategyBasis {
        if stale {
            self.store.report_stale(analysis, self.site, &carried);
        }
        StrategyBasis { counts: carried.used, failed: None, stale }
    }
}

pub fn counts<'a>(named: impl IntoIterator<Item = (&'a str, usize)>) -> Counts {
    named.into_iter().map(|(name, count)| (name.to_owned(), count as i64)).collect()
}

/// A count that was never written is zero, as a static is.
pub fn count(counts: &Counts, name: &str) -> usize {
    counts.get(name).map_or(0, |&count| count.clamp(0, MAX_COUNT) as usize)
}
