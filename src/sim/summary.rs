//! From the record of a run to an estimate.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::bounds;
use super::estimate::{Estimate, SimulationStop, Stall, StallCause, StalledInstruction, TimelineEntry, UnitUse};
use super::record::{IssueEvent, SimulationRecord, StallReason};
use super::trace::Trace;
use crate::program::{Function, InstId};
use crate::target::{Class, Target};

/// How many of the worst-stalled instructions an estimate lists.
const WORST: usize = 10;

pub struct EstimateBuilder<'a> {
    pub target: &'a Target,
    pub function: &'a Function,
    pub trace: &'a Trace,
    pub record: &'a SimulationRecord,
}

impl EstimateBuilder<'_> {
    pub fn estimate(&self, with_timeline: bool) -> Estimate {
        let Self { target, trace, record, .. } = *self;
        let hardware = &target.hardware;
        let waves = record.waves;
        let cycles = self.record.cycles(trace.steps.len());
        let load = bounds::unit_load(hardware, trace);
        // A run that found no period may come out a little under its bound.
        let share = |busy: f64| (busy / cycles).min(1.0);
        let matrix = trace.steps.iter().find(|step| self.function[step.instruction].class() == Class::Matrix);

        let working = hardware.units.keys().zip(&load).filter(|&(_, &busy)| busy > 0.0);
        let mut units: Vec<_> =
            working.map(|(name, &busy)| UnitUse { name: name.clone(), busy, share: share(busy) }).collect();
        units.sort_by(|first, second| second.busy.total_cmp(&first.busy));
        let issue = bounds::issue_load(hardware, trace, waves);
        let (binding_unit, resource_bound) = match units.first() {
            Some(busiest) if busiest.busy >= issue => (busiest.name.clone(), busiest.busy),
            _ => ("issue".to_owned(), issue),
        };
        Estimate {
            cycles,
            stop: record.stop,
            instructions: trace.steps.len(),
            resource_bound,
            binding_unit,
            recurrence_bound: bounds::recurrence(trace) / f64::from(waves),
            matrix_use: matrix.and_then(|step| trace.cost(step).unit()).map(|unit| share(load[unit])),
            units,
            issue_cycles: self.per_iteration(self.record.used_ticks()),
            stalls: self.stalls(),
            worst: self.worst(),
            timeline: if with_timeline { self.timeline() } else { Vec::new() },
            ..empty_estimate(self.target, self.function, trace, waves)
        }
    }

    fn per_iteration(&self, ticks: u64) -> f64 {
        self.record.per_iteration(ticks, self.trace.steps.len())
    }

    fn instruction(&self, step: u32) -> InstId {
        self.trace.steps[step as usize].instruction
    }

    fn stall(&self, reason: StallReason, cycles: f64) -> Stall {
        let name = |resource: u32| match reason.cause {
            StallCause::Counter => self.trace.counters.names()[resource as usize].clone(),
            _ => self.target.hardware.unit_name(resource as usize).to_owned(),
        };
        Stall { cause: reason.cause, resource: reason.resource.map(name), cycles }
    }

    fn stalls(&self) -> Vec<Stall> {
        let stalls =
            self.record.measured_stalls().map(|stall| (StallReason { step: None, ..stall.reason }, stall.ticks));
        ranked(stalls).into_iter().map(|(reason, ticks)| self.stall(reason, self.per_iteration(ticks))).collect()
    }

    fn worst(&self) -> Vec<StalledInstruction> {
        let stalls = self.record.measured_stalls().filter(|stall| stall.reason.cause != StallCause::Drain);
        let stalls = stalls.map(|stall| ((self.record.events[stall.event].step, stall.reason), stall.ticks));
        let opcode = |id: InstId| self.function[id].opcode.name.clone();
        let describe = |((step, reason), ticks): ((u32, StallReason), u64)| {
            let instruction = self.instruction(step);
            let waited_for = reason.step.map(|step| self.instruction(step));
            StalledInstruction {
                instruction,
                opcode: opcode(instruction),
                stall: self.stall(reason, self.per_iteration(ticks)),
                waited_for,
                waited_for_opcode: waited_for.map(opcode),
            }
        };
        ranked(stalls).into_iter().take(WORST).map(describe).collect()
    }

    /// The measured events up to the end of wave 0's first iteration.
    fn first_iteration(&self) -> &[IssueEvent] {
        let events = self.record.measured_events();
        let last_step = self.trace.steps.len() as u32 - 1;
        match events.iter().position(|event| event.wave == 0 && event.step == last_step) {
            Some(end) if self.trace.repeats => &events[..=end],
            _ => events,
        }
    }

    /// For each of the first measured events, the ticks and the reason of its longest stall.
    fn longest_stalls(&self, events: usize) -> Vec<Option<(u64, StallReason)>> {
        let mut longest = vec![None; events];
        for stall in self.record.measured_stalls().filter(|stall| stall.reason.cause != StallCause::Drain) {
            if let Some(known) = longest.get_mut(stall.event - self.record.window.start) {
                *known = Some((stall.ticks, stall.reason)).max(*known);
            }
        }
        longest
    }

    fn timeline(&self) -> Vec<TimelineEntry> {
        let events = self.first_iteration();
        let stalls = self.longest_stalls(events.len());
        let ticks_per_cycle = self.record.ticks_per_cycle;
        // The timeline starts early enough to show the stall before its first instruction.
        let stalled_from = events.iter().zip(&stalls).map(|(event, stall)| match stall {
            Some((ticks, _)) => event.issue.saturating_sub(ticks / u64::from(ticks_per_cycle)),
            None => event.issue,
        });
        let origin = stalled_from.min().expect("a run that takes time has an event");
        let entries = events.iter().zip(stalls).map(|(event, stall)| {
            let cost = self.trace.cost_at(event.step);
            let start = event.start - origin;
            TimelineEntry {
                instruction: self.instruction(event.step),
                wave: event.wave,
                unit: cost.unit().map(|unit| self.target.hardware.unit_name(unit).to_owned()),
                issue: event.issue - origin,
                start,
                release: start + u64::from(cost.interval().max(1)),
                end: start + cost.duration(),
                stall: stall.map(|(ticks, reason)| self.stall(reason, ticks as f64 / f64::from(ticks_per_cycle))),
                waited_for: stall.and_then(|(_, reason)| reason.step).map(|step| self.instruction(step)),
            }
        });
        entries.collect()
    }
}

/// The estimate for code that issues nothing: getting through it still takes a cycle.
pub fn empty_estimate(target: &Target, function: &Function, trace: &Trace, waves: u32) -> Estimate {
    Estimate {
        cycles: 1.0,
        clocks_per_cycle: target.hardware.clocks_per_cycle.get().into(),
        waves,
        is_loop: trace.repeats,
        stop: SimulationStop::End,
        blocks: trace.blocks.iter().map(|&block| function.blocks[block].number).collect(),
        instructions: 0,
        resource_bound: 1.0,
        binding_unit: "issue".to_owned(),
        recurrence_bound: 0.0,
        matrix_use: None,
        units: Vec::new(),
        issue_cycles: 1.0,
        stalls: Vec::new(),
        worst: Vec::new(),
        note: target.hardware.note.clone(),
        timeline: Vec::new(),
    }
}

/// The sum for each key, largest first.
fn ranked<Key: Ord>(amounts: impl Iterator<Item = (Key, u64)>) -> Vec<(Key, u64)> {
    let mut sums = BTreeMap::new();
    for (key, amount) in amounts {
        *sums.entry(key).or_insert(0) += amount;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|&(_, sum)| Reverse(sum));
    sums
}
