//! CDNA's compute unit against published measurements, whose sources targets/hardware/cdna.yaml names. In clocks.

use super::checked;
use crate::asm;
use crate::diagnostic::Source;
use crate::program::{Function, RunConditions};
use crate::sim::{self, Estimate, StallCause};
use crate::target::Target;

const ADD: &str = "v_add_f32_e32 v40, v41, v41\n";
const EXP: &str = "v_exp_f32_e32 v42, v41\n";
const PACKED: &str = "v_pk_mul_f32 v[44:45], v[46:47], v[46:47]\n";
const READ: &str = "ds_read_b128 v[48:51], v52\n";
const WRITE: &str = "ds_write_b128 v52, v[56:59]\n";
const LOAD: &str = "global_load_dwordx4 v[60:63], v[64:65], off\n";
const COMPARE: &str = "v_cmp_lt_i32_e32 vcc, v40, v41\n";
const LDS_WAIT: &str = "s_waitcnt lgkmcnt(0)\n";
const MEMORY_WAIT: &str = "s_waitcnt vmcnt(0)\n";
const BARRIER: &str = "s_barrier\n";
const MFMA_16: &str = "v_mfma_f32_16x16x16_bf16 v[0:3], v[16:17], v[24:25], v[0:3]\n";
const WIDE_MFMA: &str = "v_mfma_f32_32x32x16_bf16 v[0:15], v[16:19], v[24:27], v[0:15]\n";
const FP8_MFMA: &str = "v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[16:17], v[24:25], v[0:3]\n";
const SCALED_MFMA: &str = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[16:23], v[24:31], v[0:3], v32, v32\n";
const SCALED_FP4_MFMA: &str =
    "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[16:19], v[24:27], v[0:3], v32, v32 cbsz:4 blgp:4\n";
const ONE_SIMD: (&str, &str) = ("hardware.simds", "1");

fn parsed(target: &str, overrides: &[(&str, &str)], text: &str) -> (Target, Function) {
    let overrides: Vec<_> = overrides.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    let target = Target::load(target, &overrides).unwrap();
    let function = asm::parse(&Source::new("kernel.s", text), &target).unwrap().program.functions.remove(0);
    (target, function)
}

/// The code over and over, with no branch to count.
fn repeated(target: &str, overrides: &[(&str, &str)], body: &[&str]) -> (Target, Function) {
    let (target, mut function) = parsed(target, overrides, &format!("kernel:\n{}", body.concat()));
    let (id, block) = function.blocks.iter_mut().next().unwrap();
    block.successors = vec![id];
    (target, function)
}

fn under(conditions: RunConditions, mut code: (Target, Function)) -> (Target, Function) {
    code.1.attributes.conditions = conditions;
    code
}

fn at_latency(clocks: u32, code: (Target, Function)) -> (Target, Function) {
    under(RunConditions { memory_latency: Some(clocks), ..RunConditions::default() }, code)
}

fn clocks(code: &(Target, Function), waves: u32) -> f64 {
    4.0 * checked(code, waves).cycles
}

/// When the first SIMD's wave issues each instruction of an iteration.
fn issues(estimate: &Estimate) -> Vec<u64> {
    estimate.timeline.iter().filter(|entry| entry.wave == 0).map(|entry| 4 * entry.issue).collect()
}

/// From the issue of the first instruction to that of the last, on an idle gfx950.
fn distance(code: &[&str]) -> u64 {
    let issues = issues(&checked(&parsed("gfx950", &[ONE_SIMD], &format!("kernel:\n{}", code.concat())), 1));
    issues.last().unwrap() - issues[0]
}

#[test]
fn gfx942_matches_its_microbenchmarks() {
    let period = |body: &[&str]| clocks(&repeated("gfx942", &[], body), 1);
    assert_eq!([0, 1, 2, 3, 4].map(|count| period(&[MFMA_16, &ADD.repeat(count)])), [16.0, 16.0, 16.0, 16.0, 20.0]);
    assert_eq!([1, 2, 3, 4].map(|count| period(&[MFMA_16, &EXP.repeat(count)])), [20.0, 36.0, 52.0, 68.0]);
    assert_eq!([1, 2, 3, 4].map(|count| period(&[MFMA_16, &PACKED.repeat(count)])), [28.0, 32.0, 36.0, 40.0]);
    assert_eq!(period(&[EXP, ADD]), 20.0);
    assert_eq!(period(&[MFMA_16, &ADD.repeat(3), MFMA_16, EXP]), 36.0);
    assert_eq!(period(&[MFMA_16, MFMA_16, &ADD.repeat(3), EXP]), 48.0);
    // Instruction fetch is not modelled: at an address of 4 modulo 8, this measures 5.
    assert_eq!(period(&["v_fma_f32 v40, v41, v41, v41\n"]), 4.0);
    assert_eq!([period(&["ds_read_b32 v48, v52\n", LDS_WAIT]), period(&[READ, LDS_WAIT])], [52.0, 64.0]);
}

