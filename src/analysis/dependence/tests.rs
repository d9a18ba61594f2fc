use crate::analysis::results::DependenceResult::{self, Dependent, Independent};
use crate::analysis::tests::*;
use crate::analysis::{AnalysisChoices, AnalysisResults, run};
use crate::kernel::KernelModule;
use crate::reuse::{Store, summary};

fn nest(body: &str) -> KernelModule {
    module("", &[function("f", "parameters: {a: global, n: int 3..6, m: int 2..4, z: int -1..2}", body)])
}

fn verdicts(results: &AnalysisResults) -> Vec<DependenceResult> {
    results.pairs.iter().map(|pair| pair.verdict.clone()).collect()
}

#[test]
fn the_example_has_three_pairs_and_the_last_is_cached() {
    let (module, gfx942) = (example("delinearization"), target("gfx942"));
    for (variant, cached, computed) in
        [("recompute", [0, 0, 0], 6), ("instruction-cache", [0, 0, 2], 4), ("sized-cache", [1, 1, 2], 2)]
    {
        let (_, results) = after(&module, &gfx942, variant);
        assert_eq!(verdicts(&results), [Independent, Independent, Independent]);
        assert_eq!(results.pairs[1].accesses.each_ref().map(|access| &**access), ["a[-i][0]", "a[-i + 2][1]"]);
        assert_eq!(results.pairs.iter().map(|pair| pair.cached).collect::<Vec<_>>(), cached, "{variant}");
        assert_eq!((results.counters["delinearizations"], results.stale.len()), (computed, 0), "{variant}");
    }
}

#[test]
fn the_key_without_sizes_answers_for_another_pair() {
    let (module, gfx942) = (example("delinearization-stale"), target("gfx942"));
    let mut store = Store::default();
    let results =
        run(&mut module.clone(), &gfx942, &AnalysisChoices::only("instruction-cache".parse().unwrap()), &mut store);
    let [stale] = results.stale.as_slice() else { panic!("{:?}", results.stale) };
    assert_eq!((&stale.used, &stale.fresh), (&Independent, &Dependent(vec![None])));
    assert_eq!(stale.shapes, ["[*][n]", "[*][m]"]);
    assert_eq!((summary(&store.events)[0].stale, results.warnings().count()), (2, 1));

    let visits = execute(&module, &["stale"], &[4, 3]).visits;
    let in_second_iteration = |line| visits.iter().find(|visit| visit.line == line && visit.iteration == [1]).unwrap();
    assert!(in_second_iteration(stale.lines[0]).meets(in_second_iteration(stale.lines[1])));

    let (_, sized) = after(&module, &gfx942, "sized-cache");
    assert_eq!((verdicts(&sized), sized.stale.len()), (verdicts(&after(&module, &gfx942, "recompute").1), 0));
}

#[test]
fn a_split_needs_its_inner_subscript_in_range() {
    let gfx942 = target("gfx942");
    for (second, access) in [
        ("n*i + 2", "a[i][2]"),
        ("n*i + 3", "a + (i*n + 3)"),
        ("n*i + j", "a[i][j]"),
        ("n*i + j + 1", "a + (i*n + j + 1)"),
        ("n*i + n - 1 - j", "a[i][-j + n - 1]"),
    ] {
        let module = nest(&format!("for i < 9 {{ for j < n {{ store8 a[n*i], 0; x = load8 a[{second}] }} }}"));
        assert_eq!(&*after(&module, &gfx942, "recompute").1.pairs[1].accesses[1], access);
    }
}

