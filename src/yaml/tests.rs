use serde::Deserialize;
use serde_json::json;

use super::*;

#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
struct TestUnit {
    latency: u16,
    #[serde(default)]
    names: Vec<String>,
}

fn parse(text: &str) -> Result<Value> {
    Ok(Document::parse(&Source::new("test.yaml", text))?.value)
}

#[track_caller]
fn assert_refused(result: Result<impl std::fmt::Debug>, line: usize, words: &str) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(error.line(), Some(line), "{error}");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "a: 1\nb:\n  - x\n  - |\n    two\n    lines\nc: z\n";
    for saved in [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), format!("---\n{}  # end", clean.trim())] {
        assert_eq!(parse(&saved), parse(clean));
    }
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let value = parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}").unwrap();
    assert_eq!(value["c"], json!({"x": 3, "y": 1, "z": 2}));
}

#[test]
fn faults_of_syntax_name_their_line() {
    assert_refused(parse("a: 1\nb: 2\na: 3\n"), 3, "`a` is given twice");
    assert_refused(parse("a: 1\nb: .inf\n"), 2, "finite");
    assert_refused(parse("a: 1\nb: .nan\n"), 2, "finite");
    assert_refused(parse("a: 1\nb: !x y\n"), 2, "tags");
    assert_refused(parse("a: 1\nb: *nowhere\n"), 2, "anchor");
    assert_refused(parse("a:\n\tb: 1\n"), 2, "character");
}

#[test]
fn faults_of_meaning_name_their_line() {
    let units = |text| Document::parse(&Source::new("test.yaml", text))?.decode::<Vec<TestUnit>>();
    let mistyped = units("- latency: 1\n- latency: 2\n  nmaes: []\n");
    assert_eq!(mistyped.as_ref().unwrap_err().advice(), Some("the nearest key is `names`"));
    assert_refused(mistyped, 3, "unknown key `nmaes`");
    assert_refused(units("- latency: 1\r\n- names: []\r\n  latency: -1\r\n"), 3, "from 0 to 65535");
    assert_refused(units("- latency: 1\n- names: [a]\n"), 2, "missing key `latency`");
}

#[test]
fn a_newer_version_is_refused_by_name() {
    assert_refused(parse("new_key: 1\nversion: 2\n"), 2, "this file is version 2");
    assert_refused(parse("version: one\n"), 1, "must be the number 1");
}

#[test]
fn nesting_is_limited() {
    assert!(parse(&format!("{}{}", "[".repeat(64), "]".repeat(64))).is_ok());
    assert_refused(parse(&format!("{}{}", "[".repeat(65), "]".repeat(65))), 1, "deeper than the limit");
    assert_refused(parse(&"[".repeat(1 << 20)), 1, "deeper than the limit");
    assert_refused(parse(&"- ".repeat(10_000)), 1, "deeper than the limit");
    assert!(parse("&self [*self]").is_err());
}

#[test]
fn alias_expansion_is_limited() {
    let wide = format!("a: &a [{}]\nb: [{}]\n", "x,".repeat(6000), "*a,".repeat(6000));
    assert!(parse(&wide).unwrap_err().to_string().contains("aliases expand"));
    let long = format!("a: &a {}\nb: [{}]\n", "x".repeat(20_000), "*a,".repeat(6000));
    assert!(parse(&long).unwrap_err().to_string().contains("aliases expand"));
}

#[test]
fn size_is_limited() {
    assert!(parse(&" ".repeat(5 << 22)).unwrap_err().to_string().contains("larger than the limit"));
}
