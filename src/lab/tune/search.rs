//! From plans to finalists: plan orders, spell them as groups, and improve those through the predicted compiler.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::choice::{Choice, Pipeline};
use super::judge::Judge;
use super::plan::{Model, Plan, Planner};
use super::{Request, STRATEGIES, edit};
use crate::pipeline::Mask;
use crate::program::Budget;
use crate::reuse::Phase;

/// For each unit of budget: the instructions that the planner times, and that go through the predicted compiler.
const PLANNED: u64 = 1_000_000;
const PREDICTED: u64 = 10_000;
/// A pipeline with more pairs of members would cost each compile of the kernel many seconds.
const MOST_PAIRS: u64 = 350_000;
/// The registers that each run of the planner leaves free. Allocation needs some more than are live.
const MARGINS: [i32; 4] = [4, 10, 20, 36];
/// The cycles that are worth one line less to read.
const LINE_PRICE: f64 = 0.02;
/// How many lineages go on in each round.
const FIELDS: [usize; 3] = [8, 6, 4];

/// A choice, and the way to its neighbours.
#[derive(Clone)]
pub struct Lineage {
    pub choice: Choice,
    /// Predicted.
    pub cost: f64,
    /// The order that the groups spell and their classes, until they are edited.
    plan: Option<(Plan, Mask)>,
}

pub struct Search<'a> {
    judge: &'a Judge<'a>,
    request: &'a Request,
    /// By frame, for those that have something to order.
    models: Vec<Option<Prepared>>,
}

struct Prepared {
    model: Model,
    /// The vector registers that the occupancy allows.
    registers: i32,
}

impl<'a> Search<'a> {
    /// The first frame is left to the stock choices.
    pub fn new(judge: &'a Judge<'a>, request: &'a Request) -> Self {
        let prepare = |frame: usize| {
            let unguided = judge.predict(&Choice { frame, pipelines: Vec::new() }).ok()?;
            let model = Model::new(judge.target, &judge.frames[frame], &unguided);
            let attributes = &unguided.after(Phase::Allocation).attributes;
            // The scheduler reverts an order that has fewer waves than it aims at.
            let waves = attributes.occupancy.unwrap_or(1).max(judge.floor.occupancy);
            let budget = Budget::new(judge.target, attributes);
            let nameable = budget.max_vector.min(budget.architected_vector.saturating_add(model.accumulators()));
            let registers = budget.vector_limit(waves).min(nameable).try_into().unwrap_or(i32::MAX);
            (!model.areas.is_empty()).then_some(Prepared { model, registers })
        };
        let models = (0..judge.frames.len()).into_par_iter().map(|frame| (frame > 0).then(|| prepare(frame))?);
        Self { judge, request, models: models.collect() }
    }

    /// The best that it finds, best first.
    pub fn run(&self) -> Vec<Lineage> {
        let mut lineages = self.begin();
        let size = self.judge.frames.iter().map(|frame| frame.function.instructions.len()).max().unwrap_or(0);
        let tries = u64::from(self.request.budget) * PREDICTED / (size as u64 + 100) / FIELDS.len() as u64;
        self.judge.watcher.begin("refining", FIELDS.iter().map(|&field| tries / field as u64 * field as u64).sum());
        for (round, field) in (1..).zip(FIELDS) {
            lineages.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            let improve =
                |(index, lineage)| self.improve(lineage, tries / field as u64, &mut self.random(round, index));
            lineages.par_iter_mut().take(field).enumerate().for_each(improve);
        }
        lineages.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        lineages
    }

