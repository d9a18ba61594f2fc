//! What `run` looks at: functions, loops, the launch and the listing.

use serde_json::{Value, json};

use crate::support::{has_llvm, json, schedlab, schedlab_with};

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    phrases.iter().for_each(|phrase| assert!(words.contains(phrase), "`{phrase}` is not in\n{text}"));
}

#[test]
fn a_workloads_listing_spells_out_its_waits() {
    let function = &json("run km_kn_mn --listing")["functions"][0];
    let texts: Vec<String> = serde_json::from_value(column(&function["listing"], "text")).unwrap();
    assert_eq!(function["estimate"]["instructions"], texts.len());
    assert!(texts.iter().any(|text| text.starts_with("s_waitcnt lgkmcnt(")), "{texts:?}");
}

#[test]
fn cycles_at_occupancy_follow_the_launchs_lds() {
    let function = |flags: &str| json(&format!("run samples/gemm-loop.mir {flags}"))["functions"][0].take();
    let (free, launched) = (function(""), function("--lds-bytes 20000 --workgroup-waves 4"));
    assert_eq!(launched["lds_bytes"], free["lds_bytes"].as_u64().unwrap() + 20_000);
    let waves = 65_536 / launched["lds_bytes"].as_u64().unwrap();
    assert!(launched["occupancy"] == waves && waves < free["occupancy"].as_u64().unwrap());
    assert_eq!(launched["one_wave"]["cycles"], free["cycles"]);
    assert_eq!(launched["at_occupancy"]["cycles"], function(&format!("--waves {waves}"))["cycles"]);
    assert_says(&schedlab("run samples/gemm-loop.mir").success(), &["its occupancy; matrix unit"]);
}

#[test]
fn many_functions_get_one_row_for_each_kernel() {
    let function = |number: u32| {
        let is_kernel = number > 0;
        format!(
            "---\nname: _Z4gemmILi{number}EEvPf\nmachineFunctionInfo:\n  isEntryFunction: {is_kernel}\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
        )
    };
    let module: String = (0..5).map(function).collect();
    let run = |flags: &[&str]| schedlab_with(&[&["run", "-", "--target", "gfx942"], flags].concat(), &module).success();
    let table = run(&[]);
    assert_says(&table, &["4 kernels on gfx942", "gemm<4> none 1", "Not shown: 1 function"]);
    assert!(!table.contains("gemm<0>") && !table.contains("_Z"), "{table}");
    assert_eq!(run(&["--full"]).matches("registers").count(), 5);
    assert_eq!(run(&["--format", "json"]).matches("\"_Z4gemm").count(), 5);
}

#[test]
fn the_remainder_of_causal_attention_is_not_the_hot_loop() {
    if !has_llvm() {
        return;
    }
    let function = &json("run corpus/triton/fa_bf16_d64_causal_unroll3_gfx942.ll --target gfx942")["functions"][0];
    assert_eq!(column(&function["loops"], "trips"), json!([null, {"kind": "at-most", "count": 2}]));
    assert_eq!(column(&function["loops"], "chosen"), json!(["frequency", null]));
}
