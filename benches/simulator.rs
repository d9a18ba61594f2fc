//! Times the simulation of a compute unit with one wave on each SIMD, beside that of one SIMD alone.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};

const WORKLOADS: [(&str, &str); 5] = [
    ("km_kn_mn", include_str!("../workloads/km_kn_mn.yaml")),
    ("km_nk_mn", include_str!("../workloads/km_nk_mn.yaml")),
    ("mk_kn_mn", include_str!("../workloads/mk_kn_mn.yaml")),
    ("mk_nk_mn", include_str!("../workloads/mk_nk_mn.yaml")),
    ("attention", include_str!("../workloads/attention.yaml")),
];
const TARGETS: [(&str, &str); 2] =
    [("one SIMD", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/one-simd.yaml")), ("compute unit", "gfx942")];

fn simulator(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("simulator");
    group.sample_size(20);
    for (name, workload) in WORKLOADS {
        for (model, target) in TARGETS {
            let timers =
                schedlab::phase_timers(&format!("{workload}target: '{target}'\n")).expect("a built-in compiles");
            let (_, time_once) = timers.last().expect("simulation is the last phase");
            group.bench_function(BenchmarkId::new(name, model), |bencher| {
                bencher.iter_custom(|times| (0..times).map(|_| time_once()).sum());
            });
        }
    }
    group.finish();
}

criterion_group!(benches, simulator);
criterion_main!(benches);
