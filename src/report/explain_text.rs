//! What `explain` reports, in the manner of a compiler's diagnostics.

use std::fmt;

use super::explain::{ExplainReport, PipelineOrders, RegionExplanation};
use super::words::phase_name;
use super::{letters, word};
use crate::lab::{Cause, DirectiveFinding, TriedAdvice, counted};

/// The columns that an order may take unless it is shown whole, and those that an instruction may.
const ORDER_WIDTH: usize = 100;
const INSTRUCTION_WIDTH: usize = 90;

impl ExplainReport {
    pub(crate) fn text(&self, whole: bool) -> String {
        let mut lines = Vec::new();
        for found in &self.regions {
            region(&mut lines, found, whole);
        }
        let orders = self.regions.iter().flat_map(|region| &region.orders);
        let used: String = orders.flat_map(rows).map(|(_, order)| order).collect();
        if !used.is_empty() {
            lines.extend([format!("  {}", letters::legend(&used)), String::new()]);
        }
        for found in &self.findings {
            finding(&mut lines, found);
        }
        lines.push(self.summary());
        lines.iter().map(|line| format!("{}\n", line.trim_end().replace(char::is_control, " "))).collect()
    }

    fn summary(&self) -> String {
        let mut facts = Vec::new();
        if self.regions.is_empty() && self.boundaries == 0 {
            facts.push("no scheduling directives".to_owned());
        } else if self.findings.is_empty() {
            facts.push("no findings".to_owned());
        } else {
            facts.push(counted(self.findings.len(), "finding"));
        }
        if !self.regions.is_empty() {
            let honoured = self.regions.iter().filter(|region| region.causes.is_empty()).count();
            facts.push(format!("{honoured} of {} honoured", counted(self.regions.len(), "region")));
        }
        if self.boundaries > 0 {
            facts.push(format!("{} sched_barrier(0) between regions", self.boundaries));
        }
        if self.compiler.is_some() && self.regions.iter().any(|region| !region.is_by_compiler) {
            facts.push("orders are the model's, not the compiler's".to_owned());
        }
        let compiler = self.compiler.as_ref().map(|name| format!(", {name}")).unwrap_or_default();
        format!("{} ({}{compiler}): {}", self.input, self.target, facts.join("; "))
    }
}

impl fmt::Display for ExplainReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}

fn rows(orders: &PipelineOrders) -> impl Iterator<Item = (&'static str, &str)> {
    let first = orders.asked.as_deref().map_or(("written", orders.written.as_str()), |asked| ("asked", asked));
    [first].into_iter().chain(orders.obtained.iter().map(|found| (phase_name(found.phase), found.order.as_str())))
}

fn region(lines: &mut Vec<String>, region: &RegionExplanation, whole: bool) {
    let causes: Vec<String> = region.causes.iter().map(word).collect();
    let verdict = if causes.is_empty() { "honoured".to_owned() } else { causes.join(", ") };
    lines.push(format!("{}, {}, {}: {verdict}", region.short_name, region.block_name, region.directives));
    if region.group_tally.asked > 0 {
        lines.push(format!("  {:<9} {}", "groups", region.group_tally));
    }
    for orders in &region.orders {
        lines.extend(orders.sync.filter(|_| region.orders.len() > 1).map(|sync| format!("  sync id {sync}")));
        for (label, order) in rows(orders) {
            let folded = if order.is_empty() { "nothing".to_owned() } else { letters::fold(order) };
            lines.push(format!("  {label:<9} {}", cut(&folded, if whole { usize::MAX } else { ORDER_WIDTH })));
        }
    }
    lines.push(String::new());
}

fn finding(lines: &mut Vec<String>, finding: &DirectiveFinding) {
    let level = if finding.cause == Cause::UnknownStrategy { "error" } else { "warning" };
    let within = if finding.loop_depth > 0 { ", in a loop" } else { "" };
    lines.push(format!("{level}[{}]: {}", word(finding.cause), finding.title));
    lines.push(format!("  --> {}, {}{within}, {}", finding.short_name, finding.block_name, phase_name(finding.phase)));
    for cited in &finding.instructions {
        let source = cited.source.as_deref().map(|source| source.rsplit(['/', '\\']).next().unwrap_or(source));
        let source = source.map(|source| format!("  ({source})")).unwrap_or_default();
        lines.push(format!("   | {}{source}", cut(&cited.text, INSTRUCTION_WIDTH)));
        lines.push(format!("   |   ^ {}", cited.role));
    }
    lines.extend(finding.notes.iter().map(|note| format!("   = note: {note}")));
    // What is tried is the pipeline, where there is one, and else the flag that the help names.
    let untried = |is_tried: bool| if is_tried { "" } else { " (untried)" };
    let is_tried = finding.tried.is_some();
    lines.push(format!("   = help{}: {}", untried(is_tried && finding.pipeline.is_none()), finding.help));
    if let Some(pipeline) = &finding.pipeline {
        lines.push(format!("   = suggestion{}: --pipeline '{pipeline}'", untried(is_tried)));
    }
    if let Some(TriedAdvice { change, group_tally, cycles_before, cycles, occupancy }) = &finding.tried {
        let estimate = format!("{cycles:.0} cycles against {cycles_before:.0}, occupancy {occupancy}");
        lines.push(format!("   = tried: with {change}, groups {group_tally}; {estimate}"));
    }
    lines.push(String::new());
}

fn cut(text: &str, width: usize) -> String {
    text.char_indices().nth(width).map_or_else(|| text.to_owned(), |(end, _)| format!("{} …", &text[..end]))
}
