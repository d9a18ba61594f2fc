//! `explain`: each cause is found, and following its advice removes it.

mod advice;
mod kernel;
mod severity;

use serde_json::Value;

use self::kernel::kernel;
use crate::support::{has_llvm, schedlab_with};

/// The cause, a kernel that has it, words from the finding, and the kernel with the advice followed.
const CASES: &[[&str; 4]] = &[
    ["iglp-opt-ignored", "i0 R R M M b1", "below the region's last sched_barrier", "b1 i0 R R M M"],
    ["iglp-opt-ignored", "i3 i0 R R M M", "keep one iglp_opt", "i0 R R M M"],
    ["iglp-opt-ignored", "i0 R M g256,1,0 g8,1,0", "remove the iglp_opt", "R M g256,1,0 g8,1,0"],
    ["strategy-precondition", "i2 T M1 M", "1 exps, 2 MFMAs and 0 packs", "i3 T M1 M"],
    ["strategy-precondition", "i0 b0 R R M M", "into the region that has the matrix", "b0 i0 R R M M"],
    ["bad-size", "R M M g8,-3,0 g256,1,0 g8,2,0", "has no limit, and took 2", "R M M g8,0,0 g256,1,0 g8,2,0"],
    ["bad-size", "R M g8,-1,0 g256,1,0 g8,1,0", "takes nothing", "R M g8,0,0 g256,1,0 g8,1,0"],
    ["implied-mask", "v v0 b2045 L", "sched_barrier(0x7fc)", "v v0 b2044 L"],
    ["implied-mask", "v v0 b2015 L", "clear the vmem bit too: sched_barrier(0x7cf)", "v v0 b1999 L"],
    ["stray-mask-bits", "R M g4352,1,0 g8,1,0", "write the mask as 0x100", "R M g256,1,0 g8,1,0"],
    ["stray-mask-bits", "v b4098 L", "write sched_barrier(0x2)", "v b2 L"],
    ["moved-before-scheduler", "v b0 L sink0", "now lies in bb.1", "v k0 b0 L sink0"],
    ["moved-before-scheduler", "T R g256,1,0 g1024,1,0 sink0", "1 trans instruction", "T k0 R g1024,1,0 sink0"],
    ["no-candidates", "g8,1,0 g256,1,0 R M", "lies below it", "R M g8,1,0 g256,1,0"],
    ["no-candidates", "R M P g8,1,0", "S_SETPRIO", "R M g8,1,0 P"],
    ["no-candidates", "R M b0 g8,1,0 b0", "ends that region", "R M g8,1,0 b0 b0"],
    ["no-candidates", "a M g8,1,0 g1024,1,0", "inline assembly", "T M g8,1,0 g1024,1,0"],
    ["no-candidates", "L M g8,1,0 g256,1,0", "use the mask 0x20", "L M g8,1,0 g32,1,0"],
    ["no-candidates", "T M g8,1,0 g2,1,0", "use the mask 0x400", "T M g8,1,0 g1024,1,0"],
    [
        "too-few-instructions",
        "r r M M g8,1,0 g256,2,0 g8,1,0",
        "2 accesses were merged",
        "r r M M g8,1,0 g256,1,0 g8,1,0",
    ],
    ["too-few-instructions", "R R W M g256,2,0 g8,1,0 g128,2,0", "4 slots for ds", "R R W M g256,2,0 g8,1,0 g128,1,0"],
    ["too-few-instructions", "R M g256,2,0 g8,1,0 R", "1 more lie below", "R M g256,1,0 g8,1,0 R"],
    ["greedy-miss", "M L L M2 g32,1,0 g8,2,0 g32,1,0", "belongs in group 1", "M L L M1 g32,1,0 g8,2,0 g32,1,0"],
    ["greedy-miss", "R W M g128,1,0 g8,1,0 g256,1,0", "belongs in group 3", "W R M g128,1,0 g8,1,0 g256,1,0"],
    ["data-dependence", "R M0 g8,1,0 g256,1,0", "ds_read:1 mfma:1", "R M0 g256,1,0 g8,1,0"],
    ["data-dependence", "L v0 T1 M2 g8,1,5 g32,1,5", "V_EXP_F32", "L v0 T1 M2 g32,1,5 g8,1,5"],
    ["memory-dependence", "U R M g256,1,0 g8,1,0 g512,1,0", "%ir.any", "W R M g256,1,0 g8,1,0 g512,1,0"],
    ["memory-dependence", "W B R g256,1,0 g512,1,0", "ATOMIC_FENCE", "R W B g256,1,0 g512,1,0"],
    ["memory-dependence", "M b2 R g256,1,0 g8,1,0", "let its class cross", "M b256 R g256,1,0 g8,1,0"],
    ["competing-request", "R M g256,1,0 g8,1,0 g8,1,1 g256,1,1", "one sync id", "R M g256,1,0 g8,1,0"],
];

