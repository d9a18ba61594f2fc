use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::class_scheduler::ClassScheduler;
use super::clock::PlanClock;
use super::region::{DS_READ, GroupClass, MFMA, SURPLUS, class_of};
use super::{Grouping, OrderPlan, PlanLimits, PlanModel, Planner, SurplusPlaces};
use crate::compile::{self, Compiled, Input, Options};
use crate::iglp::{PipelineSpec, SchedGroupMask};
use crate::lab::tune::slots::{SlotAnchor, SlottedFunction};
use crate::lab::tune::tests::{GEMM, compiled, input};
use crate::program::{Function, InstId, RunConditions};
use crate::reuse::{Phase, Store};
use crate::sim;

const NO_LIMITS: PlanLimits = PlanLimits { registers: i32::MAX, per_live_register: 0.0, latency_margin: 0 };
/// It reads all of A from LDS before B.
const TALL_GEMM: &str = "gemm: {layout: mk_nk_mn, tile: 384x64, k_step: 16}";

struct Kernel {
    input: Input,
    layout: SlottedFunction,
}

impl Kernel {
    fn new(generator: &str) -> Self {
        let input = input("gfx942", generator);
        let layout =
            SlottedFunction::as_installed(&input.target, compiled(&input).input, SlotAnchor::BlockEnd).unwrap();
        Self { input, layout }
    }

    fn compile(&self, pipelines: &[PipelineSpec]) -> Compiled {
        let unit = self.layout.filled(pipelines).into();
        compile::function(&self.input.target, unit, &Options::default(), &mut Store::default()).unwrap()
    }

    fn model(&self) -> PlanModel {
        PlanModel::new(&self.input.target, &self.layout, &self.compile(&[]))
    }
}

fn best_plan(model: &PlanModel, limits: PlanLimits) -> OrderPlan {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut planner = Planner::new(model, &mut random);
    let mut plan = planner.begin(limits, 20);
    planner.anneal(&mut plan, 500, [1.0, 0.0])
}

/// The written order, with these classes at the first read. Its cycles are not set.
fn plan_with(model: &PlanModel, at_first_read: &[GroupClass]) -> OrderPlan {
    let [region] = &model.regions[..] else { panic!("the loop is one region") };
    let mut order = model.written_order();
    let mut classes: Vec<GroupClass> = region.classes(&order).collect();
    let first_read = classes.iter().position(|&class| class == DS_READ).unwrap();
    classes.splice(first_read..first_read, at_first_read.iter().copied());
    order[region.span.clone()].copy_from_slice(ClassScheduler::new(region).follow(&classes));
    OrderPlan { order, limits: NO_LIMITS, penalties: Vec::new(), cycles: 0, overrun: 0 }
}

fn hot_path(function: &Function) -> Vec<InstId> {
    function.hot_blocks().into_iter().flat_map(|block| function.members(block)).collect()
}

fn lds_reads(function: &Function) -> Vec<InstId> {
    hot_path(function).into_iter().filter(|&id| class_of(function, id) == Some(DS_READ)).collect()
}

#[test]
fn the_solver_gives_every_plan_the_order_that_its_groups_ask_for() {
    let kernel = Kernel::new(GEMM);
    let model = kernel.model();
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut planner = Planner::new(&model, &mut random);
    let mut plan = planner.begin(NO_LIMITS, 5);
    for temperature in [0.0, 1.0, 100.0, 100.0] {
        planner.anneal(&mut plan, 100, [temperature; 2]);
        let pipelines = model.pipelines_for(&plan, Grouping::of(SchedGroupMask::all()));
        let result = kernel.compile(&pipelines);
        let placement = result.attempts.iter().find_map(|attempt| attempt.placement.as_ref()).unwrap();
        assert!(placement.pipelines[0].conflicts.is_empty() && placement.pipelines[0].left_out.is_empty());
        if temperature == 0.0 {
            let found = model.pipelines_like(&kernel.input.target, result.after(Phase::PreRa), SchedGroupMask::all());
            assert_eq!(found, pipelines);
            assert!(
                (plan.cycles as f64 / result.estimate.cycles - 1.0).abs() < 0.15,
                "{} {}",
                plan.cycles,
                result.estimate.cycles
            );
        }
    }
}

#[test]
fn within_a_group_the_plan_has_the_reads_in_the_order_that_the_scheduler_gives_them() {
    let kernel = Kernel::new(TALL_GEMM);
    let (path, written) = (hot_path(&kernel.layout.function), lds_reads(&kernel.layout.function));
    let plan = plan_with(&kernel.model(), &[DS_READ; 7]);
    let planned: Vec<InstId> =
        plan.order.iter().map(|&index| path[index as usize]).filter(|id| written.contains(id)).collect();
    let result = kernel.compile(&["ds_read:7 mfma:1 vmem_read:1 mfma:11".parse().unwrap()]);
    assert_eq!(planned, lds_reads(result.after(Phase::PostRa)));
    assert_ne!(planned, written);
}

#[test]
fn a_surplus_stays_in_no_group_and_passes_reads_that_are_written_before_it() {
    let kernel = Kernel::new(TALL_GEMM);
    let plain = kernel.model();
    let [model] = &plain.with_surpluses().collect::<Vec<_>>()[..] else { panic!("only the reads have a surplus") };
    let plan = plan_with(model, &[DS_READ, SURPLUS, MFMA, MFMA]);

    let written = lds_reads(&kernel.layout.function);
    let (grouped, surplus) = written.split_at(written.len() - model.regions[0].members(SURPLUS).count());
    for surplus_places in [SurplusPlaces::None, SurplusPlaces::InTurn { spare_matrix_places: 4 }] {
        let grouping = Grouping { classes: SchedGroupMask::all(), surplus_places };
        let result = kernel.compile(&model.pipelines_for(&plan, grouping));
        let placement = result.attempts.iter().find_map(|attempt| attempt.placement.as_ref()).unwrap();
        assert_eq!(placement.pipelines[0].left_out, surplus);
        let scheduled = lds_reads(result.after(Phase::PreRa));
        let place = |read: &InstId| scheduled.iter().position(|found| found == read).unwrap();
        assert!(place(&surplus[0]) < place(grouped.last().unwrap()), "{surplus_places:?}");
    }
}

#[test]
fn a_price_on_registers_lowers_the_pressure_far_from_the_limit() {
    let model = Kernel::new(GEMM).model();
    let total = |per_live_register: f64| -> i32 {
        model.regions[0].pressures(&best_plan(&model, PlanLimits { per_live_register, ..NO_LIMITS }).order).sum()
    };
    assert!(total(2.0) < total(0.0));
}

#[test]
fn with_slow_memory_the_clock_waits_for_bytes_in_flight_as_the_simulator_does() {
    let kernel = Kernel::new("gemm: {layout: mk_nk_mn, tile: 256x128, k_step: 64}");
    let (model, result) = (kernel.model(), kernel.compile(&[]));
    let delay = 400;
    let clocks = result.estimate.memory_latency.unwrap() + delay * result.estimate.clocks_per_cycle;
    let conditions = RunConditions { memory_latency: Some(clocks), ..RunConditions::default() };
    let simulated = sim::cycles_under(&kernel.input.target, result.after(Phase::Waits), 1, &conditions);
    let share = |model: &PlanModel| PlanClock::new(model, delay.into()).cycles(&model.unguided) as f64 / simulated;
    let shares = [share(&model), share(&PlanModel { in_flight: None, ..model })];
    assert!((shares[0] - 1.0).abs() < 0.1 && shares[1] < 0.8, "{shares:?}");
}
