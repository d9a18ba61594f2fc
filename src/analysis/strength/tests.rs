use std::collections::BTreeMap;

use crate::analysis::AnalysisResults;
use crate::analysis::tests::*;
use crate::kernel::KernelModule;

const PARAMETERS: &str = "parameters: {p: global, q: shared, a: int, b: int, c: int, d: int}";

fn kernel(body: &str) -> KernelModule {
    module("", &[function("f", PARAMETERS, body)])
}

fn rewrites(results: &AnalysisResults) -> Vec<String> {
    results.rewrites.iter().map(|rewrite| format!("{} = {} + {}", rewrite.value, rewrite.basis, rewrite.bump)).collect()
}

#[test]
fn the_example_takes_eight_differences() {
    let (module, sm_80) = (example("strength-reduction"), target("sm_80"));
    let (_, results) = after(&module, &sm_80, "scan");
    // Each of the two chains: one for its second link; for its third, two bases and one step of compression.
    assert_eq!(results.counters["candidate-basis-differences"], 8);
    let expected = [
        "base1 = base0 + delta1",
        "candidate1 = candidate0 + delta1",
        "base2 = base1 + delta2",
        "candidate2 = candidate1 + delta2",
    ];
    assert_eq!(rewrites(&results), expected);
    assert_eq!(results.counters["operations-removed"], 4);
    // The filter spares the farther base of each third link.
    assert_eq!(after(&module, &sm_80, "filtered").1.counters["candidate-basis-differences"], 6);
}

#[test]
fn each_form_finds_its_basis() {
    let sm_80 = target("sm_80");
    for (body, expected) in [
        ("x = mul a, b; s = add a, 1; y = mul s, b", &["y = x + b"][..]),
        ("s = mul b, 5; x = add a, s; t = shl b, 3; y = add a, t", &["y = x + 3*b"]),
        ("x = gep p, a, 4; s = add a, 2; y = gep p, s, 4; t = add a, 5; z = gep p, t, 4", &["y = x + 8", "z = x + 20"]),
        ("repeat k < 3 { s = add a, k; x = mul s, b; use x }", &["x = x + b", "x = x + b"]),
        // Only a value that has served as a stride is a delta.
        ("x = gep p, a; s = sub b, c; t = sub a, c; u = add t, b; y = gep p, u", &[]),
        ("x = gep p, a; s = mul b, c; t = add a, s; y = gep p, t", &["y = x + s"]),
        // The counter is gone after its loop.
        ("for i < 4 { s = mul i, 5; x = add a, s; t = mul i, 7 }; y = add a, t", &[]),
    ] {
        assert_eq!(rewrites(&after(&kernel(body), &sm_80, "scan").1), expected, "{body}");
    }
}

#[test]
fn an_address_that_folds_is_left_alone() {
    let module = kernel("s = add a, b; x = gep p, a; y = gep p, s; u = gep q, a; v = gep q, s");
    for (name, count) in [("sm_80", 2), ("gfx942", 1), ("z16", 0)] {
        assert_eq!(after(&module, &target(name), "scan").1.rewrites.len(), count, "{name}");
    }
}

