//! What to leave out of a simulation, to learn what it costs.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::InstId;

/// The path stays that of the whole code, and every read still waits for its value. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Relaxation {
    /// These instructions take no time, and only pass their operands on.
    pub omitted: FxHashSet<InstId>,
    /// These accesses take their turn at their unit, but nothing has to wait for them.
    pub hidden: FxHashSet<InstId>,
    /// Each of these waits lets so many operations of this counter stay unfinished.
    pub limits: FxHashMap<InstId, (usize, u32)>,
}
