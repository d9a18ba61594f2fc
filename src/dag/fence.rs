//! Latencies that push independent work between a load and a fence, or a barrier's two halves.

use super::{Dag, Reason};
use crate::program::{Function, Instruction};
use crate::target::{Fences, Traits};

pub fn delay_fences(dag: &mut Dag, fences: &Fences, function: &Function) {
    for node in dag.ids() {
        let Some(instruction) = dag[node].instruction.map(|id| &function[id]) else { continue };
        let is_wide_fence = instruction.is(Traits::FENCE) && !is_narrow(instruction, fences, function);
        if !is_wide_fence && !instruction.is(Traits::BARRIER_WAIT) {
            continue;
        }
        for position in 0..dag[node].predecessors.len() {
            let edge = dag[node].predecessors[position];
            let Some(earlier) = dag[edge.node].instruction.map(|id| &function[id]) else { continue };
            let added = match is_wide_fence {
                true if earlier.is(Traits::LOAD) && !earlier.is(Traits::STORE) => fences.load_latency,
                false if earlier.is(Traits::BARRIER_SIGNAL) => fences.signal_latency,
                _ => continue,
            };
            if edge.reason == Reason::Fence {
                dag.retime(edge.node, node, |old| {
                    old.latency + u32::from(added) * u32::from(old.reason == Reason::Fence)
                });
            }
        }
    }
}

/// A fence names its scope by number: two that every module has, then those of the module, in order.
fn is_narrow(fence: &Instruction, fences: &Fences, function: &Function) -> bool {
    let declared = function.attributes.sync_scopes.iter().map(String::as_str);
    let undeclared = fences.narrow_scopes.iter().filter(|scope| !function.attributes.sync_scopes.contains(scope));
    let mut scopes = declared.chain(undeclared.map(String::as_str));
    match fence.immediate(1).and_then(|number| usize::try_from(number).ok()) {
        Some(0) => true,
        Some(number @ 2..) => {
            scopes.nth(number - 2).is_some_and(|name| fences.narrow_scopes.iter().any(|found| found == name))
        }
        _ => false,
    }
}
