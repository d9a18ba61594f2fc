//! Which instruction after allocation is which from before it.

use rustc_hash::FxHashMap;

use super::{Allocator, Compiled};
use crate::correspondence::Correspondence;
use crate::program::{BlockId, Function, InstId};
use crate::reuse::Phase;

impl Compiled {
    /// From the function that the pre-RA scheduler left to the allocated one.
    pub fn across_allocation(&self) -> Correspondence {
        let (before, after) = (self.after(Phase::Reentry), self.after(Phase::Allocation));
        if self.allocator == Allocator::Llc {
            Correspondence::between(before, after)
        } else {
            Correspondence::by_id(before, after)
        }
    }

    // ALIAS
    pub fn twins(&self, _: impl Fn(&Function, BlockId) -> bool) -> FxHashMap<InstId, InstId> {
        self.across_allocation().pairs().collect()
    }
}
