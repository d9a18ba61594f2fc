//! Lower bounds that hold for every order of the same instructions.

use super::in_flight::memory_queue;
use super::trace::{StepAction, Trace};
use crate::target::HardwareModel;

/// Longest-path sweeps in search of a slower recurrence. Whatever is found by then is a true bound.
const MOST_SWEEPS: usize = 64;

/// By unit, the cycles for which each of its copies is held while every SIMD that shares it does one iteration.
pub fn unit_load(hardware: &HardwareModel, trace: &Trace) -> Vec<f64> {
    let mut load = vec![0.0; hardware.units.len()];
    for &(unit, cycles) in trace.models().flat_map(|model| model.cost.holds.iter().chain(&model.bus)) {
        let share = f64::from(hardware.sharers(unit)) / f64::from(hardware.units[unit].count.get());
        load[unit] += f64::from(cycles) * share;
    }
    load
}

/// The same for the LDS's banks, where conflicts make them slower than the way to them.
pub fn bank_load(hardware: &HardwareModel, trace: &Trace) -> Option<f64> {
    let rate = hardware.bank_rate().filter(|_| trace.lds_conflicts > 1.0)?;
    let cycles: f64 =
        trace.models().filter(|model| model.uses_banks).map(|model| f64::from(model.cost.interval())).sum();
    Some(cycles * trace.lds_conflicts * f64::from(hardware.simds.get()) / f64::from(rate))
}

/// The cycles in which an iteration's bytes come back, with as many in flight as the limit and the queue allow.
pub fn in_flight_load(hardware: &HardwareModel, trace: &Trace) -> Option<f64> {
    let largest = trace.opcodes.iter().map(|model| model.cost.bytes).max()?;
    let queued = f64::from(memory_queue(hardware, trace.costs())? + 1) * f64::from(largest);
    let capacity = f64::from(hardware.memory.in_flight_bytes?.get()) + queued;
    let demand: f64 = trace.models().map(|model| f64::from(model.cost.bytes) * f64::from(model.cost.latency)).sum();
    Some(demand * f64::from(hardware.simds.get()) / capacity)
}

/// The cycles that it takes to issue one iteration. Waits and nops belong to an order, and do not count.
pub fn issue_load(hardware: &HardwareModel, trace: &Trace, waves: u32) -> f64 {
    let work = trace.steps.iter().filter(|step| !matches!(step.action, StepAction::Wait(_) | StepAction::Idle(_)));
    let work = work.map(|step| trace.model(step));
    if let Some(core) = &hardware.out_of_order {
        return work.map(|model| f64::from(model.decoding.slots)).sum::<f64>() / f64::from(core.width());
    }
    let ports: Vec<_> = (0..hardware.units.len()).map(|unit| hardware.port(unit)).collect();
    let mut by_port = vec![0.0; ports.len()];
    let mut all = 0.0;
    for model in work {
        all += f64::from(model.prefix + model.transfer);
        if let Some(unit) = model.cost.unit() {
            by_port[ports[unit]] += 1.0;
        }
    }
    // Each wave issues one instruction a cycle, and so does each port.
    by_port.into_iter().fold(all / f64::from(waves), f64::max)
}

/// The cycles per iteration of the slowest cycle of dependences or, without a loop, their longest chain.
pub fn recurrence(trace: &Trace) -> f64 {
    let mut slowest = CycleRatio { cycles: 0, iterations: 1 };
    let mut edges = dependences(trace);
    if trace.repeats {
        drop_dead_ends(&mut edges, trace.steps.len());
    }
    let mut paths = LongestPaths::new(&edges, trace.steps.len());
    if !trace.repeats {
        paths.sweep(slowest);
        let ends = (0..).zip(&paths.length).map(|(step, length)| length + i128::from(trace.cost_at(step).latency));
        return ends.max().expect("a trace that is simulated has a step") as f64;
    }
    // Charge each iteration the best ratio so far. Paths then grow without end only around a
    // slower cycle, which sooner or later shows among their links.
    for _ in 0..MOST_SWEEPS {
        if !paths.sweep(slowest) {
            break;
        }
        if let Some(slower) = paths.slowest_cycle().filter(|found| found.exceeds(slowest)) {
            slowest = slower;
            paths.restart();
        }
    }
    slowest.cycles as f64 / slowest.iterations as f64
}

