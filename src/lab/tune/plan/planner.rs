//! The search for an order: list schedules with random priorities, then simulated annealing.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::class_scheduler::ClassScheduler;
use super::clock::PlanClock;
use super::model::{OrderPlan, PlanLimits, PlanModel};
use super::moves::{self, log_uniform};
use super::penalty::penalty;
use super::region::{CLASS_COUNT, GroupClass};
use super::timing::PathIndex;

/// The most registers that a list schedule leaves unused, for a start that annealing can add to.
const MOST_SPARE_REGISTERS: usize = 64;

pub struct Planner<'a> {
    model: &'a PlanModel,
    clock: PlanClock<'a>,
    /// For each run with slow memory, with the most cycles there.
    slow_clocks: Vec<(PlanClock<'a>, u64)>,
    /// By region.
    schedulers: Vec<ClassScheduler<'a>>,
    random: &'a mut ChaCha8Rng,
    /// How many its clock has timed.
    pub timed_orders: u64,
}

/// How a list schedule ranks a candidate. The fields count in this order, and the least wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ListPriority {
    /// It lies too far below the first candidate, or would take a register too many.
    is_held_back: bool,
    issue_cycle: u64,
    /// How far it lies below the first candidate in the written order, less its class's head start.
    distance: i64,
}

impl<'a> Planner<'a> {
    pub fn new(model: &'a PlanModel, random: &'a mut ChaCha8Rng) -> Self {
        assert!(!model.regions.is_empty(), "there is something to plan");
        let schedulers = model.regions.iter().map(ClassScheduler::new).collect();
        let slow_clocks =
            model.slow_runs.iter().map(|slow| (PlanClock::new(model, slow.delay), slow.most_cycles)).collect();
        Self { model, clock: PlanClock::new(model, 0), slow_clocks, schedulers, random, timed_orders: 0 }
    }

    /// The best of the written order, the scheduler's own, and so many list schedules.
    pub fn begin(&mut self, limits: PlanLimits, list_schedules: u64) -> OrderPlan {
        let written = self.plan_like(&self.model.written_order(), limits);
        let unguided = self.plan_like(&self.model.unguided, limits);
        let mut best = if unguided.cost() < written.cost() { unguided } else { written };
        for _ in 0..list_schedules {
            let region = self.random_region();
            let order = self.list_schedule(&best, region);
            let plan = self.assess(order, limits);
            if plan.cost() < best.cost() {
                best = plan;
            }
        }
        best
    }

    /// The plan whose classes come as they do in `example`.
    fn plan_like(&mut self, example: &[PathIndex], limits: PlanLimits) -> OrderPlan {
        let mut order = self.model.written_order();
        for (region, scheduler) in self.model.regions.iter().zip(&mut self.schedulers) {
            let mut classes: Vec<GroupClass> = region.classes(example).collect();
            // The scheduler may have moved an instruction to another region; a spare class does no harm.
            classes.extend(region.classes(&order));
            order[region.span.clone()].copy_from_slice(scheduler.follow(&classes));
        }
        self.assess(order, limits)
    }

    /// Orders one region anew, always with the class that can issue soonest. Each class gets a random
    /// head start over the written order, which breaks ties and bounds how far it may run ahead.
    fn list_schedule(&mut self, plan: &OrderPlan, region: usize) -> Vec<PathIndex> {
        let scheduler = &mut self.schedulers[region];
        let region = &self.model.regions[region];
        let size = region.span.len();
        let head_starts: [i64; CLASS_COUNT] = std::array::from_fn(|_| match self.random.random_range(0..3) {
            0 => 0,
            1 => log_uniform(self.random, size) as i64,
            _ => self.random.random_range(size..2 * size) as i64,
        });
        let window = self.random.random_range(0..2 * size) as i64 * 2;
        let register_limit = plan.limits.registers - log_uniform(self.random, MOST_SPARE_REGISTERS) as i32 + 1;

        self.clock.warm_up(&plan.order);
        self.clock.issue_all(&plan.order[..region.span.start]);
        let mut pressure = region.live_values.at_top();
        scheduler.restart();
        while let Some(first) = scheduler.candidates().map(|(_, index)| index).min() {
            let priority = |&(class, index): &(GroupClass, PathIndex)| {
                let distance = i64::from(index - first) - head_starts[usize::from(class)];
                let growth = pressure.growth(region.position(index));
                let exceeds_limit = growth > 0 && pressure.live + growth > register_limit;
                ListPriority {
                    // The first is never held back, so that the written order is always a way on.
                    is_held_back: index != first && (distance > window || exceeds_limit),
                    issue_cycle: self.clock.next_issue(&self.model.instructions[index as usize]).cycle,
                    distance,
                }
            };
            let (class, _) = scheduler.candidates().min_by_key(priority).expect("`first` is a candidate");
            let placed = scheduler.take(class);
            self.clock.issue_all(placed);
            for &index in placed {
                pressure.advance(region.position(index));
            }
        }
        let mut order = plan.order.clone();
        order[region.span.clone()].copy_from_slice(scheduler.finish());
        order
    }

