//! The user's own compiler and code: llc, clang and Triton; source, IR, assembly and code objects.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program, triton_python};

const LLC: &str = "llc-22 -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942";
const NO_ROCM: &str = "--target gfx942 --cflag=-nogpuinc --cflag=-nogpulib";
const HIP_TO_IR: &str = "clang-22 -x hip --cuda-device-only --offload-arch=gfx942 -nogpuinc -nogpulib -O3 -emit-llvm";

fn with_llvm() -> Option<Scratch> {
    (has_llvm() && has_program("clang-22")).then(|| Scratch::with("samples/* tests/fixtures/compilers/*"))
}

fn report(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&scratch.output(&format!("schedlab run {arguments} --listing --format json"))).unwrap()
}

/// What is the same whichever form a function's final code is read in.
fn final_code(scratch: &Scratch, arguments: &str) -> Value {
    let function = &report(scratch, arguments)["functions"][0];
    let mnemonic = |row: &Value| row["text"].as_str().unwrap().split(' ').next().unwrap().to_owned();
    let listing: Vec<String> = function["listing"].as_array().unwrap().iter().map(mnemonic).collect();
    assert!(listing.len() > 5, "{arguments}: {listing:?}");
    serde_json::json!([function["cycles"], function["occupancy"], listing])
}

#[test]
fn ir_gets_the_code_of_its_compilers_assembly() {
    let Some(scratch) = with_llvm() else { return };
    scratch.output(&format!("{LLC} gemm-loop.ll -o k.s; llvm-as-22 gemm-loop.ll -o k.bc"));
    let assembly = final_code(&scratch, "k.s");
    for input in ["gemm-loop.ll", "gemm-loop.ll --compiler clang-22", "k.bc -t gfx942", "k.bc -t gfx942 --llc clang-22"]
    {
        assert_eq!(final_code(&scratch, input), assembly, "{input}");
    }
    scratch.expect(
        0,
        &[("schedlab run gemm-loop.ll", "llc 22."), ("schedlab run gemm-loop.ll --compiler clang-22", "clang 22.")],
    );
}

#[test]
fn a_code_object_and_its_disassembly_get_the_cycles_of_their_assembly() {
    let Some(scratch) = with_llvm() else { return };
    scratch.output(&format!("{LLC} -filetype=obj gemm-loop.ll -o k.o; llvm-objdump-22 -d k.o > k.txt"));
    let assembly = final_code(&scratch, "gemm-loop.s");
    assert_eq!(final_code(&scratch, "k.o"), assembly);
    assert_eq!(final_code(&scratch, "k.txt --target gfx942")[0], assembly[0]);
}

#[test]
fn assembly_needs_no_llvm_and_has_no_phase_to_change() {
    let scratch = Scratch::with("samples/gemm-loop.s");
    scratch.expect(0, &[("PATH= $(command -v schedlab) run gemm-loop.s --verify", "occupancy…cycles…stalls")]);
    scratch.expect(
        2,
        &[
            ("schedlab run gemm-loop.s --strategy 1", "final code"),
            ("schedlab run gemm-loop.s --stop-after pre-ra --save saved.json", "final code"),
            ("schedlab check-llc gemm-loop.s", "scheduled already"),
            ("schedlab schedule gemm-loop.s --phase post-ra", "not MIR"),
        ],
    );
}

#[test]
fn source_is_compiled_with_line_tables_and_the_users_flags() {
    let Some(scratch) = with_llvm() else { return };
    scratch.output(&format!("{HIP_TO_IR} -S -DSPLIT prefetch.hip -o split.ll"));
    let split = final_code(&scratch, &format!("prefetch.hip {NO_ROCM} --cflag=-DSPLIT"));
    assert_eq!(split, final_code(&scratch, "split.ll"));
    assert_ne!(split, final_code(&scratch, &format!("prefetch.hip {NO_ROCM}")));
    scratch.expect(0, &[(&format!("schedlab run prefetch.hip {NO_ROCM} --listing"), "v_mfma…prefetch.hip:20")]);
    scratch.write("broken.hip", "int f() { return missing; }");
    scratch.expect(2, &[(&format!("schedlab run broken.hip {NO_ROCM}"), "undeclared identifier 'missing'")]);
}

#[test]
fn the_compilers_own_error_is_passed_on() {
    let Some(scratch) = with_llvm() else { return };
    scratch.expect(2, &[(&format!("schedlab run no_registers.hip {NO_ROCM}"), "no registers from class")]);
}

