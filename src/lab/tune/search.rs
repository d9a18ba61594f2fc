//! From plans to finalists: plan orders, spell them as groups, and improve those through the predicted compiler.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::choice::{Choice, Pipeline};
use super::judge::Judge;
use super::plan::{OrderPlan, PlanModel, Planner};
use super::{Request, STRATEGIES, edit};
use crate::iglp::Mask;
use crate::program::{Budget, Function};
use crate::reuse::Phase;

/// For each unit of budget: the instructions that the planner times, and that go through the predicted compiler.
const PLANNED: u64 = 300_000;
const PREDICTED: u64 = 8_000;
/// What a prediction costs apart from its instructions.
const OVERHEAD: u64 = 100;
/// A pipeline with more pairs of members would cost each compile of the kernel many seconds.
const MOST_PAIRS: u64 = 300_000;
/// The registers that each run of the planner leaves free. Allocation needs some more than are live.
const MARGINS: [i32; 4] = [4, 10, 20, 36];
/// The classes that each spelling leaves to the scheduler, which may then reorder a class within itself.
const LEFT_OUT: [Mask; 4] =
    [Mask::empty(), Mask::SALU, Mask::SALU.union(Mask::VALU), Mask::SALU.union(Mask::VALU).union(Mask::TRANS)];
/// The cycles that are worth one line less to read.
const LINE_PRICE: f64 = 0.02;
/// How many lineages go on in each round.
const FIELDS: [usize; 3] = [8, 4, 2];
/// The planner's temperature in cycles: at the start, and when it looks for a plan about as good as one that it has.
const HOTTEST: f64 = 0.6;
const WANDERING: f64 = 1.0;
/// By how many cycles a step of a climb may be worse than the last, and than the best.
const SLACK: f64 = 0.2;
const MOST_SLACK: f64 = 1.0;
/// The share of a climb's steps that go back to the plan.
const REPLANNING: f64 = 0.35;

/// A choice, and the way to its neighbours.
#[derive(Clone)]
pub struct Lineage {
    pub choice: Choice,
    /// Predicted.
    pub cost: f64,
    /// The order that the groups were last spelled from.
    plan: Option<OrderPlan>,
    /// The classes that they were spelled in.
    classes: Mask,
}

pub struct Search<'a> {
    judge: &'a Judge<'a>,
    request: &'a Request,
    /// By frame, for those that have something to order.
    models: Vec<Option<Prepared>>,
}

struct Prepared {
    model: PlanModel,
    /// The vector registers that the occupancy allows.
    registers: i32,
}

impl<'a> Search<'a> {
    /// The first frame is left to the stock choices.
    pub fn new(judge: &'a Judge<'a>, request: &'a Request) -> Self {
        let prepare = |frame: usize| {
            let unguided = judge.predict(&Choice { frame, pipelines: Vec::new() }).ok()?;
            let model = PlanModel::new(judge.target, &judge.frames[frame], &unguided);
            let attributes = &unguided.after(Phase::Allocation).attributes;
            // The scheduler reverts an order that has fewer waves than it aims at.
            let waves = attributes.occupancy.unwrap_or(1).max(judge.floor.occupancy);
            let budget = Budget::new(judge.target, attributes);
            let nameable = budget.max_vector.min(budget.architected_vector.saturating_add(model.accumulators()));
            let registers = budget.vector_limit(waves).min(nameable).try_into().unwrap_or(i32::MAX);
            (!model.regions.is_empty()).then_some(Prepared { model, registers })
        };
        let models = (0..judge.frames.len()).into_par_iter().map(|frame| (frame > 0).then(|| prepare(frame))?);
        Self { judge, request, models: models.collect() }
    }

    /// The best that it finds, best first. `known` is the best finished code so far.
    pub fn run(&self, known: &Function) -> Vec<Lineage> {
        let mut lineages = [self.planned(), self.borrowed(known)].concat();
        let size = self.judge.frames.iter().map(|frame| frame.function.instructions.len()).max().unwrap_or(0);
        let work = u64::from(self.request.budget) * PREDICTED;
        let tries = FIELDS.map(|field| work / (size as u64 + OVERHEAD) / (FIELDS.len() * field) as u64);
        self.judge.watcher.begin("refining", tries.iter().zip(FIELDS).map(|(tries, field)| tries * field as u64).sum());
        for (round, (field, tries)) in (1..).zip(FIELDS.into_iter().zip(tries)) {
            rank(&mut lineages);
            let improve = |(index, lineage)| self.improve(lineage, tries, &mut self.random(round, index));
            lineages.par_iter_mut().take(field).enumerate().for_each(improve);
        }
        rank(&mut lineages);
        lineages
    }

    fn prepared(&self) -> impl Iterator<Item = (usize, &Prepared)> {
        self.models.iter().enumerate().filter_map(|(frame, found)| Some((frame, found.as_ref()?)))
    }

    /// A plan for each frame and margin, in its best spellings.
    fn planned(&self) -> Vec<Lineage> {
        let runs = self.prepared().flat_map(|(frame, found)| MARGINS.map(|margin| (frame, found, margin)));
        let runs: Vec<_> = runs.collect();
        self.judge.watcher.begin("planning", runs.len() as u64);
        let work = u64::from(self.request.budget) * PLANNED / runs.len().clamp(1, 2 * MARGINS.len()) as u64;
        let run = |(index, &(frame, prepared, margin)): (usize, &(usize, &Prepared, i32))| {
            let plan = self.plan(prepared, margin, work, &mut self.random(0, index));
            self.judge.watcher.advance();
            self.spellings(frame, Some(&plan), |classes| prepared.model.pipelines_for(&plan, classes))
        };
        runs.par_iter().enumerate().flat_map_iter(run).collect()
    }

