//! The candidates that `tune` judges in a second, beside the compiles that llc does of the same tuned kernel.
//!
//! Both are whole processes on one thread, so each count pays for reading the input and for the search's other tiers.

use std::path::Path;
use std::process::Command;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

const SCHEDLAB: &str = env!("CARGO_BIN_EXE_schedlab");
const LLC: &str = "llc-22";

fn run(folder: &Path, program: &str, arguments: &str) -> Vec<u8> {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(folder).env("RAYON_NUM_THREADS", "1");
    let ran = command.output().expect("the program starts");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    ran.stdout
}

fn candidates(criterion: &mut Criterion) {
    if Command::new(LLC).arg("--version").output().is_err() {
        return eprintln!("skipped: {LLC} is missing");
    }
    for workload in ["km_kn_mn", "attention"] {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let run = |program: &str, arguments: &str| run(folder.path(), program, arguments);
        run(SCHEDLAB, &format!("gen from {workload} --target gfx942 --format llvm-ir -o kernel.ll"));
        run(SCHEDLAB, "tune kernel.ll --waves 1 --budget 20 -o tuned.ll");
        run(LLC, "-O3 -mcpu=gfx942 -stop-before=machine-scheduler kernel.ll -o kernel.mir");
        let search = || run(SCHEDLAB, "tune kernel.mir --waves 1 --budget 100 --format json");
        let report: serde_json::Value = serde_json::from_slice(&search()).expect("a JSON report");
        let count = |tier: &str| report["functions"][0][tier].as_u64().expect("a count of candidates");
        let (predicted, all) = (count("candidates"), count("candidates") + count("orders"));

        let mut group = criterion.benchmark_group(format!("tune/{workload}"));
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        for (name, count) in [("in any tier", all), ("through all phases", predicted)] {
            group.throughput(Throughput::Elements(count)).bench_function(name, |bencher| bencher.iter(search));
        }
        group.throughput(Throughput::Elements(1));
        group.bench_function("llc", |bencher| bencher.iter(|| run(LLC, "-O3 -mcpu=gfx942 tuned.ll -o -")));
        group.finish();
    }
}

criterion_group!(benches, candidates);
criterion_main!(benches);