/// With `wild`, it has loops, reassignments and products of sums, which LLVM does not multiply out.
fn random_body(dice: &mut Dice, wild: bool) -> String {
    let mut integers: Vec<String> = ["a", "a", "b", "c", "d"].map(String::from).into();
    let mut pointers: Vec<String> = ["p", "p", "q"].map(String::from).into();
    let mut body = String::from(if wild { "r = mov 1;" } else { "" });
    for k in 0..24 {
        match k {
            8 if wild => body += "for i < 3 { w = add i, a;",
            16 if wild => body += "}",
            _ => {}
        }
        integers.extend((wild && k == 8).then(|| ["w".to_owned(), "r".to_owned()]).into_iter().flatten());
        let (one, other, simple) = (dice.pick(&integers), dice.pick(&integers), dice.pick(&["a", "b"]));
        let constant = dice.pick(&[1, 2, 3, 4, -1]);
        let (text, list) = match dice.pick(&[0, 1, 2, 3, 4, 4, 4, 5, 6][..if wild { 9 } else { 7 }]) {
            0 => (format!("v{k} = add {one}, {other}"), Some(&mut integers)),
            1 => (format!("v{k} = add {one}, {constant}"), Some(&mut integers)),
            2 => (format!("t{k} = mul {simple}, {}; v{k} = add {one}, t{k}", constant + 3), Some(&mut integers)),
            3 => (format!("t{k} = add c, {constant}; v{k} = mul t{k}, {simple}"), wild.then_some(&mut integers)),
            4 => {
                (format!("v{k} = gep {}, {one}, {}", dice.pick(&pointers), dice.pick(&[1, 1, 4])), Some(&mut pointers))
            }
            5 => (format!("r = add r, {one}; v{k} = sub {other}, r"), Some(&mut integers)),
            _ => (format!("repeat 2 {{ v{k} = and {one}, 7; v{k} = add v{k}, {other} }}"), Some(&mut integers)),
        };
        list.into_iter().for_each(|list| list.push(format!("v{k}")));
        body += &format!("{text}; use v{k};");
    }
    body
}

#[test]
fn all_searches_pick_the_same_bases_and_values_do_not_change() {
    let (sm_80, mut count) = (target("sm_80"), 0);
    for seed in 0..300 {
        let before = kernel(&random_body(&mut Dice::new(seed), seed % 3 != 0));
        let (reduced, results) = after(&before, &sm_80, "scan");
        for variant in ["filtered", "indexed"] {
            assert_eq!(after(&before, &sm_80, variant).1.rewrites, results.rewrites, "seed {seed}, {variant}");
        }
        for arguments in [[3, -7, 11, 2], [-100, 41, 0, 977]] {
            assert_eq!(
                execute(&reduced, &["f"], &arguments).used,
                execute(&before, &["f"], &arguments).used,
                "seed {seed}"
            );
        }
        count += results.rewrites.len();
    }
    assert!(count > 500, "only {count} rewrites were checked");
}

/// For each function and each `v` in it, its first operand: after a rewrite, its basis.
fn first_operands(ir: &str) -> BTreeMap<(usize, String), String> {
    let mut found = BTreeMap::new();
    for (number, function) in ir.split("define ").enumerate() {
        for line in function.lines().map(str::trim).filter(|line| line.starts_with("%v") && !line.contains("_bump =")) {
            let mut names = line.split([' ', ',']).filter(|word| word.starts_with('%')).map(str::to_owned);
            found.insert((number, names.next().unwrap()), names.next().unwrap());
        }
    }
    found
}

#[test]
fn opt_picks_the_same_bases() {
    let body = |seed| function(&format!("f{seed}"), PARAMETERS, &random_body(&mut Dice::new(seed), false));
    let mut before = module("", &(0..100).map(body).collect::<Vec<_>>());
    before.functions.push(
        kernel(
            "v1 = add a, b; v2 = add v1, c; v3 = gep p, a; v4 = gep v3, d; v5 = gep p, v1; v6 = gep v5, d; \
         v7 = gep p, v2; v8 = gep v7, d; use v4, v6, v8",
        )
        .functions
        .values()
        .next()
        .unwrap()
        .clone(),
    );
    for name in ["sm_80", "gfx942", "z16"] {
        let target = target(name);
        let Some(theirs) = opt(&before, &target, &["-passes=slsr"]) else { return };
        let (reduced, results) = after(&before, &target, "scan");
        let (theirs, ours) = (first_operands(&theirs), first_operands(&to_ir(&reduced, &target)));
        let differing: Vec<_> = ours.iter().filter(|(key, basis)| theirs.get(key) != Some(basis)).collect();
        println!("{name}: {} rewrites, {} of {} values differ", results.rewrites.len(), differing.len(), ours.len());
        assert!(differing.is_empty() && ours.len() == theirs.len(), "{name}: {differing:?}");
        assert!(results.rewrites.len() > 100);
    }
}
