use super::InlineDecision;
use crate::analysis::tests::*;
use crate::kernel::KernelModule;

const POINTER: &str = "parameters: {p: private, n: int}";

fn stores(times: u32, to: &str) -> String {
    format!("repeat {times} {{ store {to}, 7 }}")
}

/// Arithmetic that keeps a callee above the plain threshold.
fn padding(instructions: u32) -> String {
    format!("x = add n, 1; repeat {} {{ x = mul x, n }}", instructions - 1)
}

fn pair(caller: &str, callee: &str) -> KernelModule {
    let caller =
        function("caller", "parameters: {n: int}; locals: {slot: 256}", &format!("{caller}; call callee(slot, n)"));
    module("g: {bytes: 64}, h: {bytes: 64}", &[function("callee", POINTER, callee), caller])
}

/// Each edge of the bonus: the module, and what it earns.
fn edges() -> Vec<(&'static str, KernelModule, u32)> {
    let many = stores(11, "g[0]");
    let padded = |body: &str| format!("{}; {body}", padding(100));
    let loads = |times: u32| format!("repeat k < {times} {{ y = load p[4*k] }}");
    vec![
        ("11 uses on each side", pair(&many, &padded(&many)), 1000),
        ("10 in the caller", pair(&stores(10, "g[0]"), &padded(&many)), 0),
        ("10 in the callee", pair(&many, &padded(&stores(10, "g[0]"))), 0),
        ("different globals", pair(&many, &padded(&stores(11, "h[0]"))), 0),
        ("199 instructions", pair(&many, &format!("{}; {many}", padding(187))), 1000),
        ("200 instructions", pair(&many, &format!("{}; {many}", padding(188))), 0),
        ("volatile in the caller", pair(&format!("{}; store volatile g[0], 1", stores(10, "g[0]")), &padded(&many)), 0),
        ("volatile in the callee", pair(&many, &padded(&stores(11, "volatile g[0]"))), 0),
        (
            "through GEPs",
            pair(&stores(11, "g[8]"), &padded(&format!("q = gep g, n; r = gep q, 4; {}", stores(11, "r[0]")))),
            1000,
        ),
        ("a memcpy source", pair("", &padded("memcpy g[0], p[4], 16")), 1000),
        ("a memcpy source that is loaded too", pair("", &padded("memcpy g[0], p[4], 16; y = load p[0]")), 0),
        ("a volatile memcpy", pair("", &padded("memcpy volatile g[0], p[4], 16")), 0),
        ("10 loads of a local", pair("", &padded(&loads(10))), 0),
        ("11 loads of a local", pair("", &padded(&loads(11))), 550),
        ("11 loads and 10 stores", pair("", &padded(&format!("{}; {}", loads(11), stores(10, "p[0]")))), 550),
        ("19 loads", pair("", &padded(&loads(19))), 950),
        ("the cap", pair("", &padded(&format!("{}; {}", loads(11), stores(11, "p[0]")))), 1000),
        ("the cap with a global", pair(&many, &padded(&format!("{many}; {}", loads(11)))), 1000),
        ("a loop", pair(&many, &padded(&format!("for i < n {{ {} }}", stores(11, "g[4*i + 4]")))), 1000),
    ]
}

#[test]
fn the_bonus_at_each_edge() {
    let z16 = target("z16");
    for (case, module, bonus) in edges() {
        let call = after(&module, &z16, "callee-scan").1.calls.remove(0);
        assert_eq!((call.bonus, call.decision == InlineDecision::Inlined), (bonus, bonus > 0), "{case}");
        // The older scan had no limit on the callee's size, and is otherwise the same.
        let older = if case == "200 instructions" { 1000 } else { bonus };
        assert_eq!(after(&module, &z16, "module-scan").1.calls[0].bonus, older, "{case}");
        if let Some(instructions) = case.strip_suffix(" instructions") {
            assert_eq!(call.instructions.to_string(), instructions);
        }
    }
}

#[test]
fn opt_gives_the_same_threshold_cost_and_decision() {
    let (z16, sm_80) = (target("z16"), target("sm_80"));
    let on_gpu = ("no bonus on a GPU", pair(&stores(11, "g[0]"), &stores(11, "g[0]")), &sm_80);
    for (case, module, target) in edges().into_iter().map(|(case, module, _)| (case, module, &z16)).chain([on_gpu]) {
        let flags = ["-passes=inline", "-pass-remarks=inline", "-pass-remarks-missed=inline", "-inline-cost-full"];
        let Some(remarks) = opt(&module, target, &flags) else { return };
        let remark = remarks.lines().find(|line| line.contains("'callee'")).unwrap();
        let call = after(&module, target, "callee-scan").1.calls.remove(0);
        assert!(remark.contains(&format!("threshold={})", call.threshold)), "{case}: {call:?}, but {remark}");
        assert_eq!(!remark.contains("not inlined"), call.decision == InlineDecision::Inlined, "{case}");
        // LLVM charges a memcpy as a call.
        assert!(
            case.contains("memcpy") || remark.contains(&format!("cost={},", call.cost)),
            "{case}: {call:?}, but {remark}"
        );
    }
}

#[test]
fn inlined_code_computes_the_same() {
    let before = module(
        "g: {bytes: 64}",
        &[
            function(
                "top",
                "parameters: {n: int}",
                "u = mov n; for i < 3 { u = call mid(g, u, u); v = call mid(g, i, 2); use u, v }",
            ),
            function(
                "mid",
                "parameters: {p: global, a: int, b: int}; locals: {s: 4}",
                "store s[0], a; c = call leaf(p, b); d = load s[0]; e = sub d, c; return e",
            ),
            function(
                "leaf",
                "parameters: {p: global, a: int}",
                "q = gep p, 8; x = load q[0]; for j < 2 { x = add x, a }; store p[8], x; return x",
            ),
        ],
    );
    let (inlined, results) = after(&before, &target("gfx942"), "callee-scan");
    assert_eq!(results.counters["calls-inlined"], 3);
    assert!(inlined.functions.values().all(|function| crate::analysis::calls::callees(function).count() == 0));
    assert_eq!(execute(&inlined, &["top"], &[9]).used, execute(&before, &["top"], &[9]).used);
}

#[test]
fn some_calls_must_stay() {
    let functions = [
        function("ping", "", "call pong()"),
        function("pong", "", "call ping()"),
        function("kept", "attributes: {noinline: }", "barrier"),
        function("forced", "attributes: {alwaysinline: }; parameters: {n: int}", &padding(500)),
        "  - name: outside\n".to_owned(),
        function("main", "", "call kept(); call outside(); call forced(1)"),
    ];
    let calls = after(&module("", &functions), &target("z16"), "callee-scan").1.calls;
    let decisions: Vec<_> = calls.iter().map(|call| <&str>::from(call.decision)).collect();
    assert_eq!(decisions, ["recursive", "recursive", "noinline", "no-body", "inlined"]);
}

#[test]
fn calls_that_double_at_each_level_stop_at_the_budget() {
    let level = |k: u32| {
        function(&format!("f{k}"), "attributes: {alwaysinline: }", &format!("repeat 2 {{ call f{}() }}", k + 1))
    };
    let functions: Vec<_> = (0..40).map(level).chain([function("f40", "", "barrier")]).collect();
    let (_, results) = after(&module("", &functions), &target("gfx942"), "callee-scan");
    assert!(results.stopped[0].contains("limits of 200000"));
}