#[test]
fn gfx950_keeps_the_traced_distances() {
    let write_64 = "ds_write_b64 v52, v[56:57]\n";
    let pairs: [(&[&str], u64); 23] = [
        (&[EXP, ADD], 8),
        (&[READ, LDS_WAIT, ADD], 52),
        (&[WRITE, ADD], 20),
        (&[write_64, ADD], 12),
        (&["ds_write_b16 v52, v56\n", ADD], 8),
        (&[WRITE, LDS_WAIT, ADD], 72),
        (&[write_64, LDS_WAIT, ADD], 60),
        (&["ds_bpermute_b32 v48, v52, v56\n", LDS_WAIT, ADD], 56),
        (&[ADD, READ], 12),
        (&[ADD, LOAD], 12),
        (&[EXP, READ], 16),
        (&[WIDE_MFMA, ADD], 8),
        (&[WIDE_MFMA, READ], 8),
        (&[FP8_MFMA, ADD], 4),
        (&[WIDE_MFMA, PACKED], 44),
        (&[SCALED_MFMA, SCALED_MFMA], 36),
        (&[SCALED_MFMA, ADD], 16),
        (&[SCALED_MFMA, SCALED_MFMA, READ], 36 + 8),
        (&[SCALED_FP4_MFMA, ADD], 12),
        (&[COMPARE, ADD, "s_add_u32 s0, s0, 1\n"], 20),
        (&[COMPARE, "s_cbranch_vccz .Lend\n.Lend:\n"], 24),
        (&["s_branch .Lnext\n.Lnext:\n", ADD], 20),
        (&[BARRIER, ADD], 4),
    ];
    for (code, measured) in pairs {
        assert_eq!(distance(code), measured, "{}", code.concat());
    }
    assert_eq!(distance(&["s_nop 0\n", BARRIER, ADD]), 4 + 8);
    assert_eq!(clocks(&repeated("gfx950", &[], &[WIDE_MFMA, &ADD.repeat(6)]), 1), 32.0);
}

#[test]
fn the_lds_has_its_measured_rates_with_one_simd_and_with_four() {
    let rates = |target: &str, overrides: &[(&str, &str)]| {
        [1.0, 2.0, 4.0, 8.0, 16.0].map(|factor| {
            let conditions = RunConditions { lds_conflicts: Some(factor), ..RunConditions::default() };
            clocks(&under(conditions, repeated(target, overrides, &[READ])), 1)
        })
    };
    assert_eq!(rates("gfx950", &[ONE_SIMD]), [8.0, 8.0, 16.0, 32.0, 64.0]);
    assert_eq!(rates("gfx950", &[]), [16.0, 32.0, 64.0, 128.0, 256.0]);
    assert_eq!([rates("gfx942", &[ONE_SIMD])[0], rates("gfx942", &[])[0]], [16.0, 32.0]);
}

#[test]
fn four_simds_share_the_path_to_memory() {
    let stream = checked(&at_latency(100, repeated("gfx950", &[], &[LOAD])), 1);
    assert_eq!((4.0 * stream.cycles, stream.binding_unit.as_str(), stream.bound()), (64.0, "vmem", 16.0));
    assert_eq!(clocks(&at_latency(100, repeated("gfx950", &[], &["global_load_dword v60, v[64:65], off\n"])), 1), 16.0);

    // The queue of 12 has room for three loads of each wave.
    let burst = issues(&checked(&parsed("gfx950", &[], &format!("kernel:\n{}", LOAD.repeat(6))), 1));
    assert_eq!(burst[..3], [0, 4, 8]);
    assert_eq!(burst[5] - burst[4], 64);
}

