use crate::analysis::tests::*;
use crate::analysis::{AnalysisResults, KernelAnalysis};
use crate::kernel::KernelModule;

const KERNEL: &str = "kernel: true; parameters: {out: global, n: int}";
const PLAIN: &str = "parameters: {out: global, n: int}";
const SHARED: &str = "g: {space: shared, bytes: 64}";

fn folds(results: &AnalysisResults) -> Vec<Option<i64>> {
    results.loads.iter().map(|load| load.constant).collect()
}

fn round_trip(constant: u32) -> String {
    format!("store g[0], {constant}; x = load g[0]; store out[0], x")
}

fn cases() -> Vec<(&'static str, KernelModule, Vec<Option<i64>>)> {
    let one = |body: &str| module(SHARED, &[function("a", KERNEL, &format!("{body}; store out[0], x"))]);
    let two =
        |globals, keys| module(globals, &[function("a", keys, &round_trip(1)), function("b", keys, &round_trip(2))]);
    let with_helper = [function("a", KERNEL, &round_trip(1)), function("helper", PLAIN, "store g[0], 2")];
    vec![
        ("one kernel", one("store g[0], 1; x = load g[0]"), vec![Some(1)]),
        ("two kernels", two(SHARED, KERNEL), vec![Some(1), Some(2)]),
        ("two functions that are not kernels", two(SHARED, PLAIN), vec![None, None]),
        ("two kernels and main memory", two("g: {bytes: 64}", KERNEL), vec![None, None]),
        ("a helper's write", module(SHARED, &with_helper), vec![None]),
        ("the last write", one("store g[0], 1; store g[0], 2; x = load g[0]; store g[0], 3"), vec![Some(2)]),
        ("a barrier", one("store g[0], 1; barrier; x = load g[0]; barrier; store g[0], 2"), vec![None]),
        ("a partial overlap", one("store g[0], 1; store8 g[3], 1; x = load g[0]"), vec![None]),
        ("a neighbour", one("store g[0], 1; store8 g[4], 2; x = load g[0]"), vec![Some(1)]),
        ("an unknown offset", one("store g[0], 1; store g[n], 2; x = load g[0]"), vec![None]),
        ("round a loop", one("store g[0], 1; for i < n { x = load g[0]; store g[0], 2 }"), vec![None]),
        ("blocked in a loop", one("for i < n { store g[0], 1; x = load g[0]; store g[0], 2 }"), vec![Some(1)]),
        ("a volatile load", one("store g[0], 1; x = load volatile g[0]"), vec![None]),
    ]
}

#[test]
fn every_variant_folds_the_same_loads() {
    let gfx942 = target("gfx942");
    for (case, module, expected) in cases() {
        for variant in KernelAnalysis::Interference.variants() {
            assert_eq!(folds(&after(&module, &gfx942, variant.name()).1), expected, "{case}, {variant:?}");
        }
    }
}

#[test]
fn opt_folds_the_same_loads() {
    let gfx942 = target("gfx942");
    for (case, module, expected) in cases() {
        let Some(ir) = opt(&module, &gfx942, &["-passes=attributor"]) else { return };
        if case == "a volatile load" {
            // LLVM keeps the load too, though it passes the constant on.
            assert!(ir.contains("load volatile"));
            continue;
        }
        let outputs = ir.lines().filter(|line| line.contains("store i32") && line.contains("%out"));
        let stored: Vec<Option<i64>> = outputs
            .map(|line| line.split([' ', ',']).find_map(|word| word.parse().ok()).filter(|_| !line.contains("%x")))
            .collect();
        assert_eq!(stored, expected, "{case}\n{ir}");
    }
}

#[test]
fn a_processor_has_no_kernel_lifetimes() {
    assert_eq!(folds(&after(&example("interference"), &target("z16"), "cached-generic").1), [None; 3]);
}

