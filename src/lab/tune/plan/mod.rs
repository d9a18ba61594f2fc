//! Works out good orders under the `hardware` timing, among those that a pipeline can ask for.
//!
//! List schedules with many priorities give a start, and annealing improves it.

mod area;
mod clock;
mod model;
mod moves;
mod values;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use self::area::{Area, CLASSES, Class, Filler, class_of};
use self::clock::Clock;
pub use self::model::Model;
use self::model::Step;
pub use self::moves::some_length;
use super::choice::{Group, Pipeline};
use crate::dag;
use crate::iglp::Mask;
use crate::program::Function;
use crate::target::Target;

/// The cycles that a plan would give for one group less, and for one less that repeats no pattern.
const GROUP_PRICE: f64 = 0.02;
const IRREGULAR_PRICE: f64 = 0.08;
const LONGEST_PATTERN: usize = 8;
/// The same for a register above the limit, at the peak and on average.
const PEAK_PRICE: f64 = 2.0;
const MEAN_PRICE: f64 = 8.0;
/// The size of a last group that takes any class. An instruction that misses its place would otherwise
/// be put in a hole far above, and drag all that it depends on along.
const STRAGGLERS: u32 = 16;

/// An order of the whole hot path.
#[derive(Clone, Debug)]
pub struct Plan {
    order: Vec<Step>,
    /// The vector registers that it may keep live.
    limit: i32,
    /// By area, the price of its registers and groups.
    prices: Vec<f64>,
    pub cycles: u32,
}

impl Plan {
    pub fn cost(&self) -> f64 {
        f64::from(self.cycles) + self.prices.iter().sum::<f64>()
    }
}

pub struct Planner<'a> {
    model: &'a Model,
    clock: Clock<'a>,
    fillers: Vec<Filler<'a>>,
    random: &'a mut ChaCha8Rng,
}

impl<'a> Planner<'a> {
    /// The model must have an area.
    pub fn new(model: &'a Model, random: &'a mut ChaCha8Rng) -> Self {
        Self { model, clock: Clock::new(model), fillers: model.areas.iter().map(Filler::new).collect(), random }
    }

    /// The best of the written order, the scheduler's own, and some list schedules.
    pub fn begin(&mut self, limit: i32, tries: u64) -> Plan {
        let [written, unguided] = [&self.model.written_order(), &self.model.unguided].map(|like| {
            let mut order = self.model.written_order();
            for (area, filler) in self.model.areas.iter().zip(&mut self.fillers) {
                let mut classes: Vec<Class> = area.classes(like).collect();
                // The scheduler may have moved an instruction to another region; a spare class does no harm.
                classes.extend(area.classes(&order));
                order[area.span.clone()].copy_from_slice(filler.follow(&classes));
            }
            self.assess(order, limit)
        });
        let mut best = if unguided.cost() < written.cost() { unguided } else { written };
        for _ in 0..tries {
            let area = self.some_area();
            let order = self.list_schedule(&best, area);
            let plan = self.assess(order, limit);
            if plan.cost() < best.cost() {
                best = plan;
            }
        }
        best
    }

    /// Takes one area again, always with the class that can issue soonest. Each class gets a random
    /// head start over the written order, which breaks ties and bounds how far it may run ahead.
    fn list_schedule(&mut self, plan: &Plan, index: usize) -> Vec<Step> {
        let (area, filler, random) = (&self.model.areas[index], &mut self.fillers[index], &mut *self.random);
        let size = area.span.len();
        let leads: [i64; CLASSES.len()] = std::array::from_fn(|_| match random.random_range(0..3) {
            0 => 0,
            1 => some_length(random, size) as i64,
            _ => random.random_range(size..2 * size) as i64,
        });
        let window = random.random_range(0..2 * size) as i64 * 2;
        let limit = plan.limit - some_length(random, 64) as i32 + 1;
        self.clock.warm_up(&plan.order);
        plan.order[..area.span.start].iter().for_each(|&step| self.clock.issue(step));
        let mut gauge = area.values.gauge();
        filler.restart();
        while let Some(first) = filler.heads().map(|(_, step)| step).min() {
            let rank = |&(class, step): &(Class, Step)| {
                let urgency = i64::from(step - first) - leads[usize::from(class)];
                let growth = gauge.growth(step as usize - area.span.start);
                let is_rash = step != first && (urgency > window || growth > 0 && gauge.live + growth > limit);
                (is_rash, self.clock.start(&self.model.timings[step as usize]).cycle, urgency)
            };
            let Some((class, _)) = filler.heads().min_by_key(rank) else { break };
            let placed = filler.order.len();
            filler.take(class);
            for &step in &filler.order[placed..] {
                self.clock.issue(step);
                gauge.pass(step as usize - area.span.start);
            }
        }
        filler.finish();
        let mut order = plan.order.clone();
        order[area.span.clone()].copy_from_slice(&filler.order);
        order
    }