    /// For each frame, its best built-in strategy and groups that ask for the best order so far.
    fn borrowed(&self, known: &Function) -> Vec<Lineage> {
        let borrow = |(frame, Prepared { model, .. }): (usize, &Prepared)| {
            let strategy = |id: i64| {
                self.assess(Choice { frame, pipelines: vec![Pipeline::Strategy(id); model.slots] }, None, Mask::all())
            };
            let best = STRATEGIES.filter_map(strategy).min_by(|a, b| a.cost.total_cmp(&b.cost));
            self.spellings(frame, None, |classes| model.pipelines_like(self.judge.target, known, classes))
                .into_iter()
                .chain(best)
        };
        self.prepared().collect::<Vec<_>>().into_par_iter().flat_map_iter(borrow).collect()
    }

    /// The best two.
    fn spellings(&self, frame: usize, plan: Option<&OrderPlan>, spell: impl Fn(Mask) -> Vec<Pipeline>) -> Vec<Lineage> {
        let choice =
            |left_out: Mask| (Choice { frame, pipelines: spell(Mask::all() - left_out) }, Mask::all() - left_out);
        let mut choices = LEFT_OUT.map(choice).to_vec();
        choices.dedup_by(|a, b| a.0 == b.0);
        let assess = |(choice, classes)| self.assess(choice, plan.cloned(), classes);
        let mut spellings: Vec<Lineage> = choices.into_iter().filter_map(assess).collect();
        rank(&mut spellings);
        spellings.truncate(2);
        spellings
    }

    fn plan(&self, prepared: &Prepared, margin: i32, work: u64, random: &mut ChaCha8Rng) -> OrderPlan {
        const STAGES: u64 = 16;
        let moves = work / prepared.model.instructions.len() as u64;
        let mut planner = Planner::new(&prepared.model, random);
        // Where even the lightest known order is near the limit, the margin has to be a small one.
        let lightest = prepared.model.peak(&planner.begin(0, 0));
        let limit = (prepared.registers - margin).max(lightest - margin / 4);
        let mut plan = planner.begin(limit, moves.isqrt() * 2);
        let mut best = plan.clone();
        for stage in (0..STAGES).rev().take_while(|_| !self.judge.watcher.is_interrupted()) {
            let heat = [stage + 1, stage].map(|left| HOTTEST * left as f64 / STAGES as f64);
            let found = planner.anneal(&mut plan, moves / STAGES, heat);
            if found.cost() < best.cost() {
                best = found;
            }
        }
        best
    }

    fn improve(&self, best: &mut Lineage, tries: u64, random: &mut ChaCha8Rng) {
        let (mut present, mut seen) = (best.clone(), FxHashSet::from_iter([best.choice.clone()]));
        for _ in (0..tries).take_while(|_| !self.judge.watcher.is_interrupted()) {
            self.judge.watcher.advance();
            let Some((choice, plan)) = self.neighbour(&present, random) else { return };
            let next = seen.insert(choice.clone()).then(|| self.assess(choice, plan, present.classes)).flatten();
            if let Some(next) = next.filter(|next| next.cost <= (present.cost + SLACK).min(best.cost + MOST_SLACK)) {
                present = next;
                if present.cost < best.cost {
                    best.clone_from(&present);
                }
            }
        }
    }

    /// The groups of a plan that is about as good, those that ask for the order that came out, or an edit of them.
    fn neighbour(&self, lineage: &Lineage, random: &mut ChaCha8Rng) -> Option<(Choice, Option<OrderPlan>)> {
        let Lineage { mut choice, mut plan, classes, .. } = lineage.clone();
        let model = &self.models[choice.frame].as_ref()?.model;
        let has_groups = choice.pipelines.iter().any(|pipeline| !pipeline.groups().is_empty());
        match plan.as_mut().filter(|_| random.random_bool(REPLANNING)) {
            Some(plan) => {
                let (moves, tightens) = (4 << random.random_range(0..5), random.random_ratio(1, 8));
                let mut planner = Planner::new(model, random);
                if tightens {
                    *plan = planner.limited(plan, model.peak(plan) - 2);
                }
                planner.anneal(plan, moves, [WANDERING; 2]);
                choice.pipelines = model.pipelines_for(plan, classes);
            }
            None if !has_groups || random.random_ratio(1, 30) => {
                let classes = Mask::all() - LEFT_OUT[random.random_range(0..LEFT_OUT.len())];
                let compiled = self.judge.predict(&choice).ok()?;
                choice.pipelines = model.pipelines_like(self.judge.target, compiled.after(Phase::PostRa), classes);
            }
            None => edit::change(&mut choice.pipelines, random),
        }
        Some((choice, plan))
    }

    fn assess(&self, choice: Choice, plan: Option<OrderPlan>, classes: Mask) -> Option<Lineage> {
        let cost = (choice.pairs() <= MOST_PAIRS).then(|| self.judge.cost(&choice))??;
        Some(Lineage { cost: cost + LINE_PRICE * choice.length() as f64, choice, plan, classes })
    }

    /// Each task has numbers of its own, so that the threads change nothing.
    fn random(&self, round: u64, task: usize) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.request.seed);
        random.set_stream(round << 32 | task as u64);
        random
    }
}

fn rank(lineages: &mut Vec<Lineage>) {
    lineages.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    lineages.dedup_by(|a, b| a.choice == b.choice);
}
