use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::excerpt::loop_excerpt;
use super::mutate::{ANY_MUTATION, mutate};
use super::obedience::{looks_obeyed, unmet_request};
use crate::compile::{self, Options};
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::lab::tune::slots::{SlotAnchor, SlottedFunction};
use crate::lab::tune::tests::{GEMM, compiled, input};
use crate::reuse::{Phase, Store};
use crate::sim;

#[test]
fn a_mutated_pipeline_reads_back_as_itself() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..100 {
        let masks = [SchedGroupMask::MFMA, SchedGroupMask::DS_READ, SchedGroupMask::VALU];
        let body = masks.map(|mask| GroupSpec { mask, size: random.random_range(1..4), sync: 0 });
        let mut pipelines = [PipelineSpec::of(body.repeat(random.random_range(1..9)))];
        (0..random.random_range(0..8)).for_each(|_| mutate(&mut pipelines, ANY_MUTATION, &mut random));
        let [pipeline] = pipelines;
        if !pipeline.is_empty() {
            assert_eq!(pipeline.to_string().parse(), Ok(pipeline));
        }
    }
}

#[test]
fn a_loop_alone_takes_about_the_cycles_that_it_takes_in_its_function() {
    for target in ["gfx90a", "gfx942", "gfx1201", "sm_80", "z16"] {
        let input = input(target, GEMM);
        let (target, whole) = (&input.target, compiled(&input));
        let forecast = |function| {
            compile::forecast(target, function, whole.launch, &Options::default(), &mut Store::default()).unwrap()
        };
        let same = forecast(whole.input.clone());
        assert_eq!(sim::cycles(target, &same.code, 1), whole.estimate.cycles, "{}", target.name);
        assert_eq!((same.occupancy, same.spills), (whole.occupancy, whole.spills), "{}", target.name);

        let excerpt = loop_excerpt(target, &whole.input, &whole);
        assert!(excerpt.instructions.len() < whole.input.instructions.len(), "{}", target.name);
        let share = sim::cycles(target, &forecast(excerpt).code, 1) / whole.estimate.cycles;
        assert!((share - 1.0).abs() < 0.05, "{}: {share}", target.name);
    }
}

#[test]
fn the_quick_test_of_obedience_agrees_with_the_whole_one() {
    let input = input("gfx942", GEMM);
    let target = &input.target;
    let layout = SlottedFunction::as_installed(target, compiled(&input).input, SlotAnchor::BlockEnd).unwrap();
    // No LDS read can come after all the matrix instructions that need it.
    for (pipeline, is_met) in [("ds_read:2 mfma:1", true), ("ds_read:99 mfma:99", true), ("mfma:99 ds_read:99", false)]
    {
        let given = layout.filled(&[pipeline.parse().unwrap()]);
        let result =
            compile::function(target, given.clone().into(), &Options::default(), &mut Store::default()).unwrap();
        assert_eq!(looks_obeyed(target, &given, result.after(Phase::Waits)), is_met, "{pipeline}");
        assert_eq!(unmet_request(target, &result).is_none(), is_met, "{pipeline}");
    }
}
