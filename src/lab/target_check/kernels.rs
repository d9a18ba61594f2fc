//! The IR on which a target is held to a compiler.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::diagnostic::Result;
use crate::ir::cursor::escape;
use crate::target::{Family, Target};
use crate::workload;

const WORKLOADS: [&str; 3] = ["km_kn_mn", "mk_nk_mn", "attention"];

/// Types, each with the operations on it. The workloads have only those of a GEMM.
const ARITHMETIC: [(&str, &[&str]); 6] = [
    ("i32", &["add", "mul", "xor", "lshr"]),
    ("i64", &["sub", "mul", "and", "shl"]),
    ("float", &["fadd", "fmul", "fdiv"]),
    ("double", &["fsub", "fmul", "fdiv"]),
    ("<4 x float>", &["fadd", "fmul"]),
    ("<2 x i64>", &["add", "mul", "or"]),
];
const ARITHMETIC_FUNCTIONS: u64 = 6;
const OPERATIONS: usize = 24;

/// Vector registers and bytes of LDS, on both sides of the steps that known processors have.
#[rustfmt::skip]
pub const DEMANDS: [(u32, u32); 14] = [
    (24, 0), (49, 0), (65, 0), (81, 0), (97, 0), (113, 0), (129, 0), (169, 0), (209, 0), (256, 0),
    (24, 10_000), (24, 20_000), (24, 40_000), (24, 65_536),
];

/// Modules, by name.
pub fn for_orders(target: &Target) -> Vec<(&'static str, Result<String>)> {
    let of_workload = |name| (name, workload::load(name).and_then(|found| workload::to_llvm_ir(&found.module, target)));
    // Workloads are written as IR only for AMD GPUs.
    let workloads = WORKLOADS.into_iter().filter(|_| target.family == Family::Amdgpu).map(of_workload);
    let functions = (0..ARITHMETIC_FUNCTIONS).map(|seed| arithmetic(target, seed));
    workloads.chain([("arithmetic", Ok(module(target, functions)))]).collect()
}

/// A kernel for each of [`DEMANDS`].
pub fn for_occupancy(target: &Target) -> String {
    let processor = escape(&target.name);
    let kernels = DEMANDS.into_iter().enumerate().map(|(position, (vector, lds_bytes))| {
        let last = vector - 1;
        let (global, store) = match lds_bytes {
            0 => Default::default(),
            _ => (
                format!("@lds{position} = internal addrspace(3) global [{lds_bytes} x i8] poison\n"),
                format!("  store volatile i8 0, ptr addrspace(3) @lds{position}\n"),
            ),
        };
        format!(
            "{global}define amdgpu_kernel void @probe{position}() \"target-cpu\"=\"{processor}\" \
             \"amdgpu-flat-work-group-size\"=\"256,256\" {{\n\
             {store}  call void asm sideeffect \"\", \"~{{v{last}}}\"()\n  ret void\n}}\n"
        )
    });
    module(target, kernels)
}

fn module(target: &Target, functions: impl Iterator<Item = String>) -> String {
    format!("target triple = \"{}\"\n{}", escape(&target.triple), functions.collect::<String>())
}

/// One block of short chains, each from loads to a store, which leaves a scheduler much to choose.
fn arithmetic(target: &Target, seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut code = String::new();
    let mut stores = String::new();
    let mut values: [Vec<String>; ARITHMETIC.len()] = Default::default();
    for step in 0..OPERATIONS {
        let kind = random.random_range(0..ARITHMETIC.len());
        let (name, operations) = ARITHMETIC[kind];
        let operation = operations.choose(random).expect("each type has operations");
        code += &format!("  %from{step} = getelementptr [32 x i8], ptr %in, i64 {step}\n");
        code += &format!("  %load{step} = load {name}, ptr %from{step}\n");
        values[kind].push(format!("%load{step}"));
        let other = values[kind].choose(random).expect("a value has just been loaded");
        code += &format!("  %value{step} = {operation} {name} %load{step}, {other}\n");
        values[kind].push(format!("%value{step}"));
        stores += &format!("  %to{step} = getelementptr [32 x i8], ptr %out, i64 {step}\n");
        stores += &format!("  store {name} %value{step}, ptr %to{step}\n");
    }
    let processor = escape(&target.name);
    format!(
        "define void @arithmetic{seed}(ptr noalias %in, ptr noalias %out) \"target-cpu\"=\"{processor}\" {{\n\
         {code}{stores}  ret void\n}}\n"
    )
}
