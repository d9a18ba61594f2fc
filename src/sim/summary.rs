//! From the record of a run to an estimate.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::record::{Blame, Record};
use super::trace::Trace;
use super::{Estimate, Stall, StallCause, StalledInstruction, TimelineEntry, UnitUse, bounds};
use crate::program::{Function, InstId};
use crate::target::{Class, Target};

/// How many of the worst-stalled instructions an estimate lists.
const WORST: usize = 10;

pub struct Summary<'a> {
    pub target: &'a Target,
    pub function: &'a Function,
    pub trace: &'a Trace,
    pub record: &'a Record,
}

impl Summary<'_> {
    pub fn estimate(&self, with_timeline: bool) -> Estimate {
        let (hardware, trace, waves) = (&self.target.hardware, self.trace, self.record.waves);
        let cycles = self.record.cycles(trace.steps.len());
        let load = bounds::unit_load(hardware, trace);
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
            ..of_nothing(self.target, self.function, trace, waves)
        }
    }

    fn per_iteration(&self, ticks: u64) -> f64 {
        self.record.per_iteration(ticks, self.trace.steps.len())
    }

    fn instruction(&self, step: u32) -> InstId {
        self.trace.steps[step as usize].instruction
    }

    fn stall(&self, blame: Blame, cycles: f64) -> Stall {
        let name = |resource: u32| match blame.cause {
            StallCause::Counter => self.trace.counters.names()[resource as usize].clone(),
            _ => self.target.hardware.unit_name(resource as usize).to_owned(),
        };
        Stall { cause: blame.cause, resource: blame.resource.map(name), cycles }
    }

    fn stalls(&self) -> Vec<Stall> {
        let losses = self.record.measured_losses().map(|loss| (Blame { step: None, ..loss.blame }, loss.ticks));
        ranked(losses).into_iter().map(|(blame, ticks)| self.stall(blame, self.per_iteration(ticks))).collect()
    }

    fn worst(&self) -> Vec<StalledInstruction> {
        let losses = self.record.measured_losses().filter(|loss| loss.blame.cause != StallCause::Drain);
        let losses = losses.map(|loss| ((self.record.events[loss.event].step, loss.blame), loss.ticks));
        let opcode = |id: InstId| self.function[id].opcode.name.clone();
        let describe = |((step, blame), ticks): ((u32, Blame), u64)| {
            let (instruction, waited_for) = (self.instruction(step), blame.step.map(|step| self.instruction(step)));
            StalledInstruction {
                instruction,
                opcode: opcode(instruction),
                stall: self.stall(blame, self.per_iteration(ticks)),
                waited_for,
                waited_for_opcode: waited_for.map(opcode),
            }
        };
        ranked(losses).into_iter().take(WORST).map(describe).collect()
    }

    fn timeline(&self) -> Vec<TimelineEntry> {
        let (record, last_step) = (self.record, self.trace.steps.len() as u32 - 1);
        let mut events = record.measured_events();
        let first_end = events.iter().position(|event| event.wave == 0 && event.step == last_step);
        if let Some(end) = first_end.filter(|_| self.trace.repeats) {
            events = &events[..=end];
        }
        let lost = |ticks: u64| ticks as f64 / f64::from(record.ticks_per_cycle);
        let mut stalls = vec![None; events.len()];
        for loss in record.measured_losses().filter(|loss| loss.blame.cause != StallCause::Drain) {
            if let Some(stall) = stalls.get_mut(loss.event - record.window.start) {
                *stall = Some((loss.ticks, loss.blame)).max(*stall);
            }
        }
        let stalled_from = events.iter().zip(&stalls).map(|(event, stall)| match stall {
            Some((ticks, _)) => event.issue.saturating_sub(ticks / u64::from(record.ticks_per_cycle)),
            None => event.issue,
        });
        let origin = stalled_from.min().unwrap_or(0);
        let entries = events.iter().zip(stalls).map(|(event, stall)| {
            let (cost, start) = (self.trace.cost_at(event.step), event.start - origin);
            TimelineEntry {
                instruction: self.instruction(event.step),
                wave: event.wave,
                unit: cost.unit().map(|unit| self.target.hardware.unit_name(unit).to_owned()),
                issue: event.issue - origin,
                start,
                release: start + u64::from(cost.interval().max(1)),
                end: start + self.trace.duration(event.step),
                stall: stall.map(|(ticks, blame)| self.stall(blame, lost(ticks))),
                waited_for: stall.and_then(|(_, blame)| blame.step).map(|step| self.instruction(step)),
            }
        });
        entries.collect()
    }
}

/// The estimate for code that issues nothing: getting through it still takes a cycle.
pub fn of_nothing(target: &Target, function: &Function, trace: &Trace, waves: u32) -> Estimate {
    Estimate {
        cycles: 1.0,
        clocks_per_cycle: target.hardware.clocks_per_cycle.get().into(),
        waves,
        is_loop: trace.repeats,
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
