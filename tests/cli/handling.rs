//! Files as people have them, limits, outputs and stored formats.

use crate::scratch::Scratch;
use crate::support::has_llvm;

const SMALL: &str = "version: 1\nfunctions:\n  - {name: f, random: {size: 20, groups: 2}}\n";

fn scratch() -> Scratch {
    let scratch = Scratch::with("samples/kernel.* tests/fixtures/*.mir tests/fixtures/version-1/*");
    scratch.write("small.yaml", SMALL);
    scratch
}

#[test]
fn line_endings_marks_blanks_and_comments_change_nothing() {
    let scratch = scratch();
    for (file, command) in [
        ("kernel.mir", "run"),
        ("small.yaml", "run"),
        ("strategy.yaml", "run kernel.mir --strategy"),
        ("target.yaml", "run kernel.mir --target"),
    ] {
        // A byte-order mark, a comment, trailing blanks, CRLF, and no final newline.
        let messy = format!(r#"printf '\xef\xbb\xbf# mine\r\n%s' "$(sed 's/$/  \r/' {file})" > messy-{file}"#);
        let [clean, messy] =
            [format!("schedlab {command} {file}"), format!("{messy}; schedlab {command} messy-{file}")];
        scratch.expect_same(&[&clean, &messy]);
    }
}

#[test]
fn other_spellings_mean_the_same() {
    let scratch = scratch();
    let gemm = "{tile: 32x32, k_step: 16, waves: 1";
    let plain =
        format!("[{{name: a, gemm: {gemm}, layout: km_nk_mn}}}}, {{name: b, gemm: {gemm}, layout: km_nk_mn}}}}]");
    let merged = format!("[{{name: a, gemm: &g {gemm}, layout: KM_NK_MN}}}}, {{name: b, gemm: {{<<: *g}}}}]");
    scratch.write("plain.yaml", &format!("version: 1\ntarget: gfx90a\nfunctions: {plain}"));
    scratch.write("merged.yaml", &format!("version: 1\ntarget: GFX90A\nfunctions: {merged}"));
    scratch.expect_same(&["schedlab run plain.yaml", "schedlab run merged.yaml", "schedlab run - < plain.yaml"]);
    scratch.expect_same(&[
        "schedlab run kernel.mir --pipeline 'ds_read:2 mfma:2'",
        "schedlab run kernel.mir --pipeline '256:2 0x8:2' --target gfx942:sramecc+:xnack-",
        "schedlab run - --pipeline 'DS_READ:2, MFMA:2' --target GFX942 < kernel.mir",
    ]);
    scratch.expect_same(&[
        "schedlab gen random --mix valu=2,ds_read=1 --format statements",
        "echo '{version: 1, functions: [{name: random, random: {mix: {VALU: 2, DS_Read: 1}}}]}' |
         schedlab gen from - --format statements",
    ]);
}

#[test]
fn mir_is_read_in_every_form_that_llc_gives_it() {
    let scratch = scratch();
    scratch.expect(0, &[("schedlab run llvm-19.mir --verify", "multiply on gfx942: hot loop bb.1…4 of 4 met")]);
    if !has_llvm() {
        return;
    }
    let mir = "llc-22 -O3 -stop-before=machine-scheduler kernel.ll -o -";
    scratch.expect_same(&[
        &format!("{mir} | schedlab run -"),
        &format!("{mir} -simplify-mir | schedlab run -"),
        &format!("opt-22 -passes=debugify kernel.ll | {} | schedlab run -", mir.replace("kernel.ll", "-")),
    ]);
    scratch.expect_same(&[
        "schedlab run kernel.ll",
        "schedlab run - < kernel.ll",
        "llvm-as-22 kernel.ll -o kernel.bc; schedlab run kernel.bc",
    ]);
    let without_ir =
        r"sed -E '1,/^\.\.\./d; s/ :: .*//; s/^(  bb\.[0-9]+).*/\1:/' kernel.mir | schedlab run - -t gfx942";
    let dump = "llc-22 -O3 -print-before=machine-scheduler kernel.ll -o /dev/null 2>&1 | schedlab run - -t gfx942";
    scratch.expect(0, &[(without_ir, "hot loop bb.1"), (dump, "hot loop bb.1…has no IR")]);
    let advice = "`llc -O3 -mcpu=gfx942 -stop-before=machine-scheduler kernel.ll -o kernel.mir`";
    let wrong_points = [
        ("llc-22 kernel.ll -stop-after=finalize-isel -o - | schedlab run -", advice),
        ("llc-22 kernel.ll -stop-after=si-insert-waitcnts -o - | schedlab run -", advice),
        ("schedlab run - < kernel.bc", "is LLVM bitcode"),
    ];
    scratch.expect(2, &wrong_points);
}

#[test]
fn debug_instructions_change_nothing_unless_a_warning_says_so() {
    let scratch = scratch();
    let after_each =
        r"sed -E '/^body:/,$s/^    (\S.* = |[A-Z]).*[^{]$/&\n    DBG_VALUE $noreg, $noreg, !1, !DIExpression()/'";
    for file in ["kernel.mir", "allocated.mir"] {
        let with_debug =
            format!("{after_each} {file} > debug.mir; grep -q DBG_VALUE debug.mir; schedlab run debug.mir");
        scratch.expect_same(&[&format!("schedlab run {file}"), &with_debug]);
    }
    let load = |result: &str| format!("    {result} = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec :: (load (s32))\n");
    let body = |first: &str, second: &str| {
        let (first, second, uses) = (load(first), load(second), [first, second].join(", implicit "));
        format!(
            "name: f\nbody: |\n  bb.0:\n    liveins: $vgpr0\n{first}    DBG_VALUE $noreg\n{second}    S_ENDPGM 0, implicit {uses}\n"
        )
    };
    scratch.write("virtual.mir", &body("%1:vgpr_32", "%2:vgpr_32"));
    let bundled = body("$vgpr1", "$vgpr2").replacen("    $vgpr1", "    BUNDLE {\n    $vgpr1", 1);
    scratch.write("bundled.mir", &bundled.replace("    S_END", "    }\n    S_END"));
    let warning = "debug instructions inside a bundle";
    scratch.expect(
        0,
        &[
            ("schedlab run virtual.mir -t gfx942 --format json 2>/dev/null", warning),
            ("schedlab schedule bundled.mir -t gfx942 --phase post-ra", warning),
        ],
    );
}

#[test]
fn a_scheduler_that_is_not_modelled_draws_a_warning() {
    let scratch = scratch();
    let with = |attribute| format!(r#"sed 's/"target-cpu"/{attribute} &/' kernel.mir | schedlab run -"#);
    let workload =
        "sed 's/name: f,/& attributes: {amdgpu-sched-strategy: iterative-maxocc},/' small.yaml | schedlab run -";
    let warned =
        [(&*with(r#""amdgpu-sched-strategy"="iterative-minreg""#), "minreg…not modelled"), (workload, "not modelled")];
    scratch.expect(0, &warned);
    assert_eq!(scratch.run(&with(r#""amdgpu-post-ra-direction"="bottomup""#)).errors, "");
}

#[test]
fn a_mistake_in_a_file_is_an_error_with_its_line() {
    let target =
        |text| format!("printf 'extends: gfx942\\ncompiler:\\n  {text}' > t.yaml; schedlab targets check t.yaml");
    let body = |text| format!("printf 'version: 1\\nfunctions:\\n- name: f\\n  body:\\n{text}' | schedlab run -");
    scratch().expect(
        2,
        &[
            ("sed s/groups/gruops/ small.yaml | schedlab run -", "unknown key `gruops`…<stdin>:3…`groups`"),
            ("sed s/groups/size/ small.yaml | schedlab run -", "`size` is given twice…<stdin>:3"),
            ("sed 's/groups: 2/density: .nan/' small.yaml | schedlab run -", "finite…<stdin>:3"),
            (
                "sed s/index/indx/ strategy.yaml > s.yaml; schedlab run kernel.mir --strategy s.yaml",
                "s.yaml:10…`index`",
            ),
            (&target("units: {VALU: {count: 0}}"), "t.yaml:3"),
            (&target("units: {VALU: {count: -1}}"), "t.yaml:3"),
            (&target("load_latency: .inf"), "finite…t.yaml:3"),
            (
                "echo 'extends: b.yaml' > a.yaml; echo 'extends: a.yaml' > b.yaml; schedlab targets check a.yaml",
                "circle…b.yaml:1",
            ),
            (&body("  - x = add y, 1\\n  - y = add x, 1"), "`y`…<stdin>:5"),
            (r"sed 's/^  /\t/' small.yaml | schedlab run -", "<stdin>:3…not tabs"),
            (r"sed $'s/version: /version:\xc2\xa0/' small.yaml | schedlab run -", "no-break space"),
            ("iconv -t UTF-16 small.yaml | schedlab run -", "UTF-16"),
            (": > empty.yaml; schedlab run empty.yaml", "missing key `version`"),
            ("schedlab run .", "folder without a kernel"),
            (r"schedlab run $'\xff.mir'", "invalid UTF-8"),
        ],
    );
}

#[test]
fn an_llc_that_goes_wrong_gives_its_own_message_and_our_advice() {
    let llc = |work: &str| {
        let script = format!(r#"#!/bin/sh\n[ "$1" = --version ] && exec echo LLVM version 22.1.0\n{work}\n"#);
        format!("printf '{script}' > llc; chmod +x llc; schedlab run kernel.ll --llc ./llc")
    };
    scratch().expect(
        2,
        &[
            ("env PATH= \"$(command -v schedlab)\" run kernel.ll", "none on the PATH…apt install llvm-22"),
            ("schedlab run kernel.ll --llc ./absent", "there is no `./absent`…--compiler"),
            (&llc("echo its own words >&2; exit 1"), "failed on `kernel.ll`…its own words"),
            (&llc("echo last words >&2; kill -SEGV $$"), "crashed on `kernel.ll`…last words…another --compiler"),
            (&(llc("exec sleep 100") + " --llc-timeout 2"), "stopped after 2 seconds…--compiler-timeout"),
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn input_past_a_limit_is_refused_within_a_gigabyte() {
    let scratch = scratch();
    let level = |n: u32| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 330].join(", "));
    scratch.write("aliases.yaml", &format!("a0: &a0 x\n{}", (1..=3).map(level).collect::<String>()));
    scratch.write("deep.yaml", &"[".repeat(100_000));
    for (name, line, count) in [
        ("long", "S_NOP 0", 30_001),
        ("groups", "SCHED_GROUP_BARRIER 8, 1, 0", 10_001),
        ("lines", "S_NOP 0", 1_000_001),
    ] {
        let body = format!("    {line}\n").repeat(count);
        scratch.write(&format!("{name}.mir"), &format!("# -mcpu=gfx942\nname: f\nbody: |\n  bb.0:\n{body}"));
    }
    scratch.write("long.yaml", "version: 1\nfunctions: [{name: f, body: [t = thread, repeat 31000: [t = exp t]]}]");
    let cases = [
        ("truncate -s 300M huge.mir; schedlab run huge.mir", "limit of 256 MiB"),
        ("schedlab run aliases.yaml", "aliases expand"),
        ("schedlab run deep.yaml", "limit of 64 levels"),
        ("schedlab run lines.mir", "limit of 1000000 lines"),
        ("schedlab schedule long.mir --phase pre-ra", "30001 instructions, and the limit is 30000"),
        ("schedlab run long.yaml", "instructions, and the limit is 30000"),
        ("schedlab run groups.mir", "10001 groups, and the limit is 10000"),
        ("schedlab compare small.yaml --sweep size=1..9999999999", "1000"),
        ("schedlab run kernel.mir --pipeline '9999*(9999*(9999*mfma))'", "at most 10000 groups"),
    ];
    cases.iter().for_each(|(script, said)| scratch.expect(2, &[(&format!("ulimit -v 1000000; {script}"), said)]));
}

#[test]
fn groups_that_need_too_many_edges_are_refused() {
    let scratch = scratch();
    // Every edge matters to a move with one neighbour, so these groups cannot meet in a junction.
    let lone = "    $vgpr0 = V_MOV_B32_e32 1, implicit $exec\n    $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec\n";
    let moves: String = (0..6_400).map(|n| format!("    %{n}:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\n")).collect();
    scratch.write("wide.mir", &format!("# -mcpu=gfx942\nname: f\nbody: |\n  bb.0:\n{lone}{moves}"));
    scratch.expect(2, &[("schedlab run wide.mir --pipeline '2*(valu:3200)'", "more edges than the limit of 10000000")]);
}

#[test]
fn outputs_are_whole_or_absent() {
    let scratch = scratch();
    let unwritable = [
        // The input does not exist either, so the output is what is tried first.
        ("schedlab run absent.mir -o absent/report.txt", "cannot write `absent/report.txt`"),
        ("schedlab schedule absent.mir --phase pre-ra -o .", "cannot write `.`"),
    ];
    scratch.expect(2, &unwritable);
    let write =
        "mkdir -p out; echo old > out/kept; trap '' XFSZ; ulimit -f 1; schedlab schedule kernel.mir --phase pre-ra";
    scratch.expect(2, &[(&format!("{write} -o out/kept"), "cannot write")]);
    assert_eq!(scratch.output("ls -A out; cat out/kept"), "kept\nold\n");
}

#[test]
fn a_closed_pipe_is_no_failure_and_no_color_is_obeyed() {
    let scratch = scratch();
    for command in ["schema target", "completions zsh", "man"] {
        let finished = scratch.run(&format!("schedlab {command} | true"));
        assert_eq!((finished.code, finished.errors.as_str()), (Some(0), ""), "{command}");
    }
    let has_color = |setting, command| scratch.run(&format!("{setting} schedlab {command}")).errors.contains('\x1b');
    for command in ["run absent.mir", "run --absent"] {
        assert!(has_color("CLICOLOR_FORCE=1 env -u NO_COLOR", command), "{command}");
        assert!(!has_color("NO_COLOR=1 CLICOLOR_FORCE=1", command), "{command}");
    }
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    let cases = [
        (
            "schedlab completions bash > c; source c; complete -p schedlab; cat c",
            "-F _schedlab…check-llc…--compiler-timeout",
        ),
        ("schedlab man", ".TH schedlab 1…SCHEDLAB RUN…SCHEDLAB GEN GEMM…k\\-step…schedlab targets check"),
        ("schedlab schema strategy", "\"feeds_mfma\"…\"additionalProperties\": false"),
        ("schedlab schema run", "\"recurrence_bound\""),
    ];
    scratch().expect(0, &cases);
}

#[test]
fn names_stay_text() {
    let scratch = scratch();
    scratch.output(r#"sed "s/^name: .*/name: 'a\"];<b>'/" kernel.mir > odd.mir"#);
    let attribute =
        r#"sed "s/name: f,/& attributes: {note: 'a\" b'},/" small.yaml | schedlab gen from - --format llvm-ir"#;
    let cases = [
        ("schedlab gen from odd.mir --format dot", r#"a\"];<b>"#),
        ("schedlab run odd.mir --format json", r#""a\"];<b>""#),
        (
            "schedlab run odd.mir --format html > page; if grep -qF '];<b>' page; then exit 1; fi; cat page",
            r"];\u003cb>",
        ),
        ("schedlab compare odd.mir --strategy none --format csv", r#""a""];<b>""#),
        (attribute, r#""note"="a\22 b""#),
    ];
    scratch.expect(0, &cases);
}

#[test]
fn one_thread_gives_the_same_bytes_as_many() {
    let scratch = scratch();
    let function = |n| format!("  - {{name: f{n}, random: {{seed: {n}, size: 60, iglp: {}}}}}\n", n % 2);
    scratch.write("many.yaml", &format!("version: 1\nfunctions:\n{}", (0..24).map(function).collect::<String>()));
    let [one, many] = [1, 5].map(|threads| format!("RAYON_NUM_THREADS={threads} schedlab run many.yaml --format json"));
    scratch.expect_same(&[&one, &many]);
}

#[test]
fn files_of_version_1_open_and_newer_ones_are_refused() {
    let scratch = scratch();
    let run = "schedlab run workload.yaml --target target.yaml --strategy strategy.yaml --verify --full";
    scratch.expect(0, &[(run, "written on gfx942: hot loop bb.1…occupancy 4…layers on gfx942…accepts every phase")]);
    for kind in ["workload", "target", "strategy"] {
        let newer = format!(
            "sed 's/^version: 1/version: 2/' {kind}.yaml > newer.yaml; {}",
            run.replace(&format!("{kind}.yaml"), "newer.yaml")
        );
        scratch.expect(2, &[(&newer, "is version 2…newer.yaml:2…use a newer schedlab")]);
    }
}