#[test]
fn loads_spread_among_matrix_work_beat_a_burst() {
    let work = FP8_MFMA.repeat(6);
    let period = |body: &[&str]| clocks(&at_latency(400, repeated("gfx950", &[], body)), 1);
    let spread = period(&[&[LOAD, &work].concat().repeat(16), BARRIER]);
    assert!(spread < 1.02 * 16.0 * 6.0 * 16.0, "{spread}");
    assert!(period(&[&LOAD.repeat(16), &work.repeat(16), BARRIER]) > 1.2 * spread);
}

#[test]
fn the_bytes_in_flight_limit_a_stream_from_slow_memory() {
    let estimate = checked(&at_latency(4000, repeated("gfx950", &[], &[LOAD])), 1);
    // 32 loads are on their way and 13 in the queue or at its door, for four SIMDs.
    assert!((estimate.cycles / (1000.0 * 4.0 / 45.0) - 1.0).abs() < 0.03, "{}", estimate.cycles);
    assert_eq!((estimate.binding_unit.as_str(), estimate.stalls[0].cause), ("bytes in flight", StallCause::InFlight));
}

#[test]
fn the_latency_is_the_runs_and_the_old_key_still_sets_it() {
    let body = [LOAD, MEMORY_WAIT];
    let usual = checked(&repeated("gfx950", &[], &body), 1);
    assert_eq!((usual.memory_latency, 4.0 * usual.cycles), (Some(620), 624.0));
    assert_eq!(clocks(&at_latency(1000, repeated("gfx950", &[], &body)), 1), 1004.0);
    assert_eq!(
        clocks(&repeated("gfx950", &[("hardware.units.vmem.delay", "200")], &body), 1),
        4.0 * (4.0 + 200.0 + 1.0)
    );

    let (target, function) = repeated("gfx950", &[], &body);
    let ends = sim::over_latency_range(&target, &function, &usual, 2);
    assert_eq!(
        ends.iter().map(|end| (end.memory_latency, 4.0 * end.cycles)).collect::<Vec<_>>(),
        [(292, 296.0), (2340, 2344.0)]
    );
}

#[test]
fn waves_reach_a_barrier_apart_and_its_stall_names_the_late_one() {
    let estimate = checked(&repeated("gfx950", &[], &[LOAD, MEMORY_WAIT, BARRIER]), 1);
    // The last SIMD's load takes the path after three others.
    assert_eq!(4.0 * estimate.cycles, 3.0 * 16.0 + 620.0 + 4.0 + 8.0);
    let is_at_barrier = |worst: &&sim::StalledInstruction| worst.stall.cause == StallCause::Barrier;
    let barrier = estimate.worst.iter().find(is_at_barrier).unwrap();
    assert_eq!(barrier.waited_for_opcode.as_deref(), Some("S_WAITCNT"));
    assert!(barrier.waited_for_wave.is_some_and(|place| place.simd > 0 && place.wave == 0));

    // Workgroups of one wave have nobody to wait for.
    let alone = RunConditions { workgroup_waves: Some(1), ..RunConditions::default() };
    assert_eq!(clocks(&under(alone, repeated("gfx950", &[], &[LOAD, MEMORY_WAIT, BARRIER])), 1), 620.0 + 4.0 + 8.0);
}

#[test]
fn the_oldest_wave_issues_unless_another_has_a_higher_priority() {
    let order = |prologue: &str| {
        let text = format!("kernel:\n{prologue}{}", ADD.repeat(3));
        let estimate = checked(&parsed("gfx950", &[], &text), 2);
        let additions = estimate.timeline.iter().filter(|entry| entry.unit.as_deref() == Some("valu"));
        additions.map(|entry| entry.wave).collect::<Vec<_>>()
    };
    assert_eq!(order(""), [0, 0, 0, 1, 1, 1]);
    // Wave 1 is a cycle behind, so it still has its priority when wave 0 has given up its own.
    let text = format!("s_setprio 1\n{ADD}{ADD}s_setprio 0\n");
    assert_eq!(order(&text), [0, 0, 1, 1, 0, 0, 0, 1, 1, 1]);
    assert_eq!(order(&text.replace("s_setprio 1", "s_setprio 0")), [0, 0, 1, 0, 0, 0, 1, 1, 1, 1]);
}

#[test]
fn a_starved_wave_still_costs_its_time() {
    let estimate = checked(&repeated("gfx950", &[], &[ADD]), 3);
    assert_eq!((estimate.cycles, estimate.cycles_lost_to(StallCause::Unit)), (1.0, 2.0 / 3.0));
    assert_eq!(estimate.worst[0].waited_for_wave.map(|place| place.to_string()).as_deref(), Some("wave 0 of SIMD 0"));
}