#[test]
fn the_model_follows_each_flag_that_it_knows() {
    let Some(scratch) = with_llvm() else { return };
    let flags = [
        ("kernel.ll", "-enable-misched=0"),
        ("gemm-loop.ll", "-enable-post-misched=0"),
        ("pressure.ll", "-misched-prera-direction=topdown"),
        ("pressure.ll", "-misched-cluster=0"),
        ("pressure.ll", "-misched-limit=2"),
        ("greedy-miss.ll", "-amdgpu-igrouplp-exact-solver"),
    ];
    for (kernel, flag) in flags {
        let orders = |arguments: &str| report(&scratch, arguments)["functions"][0]["phases"].clone();
        assert_ne!(orders(&format!("{kernel} --mllvm={flag}")), orders(kernel), "{flag} changes nothing");
        let checked = scratch.run(&format!("schedlab check-llc {kernel} --mllvm={flag} --check"));
        assert!(checked.code == Some(0) && checked.errors.is_empty(), "{flag}: {checked:?}");
    }
}

#[test]
fn an_override_reaches_the_compiler_as_its_flag() {
    let Some(scratch) = with_llvm() else { return };
    scratch.output(&format!("{LLC} -enable-post-misched=0 gemm-loop.ll -o off.s"));
    let off = final_code(&scratch, "off.s");
    assert_ne!(off, final_code(&scratch, "gemm-loop.ll"));
    assert_eq!(final_code(&scratch, "gemm-loop.ll --set scheduling.post_ra.picker=off"), off);
    assert_eq!(final_code(&scratch, "gemm-loop.ll --mllvm=-enable-post-misched=0"), off);
}

#[test]
fn where_the_model_differs_the_compilers_order_is_kept() {
    let Some(scratch) = with_llvm() else { return };
    let arguments = "pressure.ll --mllvm=-amdgpu-sched-strategy=iterative-minreg";
    scratch.output(&format!("{LLC} -amdgpu-sched-strategy=iterative-minreg pressure.ll -o ilp.s"));
    assert_eq!(final_code(&scratch, arguments), final_code(&scratch, "ilp.s"));
    let warnings = "does not follow `-amdgpu-sched-strategy=iterative-minreg`…is not the compiler's in";
    scratch.expect(0, &[(&format!("schedlab run {arguments} --verify"), warnings)]);
    scratch.output(&format!("schedlab run {arguments} --format html -o page.html"));
    for phase in ["pre-ra", "post-ra"] {
        scratch.output(&format!("schedlab run {arguments} --stop-after {phase} --save saved.json"));
        assert_eq!(report(&scratch, &format!("{arguments} --resume saved.json")), report(&scratch, arguments));
    }
}

#[test]
fn a_target_must_be_the_processor_that_ir_names_or_extend_it() {
    let Some(scratch) = with_llvm() else { return };
    scratch.write("mine.yaml", "version: 1\nname: mine\nextends: gfx942\n");
    scratch.expect(2, &[("schedlab run kernel.ll --target gfx950", "is for gfx942")]);
    scratch.expect(0, &[("schedlab run kernel.mir --target gfx950", "is for gfx942")]);
    let extended = scratch.run("schedlab run kernel.ll --target mine.yaml");
    assert!(extended.code == Some(0) && extended.errors.is_empty(), "{extended:?}");
}

#[test]
fn ir_from_before_the_optimiser_draws_a_warning_and_optimised_ir_none() {
    let Some(scratch) = with_llvm() else { return };
    scratch.output(&format!("{HIP_TO_IR} -S prefetch.hip -o good.ll; {HIP_TO_IR} -S -O0 prefetch.hip -o zero.ll"));
    scratch.output(&format!("{HIP_TO_IR} -c -Xclang -disable-llvm-passes prefetch.hip -o early.bc"));
    scratch.expect(0, &[("schedlab run early.bc", "unoptimised"), ("schedlab run zero.ll", "unoptimised")]);
    assert_eq!(scratch.run("schedlab run good.ll").errors, "");
}

#[test]
fn a_function_and_a_loop_are_chosen_by_their_source_names() {
    let Some(scratch) = with_llvm() else { return };
    scratch.output(&format!("{HIP_TO_IR} -S -gline-tables-only loops.hip -o k.ll"));
    let functions = |arguments: &str| report(&scratch, arguments)["functions"].as_array().unwrap().clone();
    let all = functions("k.ll");
    assert_eq!(all.len(), 2);
    assert_eq!(functions("k.ll --function 'scale<3>'"), all[1..]);
    let listed =
        |wanted: &str| final_code(&scratch, &format!("k.ll --function 'scale<3>' --loop {wanted}"))[2].to_string();
    assert!(listed("loops.hip:8").contains("v_sqrt") && !listed("loops.hip:8").contains("v_exp"));
    assert!(listed("loops.hip:10").contains("v_exp"));
    scratch.expect(
        2,
        &[("schedlab run k.ll --function scale", "names 2 functions"), ("schedlab run k.ll --loop 9", "its loops are")],
    );
}

#[test]
fn verify_refuses_a_use_of_a_load_in_flight() {
    let Some(scratch) = with_llvm() else { return };
    let command = format!("schedlab run early_use.hip {NO_ROCM} --verify");
    scratch.expect(2, &[(&command, "unsafe…use-before-wait…ds_read_b32")]);
    scratch.output(&format!("{command} --cflag=-DWAIT"));
}

