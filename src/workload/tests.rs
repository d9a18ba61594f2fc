use super::*;
use crate::kernel::{KernelOperator, OperationKind};

/// Uses every kind of statement.
pub const EVERYTHING: &str = "
version: 1
globals:
  tile: {space: shared, bytes: 4096}
  table: {space: constant, bytes: 256}
  total: {bytes: 64}
functions:
  - name: outside
    parameters: {p: global}
  - name: helper
    parameters: {p: private, n: int 2..999}
    body:
      - x = load16 p[2*n]
      - y = mul x, n
      - return y
  - name: main
    kernel: true
    attributes: {amdgpu-flat-work-group-size: '64,64'}
    parameters: {x: global restrict, y: global, n: int}
    locals: {scratch: 64}
    body:
      - t = thread
      - sums:16 = mov 0
      - next = gep x, t, 16
      - memcpy scratch[0], table[4*n], 23
      - for i < n:
          - memcpy tile[16*t], next[0], 16
          - next = gep next, 1024
          - barrier
          - for j < 2*n + i:
              - a:4 = load tile[16*t + 16*j]
              - b:2 = load volatile y[8*t*n - 8*i + 100000]
              - sums = matrix bf16 a.0..1, b, sums
              - sums = matrix i8 a, a, sums
              - other = matrix f32 a.1, b.0
              - sums = fadd sums, other
              - repeat 2:
                  - sched_group_barrier ds_read|vmem_read, 1
                  - sched_group_barrier(0x8, 1, 0)
          - sched_barrier 0
      - u = call helper(scratch, n)
      - call outside(total)
      - repeat k < 3:
          - u = sub u, k
          - store8 total[k], u
      - w:3 = shl sums.1..3, u
      - w = shr w, 1
      - w.0 = and w.1, t
      - e = fma w.0, 0.5, n
      - e = fmax e, w.2
      - e = exp e
      - e = rcp e
      - h = cvt e
      - h = pack h, h
      - h = perm h, e, 0x05040100
      - store16 tile[2*t], h
      - store y[u], w
      - store y[64*t], sums
      - store scratch[4], 7
      - use h, next
";

pub fn read(text: &str) -> Result<Workload> {
    parse(&Source::new("test.yaml", text))
}

pub fn with(name: &str, overrides: &[(&str, &str)]) -> Result<Workload> {
    let overrides: Vec<_> = overrides.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    load(name)?.with_parameters(&overrides)
}

/// Matrix operations, loads, stores and permutes in the first loop.
fn counts(workload: &Workload) -> [usize; 4] {
    let function = workload.module.functions.values().next().unwrap();
    let body = function
        .walk()
        .find_map(|(_, action)| if let OperationKind::Loop(inner) = action { Some(&inner.body) } else { None });
    let count =
        |test: fn(&OperationKind) -> bool| function.walk_from(body.unwrap()).filter(|(_, action)| test(action)).count();
    [
        count(|action| matches!(action, OperationKind::Matrix { .. })),
        count(|action| action.loaded().is_some()),
        count(|action| action.stored().is_some()),
        count(|action| matches!(action, OperationKind::Compute { operator: KernelOperator::Perm, .. })),
    ]
}

