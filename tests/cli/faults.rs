//! Failures are reported as failures, and no file is lost.

use crate::scratch::Scratch;
use crate::support::has_llvm;

const FILES: &str = "samples/* tests/fixtures/version-1/{target,strategy,workload}.yaml";

/// A script that stands in for llc, and leaves `--version` to the real one.
fn mock_llc(scratch: &Scratch, name: &str, body: &str) {
    scratch.write(name, &format!("#!/bin/bash\n[ \"$1\" = --version ] && exec llc-22 --version\n{body}\n"));
    scratch.output(&format!("chmod +x {name}"));
}

#[test]
fn no_output_replaces_what_the_command_reads() {
    let scratch = Scratch::with(FILES);
    scratch.write("child.yaml", "version: 1\nextends: target.yaml\n");
    scratch
        .output("cp kernel.mir k; ln -s k soft; ln k hard; mkdir d; schedlab run k --stop-after pre-ra --save saved");
    let before = scratch.output("sha1sum k saved *.yaml *.mir");
    let commands = [
        "run k -o ./k",
        "run k -o d/../soft",
        "run soft -o hard",
        "run - -o k < k",
        "run k --stop-after pre-ra --save k",
        "run k --resume saved -o saved",
        "run k -t child.yaml -o target.yaml --format text",
        "run k --strategy strategy.yaml -o strategy.yaml --format text",
        "explain k -o k",
        "compare k -o k",
        "compare k --strategy 0,strategy.yaml -o strategy.yaml --format text",
        "compare k --strategy '0, strategy.yaml' -o strategy.yaml --format text",
        "run - -o /dev/stdin < k",
        "compare km_kn_mn -t gfx942,child.yaml -o target.yaml --format text",
        "reentry k -o k",
        "reentry k --reproducer k",
        "bench k --counts-only -o k",
        "analyze workload.yaml -o workload.yaml --format text",
        "tune k -o k",
        "tune k -t child.yaml -o child.yaml",
        "gen from k --format dot -o k",
        "gen from km_kn_mn -t target.yaml -o target.yaml",
        "schedule k --phase pre-ra -t target.yaml -o target.yaml",
        "schedule gemm-loop.allocated.mir --phase post-ra --carry-from gemm-loop.mir -o gemm-loop.mir",
    ];
    let commands = commands.map(|command| format!("schedlab {command}"));
    scratch.expect(2, &commands.each_ref().map(|command| (command.as_str(), "which this command reads")));
    assert_eq!(scratch.output("sha1sum k saved *.yaml *.mir"), before);
    scratch.output("schedlab schedule k --phase pre-ra -o k; ! cmp -s k kernel.mir");
    scratch.output("schedlab gen from workload.yaml -o workload.yaml; schedlab run workload.yaml");
}

#[test]
fn descriptors_are_appended_to_and_links_stay_links() {
    let scratch = Scratch::with("samples/kernel.mir");
    let run = "schedlab run kernel.mir -o";
    scratch.expect(
        0,
        &[
            (&format!("echo keep > log; {run} /dev/stdout >> log; head -2 log"), "keep\nmultiply"),
            (&format!("({run} /dev/stdout; echo last) > log; cat log"), "multiply…last"),
            (&format!("echo keep > log; {run} /dev/fd/3 3>> log; head -2 log"), "keep\nmultiply"),
            (&format!("mkdir d; ln -s new d/link; {run} d/link; test -L d/link; cat d/new"), "multiply"),
        ],
    );
    scratch.expect(2, &[(&format!("{run} absent/out"), "absent` does not exist")]);
    scratch.expect(2, &[(&format!("{run} absent/"), "names a folder")]);
}

