//! What `diagnose` reports, in the manner of a compiler's diagnostics.

use std::fmt;

use super::compare::change;
use super::table::one_line;
use super::words::{estimates_note, percent, plural, source_text};
use crate::lab::diagnose::{Cost, Cure, DiagnosedFunction, Diagnosis, Finding};

impl fmt::Display for Diagnosis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for finding in &self.findings {
            let function = self.functions.iter().find(|function| function.name == finding.function);
            lines.extend(finding_lines(finding, function.expect("a finding is of one of the functions")));
            lines.push(String::new());
        }
        let compiler = self.compiler.as_ref().map(|name| format!(", {name}")).unwrap_or_default();
        let count =
            if self.findings.is_empty() { "no findings".to_owned() } else { plural(self.findings.len(), "finding") };
        lines.push(format!(
            "{} ({}{compiler}): {count} in {}",
            self.input,
            self.target,
            plural(self.functions.len(), "function")
        ));
        if self.findings.iter().any(|finding| finding.cost.is_some() || finding.cure.is_some()) {
            lines.push(estimates_note(self.functions.iter().map(|function| &function.conditions)));
        }
        lines.iter().try_for_each(|line| writeln!(formatter, "{}", one_line(line).trim_end()))
    }
}

/// Such as `warning[register-cap]: …`.
pub fn headline(finding: &Finding) -> String {
    format!("{}[{}]: {}", finding.severity, finding.cause, finding.title)
}

fn finding_lines(finding: &Finding, function: &DiagnosedFunction) -> Vec<String> {
    let mut lines = vec![headline(finding), format!("  --> {}", finding.short_name)];
    for cited in &finding.instructions {
        let source = cited.source.as_ref().map(|source| format!("  ({})", source_text(Some(source))));
        lines.push(format!("   | {}{}", cited.text, source.unwrap_or_default()));
        lines.push(format!("   |   ^ {}", cited.role));
    }
    lines.extend(finding.cost.map(|cost| format!("   = cost: {}", cost_text(cost, function))));
    lines.push(format!("   = cause: {}", finding.reason));
    lines.extend(finding.notes.iter().map(|note| format!("   = note: {note}")));
    match &finding.cure {
        None => lines.push(format!("   = help (untried): {}", finding.help)),
        Some(cure) => {
            lines.push(format!("   = help: {}", finding.help));
            lines.extend(cure.condition.iter().map(|condition| format!("   = only if: {condition}")));
            let what = if cure.change == finding.help { String::new() } else { format!("{}: ", cure.change) };
            lines.push(format!("   = tried: {what}{}", cure_text(cure, finding, function)));
        }
    }
    // Beside a cure, the changes that failed are only noise. The JSON has them.
    for rejected in finding.rejected.iter().filter(|_| finding.cure.is_none()) {
        lines.push(format!("   = no cure: {}: {}", rejected.change, rejected.reason));
    }
    lines
}

fn cost_text(cost: Cost, function: &DiagnosedFunction) -> String {
    let mut parts = Vec::new();
    if cost.waves > 0 {
        parts.push(plural(cost.waves as usize, "wave"));
    }
    if cost.spills > 0 {
        parts.push(format!("{} spills and reloads", cost.spills));
    }
    let waves = plural(function.waves as usize, "wave");
    parts.push(format!("{:.0} of {:.0} cycles with {waves} ({})", cost.cycles, function.cycles, percent(cost.share)));
    parts.join(", and ")
}

fn cure_text(cure: &Cure, finding: &Finding, function: &DiagnosedFunction) -> String {
    let mut parts = Vec::new();
    if finding.cost.is_none() {
        parts.push("the fault is gone".to_owned());
    }
    let waves = plural(cure.waves as usize, "wave");
    parts.push(format!("{:.0} cycles with {waves} ({})", cure.cycles, change(cure.cycles / function.cycles)));
    parts.push(format!("occupancy {}", cure.occupancy));
    if cure.spills > 0 {
        parts.push(format!("{} spills and reloads", cure.spills));
    } else if finding.cost.is_some_and(|cost| cost.spills > 0) {
        parts.push("nothing spills".to_owned());
    }
    if !cure.is_by_compiler {
        parts.push("in the model's code".to_owned());
    }
    parts.join(", ")
}
