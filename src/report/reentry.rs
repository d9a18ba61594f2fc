//! What `reentry` reports, as text.

use std::collections::BTreeSet;

use super::word;
use super::words::phase_name;
use crate::lab::reentry::{Finding, Kind, Member, Orders, Reproducer, Stop, Study, Verdict};
use crate::program::RegionKey;
use crate::reuse::Writer;

impl Study {
    /// `with_input` adds the reproducer's text.
    pub(crate) fn text(&self, with_input: bool) -> String {
        let mut lines = Vec::new();
        match self.search.map(|search| (search.tried, search.found)) {
            Some((tried, None)) => {
                return format!("None of {tried} workloads has such a finding; --budget allows more.\n");
            }
            Some((tried, Some(seed))) => lines.push(format!("Seed {seed} has a finding (workloads tried: {tried}).\n")),
            None => {}
        }
        let (affected, all, policy) = (self.affected.len(), self.functions.len(), word(self.policy));
        lines.push(format!("{affected} of {all} functions affected by another, on {} under `{policy}`\n", self.target));
        lines.extend(self.members());
        lines.extend(self.findings.iter().flat_map(details));
        if !self.notes.is_empty() {
            lines.push("\nNotes (--kind makes them findings)".to_owned());
            lines.extend(self.notes.iter().map(note));
        }
        lines.extend(self.orders.iter().flat_map(orders));
        if let Some(llc) = &self.llc {
            let agreement = if llc.affected == self.affected { "as predicted" } else { "which is not as predicted" };
            lines.push(format!("\nAffected in llc {}: {}, {agreement}", llc.version, list(&llc.affected)));
        }
        lines.extend(self.reproducer.iter().map(|found| reproducer(found, with_input)));
        lines.iter().map(|line| format!("{}\n", line.trim_end_matches(' '))).collect()
    }

    /// What company does to a function, in a few words.
    pub(crate) fn state(&self, member: &Member) -> &'static str {
        let mut of_one_compile =
            self.findings.iter().chain(&self.notes).filter(|finding| Kind::OF_ONE_COMPILE.contains(&finding.kind));
        let is_own_victim = of_one_compile.any(|finding| finding.function == member.name);
        match (member.carries_state, member.read_stale) {
            _ if self.affected.contains(&member.name) => "affected",
            (_, true) if is_own_victim => "affected by its own regions",
            (_, true) => "reads stale counts, but keeps its opcodes",
            (true, false) => "",
            (false, false) => "carries no state",
        }
    }

    fn members(&self) -> Vec<String> {
        let width =
            self.functions.iter().map(|member| member.name.chars().count()).fold("estimated cycles".len(), usize::max);
        let rows = self.functions.iter().map(|member| {
            let state = self.state(member);
            format!("  {:width$} {:>7.0} {:>11.0}  {state}", member.name, member.cycles_alone, member.cycles)
        });
        std::iter::once(format!("  {:width$} {:>7} {:>11}", "estimated cycles", "alone", "in company"))
            .chain(rows)
            .collect()
    }
}

impl Kind {
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::LeakedCounts => "reads counts that an earlier function left",
            Self::StaleAfterAllocation => "uses another region's result after allocation",
            Self::TwoRegions => "shares its counts with another region of its function",
            Self::Reentry => "is scheduled again before allocation, with another region's counts",
            Self::LostOnResume => "changes if llc is stopped before `postmisched` and resumed",
            Self::Recomputed => "changes if its counts are taken again (`none`) and not kept (`cached`)",
        }
    }
}

impl Finding {
    /// Each count that differs: its name, its stale value and its right one.
    pub(crate) fn differing_counts(&self) -> Vec<(&str, i64, i64)> {
        let names: BTreeSet<&String> = self.stale.keys().chain(self.right.keys()).collect();
        let values = names.into_iter().map(|name| {
            let [stale, right] = [&self.stale, &self.right].map(|counts| counts.get(name).copied().unwrap_or(0));
            (name.as_str(), stale, right)
        });
        values.filter(|(_, stale, right)| stale != right).collect()
    }
}