/// The exit code and standard output.
fn explain(arguments: &[&str], input: &str) -> (i32, String) {
    let ran = schedlab_with(&[&["explain"], arguments].concat(), input);
    (ran.code, ran.output)
}

fn findings(flags: &[&str], input: &str) -> Vec<Value> {
    let output =
        schedlab_with(&[&["explain", "-", "--target", "gfx942", "--format", "json"], flags].concat(), input).success();
    serde_json::from_str::<Value>(&output).unwrap()["findings"].as_array().unwrap().clone()
}

fn causes(flags: &[&str], input: &str) -> Vec<String> {
    findings(flags, input).iter().map(|finding| finding["cause"].as_str().unwrap().to_owned()).collect()
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/samples/{name}.ll", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn each_cause_is_found_alone_and_its_advice_removes_it() {
    if !has_llvm() {
        return;
    }
    let both = |(at, [_, faulty, _, mended]): (usize, &[&str; 4])| {
        kernel(&format!("faulty{at}"), faulty) + &kernel(&format!("mended{at}"), mended)
    };
    let found = findings(&["--no-trial"], &CASES.iter().enumerate().map(both).collect::<String>());
    let of = |name: String| -> Vec<&Value> { found.iter().filter(|finding| finding["function"] == name).collect() };
    let wrong = CASES.iter().enumerate().filter_map(|(at, [cause, kernel, words, _])| {
        let (faulty, mended) = (of(format!("faulty{at}")), of(format!("mended{at}")));
        let is_right = matches!(faulty[..], [only] if only["cause"] == *cause && only.to_string().contains(words));
        (!is_right || !mended.is_empty()).then(|| format!("{kernel}: {}\n", serde_json::json!([faulty, mended])))
    });
    assert_eq!(wrong.collect::<String>(), "");
}

#[test]
fn the_advice_removes_the_finding_of_each_sample() {
    if !has_llvm() {
        return;
    }
    for (name, cause) in [("may-alias", "memory-dependence"), ("gemm-loop", "anti-dependence")] {
        let [finding] = &findings(&[], &sample(name))[..] else { panic!("{name} has one finding") };
        assert_eq!(finding["cause"], cause);
        assert_eq!(finding["tried"]["group_tally"]["met"].as_u64().unwrap(), finding["tried"]["group_tally"]["asked"]);
        assert!(causes(&["--pipeline", finding["pipeline"].as_str().unwrap()], &sample(name)).is_empty(), "{name}");
    }
    let flags = [
        ("greedy-miss", "greedy-miss", ["--solver", "exact"]),
        ("post-ra-undo", "undone-post-ra", ["--set", "scheduling.post_ra.picker=off"]),
    ];
    for (name, cause, flags) in flags {
        assert_eq!(causes(&[], &sample(name)), [cause]);
        assert!(causes(&flags, &sample(name)).is_empty(), "{name}");
    }
    let [finding] = &findings(&[], &sample("pressure"))[..] else { panic!("the sample has one finding") };
    assert_eq!(finding["cause"], "reverted");
    // The order is then met, but on three waves it is slower, so the attribute is not advised.
    let attribute = finding["rejected"][0]["change"].as_str().unwrap();
    assert!(causes(&[], &sample("pressure").replace("#0 = {", &format!("#0 = {{ {attribute}"))).is_empty());
}

