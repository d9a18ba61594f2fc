//! What all reports call the same things.

use serde::Serialize;

use crate::compile::Conditions;
use crate::program::SourceLine;
use crate::reuse::Phase;

/// A plain enum's name as JSON spells it.
pub fn word(value: impl Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        other => unreachable!("only a unit variant has a word, and this is {other:?}"),
    }
}

pub fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Kernel => "kernel",
        Phase::PreRa => "pre-RA",
        Phase::Reentry => "re-entry",
        Phase::Allocation => "allocation",
        Phase::PostRa => "post-RA",
        Phase::Waits => "waits",
    }
}

/// Without the file's folder, which JSON keeps.
pub fn source_text(source: Option<&SourceLine>) -> String {
    let Some(SourceLine { file, line }) = source else { return String::new() };
    format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file))
}

/// The label stands before the first of the lines.
pub fn labelled(mut label: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    lines.into_iter().map(|line| format!("  {:<11} {line}", std::mem::take(&mut label))).collect()
}

pub fn list_or_none(items: Vec<String>) -> String {
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// The last line of a report on several functions. It gives the conditions of the one that depends on most.
pub fn estimates_note<'a>(conditions: impl Iterator<Item = &'a Conditions>) -> String {
    match conditions.map(ToString::to_string).max_by_key(String::len).filter(|text| !text.is_empty()) {
        Some(text) => format!("Cycles are a model's estimates, for {text}."),
        None => "Cycles are a model's estimates.".to_owned(),
    }
}