/// A phase of vector work and one of matrix work. `stagger` comes before the loop.
fn ping_pong(stagger: &str, raise: &str, lower: &str) -> (Target, Function) {
    let (vector, matrix) = (ADD.repeat(60), MFMA_16.repeat(24));
    let text = format!(
        "kernel:\n{stagger}.Lloop:\n{vector}{BARRIER}{raise}{matrix}{lower}{BARRIER}s_cbranch_scc1 .Lloop\ns_endpgm\n"
    );
    under(RunConditions { workgroup_waves: Some(8), ..RunConditions::default() }, parsed("gfx942", &[], &text))
}

const STAGGER: &str = "s_cbranch_execz .Lboth\ns_barrier\n.Lboth:\ns_mov_b32 s0, 0\n";

#[test]
fn the_halves_of_a_ping_pong_kernel_overlap_and_need_their_priorities() {
    let staggered = ping_pong(STAGGER, "s_setprio 1\n", "s_setprio 0\n");
    let in_step = ping_pong("", "s_setprio 1\n", "s_setprio 0\n");
    assert_eq!([&staggered, &in_step].map(|(target, function)| sim::is_ping_pong(target, function)), [true, false]);
    // A lone wave would gain by dropping its priorities.
    let plain = ping_pong("", "", "");
    assert_eq!([&staggered, &in_step, &plain].map(|(target, function)| sim::fewest_waves(target, function)), [2, 2, 1]);
    assert_eq!([1, 2].map(|waves| checked(&staggered, waves).is_ping_pong), [false, true]);
    assert!(clocks(&staggered, 2) < 0.85 * clocks(&in_step, 2));
    // Without them, the older half's vector work keeps the younger one from the matrix unit.
    assert!(clocks(&ping_pong(STAGGER, "", ""), 2) > 1.1 * clocks(&staggered, 2));
}

#[test]
fn a_conditional_barrier_with_work_beside_it_staggers_nothing() {
    let (target, function) = ping_pong(&STAGGER.replace(BARRIER, &[WRITE, BARRIER].concat()), "", "");
    assert_eq!(sim::fewest_waves(&target, &function), 1);
}

#[test]
fn a_ping_pong_loop_may_start_with_its_barrier() {
    let text = format!("kernel:\n{STAGGER}.Lloop:\n{BARRIER}{MFMA_16}{BARRIER}{ADD}s_cbranch_scc1 .Lloop\ns_endpgm\n");
    let code =
        under(RunConditions { workgroup_waves: Some(8), ..RunConditions::default() }, parsed("gfx942", &[], &text));
    for waves in 2..=5 {
        assert!(checked(&code, waves).is_ping_pong);
    }
}

#[test]
fn each_instructions_time_adds_up_to_a_waves_iteration() {
    let code =
        repeated("gfx950", &[], &[SCALED_MFMA, ADD, WRITE, "s_nop 3\n", LOAD, MEMORY_WAIT, BARRIER, READ, LDS_WAIT]);
    let times = sim::instruction_times(&code.0, &code.1, 1, &RunConditions::default());
    assert!((times.iter().map(|time| time.cycles).sum::<f64>() - checked(&code, 1).cycles).abs() < 1e-9);
    assert_eq!([times[1].cycles, times[3].cycles.floor()], [4.0, 5.0 + 4.0]);
}

#[test]
fn figures_that_cannot_be_simulated_are_refused() {
    for (key, value, cause) in [
        ("hardware.simds", "9", "from 1 to 8"),
        ("hardware.issue.lds_read.bus", "buss", "buss"),
        ("hardware.banks.unit", "ldss", "ldss"),
        ("hardware.memory.latency_range", "[900, 300]", "from 900"),
    ] {
        let error = Target::load("gfx950", &[(key.to_owned(), value.to_owned())]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn each_copy_of_the_lds_has_its_own_banks_and_a_permute_uses_none() {
    let read = "ds_read_b128 v[4:7], v8\n";
    let with_copies =
        |count: &'static str| clocks(&repeated("gfx942", &[("hardware.units.lds.count", count)], &[read]), 1);
    assert_eq!([with_copies("1"), with_copies("2")], [32.0, 16.0]);
    let permute = repeated("gfx950", &[], &["ds_bpermute_b32 v1, v2, v3\n"]);
    assert_eq!(checked(&permute, 1).lds_conflicts, None);
}