#[test]
fn what_is_not_seen_keeps_a_load() {
    let gfx942 = target("gfx942");
    let outside = "  - name: outside\n    parameters: {p: shared}\n".to_owned();
    for (globals, body, reason) in [
        (SHARED, "store g[0], 1; call outside(g); x = load g[0]", "escapes"),
        (SHARED, "store g[0], 1; p = mov g; for i < n { store p[0], 2; p = gep p, 4 }; x = load g[0]", "escapes"),
        ("g: {bytes: 64}", "x = load g[0]; store g[0], 1", "at the start"),
    ] {
        let module = module(globals, &[outside.clone(), function("a", KERNEL, body)]);
        let load = after(&module, &gfx942, "cached-generic").1.loads.remove(0);
        assert!(load.kept_because.unwrap().contains(reason), "{body}: {load:?}");
    }
}

#[test]
fn disjoint_ranges_end_exactly() {
    let gfx942 = target("gfx942");
    for (offset, pairs) in [(4096, 1), (4095, 0)] {
        let body = format!("t = thread; store g[4*t], 1; m = and n, 7; x = load g[{offset} + m]");
        let (module, results) = after(&module(SHARED, &[function("a", KERNEL, &body)]), &gfx942, "cached-generic");
        assert_eq!(results.counters["disjoint-pairs"], pairs);
        assert_eq!(module.functions.values().next().unwrap().facts.independent.len() as u64, pairs);
    }
}

fn random_body(dice: &mut Dice, depth: u32, calls: &[&str]) -> String {
    let statement = |_| {
        let place =
            format!("{}[{}]", dice.pick(&["g", "g", "h", "s", "q"]), dice.pick(&["0", "0", "0", "0", "4", "2", "n"]));
        let width = dice.pick(&["", "", "", "", "8"]);
        match dice.pick(&[0, 0, 0, 0, 1, 1, 1, 2, 3]) {
            0 => format!("store{width} {place}, {}", dice.pick(&["1", "1", "2", "-1", "n"])),
            2 if depth < 2 => format!("for i{depth} < 2 {{ {} }}", random_body(dice, depth + 1, calls)),
            3 if !calls.is_empty() => format!("call {}(n)", dice.pick(calls)),
            _ => format!("x = load{width} {place}; use x"),
        }
    };
    (0..7 - 2 * depth).map(statement).collect::<Vec<_>>().join("; ")
}

#[test]
fn folded_loads_read_what_they_did_and_disjoint_accesses_never_meet() {
    let (gfx942, mut folded, mut disjoint) = (target("gfx942"), 0, 0);
    for seed in 0..300 {
        let dice = &mut Dice::new(seed);
        let keys = "parameters: {n: int 0..4}; locals: {s: 16}";
        let helper = function("helper", keys, &format!("q = gep h, 4; {}", random_body(dice, 2, &[])));
        let main = function("main", keys, &format!("q = gep g, 4; {}", random_body(dice, 0, &["helper"])));
        let before = module("g: {space: shared, bytes: 16}, h: {bytes: 16}", &[helper, main]);
        let (module, results) = after(&before, &gfx942, "cached-generic");
        (folded, disjoint) = (folded + results.counters["loads-folded"], disjoint + results.counters["disjoint-pairs"]);
        let main = module.functions.values().last().unwrap();
        for n in [0, 3, 4] {
            let run = execute(&before, &["main", "main"], &[n]);
            assert!(execute(&module, &["main", "main"], &[n]).refines(&run), "seed {seed}");
            let visits =
                |id| run.visits.iter().filter(move |visit| visit.operation == id && visit.line == main[id].line);
            for &(one, other) in &main.facts.independent {
                assert!(visits(one).all(|one| visits(other).all(|other| !one.meets(other))), "seed {seed}");
            }
        }
    }
    assert!(folded > 50 && disjoint > 50, "only {folded} folds and {disjoint} pairs were checked");
}