    /// Each plan in its best spellings, and each built-in strategy in each frame.
    fn begin(&self) -> Vec<Lineage> {
        let prepared = || self.models.iter().enumerate().filter_map(|(frame, found)| Some((frame, found.as_ref()?)));
        let runs: Vec<_> = prepared().flat_map(|(frame, found)| MARGINS.map(|margin| (frame, found, margin))).collect();
        self.judge.watcher.begin("planning", runs.len() as u64);
        let work = u64::from(self.request.budget) * PLANNED / runs.len().max(1) as u64;
        let plan = |(index, &(frame, prepared, margin)): (usize, &(usize, &Prepared, i32))| {
            let plan = self.plan(prepared, margin, work, &mut self.random(0, index));
            let spell = |wanted: Mask| {
                let choice = Choice { frame, pipelines: prepared.model.spell(&plan, wanted) };
                self.assess(choice, Some((plan.clone(), wanted)))
            };
            let left_out = [Mask::empty(), Mask::SALU, Mask::SALU | Mask::VALU, Mask::SALU | Mask::VALU | Mask::TRANS];
            let mut spellings: Vec<Lineage> =
                left_out.into_iter().filter_map(|mask| spell(Mask::all() - mask)).collect();
            spellings.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            spellings.dedup_by(|a, b| a.choice == b.choice);
            spellings.truncate(2);
            self.judge.watcher.advance();
            spellings
        };
        let mut lineages: Vec<Lineage> = runs.par_iter().enumerate().flat_map_iter(plan).collect();
        let strategy = |(frame, id): (usize, i64)| {
            let pipelines = vec![Pipeline::Strategy(id); self.judge.frames[frame].slots.len()];
            self.assess(Choice { frame, pipelines }, None)
        };
        let strategies: Vec<_> = prepared().flat_map(|(frame, _)| STRATEGIES.map(move |id| (frame, id))).collect();
        let strategies: Vec<Lineage> = strategies.into_par_iter().filter_map(strategy).collect();
        lineages.extend(strategies.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)));
        lineages
    }

    fn plan(&self, prepared: &Prepared, margin: i32, work: u64, random: &mut ChaCha8Rng) -> Plan {
        const STAGES: u64 = 16;
        let moves = work / prepared.model.timings.len() as u64;
        let mut planner = Planner::new(&prepared.model, random);
        let lightest = prepared.model.peak(&planner.begin(0, 0));
        let limit = (prepared.registers - margin).max(lightest - margin / 4);
        let mut plan = planner.begin(limit, if self.judge.watcher.is_interrupted() { 0 } else { moves / 40 });
        let mut best = plan.clone();
        let hottest = 0.6;
        for stage in (0..STAGES).rev().take_while(|_| !self.judge.watcher.is_interrupted()) {
            let heat = [stage + 1, stage].map(|left| hottest * left as f64 / STAGES as f64);
            let found = planner.anneal(&mut plan, moves / STAGES, heat);
            if found.cost() < best.cost() {
                best = found;
            }
        }
        best
    }

    /// Climbs by plans that are about as good, for as long as there is a plan, and by edits of the groups.
    fn improve(&self, lineage: &mut Lineage, tries: u64, random: &mut ChaCha8Rng) {
        let mut seen = FxHashSet::from_iter([lineage.choice.clone()]);
        for done in (0..tries).take_while(|_| !self.judge.watcher.is_interrupted()) {
            self.judge.watcher.advance();
            let (mut choice, mut plan) = (lineage.choice.clone(), lineage.plan.clone());
            let replans = (done as f64) < tries as f64 * 0.5 || random.random_bool(0.2);
            match plan.as_mut().zip(self.models[choice.frame].as_ref()).filter(|_| replans) {
                Some(((plan, wanted), Prepared { model, .. })) => {
                    let (moves, tighten) = (4 << random.random_range(0..5), random.random_range(0..8) == 0);
                    let mut planner = Planner::new(model, random);
                    if tighten {
                        *plan = planner.limited(plan, model.peak(plan) - 2);
                    }
                    planner.anneal(plan, moves, [1.0; 2]);
                    choice.pipelines = model.spell(plan, *wanted);
                }
                None => edit::change(&mut choice.pipelines, random),
            }
            let is_new = seen.insert(choice.clone());
            if let Some(next) =
                is_new.then(|| self.assess(choice, plan)).flatten().filter(|next| next.cost <= lineage.cost)
            {
                *lineage = next;
            }
        }
    }

    fn assess(&self, choice: Choice, plan: Option<(Plan, Mask)>) -> Option<Lineage> {
        let compiled = (choice.pairs() <= MOST_PAIRS).then(|| self.judge.predict(&choice).ok())??;
        let cost = self.judge.floor.cost(&compiled) + LINE_PRICE * choice.length() as f64;
        Some(Lineage { choice, cost, plan })
    }

    /// Each task has numbers of its own, so that the threads change nothing.
    fn random(&self, round: u64, task: usize) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.request.seed);
        random.set_stream(round << 32 | task as u64);
        random
    }
}
