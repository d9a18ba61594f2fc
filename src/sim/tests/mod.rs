//! Loops small enough to work out on paper. An instruction has operands only where they matter.

mod compute_unit;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Estimate, ReservationTable, SimulationSettings, SimulationStop, StallCause, UnitShape, cycles, simulate};
use crate::asm;
use crate::diagnostic::Source;
use crate::mir::testing::function;
use crate::program::Function;
use crate::target::Target;

/// gfx942 without the keys of a compute unit, as older target files are.
const ONE_SIMD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/one-simd.yaml");
/// 8 passes on gfx942.
const MFMA: &str = "V_MFMA_F32_32X32X8F16_e64\n";
const VALU: &str = "V_ADD_F32_e32\n";
const EXP: &str = "V_EXP_F32_e32\n";
const READ: &str = "DS_READ_B128_gfx9\n";
const LOAD: &str = "GLOBAL_LOAD_DWORD\n";
const BARRIER: &str = "S_BARRIER\n";
const LGKMCNT_0: &str = "S_WAITCNT 49279\n";
const VMCNT_0: &str = "S_WAITCNT 3952\n";
const VMCNT_1: &str = "S_WAITCNT 3953\n";

/// A block that is its own successor, so that no branch has to be counted.
fn looped(target: &str, body: &[&str]) -> (Target, Function) {
    function(target, &format!("bb.0:\nsuccessors: %bb.0\n{}", body.concat()))
}

/// Also checks what must hold of every estimate.
fn checked((target, function): &(Target, Function), waves: u32) -> Estimate {
    let estimate = simulate(target, function, &SimulationSettings { waves, timeline: true });
    let explained = estimate.issue_cycles + estimate.stalls.iter().map(|stall| stall.cycles).sum::<f64>();
    assert!((explained - estimate.cycles).abs() < 1e-6, "{estimate:#?}");
    assert_eq!(cycles(target, function, waves), estimate.cycles);
    estimate
}

fn steady(target: &str, body: &[&str]) -> Estimate {
    checked(&looped(target, body), 1)
}

#[track_caller]
fn expect(estimate: &Estimate, cycles: f64, stalls: &[(&str, f64)]) {
    let found: Vec<_> = estimate.stalls.iter().map(|stall| (stall.to_string(), stall.cycles)).collect();
    let stalls: Vec<_> = stalls.iter().map(|&(cause, cycles)| (cause.to_owned(), cycles)).collect();
    assert_eq!((estimate.cycles, found), (cycles, stalls));
}

#[test]
fn seven_vector_instructions_hide_under_eight_passes() {
    expect(&steady(ONE_SIMD, &[MFMA]), 8.0, &[("matrix busy", 7.0)]);
    expect(&steady(ONE_SIMD, &[MFMA, &VALU.repeat(7)]), 8.0, &[]);
    expect(&steady(ONE_SIMD, &[MFMA, &VALU.repeat(8)]), 9.0, &[]);
}

#[test]
fn an_accumulator_chain_is_blamed_on_the_unit_that_it_fills() {
    let chained = "%0:areg_512 = V_MFMA_F32_32X32X8F16_e64 %1:vreg_64, %1, %0\n";
    expect(&steady(ONE_SIMD, &[chained]), 8.0, &[("matrix busy", 7.0)]);
}

#[test]
fn order_changes_the_cycles_but_not_the_bound() {
    let seven = VALU.repeat(7);
    let bunched = steady(ONE_SIMD, &[MFMA, MFMA, &seven, &seven]);
    let spread = steady(ONE_SIMD, &[MFMA, &seven, MFMA, &seven]);
    assert_eq!([bunched.cycles, spread.cycles], [23.0, 16.0]);
    assert_eq!([bunched.bound(), spread.bound()], [16.0, 16.0]);
    assert_eq!((spread.binding_unit.as_str(), spread.matrix_use), ("matrix", Some(1.0)));
}

#[test]
fn some_matrix_instructions_allow_no_co_issue() {
    let body = ["V_MFMA_F32_32X32X2F32_e64\n", &VALU.repeat(15)];
    expect(&steady("gfx90a", &body), 16.0, &[]);
    expect(&steady(ONE_SIMD, &body), 31.0, &[("valu busy", 15.0)]);
    let body = ["V_WMMA_F32_16X16X16_F16_twoaddr_w32\n", &VALU.repeat(4)];
    assert_eq!([steady("gfx1100", &body).cycles, steady("gfx1201", &body).cycles], [36.0, 20.0]);
    expect(&steady("gfx1100", &body[..1]), 32.0, &[("matrix busy", 31.0)]);
}