    /// Tries so many moves while the temperature, in cycles, goes from one end of `heat` to the
    /// other. Returns the best plan on the way, and leaves the last one in `plan`.
    pub fn anneal(&mut self, plan: &mut Plan, moves: u64, heat: [f64; 2]) -> Plan {
        let (mut best, mut order, mut classes) = (plan.clone(), plan.order.clone(), Vec::new());
        for done in 0..moves {
            let index = self.some_area();
            let area = &self.model.areas[index];
            let span = || area.span.clone();
            classes.clear();
            classes.extend(area.classes(&plan.order[span()]));
            moves::change(&mut classes, self.random);
            let changed = self.fillers[index].follow(&classes);
            if changed == &plan.order[span()] {
                continue;
            }
            order[span()].copy_from_slice(changed);
            let temperature = heat[0] + (heat[1] - heat[0]) * done as f64 / moves as f64;
            let tolerated = -temperature * (1.0 - self.random.random::<f64>()).ln();
            let cycles = self.clock.cycles(&order);
            let room = tolerated + f64::from(plan.cycles) - f64::from(cycles) + plan.prices[index];
            match (room >= 0.0).then(|| price(area, &order, plan.limit)).filter(|&price| price <= room) {
                Some(price) => {
                    plan.order[span()].copy_from_slice(&order[span()]);
                    (plan.cycles, plan.prices[index]) = (cycles, price);
                    if plan.cost() < best.cost() {
                        best.clone_from(plan);
                    }
                }
                None => order[span()].copy_from_slice(&plan.order[span()]),
            }
        }
        best
    }

    /// Holds a plan to another number of registers.
    pub fn limited(&mut self, plan: &Plan, limit: i32) -> Plan {
        self.assess(plan.order.clone(), limit)
    }

    fn assess(&mut self, order: Vec<Step>, limit: i32) -> Plan {
        let prices = self.model.areas.iter().map(|area| price(area, &order, limit)).collect();
        Plan { cycles: self.clock.cycles(&order), order, limit, prices }
    }

    /// Each is as likely as it is long.
    fn some_area(&mut self) -> usize {
        let areas = &self.model.areas;
        let mut left = self.random.random_range(0..areas.iter().map(|area| area.span.len()).sum::<usize>());
        areas.iter().position(|area| left.checked_sub(area.span.len()).map(|rest| left = rest).is_none()).unwrap_or(0)
    }
}

impl Model {
    /// By slot, the groups that ask for a plan's order among the classes in `wanted`.
    pub fn spell(&self, plan: &Plan, wanted: Mask) -> Vec<Pipeline> {
        self.pipelines(wanted, |area| area.places(&plan.order[area.span.clone()]).collect())
    }

    /// The same for the order that a function with the same regions has.
    pub fn imitate(&self, target: &Target, function: &Function, wanted: Mask) -> Vec<Pipeline> {
        let regions: Vec<_> =
            function.hot_blocks().into_iter().flat_map(|block| dag::regions(target, function, block)).collect();
        self.pipelines(wanted, |area| {
            let code = regions.get(area.ordinal).into_iter().flat_map(|region| region.instructions(function));
            code.flat_map(|id| function.unbundled(id)).filter_map(|&id| Some((class_of(function, id)?, 1))).collect()
        })
    }

    fn pipelines(&self, wanted: Mask, places: impl Fn(&Area) -> Vec<(Class, u32)>) -> Vec<Pipeline> {
        let mut pipelines = vec![Pipeline::default(); self.slots];
        for area in &self.areas {
            let group = |(class, size): (Class, u32)| Group { mask: CLASSES[usize::from(class)], size, sync: 0 };
            let groups = places(area).into_iter().map(group).filter(|group| wanted.contains(group.mask));
            let mut groups: Vec<Group> = groups.collect();
            let all: Mask = groups.iter().map(|group| group.mask).collect();
            groups.extend((all.bits().count_ones() > 1).then_some(Group { mask: all, size: STRAGGLERS, sync: 0 }));
            pipelines[area.slot] = Pipeline::of(groups);
        }
        pipelines
    }

    /// The most vector registers that are live in a plan.
    pub fn peak(&self, plan: &Plan) -> i32 {
        self.areas.iter().flat_map(|area| pressures(area, &plan.order)).max().unwrap_or(0)
    }

    pub fn accumulators(&self) -> u32 {
        self.areas.iter().map(|area| area.values.accumulators).max().unwrap_or(0)
    }
}

fn pressures<'a>(area: &'a Area, order: &'a [Step]) -> impl Iterator<Item = i32> + 'a {
    let mut gauge = area.values.gauge();
    order[area.span.clone()].iter().map(move |&step| gauge.pass(step as usize - area.span.start))
}

fn price(area: &Area, order: &[Step], limit: i32) -> f64 {
    let excesses = pressures(area, order).map(|live| (live - limit).max(0));
    let (peak, sum) = excesses.fold((0, 0), |(peak, sum), excess| (excess.max(peak), sum + excess));
    let classes: Vec<Class> = area.classes(&order[area.span.clone()]).collect();
    let runs: Vec<(Class, usize)> = classes.chunk_by(Class::eq).map(|run| (run[0], run.len())).collect();
    let repeats =
        |at: usize| (2..at.min(LONGEST_PATTERN + 1)).any(|back| runs[at - 1..=at] == runs[at - 1 - back..=at - back]);
    let irregular = (0..runs.len()).filter(|&at| !repeats(at)).count();
    PEAK_PRICE * f64::from(peak)
        + MEAN_PRICE * f64::from(sum) / area.span.len() as f64
        + GROUP_PRICE * runs.len() as f64
        + IRREGULAR_PRICE * irregular as f64
}