#[test]
fn tritons_cache_gives_its_own_assembly_and_its_launch() {
    let Some(python) = triton_python() else { return };
    let scratch = Scratch::with("samples/matmul.py").with_python(&python);
    scratch.output(
        "TRITON_CACHE_DIR=cache python matmul.py; cp cache/*/matmul.{llir,amdgcn,json} .; mv matmul.json launch.json",
    );
    let launch: Value = serde_json::from_str(&scratch.output("cat launch.json")).unwrap();
    let with_launch = final_code(&scratch, &format!("matmul.amdgcn --lds-bytes {}", launch["shared"]));
    assert_eq!(final_code(&scratch, "cache"), with_launch);
    assert_eq!(final_code(&scratch, "cache/*/matmul.amdgcn"), with_launch);
    assert_eq!(final_code(&scratch, "matmul.amdgcn --lds-bytes 65536")[1], 1);
    scratch.expect(
        0,
        &[
            ("schedlab run matmul.llir", "Triton 3.…--lds-bytes"),
            ("PATH= $(command -v schedlab) run cache", "has no Triton…cycles"),
        ],
    );
    scratch.expect(2, &[("schedlab run cache --function softmax", "no kernel `softmax`…matmul.llir")]);
}

#[test]
fn a_long_branch_closes_its_loop_in_every_form() {
    let Some(scratch) = with_llvm() else { return };
    let far = format!("{LLC} -amdgpu-s-branch-bits=5 gemm-loop.ll");
    scratch.output(&format!("{far} -o k.s; {far} -filetype=obj -o k.o; sed 's/\\.LBB0_/label_/g' k.s > named.s"));
    let assembly = final_code(&scratch, "k.s");
    assert!(assembly.to_string().contains("s_setpc"));
    assert_eq!([final_code(&scratch, "k.o"), final_code(&scratch, "named.s")], [assembly.clone(), assembly]);
}

#[test]
fn hand_written_code_gets_its_processor_and_resources_or_a_warning() {
    let Some(scratch) = with_llvm() else { return };
    let kernel = |registers: &str| {
        let descriptor =
            format!(".amdhsa_next_free_vgpr {registers}\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 4");
        let code = "s_nop 0\n.type k,@function\nk:\nds_read_b32 v1, v0\ns_endpgm";
        format!(".text\n{code}\n.rodata\n.amdhsa_kernel k\n{descriptor}\n.end_amdhsa_kernel\n.set MOST, 256\n")
    };
    scratch.write("late.s", &kernel("MOST"));
    scratch.write("unknown.s", &kernel("max(MOST, 4)"));
    scratch.write("late.json", "{\"input\": \"another program's\"}");
    scratch.output("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj late.s -o late.hsaco");
    for input in ["late.s -t gfx942", "late.hsaco"] {
        let report = report(&scratch, input);
        let [function] = &report["functions"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!((&report["target"], &function["occupancy"]), (&"gfx942".into(), &2.into()), "{input}");
    }
    scratch.expect(
        0,
        &[
            ("schedlab run unknown.s -t gfx942", "cannot be evaluated…states no size"),
            ("schedlab run late.hsaco --lds-bytes 1024", "workgroups of 1024 threads…--workgroup-waves"),
        ],
    );
}

#[test]
fn a_kernel_that_the_compiler_rejects_is_an_error() {
    let Some(scratch) = with_llvm() else { return };
    let kernel = "__attribute__((global)) void k(int i) { volatile __attribute__((shared)) int a[20000]; a[i] = 1; }";
    scratch.write("large.hip", kernel);
    scratch.expect(2, &[(&format!("schedlab run large.hip {NO_ROCM}"), "local memory (80000) exceeds limit")]);
}

#[test]
fn every_command_follows_function_and_loop_or_refuses_them() {
    let scratch = Scratch::with("samples/gemm-loop.mir");
    let schedule = "schedlab schedule gemm-loop.mir --phase pre-ra";
    scratch.expect(
        2,
        &[
            (&format!("{schedule} --function nope"), "no function `nope`"),
            (&format!("{schedule} --loop 9"), "no loop `9`"),
            ("schedlab analyze km_kn_mn --function nope", "no function `nope`"),
            ("schedlab analyze km_kn_mn --loop 1", "does not apply"),
        ],
    );
    scratch.output("sed -n '/^name:/,$p' gemm-loop.mir | sed 's/^name:.*/---\\nname: other/' > other.mir");
    let both = scratch.output("cat gemm-loop.mir other.mir | tee both.mir");
    let scheduled = |flags: &str| scratch.output(&format!("schedlab schedule both.mir --phase pre-ra {flags}"));
    let split =
        |text: &str| text.split_once("name: other").map(|(one, other)| [one, other].map(str::to_owned)).unwrap();
    let [before, all, second] = [both, scheduled(""), scheduled("--function other")].map(|text| split(&text));
    assert!(second[0] == before[0] && second[1] == all[1] && all[0] != before[0]);
}