#[test]
fn the_extension_picks_the_format_unless_a_flag_does() {
    let scratch = Scratch::with("samples/kernel.mir");
    let written = |command: &str, file: &str| format!("schedlab {command} -o {file}; cat {file}");
    for (command, file, format) in [
        ("run kernel.mir", "out.JSON", "json"),
        ("run kernel.mir", "out.dot", "dot"),
        ("explain kernel.mir", "out.html", "html"),
        ("compare kernel.mir --strategy 0", "out.csv", "csv"),
        ("bench kernel.mir --counts-only", "out.md", "markdown"),
        ("analyze analyses/recurrence", "out.json", "json"),
        ("reentry kernel.mir", "out.json", "json"),
        ("gen from analyses/recurrence", "out.ll", "llvm-ir"),
        ("run kernel.mir", "out.log", "text"),
    ] {
        scratch.expect_same(&[&format!("schedlab {command} --format {format}"), &written(command, file)]);
    }
    scratch.expect_same(&["schedlab run kernel.mir", &written("run kernel.mir --format text", "out.json")]);
    scratch.expect(
        2,
        &[
            ("schedlab tune kernel.mir -o t.mir", "writes no .mir file…--emit"),
            ("schedlab run kernel.mir -o t.csv", "writes no .csv file…--format"),
        ],
    );
}

#[test]
fn new_lines_of_mir_end_as_the_files_do() {
    let scratch = Scratch::with("samples/kernel.mir");
    let schedule = "schedlab schedule - --phase pre-ra --pipeline mfma:1";
    scratch.expect_same(&[
        &format!("{schedule} < kernel.mir | sed 's/$/\\r/' | od -c"),
        &format!("sed 's/$/\\r/' kernel.mir | {schedule} | od -c"),
    ]);
}

#[test]
fn input_that_is_cut_off_or_packed_is_named_as_such() {
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.expect(
        2,
        &[
            ("sed '/^body:/,$d' kernel.mir > k.mir; schedlab explain k.mir --check", "has no body…cut off"),
            ("sed '/^  bb.0/q' kernel.mir > k.mir; schedlab explain k.mir --check", "has no body…cut off"),
            ("gzip -k kernel.mir; schedlab run kernel.mir.gz", "compressed with gzip"),
        ],
    );
}

#[test]
fn control_characters_in_names_do_not_reach_the_terminal() {
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.output(r"sed 's/^name:.*/name: a\x1b[2Jb\xc2\x9bc/' kernel.mir > $'k\e[1m.mir'");
    for command in ["run --trace", "run --format json", "run --format dot", "explain", "compare", "tune --budget 0"] {
        let printed = scratch.output(&format!("schedlab {command} k?[[]1m.mir 2>&1"));
        assert!(printed.contains("[2Jb") && !printed.contains(['\x1b', '\u{9b}']), "{command}: {printed}");
    }
}

#[test]
fn a_compiler_that_fails_never_gives_a_clean_result() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with(FILES);
    mock_llc(&scratch, "cut", "llc-22 \"$@\" | head -c -40");
    mock_llc(&scratch, "garbage", "echo nonsense");
    mock_llc(&scratch, "noisy", "yes 'the same remark' | head -99 >&2; echo the cause >&2; exit 1");
    mock_llc(&scratch, "untagged", "ir=$(cat); grep -q DILocation <<<\"$ir\" && exit 1; exec llc-22 \"$@\" <<<\"$ir\"");
    let fails_late = "[[ \"$*\" = *before=machine-scheduler* ]] && exec llc-22 \"$@\"; echo disk full >&2; exit 1";
    mock_llc(&scratch, "late", fails_late);
    scratch.write("future.yaml", "version: 1\nextends: gfx942\nname: gfx999\n");
    scratch.output("schedlab gen gemm --tile 64x64 --layout mk_nk_mn -o plain.ll");
    scratch.expect(
        2,
        &[
            ("schedlab check-llc gemm-loop.ll --check --compiler ./cut", "./cut…is cut off"),
            ("schedlab check-llc gemm-loop.mir --check --compiler ./cut", "./cut…is cut off"),
            ("schedlab run gemm-loop.ll --compiler ./garbage", "what `./garbage` printed…is not MIR"),
            ("schedlab run gemm-loop.ll --compiler ./noisy", "the same remark…the cause"),
            ("schedlab explain plain.ll --check --compiler ./garbage", "is not MIR"),
            ("schedlab explain plain.ll --check --reuse cached --compiler ./late", "check is not complete"),
            ("schedlab run plain.ll --compiler ./late -o late", "which this command reads"),
            ("TMPDIR=/nonexistent schedlab run gemm-loop.ll", "/nonexistent…no such folder"),
            ("sed s/gfx942/gfx999/ plain.ll | schedlab run - -t future.yaml --llc llc-22", "know the processor gfx999"),
        ],
    );
    scratch.output("sed -i '/sched.group.barrier(i32 [0-9]/s/i32 [0-9]*, i32 0)/i32 0, i32 0)/' gemm-loop.ll");
    scratch.output("schedlab explain gemm-loop.ll --check");
    scratch.expect(2, &[("schedlab explain gemm-loop.ll --check --compiler ./untagged", "check is not complete")]);
}