#[test]
fn a_transcendental_holds_the_vector_unit_unless_it_has_its_own() {
    let body = [EXP, &VALU.repeat(3)];
    expect(&steady(ONE_SIMD, &body), 7.0, &[("valu busy", 3.0)]);
    expect(&steady("gfx1100", &body), 4.0, &[]);
}

#[test]
fn a_wait_lasts_for_the_latency_and_names_the_load() {
    let estimate = steady(ONE_SIMD, &[READ, LGKMCNT_0]);
    expect(&estimate, 17.0, &[("wait for lgkmcnt", 15.0)]);
    let worst = &estimate.worst[0];
    assert_eq!((worst.opcode.as_str(), worst.waited_for_opcode.as_deref()), ("S_WAITCNT", Some(READ.trim())));
    assert_eq!(steady(ONE_SIMD, &["DS_READ_B32_gfx9\n", LGKMCNT_0]).cycles, 14.0);
}

#[test]
fn a_wait_sees_only_its_own_counter_and_leaves_the_youngest_in_flight() {
    assert_eq!(steady(ONE_SIMD, &[LOAD, VMCNT_0]).cycles, 128.0);
    assert_eq!(steady(ONE_SIMD, &[LOAD, VMCNT_1]).cycles, 64.0);
    assert_eq!(steady(ONE_SIMD, &[LOAD, LGKMCNT_0]).cycles, 2.0);
}

#[test]
fn a_short_burst_queues_and_a_long_one_holds_the_wave() {
    expect(&steady(ONE_SIMD, &[&READ.repeat(4), &VALU.repeat(12)]), 16.0, &[]);
    expect(&steady(ONE_SIMD, &[&READ.repeat(16)]), 64.0, &[("lds queue full", 48.0)]);
}

#[test]
fn nops_and_taken_branches_cost_cycles_and_directives_none() {
    expect(&steady(ONE_SIMD, &[VALU, "S_NOP 7\nSCHED_BARRIER 0\n"]), 9.0, &[("wait states", 8.0)]);
    expect(&steady(ONE_SIMD, &[VALU, "S_BRANCH %bb.0\n"]), 6.0, &[("taken branch", 4.0)]);
}

#[test]
fn waves_hide_latency_until_a_unit_is_full() {
    let code = looped(ONE_SIMD, &[READ, LGKMCNT_0]);
    assert_eq!([1, 2, 4, 8].map(|waves| checked(&code, waves).cycles), [17.0, 8.5, 4.25, 4.0]);
}

#[test]
fn a_barrier_keeps_the_waves_of_a_workgroup_from_overlapping() {
    let mut code = looped(ONE_SIMD, &[BARRIER, &VALU.repeat(4), "S_NOP 3\n"]);
    assert_eq!(checked(&code, 2).cycles, 9.0 / 2.0);
    // Now both start together, and the second one's four additions come after the first one's.
    code.1.attributes.named.insert("amdgpu-flat-work-group-size".to_owned(), "1,512".to_owned());
    let estimate = checked(&code, 2);
    assert_eq!(estimate.cycles, 13.0 / 2.0);
    assert!(estimate.stalls.iter().any(|stall| stall.describe() == "barrier"));
    // The attribute is only a bound. A launch of four waves puts one on each SIMD.
    code.1.attributes.conditions.workgroup_waves = Some(4);
    assert_eq!(checked(&code, 2).cycles, 9.0 / 2.0);
}

#[test]
fn a_recurrence_may_span_iterations() {
    let add = |to: u32, from: u32| format!("$vgpr{to} = V_ADD_F32_e32 1, $vgpr{from}\n");
    let chain = steady("gfx1100", &[&add(0, 1), &add(1, 0)]);
    assert_eq!([chain.cycles, chain.recurrence_bound], [10.0, 10.0]);
    // Three latencies of 5 in two iterations.
    assert_eq!(steady("gfx1100", &[&add(0, 1), &add(1, 2), &add(2, 0)]).recurrence_bound, 7.5);
}

#[test]
fn without_a_loop_the_last_result_counts() {
    let estimate = checked(&function(ONE_SIMD, &[VALU, READ].concat()), 1);
    expect(&estimate, 17.0, &[("last results", 15.0)]);
    assert!(!estimate.is_loop);
    assert_eq!(checked(&function(ONE_SIMD, "SCHED_BARRIER 0"), 1).cycles, 1.0);
}

