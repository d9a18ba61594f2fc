//! Lower bounds on the length of any order that begins with a given prefix.

use std::collections::BinaryHeap;

use super::machine::{CostedNode, PrefixState, RegionMachine, contains, members};

pub struct LowerBounds<'a> {
    machine: &'a RegionMachine,
    /// By node, the least that the region lasts from its start on.
    pub heights: Vec<u64>,
    /// By node, the later ones that it delays, and by how much at least from its start.
    delays: Vec<Vec<(usize, u64)>>,
    /// By unit, the nodes that hold it, and for how long.
    demands: Vec<Vec<(usize, u64)>>,
}

/// A job in the one-machine problem with release times and tails.
struct UnitJob {
    release: u64,
    work: u64,
    /// The least that the region lasts after it.
    tail: u64,
}

impl<'a> LowerBounds<'a> {
    pub fn new(machine: &'a RegionMachine) -> Self {
        let nodes = &machine.nodes;
        let mut heights: Vec<u64> = nodes.iter().map(|node| node.cost.duration()).collect();
        let mut delays = vec![Vec::new(); nodes.len()];
        let mut demands = vec![Vec::new(); machine.units.unit_count()];
        // From the bottom, so that a node's height is final before its predecessors read it.
        for (later, node) in nodes.iter().enumerate().rev() {
            for earlier in members(node.predecessors) {
                if let Some(delay) = least_delay(machine, earlier, node) {
                    heights[earlier] = heights[earlier].max(delay + heights[later]);
                    delays[earlier].push((later, delay));
                }
            }
            if node.cost.issues {
                demands[machine.issue_slots()].push((later, 1));
                for &(unit, cycles) in &node.cost.holds {
                    demands[unit].push((later, cycles.into()));
                }
            }
        }
        Self { machine, heights, delays, demands }
    }

    /// The longest chain of dependences that is left or, if more, what the work left for one unit takes.
    pub fn of(&self, state: &PrefixState) -> u64 {
        let remaining = self.machine.remaining(state);
        let next_issue = state.now.max(state.units.free_at(self.machine.issue_slots()));
        let mut earliest_issue = state.operands_ready.clone();
        let mut bound = state.end;
        for node in members(remaining) {
            let cost = &self.machine.nodes[node].cost;
            if cost.issues {
                earliest_issue[node] = earliest_issue[node].max(next_issue);
            }
            let start = state.units.start_cycle(&cost.holds, earliest_issue[node]);
            bound = bound.max(start + self.heights[node]);
            for &(later, delay) in &self.delays[node] {
                earliest_issue[later] = earliest_issue[later].max(start + delay);
            }
        }
        for (unit, demands) in self.demands.iter().enumerate() {
            // Several copies are no faster than one that is so many times as fast.
            let speed = u64::from(state.units.shape(unit).copies);
            let free = state.units.free_at(unit);
            let jobs = demands.iter().filter(|&&(node, _)| contains(remaining, node)).map(|&(node, work)| UnitJob {
                release: earliest_issue[node].max(free) * speed,
                work,
                tail: (self.heights[node] - work) * speed,
            });
            bound = bound.max(preemptive_length(jobs.collect()).div_ceil(speed));
        }
        bound
    }
}

/// The least time from the start of `earlier` to the issue of a successor, if it is bound to come later at all.
fn least_delay(machine: &RegionMachine, earlier: usize, later: &CostedNode) -> Option<u64> {
    let cost = &machine.nodes[earlier].cost;
    // A node that waits in a queue may start after one that was issued later.
    let starts_at_issue = cost.issues && cost.holds.iter().all(|&(unit, _)| machine.units.shape(unit).queue == 0);
    let is_single_issue = machine.units.shape(machine.issue_slots()).copies == 1;
    let by_order = (starts_at_issue && later.cost.issues).then_some(u64::from(is_single_issue));
    let by_result = contains(later.producers, earlier).then_some(u64::from(cost.latency));
    by_order.max(by_result)
}

/// The least length if the unit could interrupt a job at any time. By Jackson's rule, it then always runs the
/// released job with the longest tail.
fn preemptive_length(mut jobs: Vec<UnitJob>) -> u64 {
    jobs.sort_unstable_by_key(|job| job.release);
    let mut released = BinaryHeap::new();
    let mut length = 0;
    for (position, job) in jobs.iter().enumerate() {
        released.push((job.tail, job.work));
        let mut now = job.release;
        let next_release = jobs.get(position + 1).map_or(u64::MAX, |next| next.release);
        while now < next_release
            && let Some((tail, work)) = released.pop()
        {
            let done = work.min(next_release - now);
            now += done;
            if done < work {
                released.push((tail, work - done));
            } else {
                length = length.max(now + tail);
            }
        }
    }
    length
}