#[test]
fn a_compilers_children_end_with_its_time_limit_and_with_us() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with("samples/gemm-loop.ll");
    // Reading the pipe ends only once the compiler's child, which holds it open, has ended.
    mock_llc(&scratch, "llc", "sleep 1000 > pipe & wait");
    let run = "schedlab run gemm-loop.ll --compiler ./llc";
    for ending in ["wait $! || true", "kill -TERM $!", "kill -KILL $!"] {
        let limit = if ending.starts_with("wait") { 2 } else { 1000 };
        scratch.output(&format!(
            "rm -f pipe; mkfifo pipe; {run} --llc-timeout {limit} & exec 3< pipe; {ending}; timeout 100 cat <&3"
        ));
    }
}

#[test]
fn any_name_and_spelling_of_ir_is_tuned_and_confirmed() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with("samples/gemm-loop.ll");
    let tuned = |edit: &str| {
        let report =
            scratch.output(&format!("sed '{edit}' gemm-loop.ll | schedlab tune - --budget 0 --waves 1 --format json"));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert!(report["functions"][0]["compiles"].as_u64().unwrap() >= 5, "{edit}");
        report["functions"][0]["after"]["cycles"].clone()
    };
    let plain = tuned("");
    for edit in [
        r#"s/@gemm_loop/@"k\\C3\\A9"/"#,
        r#"s/@gemm_loop/@"\\01name"/"#,
        r#"s/@gemm_loop/@"a \\22b\\22: \x27c"/"#,
        r"s/barrier(i32/barrier(\n i32/",
        r"/call.*sched.group/{N;s/\n/ /}",
        r#"1i ; the target triple = "is in a comment""#,
    ] {
        assert_eq!(tuned(edit), plain, "{edit}");
    }
    scratch.write("two.yaml", "version: 1\nfunctions:\n- {name: one, gemm: {layout: km_kn_mn, iglp: 1}}\n- {name: two, gemm: {layout: mk_nk_mn, iglp: 1}}\n");
    scratch.output(r#"schedlab gen from two.yaml --format llvm-ir | sed 's/@two\b/@"t \\22w\\22o"/' > two.ll"#);
    let report = scratch.output("schedlab reentry two.ll --llc --format json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["llc"]["affected"], serde_json::json!(["t \"w\"o"]), "{report}");
}

#[test]
fn what_the_model_gives_up_on_is_reported() {
    let scratch = Scratch::with("samples/kernel.mir tests/cases/stage_rematerialize.mir tests/fixtures/one-simd.yaml");
    scratch.write("stores.s", "k:\nloop:\n global_store_dword v[0:1], v2, off\n s_cbranch_scc1 loop\n s_endpgm\n");
    scratch.output("schedlab gen random --size 2200 --width 600 -o wide.yaml");
    let sets = ["{file: vgpr, limit: 256}"; 9].join(", ");
    scratch.write("sets.yaml", &format!("version: 1\nextends: gfx942\nscheduling: {{pressure: {{sets: [{sets}]}}}}\n"));
    scratch.expect(
        0,
        &[
            ("schedlab run kernel.mir -t sets.yaml", "9 pressure sets, and the limit is 8"),
            ("schedlab targets check sets.yaml", "9 pressure sets"),
            ("schedlab run stores.s -t one-simd.yaml --set hardware.units.vmem.delay=9000", "no period was found"),
            ("schedlab run wide.yaml", "the allocator used up its budget"),
            ("schedlab reentry wide.yaml", "the allocator used up its budget"),
            ("schedlab run stage_rematerialize.mir -t gfx942", "moved back as that gained no wave"),
            ("schedlab run km_kn_mn --solver exact", "the exact solver used up its budget"),
        ],
    );
}