#[test]
fn an_input_that_crashes_llc_gets_its_finding() {
    if has_llvm() {
        assert_eq!(causes(&[], &kernel("crash", "R M i4")), ["unknown-strategy"]);
    }
}

#[test]
fn counts_are_stale_only_if_another_region_wrote_them() {
    if !has_llvm() {
        return;
    }
    let (first, second) = (kernel("first", "i1 W W W L L L M M M M"), kernel("second", "i1 W L L L M M M M M M"));
    let is_stale = |finding: &&Value| finding["cause"] == "stale-analysis";
    let found = findings(&[], &format!("{first}{second}"));
    let stale: Vec<&Value> = found.iter().filter(is_stale).collect();
    assert!(
        matches!(stale[..], [only] if only["function"] == "second" && only.to_string().contains("ds_writes is 4, not 1")),
        "{found:?}"
    );
    assert!(!findings(&[], &second).iter().any(|finding| is_stale(&finding)));
}

#[test]
fn a_region_keeps_its_counts_when_llc_renumbers_its_block() {
    if has_llvm() {
        let input = kernel("renumbered", "E i1 W W W L L L M M M M");
        assert!(!causes(&[], &input).contains(&"stale-analysis".to_owned()));
    }
}

#[test]
fn the_most_costly_finding_comes_first() {
    if has_llvm() {
        let input = kernel("small", "R g8,2,0") + &kernel("large", "R g8,9,0") + &sample("gemm-loop");
        let functions: Vec<Value> = findings(&[], &input).iter().map(|finding| finding["function"].clone()).collect();
        assert_eq!(functions, ["gemm_loop", "large", "small"]);
    }
}

#[test]
fn mir_needs_no_llc_and_check_gates_on_a_finding() {
    let mir = |first: u32, second: u32| {
        format!(
            "name: kernel\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    \
             %1:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)\n    \
             %2:vgpr_32 = V_ADD_U32_e32 %1, %1, implicit $exec\n    \
             SCHED_GROUP_BARRIER {first}, 1, 0\n    SCHED_GROUP_BARRIER {second}, 1, 0\n    S_ENDPGM 0, implicit %2\n"
        )
    };
    let arguments = ["-", "--target", "gfx942", "--llc", "absent", "--check"];
    let (code, text) = explain(&arguments, &mir(2, 256));
    assert_eq!(code, 1);
    insta::assert_snapshot!(text, @r"
    kernel, bb.0, 2 groups: data-dependence
      groups    1 of 2 met, 1 out of order
      asked     vR
      pre-RA    Rv
      post-RA   Rv

      R LDS read, v vector

    warning[data-dependence]: group 1 (valu) cannot run before group 2 (ds_read): it depends on a result of that group
      --> kernel, bb.0, pre-RA
       | %1 = DS_READ_B32_gfx9 %0, 0, 0  (<stdin>:5)
       |   ^ is in group 2 (ds_read)
       | %2 = V_ADD_U32_e32 %1, %1  (<stdin>:6)
       |   ^ reads its result, and is in group 1 (valu)
       = help: ask for the nearest order that the dependences allow
       = suggestion: --pipeline 'ds_read:1 valu:1'
       = tried: with that pipeline in the model, groups 2 of 2 met; 17 cycles against 17; 4 against 4 at occupancy 8
       = or (untried): to keep the order, produce the value one iteration ahead

    <stdin> (gfx942): 1 finding; 0 of 1 region honoured
    ");
    assert_eq!(explain(&arguments[..5], &mir(2, 256)).0, 0);
    assert_eq!(explain(&arguments, &mir(256, 2)).0, 0);
}