#[test]
fn what_is_written_out_reads_back_the_same() {
    let random =
        Generator::file([("r".to_owned(), Generator::Random(Random { groups: 9, ..Random::default() }))], None);
    let others = [read(EVERYTHING), parse(&random.unwrap())];
    for workload in builtin_names().map(load).chain(others) {
        let module = workload.unwrap().module;
        let text = to_yaml(&module, Some("gfx942")).unwrap();
        let again = read(&text).unwrap();
        assert_eq!(again.target.as_deref(), Some("gfx942"));
        assert_eq!(to_yaml(&again.module, Some("gfx942")).unwrap(), text);
        let sizes = |module: &KernelModule| module.functions.values().map(|f| f.walk().count()).collect::<Vec<_>>();
        assert_eq!(sizes(&again.module), sizes(&module));
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved =
        format!("\u{feff}{}", EVERYTHING.replace('\n', "  \r\n").replace("barrier", "BARRIER").replace("fadd", "FAdd"));
    let written = |text: &str| to_yaml(&read(text).unwrap().module, None).unwrap();
    assert_eq!(written(&saved), written(EVERYTHING));
}

#[test]
fn parameters_change_the_loop() {
    assert_eq!(counts(&load("km_kn_mn").unwrap()), [16, 12 + 24, 6, 24]);
    for (overrides, expected) in [
        (&[("layout", "mk_nk_mn")][..], [16, 12 + 6, 6, 0]),
        (&[("k-step", "64")], [32, 24 + 48, 12, 48]),
        (&[("unroll", "3")], [48, 3 * 36, 18, 72]),
        (&[("prefetch", "2")], [32, 2 * 36, 12, 48]),
        (&[("prefetch", "0")], [16, 36, 6, 24]),
        (&[("tile", "128x128"), ("waves", "1")], [32, 16 + 64, 16, 64]),
        (&[("element", "f32")], [32, 24 + 48, 12, 0]),
        (&[("element", "i8"), ("k_step", "128")], [32, 24 + 48, 12, 96]),
    ] {
        assert_eq!(counts(&with("km_kn_mn", overrides).unwrap()), expected, "{overrides:?}");
    }
    assert_eq!(with("km_kn_mn", &[("kstep", "64")]).unwrap_err().advice(), Some("the nearest parameter is `k_step`"));
    assert!(with("km_kn_mn", &[("tile", "100x128")]).unwrap_err().to_string().contains("a multiple of 64x64"));
}

#[test]
fn random_graphs_follow_their_seed_size_and_mix() {
    let generated = |parameters: &str| {
        read(&format!("{{version: 1, functions: [{{name: r, random: {{{parameters}}}}}]}}")).unwrap()
    };
    let text = |parameters| to_yaml(&generated(parameters).module, None).unwrap();
    assert_eq!(text("seed: 1"), text("seed: 1"));
    assert_ne!(text("seed: 1"), text("seed: 2"));
    assert_eq!(counts(&generated("size: 37, mix: {matrix: 1, valu: 0}")), [37, 0, 0, 0]);
    assert_eq!(text("groups: 11").matches("sched_group_barrier").count(), 11);
    assert_eq!(text("density: 0, mix: {trans: 1}").matches("exp given.0").count(), 100);
    assert_eq!(text("density: 1, mix: {trans: 1}").matches("exp given.0").count(), 8);
}

#[test]
fn faults_are_reported_on_their_line() {
    for (statement, expected) in [
        ("x = lod p[0]", "the nearest operation is `load`"),
        ("x = add count, 1", "the nearest value is `cont`"),
        ("x = add cont", "`add` is written `VALUE = add A, B`"),
        ("x = load cont[0]", "`cont` is not a pointer"),
        ("x = load p[v]", "`v` is 4 words, not an integer"),
        ("x = load p[4294967296]", "does not fit in 32 bits"),
        ("x = add p, 1", "`p` is a pointer"),
        ("x:17 = mov 0", "at most 16 words"),
        ("x:2 = mov v", "`v` is 4 words, but must be 1 or 2"),
        ("x: 2 = mov 0", "no blank after the colon"),
        ("x = mov v.4", "word 4 of `v` has not been assigned"),
        ("x = fadd x, 1", "unknown value `x`"),
        ("v.1..2 = mov v.0..1", "overwrites a word"),
        ("v = gep p, 1", "is given a global pointer"),
        ("cont = mov 1", "cannot be assigned"),
        ("x = matrix f61 v, v", "the nearest element type is `f16`"),
        ("call g(p)", "the nearest function is `f`"),
        ("call f(p)", "takes 2 arguments, not 1"),
        ("call f(cont, p)", "but `f` takes a global pointer"),
        ("sched_barrier mfam", "mfma"),
        ("{for i < 0: [barrier]}", "at least once"),
        ("{fro i < 4: [barrier]}", "`for`"),
        ("{for i < 4: [return 1]}", "cannot stand in a loop"),
        ("{repeat 9999: [{repeat 9999: [{repeat 0: [barrier]}]}]}", "limit of 500000"),
    ] {
        let header =
            "version: 1\nfunctions:\n- name: f\n  parameters: {p: global, cont: int}\n  body:\n  - v:4 = mov 0";
        let error = read(&format!("{header}\n  - {statement}\n  - barrier\n")).unwrap_err();
        let text = format!("{error}; {}", error.advice().unwrap_or_default());
        assert!(text.contains(expected), "{statement}: {text}");
        assert_eq!(error.line(), Some(7), "{statement}");
    }
}

#[test]
fn bad_declarations_are_refused() {
    for (function, line, expected) in [
        ("name: f\n  gemm:\n    waves: 3", 5, "`waves` must be 1, 2, 4, 8 or 16"),
        ("name: f\n  gemm:\n    k_stpe: 3", 5, "unknown key `k_stpe`"),
        ("name: f\n  body: [barrier]\n  gemm: {}", 5, "cannot have"),
        ("name: f\n  parameters:\n    p: globl", 5, "unknown type `globl`"),
        ("name: f\n  parameters:\n    n: int 9..2", 5, "not a range"),
        ("name: f\n- name: f", 4, "already the name"),
        ("name: a b", 3, "not a name"),
    ] {
        let error = read(&format!("version: 1\nfunctions:\n- {function}\n")).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(error.line(), Some(line), "{error}");
    }
    assert_eq!(load("km_kn_nm").unwrap_err().advice(), Some("the nearest workload is `km_kn_mn`"));
}
