//! What `explain` reports, in the manner of a compiler's diagnostics.

use std::fmt;

use indexmap::IndexMap;

use super::explain::{ExplainReport, PipelineOrders, RegionExplanation};
use super::words::phase_name;
use super::{letters, word};
use crate::lab::{DirectiveFinding, counted};

/// The columns that an order may take unless it is shown whole, and those that an instruction may.
const ORDER_WIDTH: usize = 100;
const INSTRUCTION_WIDTH: usize = 90;

impl ExplainReport {
    pub(crate) fn text(&self, whole: bool) -> String {
        let mut lines = Vec::new();
        // Unrolled copies read alike but for their blocks, and are shown once.
        let mut alike: IndexMap<_, Vec<&RegionExplanation>> = IndexMap::new();
        for found in &self.regions {
            alike.entry((&found.function, verdict(found), region_lines(found, true))).or_default().push(found);
        }
        for copies in alike.values() {
            let (first, others) = (copies[0], &copies[1..]);
            lines.push(format!("{}, {}, {}", first.short_name, first.block_name, verdict(first)));
            if !others.is_empty() {
                let blocks: Vec<&str> = others.iter().map(|other| other.block_name.as_str()).collect();
                lines.push(format!("  {:<9} {}", "also in", places(&blocks)));
            }
            lines.extend(region_lines(first, whole));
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
        let failures = self.findings.iter().filter(|finding| finding.is_failure()).count();
        let notes = self.findings.len() - failures;
        let mut facts = Vec::new();
        if self.regions.is_empty() && self.boundaries == 0 {
            facts.push("no scheduling directives".to_owned());
        } else if self.findings.is_empty() {
            facts.push("no findings".to_owned());
        }
        facts.extend((failures > 0).then(|| counted(failures, "finding")));
        facts.extend((notes > 0).then(|| counted(notes, "note")));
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

fn verdict(region: &RegionExplanation) -> String {
    let causes: Vec<String> = region.causes.iter().map(word).collect();
    format!("{}: {}", region.directives, if causes.is_empty() { "honoured".to_owned() } else { causes.join(", ") })
}

/// Each block once, with how many copies it has.
fn places(blocks: &[impl AsRef<str>]) -> String {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for block in blocks {
        *counts.entry(block.as_ref()).or_default() += 1;
    }
    let place =
        |(block, count): (&str, usize)| if count > 1 { format!("{block} ({count} times)") } else { block.to_owned() };
    counts.into_iter().map(place).collect::<Vec<_>>().join(", ")
}

fn region_lines(region: &RegionExplanation, whole: bool) -> Vec<String> {
    let mut lines = Vec::new();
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
    lines
}

fn finding(lines: &mut Vec<String>, finding: &DirectiveFinding) {
    let within = if finding.loop_depth > 0 { ", in a loop" } else { "" };
    lines.push(format!("{}[{}]: {}", finding.severity, finding.cause, finding.title));
    lines.push(format!("  --> {}, {}{within}, {}", finding.short_name, finding.block_name, phase_name(finding.phase)));
    if !finding.copies.is_empty() {
        lines.push(format!("      and in {}", places(&finding.copies)));
    }
    for cited in &finding.instructions {
        let source = cited.source.as_deref().map(|source| source.rsplit(['/', '\\']).next().unwrap_or(source));
        let source = source.map(|source| format!("  ({source})")).unwrap_or_default();
        lines.push(format!("   | {}{source}", cut(&cited.text, INSTRUCTION_WIDTH)));
        lines.push(format!("   |   ^ {}", cited.role));
    }
    lines.extend(finding.notes.iter().map(|note| format!("   = note: {note}")));
    if !finding.help.is_empty() {
        lines.push(format!("   = help{}: {}", if finding.is_help_untried { " (untried)" } else { "" }, finding.help));
    }
    let usage = if finding.is_whole_hot_loop { "--pipeline" } else { "replace this region's groups with" };
    lines.extend(finding.pipeline.iter().map(|pipeline| format!("   = suggestion: {usage} '{pipeline}'")));
    lines.extend(finding.tried.iter().map(|tried| format!("   = tried: {tried}")));
    lines.extend(finding.alternatives.iter().map(|other| format!("   = or (untried): {other}")));
    lines.extend(finding.rejected.iter().map(|tried| format!("   = not advised: {tried}")));
    lines.push(String::new());
}

fn cut(text: &str, width: usize) -> String {
    text.char_indices().nth(width).map_or_else(|| text.to_owned(), |(end, _)| format!("{} …", &text[..end]))
}
