//! What a fence asks of the counters and the caches.

use super::spaces::{GLOBAL_SPACE, LOCAL_SPACE};
use crate::hazard::Waitcnt;
use crate::program::{Function, Instruction};
use crate::target::{Hazards, Insertion};

// The values of a fence's first operand, which are LLVM's atomic orderings.
const ACQUIRE: i64 = 4;
const RELEASE: i64 = 5;

/// In the order in which they take the fence's place.
#[derive(Default)]
pub struct FenceExpansion<'a> {
    pub write_back: &'a [Insertion],
    pub drained: Waitcnt,
    pub awaits_transfers: bool,
    pub invalidate: &'a [Insertion],
}

/// Models `SIMemoryLegalizer::expandAtomicFence` (SIMemoryLegalizer.cpp).
pub fn expand<'a>(hazards: &'a Hazards, function: &Function, fence: &Instruction) -> FenceExpansion<'a> {
    let mut expansion = FenceExpansion::default();
    let (scope, across_spaces) = scope(function, fence);
    let orders = |space| fence.fenced_space.is_none_or(|only| u32::from(only) == space);
    let local = orders(LOCAL_SPACE);
    let global = orders(GLOBAL_SPACE);
    let Some(rule) = hazards.fences.get(scope) else { return expansion };
    let ordering = fence.immediate(0);
    let acquires = ordering != Some(RELEASE);
    let releases = ordering != Some(ACQUIRE);
    // Local accesses are in order among themselves, so only another space makes them wait.
    let names = rule.local.iter().filter(|_| local && across_spaces).chain(rule.global.iter().filter(|_| global));
    for name in names {
        let counter = hazards.counters.get_index_of(name).expect("a target's names are checked as it is loaded");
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

/// The name of a fence's scope, and whether it orders one address space against another.
fn scope<'a>(function: &'a Function, fence: &Instruction) -> (&'a str, bool) {
    // Two scopes are built in and the module's own follow. Without a module, it is the usual one.
    let name = match fence.immediate(1).and_then(|number| usize::try_from(number).ok()) {
        Some(0) => "singlethread",
        Some(1) | None => "system",
        Some(number) => function.attributes.sync_scopes.get(number - 2).map_or("workgroup", String::as_str),
    };
    match name.strip_suffix("one-as") {
        Some(prefix) => (prefix.strip_suffix('-').unwrap_or("system"), false),
        None => (name, true),
    }
}