#[test]
fn an_estimate_says_why_it_stopped() {
    assert_eq!(steady(ONE_SIMD, &[MFMA, VALU]).stop, SimulationStop::Period);
    assert_eq!(checked(&function(ONE_SIMD, VALU), 1).stop, SimulationStop::End);
    // Nothing waits for these loads, and the first has not arrived when the budget ends.
    let mut code = looped(ONE_SIMD, &[LOAD]);
    code.0 = Target::load(ONE_SIMD, &[("hardware.units.vmem.delay".to_owned(), "9000".to_owned())]).unwrap();
    let estimate = checked(&code, 1);
    assert_eq!((estimate.stop, estimate.cycles), (SimulationStop::Budget, 2.0));
}

#[test]
fn the_timeline_shows_one_iteration() {
    let timeline = steady(ONE_SIMD, &[READ, READ, LGKMCNT_0]).timeline;
    let times: Vec<_> = timeline.iter().map(|entry| [entry.issue, entry.start, entry.release, entry.end]).collect();
    assert_eq!(times, [[0, 0, 4, 16], [1, 4, 8, 20], [20, 20, 21, 21]]);
    assert_eq!(timeline[2].waited_for, Some(timeline[1].instruction));
}

#[test]
fn ptx_waits_for_operands_and_issue_intervals() {
    let independent = "FMA_F32rrr\n".repeat(4);
    expect(&steady("sm_80", &[&independent]), 8.0, &[("float busy", 4.0)]);
    expect(&steady("sm_90", &[&independent]), 4.0, &[]);
    // The copy is free, but carries the dependence.
    let chain = steady("sm_90", &["%1:b32 = FMA_F32rrr %0:b32\n%0:b32 = COPY %1\n"]);
    assert_eq!([chain.cycles, chain.recurrence_bound], [4.0, 4.0]);
    assert!(chain.note.contains("ptxas will reorder"));
}

#[test]
fn asynchronous_copies_are_awaited_by_the_group() {
    let cycles = |allowed: u32| {
        let mut code = looped("sm_80", &[&format!("CP_ASYNC_COMMIT_GROUP\nCP_ASYNC_WAIT_GROUP {allowed}\n")]);
        crate::waits::insert(&code.0, &mut code.1);
        checked(&code, 1).cycles
    };
    assert_eq!([cycles(0), cycles(1)], [263.0, 263.0 / 2.0]);
}

#[test]
fn a_scheduler_issues_for_one_wave_at_a_time() {
    let estimate = checked(&looped("sm_90", &["FMA_F32rrr\nFMA_F32rrr\nADD32rr\n"]), 4);
    assert_eq!((estimate.cycles, estimate.binding_unit.as_str()), (3.0, "issue"));
}

#[test]
fn an_out_of_order_core_overlaps_independent_chains() {
    let chains = |count: u32| {
        let body: String = (0..count).map(|sum| format!("$v{sum} = VFMADB $v30, $v31, $v{sum}\n")).collect();
        let estimate = steady("z15", &[&body]);
        [estimate.cycles, estimate.recurrence_bound, estimate.resource_bound]
    };
    // A latency of 6 on two units.
    assert_eq!([chains(2), chains(12), chains(16)], [[6.0, 6.0, 1.0], [6.0, 6.0, 6.0], [8.0, 6.0, 8.0]]);
}

#[test]
fn four_register_operands_shorten_a_decoder_group() {
    // Groups of two, and two groups a cycle: FMA, load | add, FMA | load, add.
    expect(&steady("z15", &[&"VFMADB\nVL\nAGHI\n".repeat(2)]), 1.5, &[("short decoder group", 0.5)]);
    expect(&steady("z15", &[&"VFADB\nVL\nAGHI\n".repeat(2)]), 1.0, &[]);
}

#[test]
fn a_taken_branch_ends_its_decoder_group() {
    // Four slots in two groups.
    expect(&steady("z15", &["VFADB\nVL\nAGHI\nJ %bb.0\n"]), 1.0, &[("short decoder group", 2.0 / 6.0)]);
}

#[test]
fn divisions_overlap_only_on_different_sides() {
    let group = "VFDDB\nVL\nAGHI\n";
    assert_eq!(steady("z15", &[group, group]).cycles, 30.0);
    assert_eq!(steady("z15", &["VFDDB\nVFDDB\nVL\nVL\nAGHI\nAGHI\n"]).cycles, 60.0);
}

#[test]
fn a_sum_kept_in_memory_is_a_recurrence() {
    let sum = "$v0 = VL $r1d, 0, $noreg :: (load (s128) from %ir.sum)
               $v0 = VFADB $v0, $v1
               VST $v0, $r1d, 0, $noreg :: (store (s128) into %ir.sum)\n";
    // 4 to load, 6 to add and 6 from the store to the load.
    let estimate = steady("z15", &[sum]);
    assert_eq!([estimate.cycles, estimate.recurrence_bound], [16.0, 16.0]);
    // With an address that moves on, only the window of 60 limits the overlap.
    assert!(steady("z15", &[sum, "$r1d = AGHI $r1d, 16\n"]).cycles < 2.0);
}