#[test]
fn only_a_certain_store_to_load_is_carried() {
    let gfx942 = target("gfx942");
    for (body, carried) in [
        ("for i < 9 { x = load a[4*n*i]; store a[4*n*(i + 2)], 0 }", Some(2)),
        ("for i < 9 { store a[4*i + 12], 0; x = load a[4*i] }", Some(3)),
        ("for i < 9 { x = load a[8]; store a[8], 0 }", Some(1)),
        ("for i < 9 { for j < n { x = load a[n*i*4 + 4*j]; store a[n*i*4 + 4*j + 4*n], 0 } }", None),
        ("for i < 9 { store a[8], 0; x = load a[8] }", None),
        ("for i < 9 { x = load a[4*i + 4]; store a[4*i], 0 }", None),
        ("for i < 2 { x = load a[4*i]; store a[4*i + 8], 0 }", None),
        ("for i < 9 { x = load a[4*i]; store a[4*x], 0 }", None),
    ] {
        let (module, _) = after(&nest(body), &gfx942, "recompute");
        let facts = &module.functions.values().next().unwrap().facts;
        assert_eq!(
            facts.carried.iter().map(|carried| carried.distance).collect::<Vec<_>>(),
            Vec::from_iter(carried),
            "{body}"
        );
    }
}

/// A nest of three accesses. Without `wild`, it keeps to what LLVM's analysis can read.
fn random_nest(dice: &mut Dice, wild: bool) -> KernelModule {
    let (width, bytes) = dice.pick(&[("8", 1), ("", 4)]);
    let stride = dice.pick(&["n", "n", "-n", "m", "8", "n*m", "1", "0"]);
    let inner = dice.pick(&["n", "m", "2", "3", "i + 1", "z"][..if wild { 6 } else { 4 }]);
    let access = |_| {
        let stride = dice.pick(&[stride, stride, stride, stride, "m"]);
        let row = dice.pick(&["i", "i", "i + 1", "i - 2", "2*i", "3", "j", "i*i", "i + y"][..if wild { 9 } else { 7 }]);
        let column =
            dice.pick(&["j", "j", "0", "1", "2", "j + 1", "m - 1 - j", "2*j", "z", "w"][..if wild { 10 } else { 8 }]);
        let (width, skew) =
            if wild { dice.pick(&[(width, 0), (width, 0), (width, 0), ("16", 0), (width, 1)]) } else { (width, 0) };
        let place = format!("a[{bytes}*({stride}*({row}) + {column}) + {skew}]");
        dice.pick(&[format!("store{width} {place}, 1"), format!("x = load{width} {place}")])
    };
    let accesses = (0..3).map(access).collect::<Vec<_>>().join("; ");
    let [before, outer, within] =
        if wild { ["y = mov 0", "y = add y, 1", "w = add i, j; w = and w, 1"] } else { [""; 3] };
    nest(&format!("{before}; for i < 3 {{ {outer}; for j < {inner} {{ {within}; {accesses} }} }}"))
}

#[test]
fn every_verdict_holds_for_every_address() {
    let gfx942 = target("gfx942");
    let mut checked = [0; 4];
    for seed in 0..400 {
        let module = random_nest(&mut Dice::new(seed), seed % 2 == 0);
        let (_, results) = after(&module, &gfx942, "recompute");
        assert_eq!(verdicts(&results), verdicts(&after(&module, &gfx942, "sized-cache").1), "seed {seed}");
        for pair in &results.pairs {
            let has_distance = matches!(&pair.verdict, Dependent(all) if all.iter().any(Option::is_some));
            let claims = [pair.verdict == Independent, has_distance, pair.apart, pair.carried.is_some()];
            checked.iter_mut().zip(claims).for_each(|(count, claim)| *count += u32::from(claim));
        }
        for parameters in (3..=6).flat_map(|n| (2..=4).map(move |m| [n, m, (n + m) % 4 - 1])) {
            let visits = execute(&module, &["f"], &parameters).visits;
            for pair in &results.pairs {
                let [first, second] =
                    pair.lines.map(|line| visits.iter().filter(|visit| visit.line == line).collect::<Vec<_>>());
                for (one, other) in first.iter().flat_map(|one| second.iter().map(move |other| (one, other))) {
                    let apart = [0, 1].map(|level| other.iteration[level] - one.iteration[level]);
                    let holds = match &pair.verdict {
                        _ if !one.meets(other) || std::ptr::eq(*one, *other) => true,
                        Independent => false,
                        Dependent(distances) => {
                            distances.iter().zip(apart).all(|(known, found)| known.is_none_or(|known| known == found))
                                && !(pair.apart && apart == [0, 0])
                        }
                    };
                    assert!(holds, "seed {seed}, {parameters:?}: {pair:?}, but {one:?} meets {other:?}");
                }
                if let Some(distance) = pair.carried.map(i64::from) {
                    let meets_at = |step: i64| {
                        let later = |one: &&_| {
                            second.iter().find(|other| is_later(one, other, step)).is_none_or(|other| other.meets(one))
                        };
                        first.iter().all(later)
                    };
                    assert!(meets_at(distance) || meets_at(-distance), "seed {seed}: {pair:?}");
                }
            }
        }
    }
    assert!(checked.iter().all(|&count| count >= 5), "too few claims were checked: {checked:?}");
}

