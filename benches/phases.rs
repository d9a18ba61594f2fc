//! Times each phase on random loops of 100, 1,000 and 10,000 operations, with one group for every ten.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

fn phases(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("phases");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for size in [100, 1_000, 10_000] {
        let groups = size / 10;
        let workload = format!("version: 1\nfunctions: [{{name: loop, random: {{size: {size}, groups: {groups}}}}}]");
        group.throughput(Throughput::Elements(size));
        for (phase, time_once) in schedlab::phase_timers(&workload).expect("a generated workload compiles") {
            group.bench_function(BenchmarkId::new(phase, size), |bencher| {
                bencher.iter_custom(|times| (0..times).map(|_| time_once()).sum());
            });
        }
    }
    group.finish();
}

criterion_group!(benches, phases);
criterion_main!(benches);