#[test]
fn a_rule_must_name_a_unit_that_exists() {
    let change = ("hardware.rules.trans.unit".to_owned(), "vlau".to_owned());
    let error = Target::load(ONE_SIMD, &[change]).unwrap_err();
    assert!(error.to_string().contains("vlau"), "{error}");
}

#[test]
fn a_unit_with_a_queue_accepts_before_it_starts() {
    let mut units = ReservationTable::<()>::new([UnitShape { copies: 2, queue: 2 }]);
    let times = [10, 4, 4, 4, 4].map(|cycles| {
        let issue = units.issue_cycle(&[(0, cycles)], 0);
        (issue, units.reserve(&[(0, cycles)], issue, ()))
    });
    // The third and fourth wait in the queue for the copy that the second took. The fifth finds the queue full.
    assert_eq!(times, [(0, 0), (0, 0), (0, 4), (0, 8), (4, 10)]);
    assert_eq!(units.ends().collect::<Vec<_>>(), [12, 14, 8, 10]);
}

#[test]
fn an_instruction_holds_all_its_units_from_one_cycle() {
    let mut units = ReservationTable::<()>::new([0, 1].map(|queue| UnitShape { copies: 1, queue }));
    units.reserve(&[(1, 6)], 0, ());
    assert_eq!(units.reserve(&[(0, 2), (1, 2)], 1, ()), 6);
    assert_eq!([units.free_at(0), units.free_at(1)], [8, 8]);
}

#[test]
fn bundles_and_memory_operands_change_no_estimate_on_a_gpu() {
    let load = |to: u32| format!("$vgpr{to} = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0");
    let operand = " :: (load (s32), addrspace 1)\n";
    let bundled = steady(ONE_SIMD, &["BUNDLE {\n", &load(0), operand, &load(1), operand, "}\n", VMCNT_0]);
    let plain = steady(ONE_SIMD, &[&load(0), "\n", &load(1), "\n", VMCNT_0]);
    expect(&bundled, 130.0, &[("wait for vmcnt", 127.0)]);
    assert_eq!(plain.stalls, bundled.stalls);
    assert_eq!([StallCause::Counter, StallCause::Unit].map(|cause| plain.cycles_lost_to(cause)), [127.0, 0.0]);
}

#[test]
fn assembly_costs_what_its_mir_does() {
    let assembly = "kernel:
.LBB0_1:
  ds_read_b128 v[0:3], v4
  s_waitcnt lgkmcnt(0)
  v_exp_f32_e32 v5, v0
  s_nop 1
  v_add_f32_e32 v6, v5, v6
  s_branch .LBB0_1
";
    let target = Target::load(ONE_SIMD, &[]).unwrap();
    let function = asm::parse(&Source::new("kernel.s", assembly), &target).unwrap().program.functions.remove(0);
    let stalls = [("wait for lgkmcnt", 15.0), ("taken branch", 4.0), ("wait states", 2.0), ("valu busy", 1.0)];
    expect(&checked(&(target, function), 1), 27.0, &stalls);
    expect(&steady(ONE_SIMD, &[READ, LGKMCNT_0, EXP, "S_NOP 1\n", VALU, "S_BRANCH %bb.0\n"]), 27.0, &stalls);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_loop_beats_its_bounds(
        body in prop::collection::vec(prop::sample::select(vec![
            MFMA, VALU, EXP, READ, LOAD, BARRIER, LGKMCNT_0, VMCNT_1, "S_NOP 2\n",
            "DS_WRITE_B128_gfx9\n", "GLOBAL_LOAD_DWORDX4\n", "V_PK_MUL_F32\n", "S_SETPRIO 1\n", "S_SETPRIO 0\n",
            "$vgpr0 = DS_READ_B32_gfx9 $vgpr1\n", "$vgpr1 = V_EXP_F32_e32 $vgpr0\n",
        ]), 1..24),
        waves in 1..5u32,
        workgroup_waves in 1..9u32,
        target in prop::sample::select(vec!["gfx942", "gfx950"]),
    ) {
        let mut code = looped(target, &body);
        code.1.attributes.conditions.workgroup_waves = Some(workgroup_waves);
        let estimate = checked(&code, waves);
        // A run that finds no period within its budget is a little off.
        prop_assert!(estimate.cycles >= 0.99 * estimate.bound(), "{} < {}", estimate.cycles, estimate.bound());
    }
}