fn place(function: &str, region: Option<RegionKey>) -> String {
    match region {
        None => function.to_owned(),
        Some(RegionKey { block, strategies_above: 0 }) => format!("{function} bb.{block}"),
        Some(RegionKey { block, strategies_above }) => format!("{function} bb.{block} region {}", strategies_above + 1),
    }
}

fn cycles(finding: &Finding) -> String {
    let (right, stale) = (finding.right_cycles, finding.stale_cycles);
    format!("{right:.0} to {stale:.0} ({:+.0})", stale.round() - right.round())
}

fn details(finding: &Finding) -> Vec<String> {
    let row = |label: &str, text: &str| format!("  {label:<11} {text}");
    let (kind, moved) = (finding.kind, &finding.moved);
    let mut lines = vec![
        format!("\n{}: {} {}", word(kind), place(&finding.function, Some(finding.region)), kind.meaning()),
        row("analysis", &format!("{}, read in {}", finding.analysis, phase_name(finding.phase))),
    ];
    lines.extend(finding.differing_counts().into_iter().enumerate().map(|(line, (name, stale, right))| {
        row(if line == 0 { "counts" } else { "" }, &format!("{name} is {stale} instead of {right}"))
    }));
    lines.extend(finding.writer.iter().map(|Writer { function, region, phase }| {
        row("written by", &format!("{}, in {}", place(function, *region), phase_name(*phase)))
    }));
    let [stale, right] = [&moved.stale, &moved.right].map(|text| text.as_deref().unwrap_or("the end of the block"));
    lines.extend([
        row("first moved", &format!("instruction {} of bb.{}", moved.position, moved.block)),
        row("  is", stale),
        row("  was", right),
        row("cycles", &format!("{}, estimated", cycles(finding))),
    ]);
    lines.extend(finding.llc.map(|verdict| match verdict {
        Verdict::Confirmed => row("llc", "confirms it"),
        Verdict::NotShown => row("llc", "does not show it"),
        Verdict::Inconclusive => row("llc", "differs, but would with the right counts too"),
    }));
    lines
}

fn note(finding: &Finding) -> String {
    let (kind, place) = (finding.kind, place(&finding.function, Some(finding.region)));
    format!("  {}: {place} {}; cycles {}", word(kind), kind.meaning(), cycles(finding))
}

fn list(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

fn orders(orders: &Orders) -> Vec<String> {
    let (tried, scope) = (&orders.tried, if orders.exhaustive { "all" } else { "a sample of" });
    let failing = tried.iter().filter(|order| !order.affected.is_empty()).count();
    let rows = tried.iter().map(|order| {
        let entry = |(name, cycles): (&String, &f64)| {
            format!("{name}{} {cycles:.0}", if order.affected.contains(name) { "*" } else { "" })
        };
        format!("  {}", order.functions.iter().zip(&order.cycles).map(entry).collect::<Vec<_>>().join(", "))
    });
    let heading = format!("\n{failing} of {scope} {} orders affect a function (*), with estimated cycles", tried.len());
    std::iter::once(heading).chain(rows).collect()
}

fn reproducer(found: &Reproducer, with_input: bool) -> String {
    let Reproducer { before, after, tries, finding, .. } = found;
    let sizes = format!(
        "functions {} to {}, instructions {} to {}",
        before.functions, after.functions, before.instructions, after.instructions
    );
    let shrinking = match found.stop {
        None => "not shrunk".to_owned(),
        Some(Stop::Minimal) => format!("{sizes} in {tries} tries; nothing more can go"),
        Some(Stop::Budget) => format!("{sizes}; the budget of {tries} tries ran out"),
    };
    let confirmed = if finding.llc.is_some() { ", confirmed by llc" } else { "" };
    let input = if with_input { format!("\n\n{}", found.text.trim_end()) } else { String::new() };
    format!("\nReproducer of {} in {}{confirmed}: {shrinking}{input}", word(finding.kind), finding.function)
}
