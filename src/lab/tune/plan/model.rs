//! The hot path, reduced to what the planner needs to time any order of it.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::area::Area;
use crate::compile::Compiled;
use crate::hazard::{Counters, Distances};
use crate::lab::tune::frame::Frame;
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::reuse::Phase;
use crate::target::{Class, Target, Traits};
use crate::{dag, sim, waits};

/// An instruction's position on the hot path as it reaches the scheduler.
pub type Step = u32;

/// A step whose result another reads, in this iteration or the last.
#[derive(Clone, Copy)]
pub struct Source {
    pub step: Step,
    /// The wait states that must lie between the two.
    pub states: u16,
    /// The counter to wait on, if the hardware does not wait by itself.
    pub counter: Option<u8>,
}

#[derive(Clone, Default)]
pub struct Timing {
    pub issues: bool,
    pub holds: SmallVec<[(u8, u16); 2]>,
    pub latency: u32,
    pub counter: Option<u8>,
    /// One bit for each counter that must be down to zero first.
    pub drains: u8,
    pub sources: SmallVec<[Source; 4]>,
}

pub struct Model {
    pub timings: Vec<Timing>,
    /// The regions whose order a pipeline can set.
    pub areas: Vec<Area>,
    /// By unit, how many instructions may wait for it.
    pub queues: Vec<usize>,
    pub repeats: bool,
    /// The order that the scheduler finds without a pipeline.
    pub unguided: Vec<Step>,
    pub slots: usize,
}

impl Model {
    /// `unguided` is the frame, compiled with all its slots empty.
    pub fn new(target: &Target, frame: &Frame, unguided: &Compiled) -> Self {
        let function = &frame.function;
        let liveness = Liveness::new(function);
        let allocated = unguided.after(Phase::Allocation);
        let mut survives = SecondaryMap::<InstId, bool>::new();
        for id in allocated.blocks.keys().flat_map(|block| allocated.members(block)) {
            survives[id] = !allocated[id].is(Traits::META);
        }
        let is_copy = |id: InstId| function[id].class() == Class::Copy;
        let (mut path, mut areas) = (Vec::new(), Vec::new());
        let (blocks, mut ordinals) = (function.hot_blocks(), 0..);
        for &block in &blocks {
            let start = path.len();
            path.extend(function.code(block).filter(|(_, found)| !found.is_debug()).map(|(id, _)| id));
            let order = &function.blocks[block].order;
            let step = |end: usize| start + order[..end].iter().filter(|&&id| !function[id].is_debug()).count();
            for (region, ordinal) in dag::regions(target, function, block).into_iter().zip(&mut ordinals) {
                let span: Range<usize> = step(region.span.start)..step(region.span.end);
                areas.extend(Area::new(target, function, &liveness, &region, ordinal, span, |id| {
                    is_copy(id) && survives[id]
                }));
            }
        }
        let mut steps = SecondaryMap::<InstId, Option<Step>>::new();
        for (step, id) in (0..).zip(&path) {
            function.unbundled(id).iter().chain([id]).for_each(|&member| steps[member] = Some(step));
        }
        let counters = Counters::new(target);
        let vanishes = |id: InstId| is_copy(id) && !survives[id];
        let timing =
            |&id: &InstId| if vanishes(id) { Timing::default() } else { timing(target, function, &counters, id) };
        let mut timings: Vec<Timing> = path.iter().map(timing).collect();
        let distances = Distances::new(target, allocated);
        for (writer, reader) in bridged(sim::flow(target, function), vanishes) {
            let Some((step, reading)) = steps[writer].zip(steps[reader]) else { continue };
            let states = distances.as_ref().map_or(0, |distances| distances.between(writer, reader));
            let source = Source { step, states: states as u16, counter: timings[step as usize].counter };
            let sources = &mut timings[reading as usize].sources;
            if sources.iter().all(|known| known.step != step) {
                sources.push(source);
            }
        }
        let scheduled = unguided.after(Phase::Reentry);
        Self {
            timings,
            areas,
            queues: target.hardware.units.values().map(|unit| unit.queue.into()).collect(),
            repeats: unguided.estimate.is_loop,
            unguided: blocks.iter().flat_map(|&block| scheduled.code(block)).filter_map(|(id, _)| steps[id]).collect(),
            slots: frame.slots.len(),
        }
    }

    pub fn written_order(&self) -> Vec<Step> {
        (0..self.timings.len() as Step).collect()
    }
}

/// The flow of values, with what reads a vanishing copy reading that copy's source instead.
fn bridged(flow: Vec<(InstId, InstId)>, vanishes: impl Fn(InstId) -> bool) -> Vec<(InstId, InstId)> {
    let (into_copies, rest): (Vec<_>, Vec<_>) = flow.into_iter().partition(|&(_, reader)| vanishes(reader));
    let mut origins = SecondaryMap::<InstId, Option<InstId>>::new();
    for (writer, copy) in into_copies {
        origins[copy] = origins[writer].or(Some(writer));
    }
    rest.into_iter().map(|(writer, reader)| (origins[writer].unwrap_or(writer), reader)).collect()
}

fn timing(target: &Target, function: &Function, counters: &Counters, id: InstId) -> Timing {
    let instruction = &function[function.unbundled(&id)[0]];
    let cost = target.cost(&instruction.opcode);
    let share = |&(unit, cycles): &(usize, u32)| {
        (unit as u8, cycles.div_ceil(target.hardware.units[unit].count.get().into()) as u16)
    };
    let awaited = counters.awaited(instruction).into_iter().chain(waits::drained(target, function, instruction).iter());
    let drains = awaited.filter(|&(_, allowed)| allowed == 0).fold(0, |bits, (counter, _)| bits | 1 << counter);
    Timing {
        issues: cost.issues,
        holds: cost.holds.iter().map(share).collect(),
        latency: cost.latency,
        counter: counters.incremented(instruction).first().map(|&(counter, _)| counter as u8),
        drains,
        sources: SmallVec::new(),
    }
}