fn is_later(one: &Visit, other: &Visit, step: i64) -> bool {
    other.iteration == [one.iteration[0], one.iteration[1] + step]
}

/// LLVM's verdict on each pair with a store, in order.
fn llvm_verdicts(printed: &str) -> Vec<DependenceResult> {
    let pairs = printed.split("Src:").skip(1).filter(|pair| pair.lines().next().unwrap().contains("store"));
    let verdict = |pair: &str| {
        let line = pair.lines().nth(1).unwrap();
        let levels = line.split_once('[').map_or("", |(_, levels)| levels.split([']', '|']).next().unwrap());
        if line.contains("none!") {
            Independent
        } else {
            Dependent(levels.split(' ').map(|d| d.parse().ok()).collect())
        }
    };
    pairs.map(verdict).collect()
}

#[test]
fn opt_is_never_at_odds() {
    let gfx942 = target("gfx942");
    let shown = |step| {
        let body = format!("for i < 3 {{ store8 a[{step}*i], 0; store8 a[{step}*i + 2*k + 1], 0 }}");
        module("", &[function("f", "parameters: {a: global, k: int 2..999}", &body)])
    };
    let mut module = KernelModule::default();
    let nests = (0..150).map(|seed| random_nest(&mut Dice::new(seed), false));
    for (number, nest) in [shown("k"), shown("-k")].into_iter().chain(nests).enumerate() {
        let mut function = nest.functions.values().next().unwrap().clone();
        function.name = format!("f{number}");
        module.functions.push(function);
    }
    let Some(printed) = opt(&module, &gfx942, &["-passes=print<da>", "-disable-output"]) else { return };
    let (theirs, ours) = (llvm_verdicts(&printed), after(&module, &gfx942, "recompute").1.pairs);
    assert_eq!(theirs.len(), ours.len());
    let (mut both, mut only_ours, mut only_theirs, mut distances) = (0, 0, 0, 0);
    for (theirs, ours) in theirs.iter().zip(&ours) {
        match (theirs, &ours.verdict) {
            (Independent, Independent) => both += 1,
            (Dependent(_), Independent) => only_ours += 1,
            (Independent, Dependent(_)) => {
                assert_eq!(ours.carried, None, "{ours:?}");
                only_theirs += 1;
            }
            (Dependent(theirs), Dependent(known)) => {
                for (theirs, known) in theirs.iter().zip(known).filter_map(|(a, b)| a.zip(*b)) {
                    assert_eq!(theirs, known, "{ours:?}");
                    distances += 1;
                }
            }
        }
    }
    println!(
        "{} pairs; independent for both {both}, only here {only_ours}, only for LLVM {only_theirs}; {distances} equal distances",
        ours.len()
    );
    assert!(both > 100 && distances > 100 && only_theirs <= 1);
}