/// The latency along a path of dependences, over the iterations that it spans.
#[derive(Clone, Copy)]
struct CycleRatio {
    cycles: i64,
    iterations: i64,
}

impl CycleRatio {
    /// The cycles that it has beyond the other's ratio, times the other's iterations.
    fn beyond(self, other: Self) -> i128 {
        i128::from(self.cycles) * i128::from(other.iterations) - i128::from(other.cycles) * i128::from(self.iterations)
    }

    fn exceeds(self, other: Self) -> bool {
        self.beyond(other) > 0
    }
}

/// From the step that makes a value to one that reads it.
struct Dependence {
    producer: u32,
    reader: u32,
    span: CycleRatio,
}

/// In the order of their readers.
fn dependences(trace: &Trace) -> Vec<Dependence> {
    let mut edges = Vec::with_capacity(2 * trace.steps.len());
    for (reader, step) in (0..).zip(&trace.steps) {
        for producer in trace.producers(step) {
            let iterations = producer.back.saturating_sub(reader).div_ceil(trace.steps.len() as u32).into();
            let cycles = i64::from(trace.cost_at(producer.step).latency) + i64::from(producer.delay);
            edges.push(Dependence { producer: producer.step, reader, span: CycleRatio { cycles, iterations } });
        }
    }
    edges
}

/// Most dependences lead to a store or a branch, and so lie on no cycle. Two passes find nearly all of those.
fn drop_dead_ends(edges: &mut Vec<Dependence>, steps: usize) {
    let mut readers = vec![0_u32; steps];
    edges.iter().for_each(|edge| readers[edge.producer as usize] += 1);
    edges.reverse();
    for _ in 0..2 {
        edges.retain(|edge| {
            let leads_on = readers[edge.reader as usize] > 0;
            readers[edge.producer as usize] -= u32::from(!leads_on);
            leads_on
        });
    }
    edges.reverse();
}

/// The longest known path to each step.
struct LongestPaths<'a> {
    edges: &'a [Dependence],
    length: Vec<i128>,
    /// The step before it on that path, and the cycles and iterations between the two.
    link: Vec<Option<(u32, CycleRatio)>>,
}

impl<'a> LongestPaths<'a> {
    fn new(edges: &'a [Dependence], steps: usize) -> Self {
        Self { edges, length: vec![0; steps], link: vec![None; steps] }
    }

    fn restart(&mut self) {
        self.length.fill(0);
        self.link.fill(None);
    }

    /// One round of Bellman-Ford, in which each iteration costs `charge`. Says whether any path grew.
    fn sweep(&mut self, charge: CycleRatio) -> bool {
        let mut grew = false;
        for &Dependence { producer, reader, span } in self.edges {
            let length = self.length[producer as usize] + span.beyond(charge);
            if length > self.length[reader as usize] {
                self.length[reader as usize] = length;
                self.link[reader as usize] = Some((producer, span));
                grew = true;
            }
        }
        grew
    }

    /// Each step has at most one link, so a walk along them that meets itself has found a cycle.
    fn slowest_cycle(&self) -> Option<CycleRatio> {
        let mut slowest: Option<CycleRatio> = None;
        let mut walked_from = vec![None; self.link.len()];
        for origin in 0..self.link.len() {
            let mut at = origin;
            while walked_from[at].is_none()
                && let Some((before, _)) = self.link[at]
            {
                walked_from[at] = Some(origin);
                at = before as usize;
            }
            if walked_from[at] == Some(origin) {
                let found = self.ratio_around(at);
                if slowest.is_none_or(|best| !best.exceeds(found)) {
                    slowest = Some(found);
                }
            }
        }
        slowest
    }

    fn ratio_around(&self, start: usize) -> CycleRatio {
        let mut ratio = CycleRatio { cycles: 0, iterations: 0 };
        let mut at = start;
        loop {
            let (before, link) = self.link[at].expect("a step on a cycle has a link");
            ratio.cycles += link.cycles;
            ratio.iterations += link.iterations;
            at = before as usize;
            if at == start {
                return ratio;
            }
        }
    }
}
