//! The pages, as headless Chromium and Firefox draw them, and the trace and the graph.

mod browser;
mod handling;
mod reading;

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use self::browser::{drawn, text_of};
use crate::support::{has_llvm, json, schedlab, schedlab_with};

const HOSTILE: &str = r#"</script><!--<img src=x onerror="alert(1)">&amp;{{7*7}}"#;
const HOSTILE_AS_TEXT: &str = r#"&lt;/script&gt;&lt;!--&lt;img src=x onerror="alert(1)"&gt;&amp;amp;{{7*7}}"#;

/// It asks for the read before the write, which may alias it.
const BODY: &str = "
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    DS_WRITE_B32_gfx9 %0, %0, 0, 0, implicit $exec :: (store (s32), addrspace 3)
    %2:vgpr_32 = DS_READ_B32_gfx9 %1, 0, 0, implicit $exec :: (load (s32), addrspace 3)
    SCHED_GROUP_BARRIER 256, 1, 0
    SCHED_GROUP_BARRIER 512, 1, 0
    S_ENDPGM 0, implicit %2
...
";

/// What a command writes for a kernel whose file and function have hostile names.
fn on_hostile_kernel(command: &str, format: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("{HOSTILE}.mir"));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("---\nname: '{HOSTILE}'{BODY}")).unwrap();
    schedlab_with(&[command, path.to_str().unwrap(), "--target", "gfx942", "--format", format], "").success()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "`{phrase}` is not in\n{text:.4000}"));
}

#[test]
fn names_stay_text_on_every_page() {
    for command in ["run", "explain", "compare", "reentry"] {
        let page = on_hostile_kernel(command, "html");
        assert!(!page.contains("<img") && !page.contains("://"), "{command}");
        assert_eq!(page.matches("</script").count(), 2, "{command}");
        for document in drawn(&page, "check(!document.images.length, 'the page has no image')") {
            assert_says(&text_of(&document, "h1"), &[HOSTILE_AS_TEXT]);
            assert!(text_of(&document, "body").matches(HOSTILE_AS_TEXT).count() >= 2, "{command}");
            assert_says(&text_of(&document, "main"), &["estimate"]);
        }
    }
}

#[test]
fn pointing_at_an_instruction_shows_what_held_it() {
    let point = "const row = [...document.querySelectorAll('.row')].find((row) => row.title.includes('DS_READ'));
        row.dispatchEvent(new PointerEvent('pointermove', {bubbles: true, clientY: row.getBoundingClientRect().y + 5}))";
    for document in drawn(&on_hostile_kernel("run", "html"), point) {
        let side = text_of(&document, "aside");
        assert_says(&side, &["DS_READ_B32_gfx9", ".mir:10", "afterWDS_WRITE_B32_gfx9", "may alias", "Picked from the"]);
    }
}

#[test]
fn a_traces_page_sets_measured_clocks_beside_the_models() {
    let folder = tempfile::tempdir().unwrap();
    let trace = crate::traces::small_trace(folder.path());
    let page = schedlab_with(&["run", trace.to_str().unwrap(), "--format", "html"], "").success();
    let in_order = "const order = document.getElementById('measured').parentElement.querySelector('select');
        order.selectedIndex = 2; order.onchange()";
    for document in drawn(&page, in_order) {
        let conditions = "a memory latency of 900 clocks (from the trace)";
        assert_says(
            &text_of(&document, "main"),
            &["an iteration takes 928 in the trace", conditions, "&lt;i&gt;gemm.py:12"],
        );
        let rows = document.split_once("id=\"measured\"").unwrap().1;
        assert!(text_of(rows, "tbody").starts_with("0x10042020"), "{}", text_of(rows, "tbody"));
    }
}

#[test]
fn a_finding_leads_to_its_instructions() {
    let click =
        "[...document.querySelectorAll('.finding .link')].find((link) => link.title.includes('DS_WRITE')).click()";
    for document in drawn(&on_hostile_kernel("explain", "html"), click) {
        assert_says(&text_of(&document, "summary"), &["memory-dependence"]);
        assert!(text_of(&document, "aside").starts_with("WDS_WRITE_B32_gfx9"));
    }
}

