//! What a fence asks of the counters and the caches.

use crate::hazard::Limits;
use crate::program::{Function, Instruction};
use crate::target::{Hazards, Insertion};

// The values of a fence's first operand, which are LLVM's atomic orderings.
const ACQUIRE: i64 = 4;
const RELEASE: i64 = 5;

/// In the order in which they take the fence's place.
#[derive(Default)]
pub struct Expansion<'a> {
    pub write_back: &'a [Insertion],
    pub drained: Limits,
    pub awaits_transfers: bool,
    pub invalidate: &'a [Insertion],
}

pub fn expand<'a>(hazards: &'a Hazards, _function: &Function, fence: &Instruction) -> Expansion<'a> {
    let mut expansion = Expansion::default();
    let scope = match fence.immediate(1) {
        Some(0) => "singlethread",
        Some(1) => "system",
        _ => "workgroup",
    };
    let (local, global, across_spaces) = (true, true, true);
    let Some(rule) = hazards.fences.get(scope) else { return expansion };
    let ordering = fence.immediate(0);
    let (acquires, releases) = (ordering != Some(RELEASE), ordering != Some(ACQUIRE));
    // Local accesses are in order among themselves, so only another space makes them wait.
    let names = rule.local.iter().filter(|_| local && across_spaces).chain(rule.global.iter().filter(|_| global));
    for counter in names.filter_map(|name| hazards.counters.get_index_of(name)) {
        expansion.drained.tighten(counter, 0);
    }
    expansion.awaits_transfers = rule.awaits_transfers && local && releases;
    if global && releases {
        expansion.write_back = &rule.release;
    }
    if global && acquires {
        expansion.invalidate = &rule.acquire;
    }
    expansion
}
