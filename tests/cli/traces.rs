//! Thread traces as an input and as a calibration. The traces are written here, and no GPU made them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::schedlab_with;

const DISPATCH: &str = "ui_output_agent_7_dispatch_3";
const AGENTS: &str = "\"Node_Id\",\"Agent_Type\",\"Name\"\n0,\"CPU\",\"Some CPU\"\n1,\"GPU\",\"gfx950\"\n";
const ITERATIONS: u64 = 6;

/// Each instruction of a loop, with the clocks from the issue before it to its own.
type Iteration = Vec<(&'static str, u64)>;

/// One load, waited for `latency` clocks after its issue, and one LDS read that takes `lds` clocks.
fn iteration(latency: u64, lds: u64) -> Iteration {
    vec![
        ("global_load_dword v1, v[2:3], off", 20),
        ("ds_read_b128 v[4:7], v8", 4),
        ("s_waitcnt lgkmcnt(0)", lds),
        ("v_mfma_f32_16x16x32_fp8_fp8 v[12:15], v[4:5], v[6:7], v[12:15]", 0),
        ("s_waitcnt vmcnt(0)", latency - lds - 4),
        ("s_barrier", 8),
        ("s_cbranch_scc1 65529", 0),
    ]
}

/// Every instruction takes four bytes. A branch that no wave takes leads past the end, where the table stops.
fn kernel(body: &Iteration) -> Iteration {
    [&[("s_cbranch_execz 100", 4)], &body[..], &[("s_endpgm", 4)]].concat()
}

/// The time after its issue for which an instruction holds its wave.
fn hold(text: &str) -> u64 {
    if text.starts_with("s_waitcnt") || text == "s_barrier" { 0 } else { 4 }
}

/// The records of one wave, by the numbers that start at 1 below the kernel's name.
fn records(body: &Iteration, begin: u64) -> Vec<[u64; 5]> {
    let code = kernel(body);
    let looped = (0..ITERATIONS).flat_map(|_| 1..=body.len());
    let (mut issue, mut free) = (begin, begin);
    let mut records = Vec::new();
    for position in [0].into_iter().chain(looped).chain([code.len() - 1]) {
        let (text, gap) = code[position];
        issue += gap;
        records.push([free, 6, issue - free, issue - free + hold(text), position as u64 + 1]);
        free = issue + hold(text);
    }
    records
}

/// Writes what rocprofv3 would for so many waves on each SIMD, and gives the folder and the table.
fn write(out: &Path, body: &Iteration, waves: u64) -> (PathBuf, PathBuf) {
    let folder = out.join(DISPATCH);
    fs::create_dir_all(&folder).unwrap();
    fs::write(out.join("99_agent_info.csv"), AGENTS).unwrap();
    let mut totals = vec![[0; 3]; body.len() + 3];
    for (slot, simd) in (0..waves).flat_map(|slot| (0..4).map(move |simd| (slot, simd))) {
        let begin = 1000 + 100 * slot;
        let records = records(body, begin);
        for &[_, _, stall, duration, number] in &records {
            let [hits, latency, stalled] = totals[number as usize];
            totals[number as usize] = [hits + 1, latency + duration, stalled + stall];
        }
        let end = records.last().unwrap()[0] + 8;
        let wave =
            json!({"wave": {"begin": begin, "end": end, "cu": 1, "simd": simd, "slot": slot, "instructions": records}});
        fs::write(folder.join(format!("se0_sm{simd}_sl{slot}_wv0.json")), wave.to_string()).unwrap();
    }
    let texts = ["; gemm<4>"].into_iter().chain(kernel(body).into_iter().map(|(text, _)| text));
    let mut table = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n".to_owned();
    let mut rows = Vec::new();
    for ((number, text), [hits, latency, stall]) in (0_u64..).zip(texts).zip(totals) {
        let (address, source) = (4096 + 4 * number.saturating_sub(1), format!("/src/<i>gemm.py:{}", 10 + number));
        table += &format!("2,{address},\"{text}\",{hits},{latency},{stall},0,\"{source}\"\n");
        rows.push(json!([text, 0, number, source, 2, address, hits, latency, stall, 0]));
    }
    fs::write(folder.join("code.json"), json!({"code": rows}).to_string()).unwrap();
    let table_path = out.join(format!("stats_{DISPATCH}.csv"));
    fs::write(&table_path, table).unwrap();
    (folder, table_path)
}

/// A trace with one wave on each SIMD, for other tests.
pub fn small_trace(out: &Path) -> PathBuf {
    write(out, &iteration(900, 52), 1).0
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn stdout(arguments: &[&str]) -> String {
    schedlab_with(arguments, "").success()
}

fn json_of(arguments: &[&str]) -> Value {
    serde_json::from_str(&stdout(arguments)).unwrap()
}

/// The message of a command that must be refused.
fn refusal(arguments: &[&str]) -> String {
    let ran = schedlab_with(arguments, "");
    assert_eq!(ran.code, 2, "{ran:?}");
    ran.errors
}

fn run(path: &Path, flags: &[&str]) -> Value {
    json_of(&[&["run", text(path), "--format", "json"], flags].concat())
}

#[test]
fn a_trace_gives_its_loop_its_latency_and_its_waves() {
    let out = tempfile::tempdir().unwrap();
    let (folder, _) = write(out.path(), &iteration(900, 52), 2);
    let report = run(&folder, &[]);
    let (calibration, function) = (&report["calibration"], &report["functions"][0]);
    assert_eq!([&report["target"], &function["name"]], ["gfx950", "gemm<4>"]);
    assert_eq!([&calibration["memory_latency"], &calibration["waves"], &calibration["workgroup_waves"]], [900, 2, 4]);
    // Of each wave's six iterations, the first is cold and the last has no end.
    assert_eq!(calibration["iterations"], 8 * (ITERATIONS - 2));
    assert_eq!([&function["estimate"]["memory_latency"], &function["estimate"]["waves"]], [900, 2]);
    assert_eq!(
        [&function["loops"][0]["chosen"], &function["conditions"]["memory_latency_source"]],
        ["traced", "traced"]
    );
    assert!(function["latency_range"].is_null());
    assert_eq!(function["trace"]["measured"], 928.0);
}

#[test]
fn the_largest_difference_comes_first() {
    let out = tempfile::tempdir().unwrap();
    let mut body = iteration(900, 52);
    body[5].1 += 300;
    let (folder, _) = write(out.path(), &body, 1);
    let report = run(&folder, &[]);
    let rows = report["functions"][0]["trace"]["instructions"].as_array().unwrap();
    assert_eq!(rows.len(), body.len());
    assert_eq!([&rows[0]["text"], &rows[0]["source"]["file"]], ["s_barrier", "/src/<i>gemm.py"]);
    assert_eq!(
        [&rows[0]["measured"], &rows[0]["address"], &rows[0]["position"]],
        [&json!(308.0), &json!(4120), &json!(5)]
    );
    let shown = stdout(&["run", text(&folder)]);
    assert!(shown.contains("an iteration takes 1228 clocks in the trace"), "{shown}");
    assert!(
        shown.lines().skip_while(|line| !line.contains("difference")).nth(1).unwrap().contains("s_barrier"),
        "{shown}"
    );
}

#[test]
fn any_of_a_dispatchs_files_leads_to_all_of_them() {
    let out = tempfile::tempdir().unwrap();
    let (folder, table) = write(out.path(), &iteration(700, 52), 2);
    let expected = run(&folder, &[])["functions"].clone();
    for path in [out.path(), &table, &folder.join("code.json")] {
        assert_eq!(run(path, &[])["functions"], expected, "{}", path.display());
    }
}

#[test]
fn a_table_alone_gives_the_latency_and_asks_for_the_waves() {
    let out = tempfile::tempdir().unwrap();
    let (folder, table) = write(out.path(), &iteration(700, 52), 2);
    fs::remove_dir_all(folder).unwrap();
    // As a spreadsheet saves it, and with the other spelling of the first column.
    let saved = fs::read_to_string(&table).unwrap().replace("CodeObj", "Codeobj").replace('\n', "\r\n");
    // Some decoders count each barrier twice.
    assert!(saved.contains("\"s_barrier\",48,"));
    let saved = saved.replace("\"s_barrier\",48,", "\"s_barrier\",96,");
    fs::write(&table, format!("\u{feff}{saved}\r\n")).unwrap();
    let report = run(&table, &["--waves", "2"]);
    assert_eq!([&report["calibration"]["memory_latency"], &report["functions"][0]["trace"]["waves"]], [700, 2]);
    assert_eq!(report["functions"][0]["trace"]["measured"], 728.0);
    assert!(report["warnings"].to_string().contains("does not say how many waves"));
    fs::remove_file(out.path().join("99_agent_info.csv")).unwrap();
    assert!(refusal(&["run", text(&table)]).contains("does not name its target"));
}

#[test]
fn slow_lds_reads_are_put_down_to_conflicts() {
    let factor = |lds: u64| {
        let out = tempfile::tempdir().unwrap();
        let (folder, _) = write(out.path(), &iteration(900, lds), 1);
        run(&folder, &[])["calibration"]["lds_conflicts"].as_f64().unwrap()
    };
    // Eight-way, the four waves' reads hold the banks for 32 clocks each, one after another.
    assert_eq!([factor(52), factor(52 - 4 + (32 + 64 + 96 + 128) / 4)], [1.0, 8.0]);
}

#[test]
fn a_latency_that_no_wave_waited_for_is_only_a_bound() {
    let out = tempfile::tempdir().unwrap();
    let mut body = iteration(64, 52);
    body[3].1 = 300;
    let (folder, _) = write(out.path(), &body, 1);
    let calibration = &run(&folder, &[])["calibration"];
    assert_eq!([&calibration["memory_latency"], &calibration["is_latency_hidden"]], [&json!(364), &json!(true)]);
}

#[test]
fn compare_and_tune_take_a_traces_conditions_unless_the_user_gives_their_own() {
    let out = tempfile::tempdir().unwrap();
    let (folder, table) = write(out.path(), &iteration(1500, 52), 2);
    let calibrated = ["km_kn_mn", "--target", "gfx950", "--calibrate-from", text(&folder), "--format", "json"];
    let best = |flags: &[&str]| {
        json_of(&[&["compare", "--strategy", "0"], &calibrated[..], flags].concat())["rankings"][0]["rows"][0]["figures"].clone()
    };
    let figures = best(&[]);
    assert_eq!([&figures["waves"], &figures["conditions"]["memory_latency"]], [2, 1500]);
    let figures = best(&["--waves", "1", "--memory-latency", "400"]);
    assert_eq!([&figures["waves"], &figures["conditions"]["memory_latency"]], [1, 400]);
    assert_eq!(figures["conditions"]["memory_latency_source"], "given");
    let tuned = &json_of(&[&["tune", "--budget", "0"], &calibrated[..]].concat())["functions"][0];
    assert_eq!([&tuned["waves"], &tuned["conditions"]["memory_latency"]], [2, 1500]);

    let elsewhere = json_of(&["run", "km_kn_mn", "--calibrate-from", text(&table), "--format", "json"]);
    assert!(elsewhere["warnings"].to_string().contains("traced on gfx950, not on gfx942"));
    let code = folder.join("code.json");
    let before = fs::read(&code).unwrap();
    refusal(&["run", "km_kn_mn", "--calibrate-from", text(&folder), "-o", text(&code)]);
    assert_eq!(fs::read(&code).unwrap(), before);
}

#[test]
fn a_faulty_trace_is_refused_with_its_cause() {
    let out = tempfile::tempdir().unwrap();
    let (folder, table) = write(out.path(), &iteration(900, 52), 1);
    let cause = |path: &Path| refusal(&["run", text(path)]);
    assert!(refusal(&["compare", text(&folder)]).contains("scheduled already"));
    fs::write(folder.join("se0_sm2_sl0_wv0.json"), "{\"wave\": {\"begin\": 1").unwrap();
    assert!(cause(&folder).contains("is not the trace of a wave"));
    fs::write(folder.join("code.json"), "{\"code\": null}").unwrap();
    assert!(cause(&folder).contains("no instruction that a wave ran"));
    fs::copy(&table, out.path().join("stats_ui_output_agent_7_dispatch_4.csv")).unwrap();
    assert!(cause(out.path()).contains("the traces of 2 dispatches"));
    assert!(cause(&out.path().join("99_agent_info.csv")).contains("is not the table of a thread trace"));
}

#[test]
fn an_estimate_says_what_it_assumes_and_a_ranking_where_it_flips() {
    let shown = stdout(&["run", "km_kn_mn"]);
    assert!(shown.contains("clocks (assumed) and no LDS bank conflicts (assumed)"), "{shown}");
    assert!(shown.contains("if loads hit the cache (292 clocks)"), "{shown}");
    let shown = stdout(&["run", "km_kn_mn", "--memory-latency", "800", "--lds-conflicts", "2"]);
    assert!(shown.contains("800 clocks (as given) and LDS bank conflicts of factor 2 (as given)"), "{shown}");
    assert!(!shown.contains("if loads hit"), "{shown}");
    assert!(refusal(&["run", "km_kn_mn", "--lds-conflicts", "0.5"]).contains("from 1 to 64"));
    assert!(refusal(&["run", "km_kn_mn", "--memory-latency", "0"]).contains("from 1 to 100000"));

    let ranking = &json_of(&["compare", "km_kn_mn", "--format", "json"])["rankings"][0];
    let flip = &ranking["flips"][0];
    let latency = flip["memory_latency"].to_string();
    let there = &json_of(&["compare", "km_kn_mn", "--format", "json", "--memory-latency", &latency])["rankings"][0];
    let place = |ranking: &Value, key: &str| {
        ranking["rows"].as_array().unwrap().iter().position(|row| row["contender"] == flip[key]).unwrap()
    };
    assert!(place(ranking, "contender") > place(ranking, "overtakes"));
    assert!(place(there, "contender") < place(there, "overtakes"));
    assert_eq!(there["flips"], json!([]));
}

/// A table alone, of rows with their hits and their clocks for each hit.
fn table(out: &Path, rows: &[(&str, u64, u64)]) -> PathBuf {
    let mut table = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n".to_owned();
    for (position, &(text, hits, clocks)) in rows.iter().enumerate() {
        let (total, stall) = (hits * clocks, hits * (clocks - hold(text)));
        table += &format!("2,{},\"{text}\",{hits},{total},{stall},0,\n", 4096 + 4 * position);
    }
    let path = out.join(format!("stats_{DISPATCH}.csv"));
    fs::write(&path, table).unwrap();
    path
}

const LOAD: &str = "global_load_dword v4, v[6:7], off";
const ADD: &str = "v_add_f32_e32 v1, v2, v2";

#[test]
fn the_path_is_that_of_most_iterations_and_an_inner_loop_counts_all_its_turns() {
    let out = tempfile::tempdir().unwrap();
    let report = |rows: &[(&str, u64, u64)]| run(&table(out.path(), rows), &["-t", "gfx950", "--waves", "1"]);
    let guarded = |taken: u64| {
        let (skip, wait) = (("s_cbranch_vccz 2", 100, 4), ("s_waitcnt vmcnt(0)", taken, 1000));
        report(&[
            (ADD, 1, 4),
            (ADD, 100, 4),
            skip,
            (LOAD, taken, 4),
            wait,
            ("s_cbranch_scc1 65531", 100, 4),
            ("s_endpgm", 1, 4),
        ])
    };
    let [rare, usual, always] = [40, 60, 100].map(guarded);
    assert_eq!([&rare, &usual].map(|report| report["functions"][0]["trace"]["measured"].clone()), [12.0, 1016.0]);
    assert!(rare["warnings"].to_string().contains("the usual one takes 12 clocks, and all 414 in the mean"), "{rare}");
    assert!(!always["warnings"].to_string().contains("several paths"), "{always}");

    let inner = [(ADD, 300, 20), ("s_cbranch_vccz 65534", 300, 4)];
    let end = [("s_waitcnt vmcnt(0)", 20, 636), ("s_cbranch_scc1 65531", 20, 4), ("s_endpgm", 1, 4)];
    let nested = report(&[&[(ADD, 1, 4), (LOAD, 20, 4)], &inner[..], &end].concat());
    assert_eq!(nested["calibration"]["memory_latency"], 1000, "{nested}");
}

#[test]
fn a_loop_that_takes_little_time_does_not_stand_for_its_kernel() {
    let out = tempfile::tempdir().unwrap();
    let spin = [(ADD, 2, 4), ("s_cbranch_scc1 65534", 2, 4)];
    let rows = [&[(LOAD, 1, 4), ("s_waitcnt vmcnt(0)", 1, 896)], &spin[..], &[("s_endpgm", 1, 4)]].concat();
    let report = run(&table(out.path(), &rows), &["-t", "gfx950"]);
    assert_eq!(report["functions"][0]["estimate"]["is_loop"], false);
    assert_eq!(report["calibration"]["memory_latency"], 900);
}

#[test]
fn a_table_that_was_sorted_or_cut_off_is_not_taken_in_silence() {
    let out = tempfile::tempdir().unwrap();
    let path = table(out.path(), &[(LOAD, 1, 4), (ADD, 1, 4)]);
    assert!(run(&path, &["-t", "gfx950"])["warnings"].to_string().contains("may have been cut off"));
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("4096", "4200")).unwrap();
    assert!(refusal(&["run", text(&path), "-t", "gfx950"]).contains("not in the order of their addresses"));
}

#[test]
fn a_calibrated_kernel_keeps_its_workgroup_and_gets_no_more_waves_than_fit() {
    let out = tempfile::tempdir().unwrap();
    let (folder, _) = write(out.path(), &iteration(900, 52), 8);
    let flags = ["--calibrate-from", text(&folder), "--format", "json"];
    let report = json_of(&[&["run", "km_kn_mn"], &flags[..]].concat());
    assert_eq!([&report["functions"][0]["estimate"]["waves"], &report["functions"][0]["occupancy"]], [2, 2]);
    assert_eq!(json_of(&[&["tune", "km_kn_mn", "--budget", "0"], &flags[..]].concat())["functions"][0]["waves"], 2);

    let wide = out.path().join("wide.s");
    let metadata = "amdhsa.kernels:\n  - .symbol: k.kd\n    .max_flat_workgroup_size: 512";
    fs::write(&wide, format!("k:\n s_barrier\n s_endpgm\n.amdgpu_metadata\n{metadata}\n.end_amdgpu_metadata\n"))
        .unwrap();
    let report = json_of(&[&["run", text(&wide), "-t", "gfx950"], &flags[..]].concat());
    assert!(report["warnings"].to_string().contains("keeps its workgroups of 8 waves"), "{report}");
    assert!(refusal(&[&["run", "km_kn_mn", "-t", "sm_80"], &flags[..]].concat()).contains("is of an AMD GPU"));
}
