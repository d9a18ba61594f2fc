//! Lower bounds that hold for every order of the same instructions.

use super::trace::{Action, Trace};
use crate::target::HardwareModel;

/// Longest-path sweeps in search of a slower recurrence. Whatever is found by then is a true bound.
const MOST_SWEEPS: usize = 64;

/// By unit, the cycles for which one iteration holds each of its copies.
pub fn unit_load(hardware: &HardwareModel, trace: &Trace) -> Vec<f64> {
    let mut load = vec![0.0; hardware.units.len()];
    for &(unit, cycles) in trace.steps.iter().flat_map(|step| &trace.cost(step).holds) {
        load[unit] += f64::from(cycles) / f64::from(hardware.units[unit].count.get());
    }
    load
}

/// The cycles that it takes to issue one iteration. Waits and nops belong to an order, and do not count.
pub fn issue_load(hardware: &HardwareModel, trace: &Trace, waves: u32) -> f64 {
    let work = trace.steps.iter().filter(|step| matches!(step.action, Action::Execute | Action::Barrier));
    if let Some(core) = &hardware.out_of_order {
        return work.map(|step| f64::from(trace.decoding(step).slots)).sum::<f64>() / f64::from(core.width());
    }
    let ports: Vec<_> = (0..hardware.units.len()).map(|unit| hardware.port(unit)).collect();
    let (mut by_port, mut all) = (vec![0.0; ports.len()], 0.0);
    for step in work {
        all += 1.0;
        if let Some(unit) = trace.cost(step).unit() {
            by_port[ports[unit]] += 1.0;
        }
    }
    by_port.into_iter().fold(all / f64::from(waves), f64::max)
}

/// The cycles per iteration of the slowest cycle of dependences or, without a loop, their longest chain.
pub fn recurrence(trace: &Trace) -> f64 {
    let mut slowest = Ratio { cycles: 0, iterations: 1 };
    let mut paths = Paths::new(trace);
    if !trace.repeats {
        paths.sweep(slowest);
        let ends = (0..).zip(&paths.length).map(|(step, length)| length + i128::from(trace.cost_at(step).latency));
        return ends.max().unwrap_or(0) as f64;
    }
    // Charge each iteration the best ratio so far. Paths then grow without end only around a
    // slower cycle, which sooner or later shows among their links.
    for _ in 0..MOST_SWEEPS {
        if !paths.sweep(slowest) {
            break;
        }
        if let Some(slower) = paths.slowest_cycle().filter(|found| found.exceeds(slowest)) {
            slowest = slower;
            paths = Paths::new(trace);
        }
    }
    slowest.cycles as f64 / slowest.iterations as f64
}

#[derive(Clone, Copy)]
struct Ratio {
    cycles: i128,
    iterations: i128,
}

impl Ratio {
    fn exceeds(self, other: Self) -> bool {
        self.cycles * other.iterations > other.cycles * self.iterations
    }
}

/// The longest known path to each step.
struct Paths<'a> {
    trace: &'a Trace,
    length: Vec<i128>,
    /// The step before it on that path, and the cycles and iterations between the two.
    link: Vec<Option<(u32, Ratio)>>,
}

impl<'a> Paths<'a> {
    fn new(trace: &'a Trace) -> Self {
        Self { trace, length: vec![0; trace.steps.len()], link: vec![None; trace.steps.len()] }
    }

    /// Says whether any path grew.
    fn sweep(&mut self, charge: Ratio) -> bool {
        let mut grew = false;
        for (position, step) in self.trace.steps.iter().enumerate() {
            for source in self.trace.sources(step) {
                let iterations = (source.back as usize).saturating_sub(position).div_ceil(self.length.len()) as i128;
                let cycles = i128::from(self.trace.cost_at(source.step).latency) + i128::from(source.delay);
                let weight = cycles * charge.iterations - iterations * charge.cycles;
                let length = self.length[source.step as usize] + weight;
                if length > self.length[position] {
                    self.length[position] = length;
                    self.link[position] = Some((source.step, Ratio { cycles, iterations }));
                    grew = true;
                }
            }
        }
        grew
    }

    fn slowest_cycle(&self) -> Option<Ratio> {
        let mut slowest: Option<Ratio> = None;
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
                slowest = slowest.filter(|best| best.exceeds(found)).or(Some(found));
            }
        }
        slowest
    }

    fn ratio_around(&self, start: usize) -> Ratio {
        let (mut ratio, mut at) = (Ratio { cycles: 0, iterations: 0 }, start);
        while let Some((before, link)) = self.link[at] {
            ratio.cycles += link.cycles;
            ratio.iterations += link.iterations;
            at = before as usize;
            if at == start {
                break;
            }
        }
        ratio
    }
}