    /// Tries so many moves while the temperature, in cycles, goes from `first` to `last`.
    /// Returns the best plan on the way, and leaves the last one in `plan`.
    pub fn anneal(&mut self, plan: &mut OrderPlan, moves: u64, [first, last]: [f64; 2]) -> OrderPlan {
        let mut best = plan.clone();
        // The same as the plan's order between moves, so that a move copies only its region.
        let mut order = plan.order.clone();
        let mut classes = Vec::new();
        for done in 0..moves {
            let chosen = self.random_region();
            let region = &self.model.regions[chosen];
            let span = || region.span.clone();
            classes.clear();
            classes.extend(region.classes(&plan.order[span()]));
            moves::change(&mut classes, self.random);
            let changed = self.schedulers[chosen].follow(&classes);
            if changed == &plan.order[span()] {
                continue;
            }
            order[span()].copy_from_slice(changed);

            // The Metropolis rule, with the tolerated loss drawn first: most moves then fail on their cycles
            // alone, and need no penalty.
            let temperature = first + (last - first) * done as f64 / moves as f64;
            let tolerated = -temperature * (1.0 - self.random.random::<f64>()).ln();
            let cycles = self.clock.cycles(&order);
            self.timed_orders += 1;
            let most_penalty = tolerated + (plan.cycles + plan.overrun) as f64 - cycles as f64 + plan.penalties[chosen];
            if most_penalty >= 0.0
                && let penalty = penalty(region, &order, plan.limits)
                && penalty <= most_penalty
                && let overrun = self.overrun(&order, plan.limits)
                && penalty + overrun as f64 <= most_penalty
            {
                plan.order[span()].copy_from_slice(&order[span()]);
                plan.cycles = cycles;
                plan.overrun = overrun;
                plan.penalties[chosen] = penalty;
                if plan.cost() < best.cost() {
                    best.clone_from(plan);
                }
            } else {
                order[span()].copy_from_slice(&plan.order[span()]);
            }
        }
        best
    }

    /// The same order under other limits.
    pub fn limited(&mut self, plan: &OrderPlan, limits: PlanLimits) -> OrderPlan {
        self.assess(plan.order.clone(), limits)
    }

    fn assess(&mut self, order: Vec<PathIndex>, limits: PlanLimits) -> OrderPlan {
        let penalties = self.model.regions.iter().map(|region| penalty(region, &order, limits)).collect();
        self.timed_orders += 1;
        OrderPlan { cycles: self.clock.cycles(&order), overrun: self.overrun(&order, limits), order, limits, penalties }
    }

    fn overrun(&mut self, order: &[PathIndex], limits: PlanLimits) -> u64 {
        let overrun = |(clock, most_cycles): &mut (PlanClock, u64)| {
            (clock.cycles(order) + limits.latency_margin).saturating_sub(*most_cycles)
        };
        self.slow_clocks.iter_mut().map(overrun).sum()
    }

    /// Each is as likely as it is long.
    fn random_region(&mut self) -> usize {
        let sizes = self.model.regions.iter().map(|region| region.span.len());
        let mut drawn = self.random.random_range(0..sizes.clone().sum::<usize>());
        for (region, size) in sizes.enumerate() {
            if drawn < size {
                return region;
            }
            drawn -= size;
        }
        unreachable!("the number drawn is below the sum of the sizes")
    }
}
