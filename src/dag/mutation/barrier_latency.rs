//! Latencies that push independent work between a load and a fence, or between a barrier's two halves.

use crate::dag::{Dag, DepKind, NodeId};
use crate::profile::FenceLatency;
use crate::program::{Function, Instruction};
use crate::target::{Fences, Target, Traits};

/// The two synchronisation scopes that every module has. Its own are numbered from 2.
const SINGLE_THREAD_SCOPE: usize = 0;
const FIRST_NAMED_SCOPE: usize = 2;

/// Models `BarrierLatency` (AMDGPUBarrierLatency.cpp).
pub fn add_barrier_latency(dag: &mut Dag, target: &Target, function: &Function) {
    let fences = &target.compiler.scheduling.fences;
    let load_latency = match target.profile.scheduler.fence_latency {
        FenceLatency::None => return,
        FenceLatency::Fixed => Some(fences.load_latency),
        FenceLatency::OfLoad => None,
    };
    for node in dag.ids() {
        let instruction = &function[dag.instruction(node)];
        if instruction.is(Traits::FENCE) && !has_narrow_scope(instruction, fences, function) {
            // Such a fence becomes a wait for the loads before it.
            let is_plain_load = |earlier: &Instruction| earlier.is(Traits::LOAD) && !earlier.is(Traits::STORE);
            lengthen_edges(dag, function, node, load_latency, is_plain_load);
        } else if instruction.is(Traits::BARRIER_WAIT) {
            let is_signal = |earlier: &Instruction| earlier.is(Traits::BARRIER_SIGNAL);
            lengthen_edges(dag, function, node, Some(fences.signal_latency), is_signal);
        }
    }
}

/// Adds latency to the barrier edges that reach `node` from the chosen instructions: `added`, or else their own.
fn lengthen_edges(
    dag: &mut Dag,
    function: &Function,
    node: NodeId,
    added: Option<u16>,
    is_chosen: fn(&Instruction) -> bool,
) {
    for position in 0..dag[node].predecessors.len() {
        let edge = dag[node].predecessors[position];
        if edge.reason == DepKind::Fence && is_chosen(&function[dag.instruction(edge.node)]) {
            let added = added.map_or(dag[edge.node].latency, u32::from);
            // A register edge between the same two keeps its latency.
            dag.retime(edge.node, node, |old| match old.reason {
                DepKind::Fence => old.latency + added,
                _ => old.latency,
            });
        }
    }
}

/// Whether a fence has a scope that waits for no load.
fn has_narrow_scope(fence: &Instruction, fences: &Fences, function: &Function) -> bool {
    // A fence names its scope by number. Scopes are numbered as they are first named: those of the IR, then the
    // ones that the mutation asks about.
    let declared = &function.attributes.sync_scopes;
    let undeclared = fences.narrow_scopes.iter().filter(|scope| !declared.contains(scope));
    let mut named = declared.iter().chain(undeclared);
    match fence.immediate(1).map(usize::try_from) {
        Some(Ok(SINGLE_THREAD_SCOPE)) => true,
        Some(Ok(number @ FIRST_NAMED_SCOPE..)) => {
            // A workgroup that is split over compute units shares no cache, so its fences do wait.
            let is_split = |name: &str| name == "workgroup" && function.attributes.has_feature("+tgsplit");
            named
                .nth(number - FIRST_NAMED_SCOPE)
                .is_some_and(|name| fences.narrow_scopes.contains(name) && !is_split(name))
        }
        _ => false,
    }
}
