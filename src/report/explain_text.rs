//! What `explain` reports, in the manner of a compiler's diagnostics.

use super::explain::{ExplainReport, Orders, RegionReport};
use super::words::phase_name;
use super::{letters, word};
use crate::lab::{Cause, Finding, count};

/// The columns that an order may take unless it is shown whole, and those that an instruction may.
const ORDER_WIDTH: usize = 100;
const INSTRUCTION_WIDTH: usize = 90;

impl ExplainReport {
    pub(crate) fn text(&self, whole: bool) -> String {
        let mut lines = Vec::new();
        self.regions.iter().for_each(|found| region(&mut lines, found, whole));
        let orders = self.regions.iter().flat_map(|region| &region.orders);
        let used: String = orders.flat_map(rows).map(|(_, order)| order).collect();
        if !used.is_empty() {
            lines.extend([format!("  {}", letters::legend(&used)), String::new()]);
        }
        self.findings.iter().for_each(|found| finding(&mut lines, found));
        lines.push(self.summary());
        lines.iter().map(|line| format!("{}\n", line.trim_end().replace(char::is_control, " "))).collect()
    }

    fn summary(&self) -> String {
        let llc = self.llc.as_ref().map(|version| format!(", llc {version}")).unwrap_or_default();
        let honoured = self.regions.iter().filter(|region| region.causes.is_empty()).count();
        let mut facts = vec![if self.findings.is_empty() {
            "no findings".to_owned()
        } else {
            count(self.findings.len(), "finding")
        }];
        facts.extend(
            (!self.regions.is_empty())
                .then(|| format!("{honoured} of {} honoured", count(self.regions.len(), "region"))),
        );
        facts.extend((self.boundaries > 0).then(|| format!("{} sched_barrier(0) between regions", self.boundaries)));
        if self.regions.is_empty() && self.boundaries == 0 {
            facts = vec!["no scheduling directives".to_owned()];
        }
        format!("{} ({}{llc}): {}", self.input, self.target, facts.join("; "))
    }
}

fn rows(orders: &Orders) -> impl Iterator<Item = (&'static str, &str)> {
    let first = orders.asked.as_deref().map_or(("written", orders.written.as_str()), |asked| ("asked", asked));
    [first].into_iter().chain(orders.obtained.iter().map(|found| (phase_name(found.phase), found.order.as_str())))
}

fn region(lines: &mut Vec<String>, region: &RegionReport, whole: bool) {
    let causes: Vec<String> = region.causes.iter().map(word).collect();
    let verdict = if causes.is_empty() { "honoured".to_owned() } else { causes.join(", ") };
    lines.push(format!("{}, bb.{}, {}: {verdict}", region.function, region.block, region.directives));
    for orders in &region.orders {
        lines.extend(orders.sync.filter(|_| region.orders.len() > 1).map(|sync| format!("  sync id {sync}")));
        for (label, order) in rows(orders) {
            let folded = if order.is_empty() { "nothing".to_owned() } else { letters::fold(order) };
            lines.push(format!("  {label:<9} {}", cut(&folded, if whole { usize::MAX } else { ORDER_WIDTH })));
        }
    }
    lines.push(String::new());
}

fn finding(lines: &mut Vec<String>, finding: &Finding) {
    let level = if finding.cause == Cause::UnknownStrategy { "error" } else { "warning" };
    let within = if finding.loop_depth > 0 { ", in a loop" } else { "" };
    lines.push(format!("{level}[{}]: {}", word(finding.cause), finding.title));
    lines.push(format!("  --> {}, bb.{}{within}, {}", finding.function, finding.block, phase_name(finding.phase)));
    for mention in &finding.instructions {
        let source = mention.source.as_deref().map(|source| source.rsplit(['/', '\\']).next().unwrap_or(source));
        let source = source.map(|source| format!("  ({source})")).unwrap_or_default();
        lines.push(format!("   | {}{source}", cut(&mention.text, INSTRUCTION_WIDTH)));
        lines.push(format!("   |   ^ {}", mention.role));
    }
    lines.extend(finding.notes.iter().map(|note| format!("   = note: {note}")));
    lines.push(format!("   = help: {}", finding.help));
    lines.extend(finding.pipeline.iter().map(|line| format!("   = try: --pipeline '{line}'")));
    lines.push(String::new());
}

fn cut(text: &str, width: usize) -> String {
    text.char_indices().nth(width).map_or_else(|| text.to_owned(), |(end, _)| format!("{} …", &text[..end]))
}
