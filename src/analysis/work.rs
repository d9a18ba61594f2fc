//! Counting the work of an analysis, for its budget and for the reuse report.

use crate::kernel::KernelFunction;
use crate::reuse::{Phase, Site};

/// The most pairs of accesses that one analysis compares in one function.
pub const MAX_PAIRS: usize = 100_000;

pub fn site(function: &KernelFunction) -> Site<'_> {
    Site { function: &function.name, region: None, phase: Phase::Kernel }
}

/// Uses of an analysis that go into the store as one event.
#[derive(Clone, Copy, Debug, Default)]
pub struct UseCount {
    pub times: u64,
    pub work: u64,
}

impl UseCount {
    pub fn add(&mut self, work: u64) {
        self.times += 1;
        self.work += work;
    }
}
