use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ndarray::aview1;

use super::statistics::WelchTest;
use super::*;
use crate::analysis::KernelAnalysis;
use crate::compile::{self, Opening};
use crate::diagnostic::ErrorKind;
use crate::reuse::Policy;

fn samples(values: &[f64]) -> TimeSamples {
    TimeSamples::new(aview1(values))
}

/// The expected values are from NumPy's `mean` and `std(ddof=1)`, and SciPy's `ttest_ind(equal_var=False)`.
#[test]
fn statistics_agree_with_scipy() {
    let steady: Vec<f64> = (0..20).map(|i| 100.0 + f64::from(i * 7 % 5) / 10.0).collect();
    let slower: Vec<f64> = (0..20).map(|i| 101.5 + f64::from(i * 3 % 7) / 5.0).collect();
    let cases: [(&[f64], &[f64], [f64; 5]); 4] = [
        (
            &[10.1, 9.8, 10.4, 10.0, 9.9],
            &[10.6, 10.9, 10.2, 11.4, 10.8, 10.5, 11.0],
            [10.04, 0.23021728866442664, -4.095694199582561, 9.812968565895892, 0.002246280937632492],
        ),
        (&[1.0, 2.0], &[1.5, 4.5], [1.5, 0.5f64.sqrt(), -0.9486832980505138, 1.2195121951219512, 0.4927211124054061]),
        (&steady, &slower, [100.2, 0.1450952500220044, -19.107281844177482, 23.51544812287888, 7.968890449177705e-16]),
        (&[3.0, 3.0, 3.0], &[1.0, 2.0, 4.0], [3.0, 0.0, 0.7559289460184544, 2.0, 0.5285954792089683]),
    ];
    for (own, reference, expected) in cases {
        let own = samples(own);
        let WelchTest { t, degrees_of_freedom, p } = own.against(&samples(reference)).unwrap();
        for (found, expected) in [own.mean, own.deviation, t, degrees_of_freedom, p].into_iter().zip(expected) {
            assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{found} is not {expected}");
        }
    }
}

#[test]
fn there_is_no_test_without_variation() {
    assert!(samples(&[1.0, 1.0]).against(&samples(&[2.0, 2.0])).is_none());
}

#[test]
fn samples_take_turns_and_repeat_until_long_enough() {
    let method = SamplingMethod { runs: 2, warm_up: 1, sample_milliseconds: 1_000_000 };
    let mut turns = String::new();
    let time_once = |contender: usize| {
        turns.push(['a', 'b'][contender]);
        Ok([[300, 100], [1500, 500]][contender].map(Duration::from_secs).into())
    };
    let (repeats, samples) = sampling::sample(method, 2, 2, time_once, &()).unwrap();
    assert_eq!((repeats, turns.as_str()), (vec![3, 1], concat!("aaab", "aaab", "baaa")));
    assert_eq!([samples[[0, 0, 1]], samples[[0, 1, 1]]], [300e6, 100e6]);
    let timings = timings(BenchSubject::Policies(Vec::new()).steps(), &samples, 1);
    let total = &timings[2];
    assert_eq!((total.part.as_str(), total.microseconds.mean, total.percent), ("total", 2000e6, Some(400.0)));
}

#[test]
fn a_timed_run_schedules_as_a_whole_compile_does() {
    let subject = BenchSubject::Policies(vec![Policy::Static, Policy::None, Policy::Cached]);
    let input = Rc::new(subject.default_inputs(&Opening::default(), 0).unwrap().pop().unwrap());
    let mut computed = Vec::new();
    for (_, options) in subject.contenders() {
        let whole = compile::run(&input, &options).unwrap();
        let run = StepTimer::new(Rc::clone(&input), options, subject.steps()).unwrap().run(subject.steps()).unwrap();
        assert!(orders(&run).eq(whole.functions[0].attempts.iter().map(Attempt::kept)));
        let counts = scheduling_counts(&run);
        assert!(counts["re-entries"] > 0);
        computed
            .push(counts.iter().filter(|(name, _)| name.ends_with("computed")).map(|(_, count)| count).sum::<u64>());
    }
    assert!(computed[1] > computed[0] && computed[0] == computed[2], "{computed:?}");
}

#[test]
fn variants_are_counted_on_a_large_module() {
    let subject = BenchSubject::Variants(KernelAnalysis::Inlining.variants().collect());
    let input = Rc::new(subject.default_inputs(&Opening::default(), 5).unwrap().remove(0));
    let case = bench(&[(input, &subject)], None, &()).unwrap().cases.remove(0);
    let scanned: Vec<_> = case.contenders.iter().map(|it| (it.name.as_str(), it.counts["globals-scanned"])).collect();
    assert_eq!(scanned, [("callee-scan", 5), ("module-scan", 25)]);
}

#[test]
fn a_benchmark_can_be_cancelled() {
    let subject = BenchSubject::Policies(vec![Policy::Static]);
    let input = Rc::new(Input::open("km_kn_mn", &Opening::default()).unwrap());
    assert_eq!(bench(&[(input, &subject)], None, &AtomicBool::new(true)).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn every_phase_has_a_timer() {
    let timers = phase_timers("version: 1\nfunctions: [{name: f, random: {size: 10, groups: 2}}]").unwrap();
    assert_eq!(timers.len(), 7);
    assert!(timers.iter().all(|(_, timer)| timer() > Duration::ZERO));
}
