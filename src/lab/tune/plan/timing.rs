//! The timing of each instruction on the hot path, before it has registers, waits or nops.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::hazard::{Counters, Distances};
use crate::program::{Function, InstId};
use crate::sim::IssueEffects;
use crate::target::{IssueCost, Target};
use crate::{sim, waits};

/// An instruction's position on the hot path as it reaches the scheduler.
pub type PathIndex = u32;

/// A result that an instruction reads, from this iteration or the last.
#[derive(Clone, Copy)]
pub struct TimedOperand {
    pub producer: PathIndex,
    /// The wait states that must lie between the two.
    pub wait_states: u16,
    /// The counter to wait on, if the hardware does not wait by itself.
    pub counter: Option<u8>,
}

/// The default takes no time.
#[derive(Clone, Default)]
pub struct TimedInstruction {
    pub cost: IssueCost,
    pub effects: IssueEffects,
    /// Whether its latency is the memory's.
    pub is_memory_access: bool,
    /// The counter that it counts on.
    pub counter: Option<u8>,
    /// The counters that must be down to zero first.
    pub drains: SmallVec<[u8; 8]>,
    pub operands: SmallVec<[TimedOperand; 4]>,
}

/// By instruction, its index on the path. The members of a bundle have the bundle's.
pub fn path_indices(function: &Function, path: &[InstId]) -> SecondaryMap<InstId, Option<PathIndex>> {
    let mut indices = SecondaryMap::new();
    for (index, id) in (0..).zip(path) {
        indices[*id] = Some(index);
        for &member in function.unbundled(id) {
            indices[member] = Some(index);
        }
    }
    indices
}

/// `allocated` is some order of `function` after allocation, which shows the wait states that its registers need.
pub fn time_path(
    target: &Target,
    function: &Function,
    allocated: &Function,
    path: &[InstId],
    is_coalesced: impl Fn(InstId) -> bool,
) -> Vec<TimedInstruction> {
    let counters = Counters::new(target);
    let mut timed = vec![TimedInstruction::default(); path.len()];
    for (timed, &id) in timed.iter_mut().zip(path) {
        if !is_coalesced(id) {
            *timed = time_instruction(target, function, &counters, id);
        }
    }

    let started =
        timed.iter().flat_map(|timed| &timed.effects.starts).fold(0, |set, &(position, _)| set | 1 << position);
    timed.iter_mut().for_each(|timed| timed.effects.ends &= started);

    let indices = path_indices(function, path);
    let distances = Distances::new(target, allocated);
    for (writer, reader) in bypass_copies(sim::flow(target, function), is_coalesced) {
        let (Some(producer), Some(consumer)) = (indices[writer], indices[reader]) else { continue };
        // A target without hazards has no distances.
        let wait_states = distances.as_ref().map_or(0, |distances| distances.between(writer, reader)) as u16;
        let operand = TimedOperand { producer, wait_states, counter: timed[producer as usize].counter };
        let operands = &mut timed[consumer as usize].operands;
        if operands.iter().all(|known| known.producer != producer) {
            operands.push(operand);
        }
    }
    timed
}

/// The flow of values, in which what reads a coalesced copy reads that copy's source instead.
fn bypass_copies(flow: Vec<(InstId, InstId)>, is_coalesced: impl Fn(InstId) -> bool) -> Vec<(InstId, InstId)> {
    let (into_copies, rest): (Vec<_>, Vec<_>) = flow.into_iter().partition(|&(_, reader)| is_coalesced(reader));
    let mut origins = SecondaryMap::<InstId, Option<InstId>>::new();
    for (writer, copy) in into_copies {
        origins[copy] = origins[writer].or(Some(writer));
    }
    rest.into_iter().map(|(writer, reader)| (origins[writer].unwrap_or(writer), reader)).collect()
}

fn time_instruction(target: &Target, function: &Function, counters: &Counters, id: InstId) -> TimedInstruction {
    // The members of a bundle are of one kind, so the first speaks for their counters.
    let first = &function[function.unbundled(&id)[0]];
    let awaited = counters.awaited(first).into_iter().chain(waits::drained(target, function, first).iter());
    let mut cost = sim::bundled_cost(target, function, id);
    // Of the SIMDs that share a unit, the last sets the loop's pace, and its result comes after the others' turns.
    let for_others = |&(unit, cycles): &(usize, u32)| cycles - cycles / target.hardware.sharers(unit);
    cost.latency = cost.latency.saturating_add(cost.holds.iter().map(for_others).max().unwrap_or(0));
    TimedInstruction {
        cost,
        is_memory_access: target.hardware.memory.is_access(&first.opcode, &target.cost(&first.opcode)),
        effects: IssueEffects::of(target, function, id),
        counter: counters.incremented(first).first().map(|&(counter, _)| counter as u8),
        drains: awaited.filter(|&(_, allowed)| allowed == 0).map(|(counter, _)| counter as u8).collect(),
        operands: SmallVec::new(),
    }
}
