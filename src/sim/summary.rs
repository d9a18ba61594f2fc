//! From the record of a run to an estimate.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::bounds;
use super::estimate::{
    Estimate, SimulationStop, Stall, StallCause, StalledInstruction, TimelineEntry, UnitUse, WavePlace,
};
use super::record::{IssueEvent, Issuer, SimulationRecord, StallEvent, StallReason};
use super::trace::{StepAction, Trace, TraceStep};
use super::workgroup::Workgroups;
use crate::program::{Function, InstId};
use crate::target::{Class, Target};

/// How many of the worst-stalled instructions an estimate lists.
const WORST: usize = 10;

/// The mean time that a wave spends on one instruction.
#[derive(Clone, Debug)]
pub struct InstructionTime {
    pub instruction: InstId,
    /// In cycles, from the issue before it to its own. As in a thread trace, a wait, a nop and a barrier issue when
    /// they end.
    pub cycles: f64,
    /// The greatest cause of the time that it loses.
    pub stall: Option<Stall>,
}

/// A stall's reason, with no more of the wave that it waited for than whether that is another one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct StallSite {
    step: u32,
    cause: StallCause,
    resource: Option<u32>,
    awaited_step: Option<u32>,
    is_other_wave: bool,
}

impl StallSite {
    fn of(stall: &StallEvent) -> Self {
        let StallReason { cause, resource, by } = stall.reason;
        let is_other_wave = by.is_some_and(|by| by.wave != stall.of.wave);
        Self { step: stall.of.step, cause, resource, awaited_step: by.map(|by| by.step), is_other_wave }
    }
}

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

        let shared_limits = [
            ("banks", bounds::bank_load(hardware, trace)),
            ("bytes in flight", bounds::in_flight_load(hardware, trace)),
        ];
        let shared_limits = shared_limits.into_iter().filter_map(|(name, busy)| Some((name, busy?)));
        let loads = hardware.units.keys().map(String::as_str).zip(load.iter().copied()).chain(shared_limits);
        let working = loads.filter(|&(_, busy)| busy > 0.0);
        let mut units: Vec<_> =
            working.map(|(name, busy)| UnitUse { name: name.to_owned(), busy, share: share(busy) }).collect();
        let sites = self.sites();
        units.sort_by(|first, second| second.busy.total_cmp(&first.busy));
        let issue = bounds::issue_load(hardware, trace, waves);
        let (binding_unit, resource_bound) = match units.first() {
            Some(busiest) if busiest.busy >= issue => (busiest.name.clone(), busiest.busy),
            _ => ("issue".to_owned(), issue),
        };
        Estimate {
            cycles,
            is_ping_pong: hardware.out_of_order.is_none()
                && Workgroups::simulated(target, self.function, trace, waves).is_staggered,
            stop: record.stop,
            instructions: trace.steps.len(),
            resource_bound,
            binding_unit,
            recurrence_bound: bounds::recurrence(trace) / f64::from(waves),
            matrix_use: matrix.and_then(|step| trace.cost(step).unit()).map(|unit| share(load[unit])),
            units,
            issue_cycles: self.per_iteration(self.record.used_ticks()),
            stalls: self.stalls(&sites),
            worst: self.worst(&sites),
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

    fn stall(&self, cause: StallCause, resource: Option<u32>, cycles: f64) -> Stall {
        let hardware = &self.target.hardware;
        let name = |resource: u32| match cause {
            StallCause::Counter => self.trace.counters.names()[resource as usize].clone(),
            StallCause::Distance => hardware.distances.get_index(resource as usize).expect("a target's own").0.clone(),
            _ => hardware.unit_name(resource as usize).to_owned(),
        };
        Stall { cause, resource: resource.map(name), cycles }
    }

    fn place(&self, wave: u32) -> WavePlace {
        WavePlace { simd: wave % self.record.simds, wave: wave / self.record.simds }
    }

    /// The ticks lost at each site, most first.
    fn sites(&self) -> Vec<(StallSite, u64)> {
        ranked(self.record.measured_stalls().iter().map(|stall| (StallSite::of(stall), stall.ticks)))
    }

    fn stalls(&self, sites: &[(StallSite, u64)]) -> Vec<Stall> {
        let causes = ranked(sites.iter().map(|&(site, ticks)| ((site.cause, site.resource), ticks)));
        causes
            .into_iter()
            .map(|((cause, resource), ticks)| self.stall(cause, resource, self.per_iteration(ticks)))
            .collect()
    }

    fn worst(&self, sites: &[(StallSite, u64)]) -> Vec<StalledInstruction> {
        let opcode = |id: InstId| self.function[id].opcode.name.clone();
        let describe = |&(site, ticks): &(StallSite, u64)| {
            let instruction = self.instruction(site.step);
            let waited_for = site.awaited_step.map(|step| self.instruction(step));
            StalledInstruction {
                instruction,
                opcode: opcode(instruction),
                stall: self.stall(site.cause, site.resource, self.per_iteration(ticks)),
                waited_for,
                waited_for_opcode: waited_for.map(opcode),
                waited_for_wave: site.is_other_wave.then(|| self.costliest_wave(site)),
            }
        };
        sites.iter().filter(|(site, _)| site.cause != StallCause::Drain).take(WORST).map(describe).collect()
    }

    /// Of the waves that were waited for at a site.
    fn costliest_wave(&self, site: StallSite) -> WavePlace {
        let stalls = self.record.measured_stalls().iter();
        let here = stalls.filter(|stall| stall.of.step == site.step && StallSite::of(stall) == site);
        let waves = ranked(here.filter_map(|stall| Some((stall.reason.by?.wave, stall.ticks))));
        self.place(waves.first().expect("the site is that of a stall on another wave").0)
    }

    pub fn instruction_times(&self) -> Vec<InstructionTime> {
        let Self { trace, record, .. } = *self;
        let time = |step: &TraceStep| InstructionTime { instruction: step.instruction, cycles: 0.0, stall: None };
        let mut times: Vec<InstructionTime> = trace.steps.iter().map(time).collect();
        let stalls = record.measured_stalls().iter().filter(|stall| stall.reason.cause != StallCause::Drain);
        let by_cause = stalls.map(|stall| ((stall.of.step, stall.reason.cause, stall.reason.resource), stall.ticks));
        for ((step, cause, resource), ticks) in ranked(by_cause) {
            let cycles = self.per_iteration(ticks) * f64::from(record.waves);
            let time = &mut times[step as usize];
            time.cycles += cycles;
            time.stall.get_or_insert_with(|| self.stall(cause, resource, cycles));
        }
        for (position, step) in trace.steps.iter().enumerate() {
            let model = trace.model(step);
            let (mut before_issue, mut after_issue) = match step.action {
                StepAction::Idle(_) => (0, 0),
                StepAction::Wait(_) | StepAction::Barrier => (model.transfer, 0),
                StepAction::Execute | StepAction::SetPriority(_) => (0, model.transfer),
            };
            // An instruction issues with its prefix unless it has to wait after that.
            if times[position].stall.is_some() {
                before_issue += model.prefix;
            } else {
                after_issue += model.prefix;
            }
            times[position].cycles += f64::from(before_issue);
            times[(position + 1) % trace.steps.len()].cycles += f64::from(after_issue);
        }
        times
    }

    /// The measured events up to the end of wave 0's first iteration.
    fn first_iteration(&self) -> &[IssueEvent] {
        let (_, events) = self.record.measured_events();
        let last_step = self.trace.steps.len() as u32 - 1;
        match events.iter().position(|event| event.by == Issuer { step: last_step, wave: 0 }) {
            Some(end) if self.trace.repeats => &events[..=end],
            _ => events,
        }
    }

    /// For each of the first measured events, the ticks and the reason of its longest stall.
    fn longest_stalls(&self, events: usize) -> Vec<Option<(u64, StallReason)>> {
        let mut longest = vec![None; events];
        let (first, _) = self.record.measured_events();
        for stall in self.record.measured_stalls().iter().filter(|stall| stall.reason.cause != StallCause::Drain) {
            let position = stall.event.and_then(|event| (event as usize).checked_sub(first));
            if let Some(known) = position.and_then(|position| longest.get_mut(position)) {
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
            let cost = self.trace.cost_at(event.by.step);
            let start = event.start - origin;
            let awaited = stall.and_then(|(_, reason)| reason.by);
            TimelineEntry {
                instruction: self.instruction(event.by.step),
                wave: self.place(event.by.wave).wave,
                unit: cost.unit().map(|unit| self.target.hardware.unit_name(unit).to_owned()),
                issue: event.issue - origin,
                start,
                release: start + u64::from(cost.interval().max(1)),
                end: start + cost.duration(),
                stall: stall.map(|(ticks, reason)| {
                    self.stall(reason.cause, reason.resource, ticks as f64 / f64::from(ticks_per_cycle))
                }),
                waited_for: awaited.map(|by| self.instruction(by.step)),
                waited_for_wave: awaited.filter(|by| by.wave != event.by.wave).map(|by| self.place(by.wave)),
            }
        });
        let mut entries: Vec<TimelineEntry> = entries.collect();
        // A prefix issues before what other waves issued meanwhile.
        entries.sort_by_key(|entry| entry.issue);
        entries
    }
}

/// The estimate for code that issues nothing: getting through it still takes a cycle.
pub fn empty_estimate(target: &Target, function: &Function, trace: &Trace, waves: u32) -> Estimate {
    let clocks_per_cycle = u32::from(target.hardware.clocks_per_cycle.get());
    Estimate {
        cycles: 1.0,
        clocks_per_cycle,
        waves,
        simds: if target.hardware.out_of_order.is_some() { 1 } else { target.hardware.simds.get().into() },
        is_ping_pong: false,
        memory_latency: trace.memory_latency().map(|cycles| cycles.saturating_mul(clocks_per_cycle)),
        lds_conflicts: trace.opcodes.iter().any(|model| model.uses_banks).then_some(trace.lds_conflicts),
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
fn ranked<Key: Copy + Ord + Hash>(amounts: impl Iterator<Item = (Key, u64)>) -> Vec<(Key, u64)> {
    let mut sums = FxHashMap::default();
    for (key, amount) in amounts {
        *sums.entry(key).or_insert(0) += amount;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_unstable_by_key(|&(key, sum)| (Reverse(sum), key));
    sums
}