#[test]
fn a_long_loop_keeps_few_rows_in_the_document() {
    let scroll = "const list = document.querySelector('.scroller'); list.scrollTop = 1e6; list.onscroll()";
    let report = json("run km_kn_mn");
    let length = report["functions"][0]["phases"][0]["order"].as_str().unwrap().len();
    for document in drawn(&schedlab("run km_kn_mn --format html").success(), scroll) {
        assert!(document.matches("class=\"place\"").count() < length);
        assert_says(&document, &[&format!("class=\"place\">{}<", length - 1), "Register pressure", "1 reused"]);
    }
}

#[test]
fn a_diff_is_drawn() {
    for document in drawn(&schedlab("diff km_kn_mn km_kn_mn --format html").success(), "") {
        assert_says(&text_of(&document, "main"), &["Old cycles", "Aligned loops"]);
    }
}

#[test]
fn leaked_counts_show_their_writer_and_reader() {
    for document in drawn(&schedlab("reentry km_kn_mn mk_nk_mn --format html").success(), "") {
        assert_says(&text_of(&document, "main"), &["leaked-counts", "km_kn_mn● writes", "mk_nk_mn▲ reads"]);
        assert_says(&document, &["<mark>"]);
    }
}

#[test]
fn instructions_are_followed_across_llcs_allocation() {
    if !has_llvm() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kernel.ll");
    fs::write(&path, schedlab("gen from km_kn_mn --format llvm-ir").success()).unwrap();
    let page = schedlab_with(&["run", path.to_str().unwrap(), "--target", "gfx942", "--format", "html"], "").success();
    let data: Value =
        serde_json::from_str(page.split("application/json\">").nth(1).unwrap().split('<').next().unwrap()).unwrap();
    assert_eq!(data["report"]["functions"][0]["allocator"], "llc");
    let picture = &data["pictures"][0];
    let matrix = |column: &Value| {
        let rows = column["blocks"].as_array().unwrap().iter().flat_map(|block| block["rows"].as_array().unwrap());
        let mut all: Vec<usize> = rows.map(|row| row[0].as_u64().unwrap() as usize).collect();
        all.retain(|&identity| picture["instructions"][identity][0] == "M");
        all.sort_unstable();
        all
    };
    let columns: Vec<_> = picture["columns"].as_array().unwrap().iter().map(matrix).collect();
    assert!(columns[0].len() >= 32 && columns.iter().all(|column| *column == columns[0]));
}

#[test]
fn a_trace_has_every_instruction_and_no_overlap_on_a_track() {
    for (target, waves) in [("gfx942", "1"), ("gfx942", "2"), ("z16", "1")] {
        let run =
            |format| schedlab(&format!("run km_kn_mn --target {target} --waves {waves} --format {format}")).success();
        let [trace, report] = ["perfetto", "json"].map(|format| serde_json::from_str::<Value>(&run(format)).unwrap());
        let (mut ends, mut issued) = (BTreeMap::new(), 0);
        for slice in trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X") {
            let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap());
            let earlier = ends.insert(slice["tid"].as_u64().unwrap(), start + length);
            assert!(length > 0.0 && earlier.is_none_or(|end| end <= start + 1e-9), "{target}: {slice}");
            issued += usize::from(slice["cat"] != "stall" && slice["args"]["wave"] == 0);
        }
        assert_eq!(report["functions"][0]["estimate"]["instructions"], issued, "{target}, {waves} waves");
    }
}

#[test]
fn a_graph_has_the_pipelines_edges() {
    let edges = |strategy| {
        schedlab(&format!("run km_kn_mn --strategy {strategy} --format dot"))
            .success()
            .matches("tooltip=\"pipeline")
            .count()
    };
    assert!(edges("1") > 0);
    assert_eq!(edges("none"), 0);
    // A label on each edge makes Graphviz many times slower.
    assert!(on_hostile_kernel("run", "dot").lines().all(|line| !line.contains("->") || !line.contains("label=")));
    assert_says(&on_hostile_kernel("run", "dot"), &[r#"onerror=\"alert(1)\">&amp;amp;"#]);
}
