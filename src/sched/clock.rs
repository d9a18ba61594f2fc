//! The passing of cycles at one end of an order, as the compiler's model sees it.

use smallvec::{SmallVec, smallvec};

use super::End;
use super::costs::{Cost, Costs, Remaining};
use crate::hazard::Recognizer;
use crate::target::Queueing;

pub struct Clock<'a> {
    costs: &'a Costs<'a>,
    end: End,
    recognizer: Option<&'a mut Recognizer>,
    pub cycle: u32,
    /// Micro-ops in the present cycle.
    pub issued: u32,
    /// Whether anything that was blocked may have become free.
    pub has_moved: bool,
    /// A machine without a buffer idles until this cycle.
    pub earliest_ready: u32,
    /// The unit with the most work so far; absent while that is the issue port.
    pub critical_unit: Option<usize>,
    /// Whether that work outlasts the latency so far by a cycle.
    pub is_resource_limited: bool,
    /// How much latency still lies ahead of the nodes taken so far.
    pub outstanding: u32,
    has_reserved: bool,
    /// The longest path from this end to a node taken so far.
    reached: u32,
    issue_work: u64,
    unit_work: Vec<u64>,
    /// By reserved unit and instance: from the top, when it is free again; from the bottom, when it was last taken.
    reservations: Vec<SmallVec<[Option<u32>; 2]>>,
}

impl<'a> Clock<'a> {
    pub fn new(costs: &'a Costs<'a>, end: End, recognizer: Option<&'a mut Recognizer>) -> Self {
        let instances = |unit: &crate::target::Unit| match unit.queueing {
            Queueing::Reserved => smallvec![None; unit.count as usize],
            _ => SmallVec::new(),
        };
        Self {
            costs,
            end,
            recognizer,
            cycle: 0,
            issued: 0,
            has_moved: false,
            earliest_ready: u32::MAX,
            critical_unit: None,
            is_resource_limited: false,
            outstanding: 0,
            has_reserved: false,
            reached: 0,
            issue_work: 0,
            unit_work: vec![0; costs.model.units.len()],
            reservations: costs.model.units.iter().map(instances).collect(),
        }
    }

    /// Paths no longer than this cost nothing more.
    pub fn covered_latency(&self) -> u32 {
        self.reached.max(self.cycle)
    }

    /// Whether anything that was free at the last asking may be blocked now.
    pub fn has_tightened(&mut self) -> bool {
        std::mem::take(&mut self.has_reserved) || self.issued > 0 || self.recognizer.is_some()
    }

    pub fn blocks(&self, cost: &Cost<'_>) -> bool {
        let opens_group = if self.end == End::Top { cost.begins_group } else { cost.ends_group };
        self.issued > 0 && (opens_group || self.issued + cost.micro_ops > self.costs.model.issue_width)
            || cost.reserves && cost.units.iter().any(|&(unit, cycles)| self.free_at(unit, cycles).0 > self.cycle)
            || self.recognizer.as_ref().is_some_and(|recognizer| recognizer.blocks(cost.instruction))
    }

    /// The busiest resource, were this end to take all that remains; absent for the issue port.
    pub fn busiest_with(&self, remaining: &Remaining) -> (Option<usize>, u64) {
        let units = self.unit_work.iter().zip(&remaining.units).map(|(done, left)| done + left).enumerate();
        let issue = (None, self.issue_work + remaining.issue);
        units.fold(issue, |busiest, (unit, work)| if work > busiest.1 { (Some(unit), work) } else { busiest })
    }

    pub fn advance_to(&mut self, mut cycle: u32) {
        if self.costs.model.buffer == 0 && self.earliest_ready != u32::MAX {
            cycle = cycle.max(self.earliest_ready);
        }
        let elapsed = cycle.saturating_sub(self.cycle);
        self.issued = self.issued.saturating_sub(elapsed.saturating_mul(self.costs.model.issue_width));
        self.outstanding = self.outstanding.saturating_sub(elapsed);
        if let Some(recognizer) = &mut self.recognizer {
            (0..elapsed).for_each(|_| recognizer.advance());
        }
        self.cycle += elapsed;
        self.has_moved = true;
        self.weigh_resources();
    }

    pub fn tick(&mut self) {
        self.advance_to(self.cycle.saturating_add(1));
    }

    /// Issues a node whose operands are there at cycle `ready`.
    pub fn issue(&mut self, cost: &Cost<'_>, ready: u32, remaining: &mut Remaining) {
        if let Some(recognizer) = &mut self.recognizer {
            recognizer.issue(cost.instruction);
            self.has_moved = true;
        }
        self.count_work(cost, remaining);
        let waits = self.costs.model.buffer == 1 || self.costs.model.buffer > 1 && cost.in_order;
        let mut start = if waits { ready.max(self.cycle) } else { self.cycle };
        if cost.reserves {
            self.has_reserved = true;
            start = cost.units.iter().map(|&(unit, cycles)| self.free_at(unit, cycles).0).fold(start, u32::max);
            for &(unit, cycles) in cost.units {
                let (_, instance) = self.free_at(unit, cycles);
                if let Some(slot) = self.reservations[unit].get_mut(instance) {
                    *slot = Some(if self.end == End::Top { start.saturating_add(cycles) } else { start });
                }
            }
        }
        let (behind, ahead) = cost.paths(self.end);
        self.reached = self.reached.max(behind);
        self.outstanding = self.outstanding.max(ahead);
        if start > self.cycle {
            self.advance_to(start);
        }
        self.weigh_resources();
        self.issued += cost.micro_ops;
        if if self.end == End::Top { cost.ends_group } else { cost.begins_group } {
            self.tick();
        }
        while self.issued >= self.costs.model.issue_width.max(1) {
            self.tick();
        }
    }

    fn count_work(&mut self, cost: &Cost<'_>, remaining: &mut Remaining) {
        let work = self.costs.issue_work(cost.micro_ops);
        self.issue_work += work;
        remaining.issue -= work;
        if self.issue_work >= self.critical_work() + self.costs.work_in(1) {
            self.critical_unit = None;
        }
        for &(unit, cycles) in cost.units {
            let work = self.costs.unit_work(unit, cycles);
            self.unit_work[unit] += work;
            remaining.units[unit] -= work;
            if self.unit_work[unit] > self.critical_work() {
                self.critical_unit = Some(unit);
            }
        }
    }

    fn critical_work(&self) -> u64 {
        self.critical_unit.map_or(self.issue_work, |unit| self.unit_work[unit])
    }

    fn weigh_resources(&mut self) {
        self.is_resource_limited = self.critical_work() >= self.costs.work_in(self.covered_latency().saturating_add(1));
    }

    /// The first cycle at which an instance of a unit can be held for so many cycles, and which.
    fn free_at(&self, unit: usize, cycles: u32) -> (u32, usize) {
        let free = |slot: &Option<u32>| match (*slot, self.end) {
            (None, _) => self.cycle,
            (Some(free), End::Top) => free,
            (Some(taken), End::Bottom) => self.cycle.max(taken.saturating_add(cycles)),
        };
        self.reservations[unit].iter().map(free).zip(0..).min().unwrap_or((0, 0))
    }
}
