//! What `reentry` reports, as text.

use std::fmt;

use super::word;
use super::words::phase_name;
use crate::lab::carried_state::{
    CarriedStateReport, CompilerVerdict, FunctionEffect, FunctionOrders, NamedRegion, ReleaseVerdict, Reproducer,
    SeedSearch, ShrinkStop, StaleRead, StaleReadKind,
};
use crate::program::{short_name, short_names};

impl fmt::Display for CarriedStateReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(true))
    }
}

impl CarriedStateReport {
    /// `with_input` adds the reproducer's text.
    pub(crate) fn text(&self, with_input: bool) -> String {
        let mut lines = Vec::new();
        if let Some(SeedSearch { tried, found }) = self.search {
            let Some(seed) = found else {
                return format!("None of {tried} workloads has such a finding; --budget allows more.\n");
            };
            lines.push(format!("Seed {seed} has a finding (workloads tried: {tried}).\n"));
        }
        lines.push(format!(
            "{} of {} functions affected by another, on {} under `{}`\n",
            self.affected.len(),
            self.functions.len(),
            self.target,
            word(self.policy)
        ));
        lines.extend(self.function_table());
        lines.extend(self.findings.iter().flat_map(|finding| self.finding_lines(finding)));
        if !self.notes.is_empty() {
            lines.push("\nNotes (--kind makes them findings)".to_owned());
            for note in &self.notes {
                lines.push(format!("  {}; cycles {}", self.headline(note), cycles(note)));
            }
        }
        lines.extend(self.orders.iter().flat_map(|orders| self.order_lines(orders)));
        if let Some(confirmation) = &self.confirmation {
            let names: Vec<String> = confirmation.affected.iter().map(|name| self.short_name(name)).collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let agreement =
                if confirmation.affected == self.affected { "as predicted" } else { "which is not as predicted" };
            lines.push(format!("\nAffected in {}: {names}, {agreement}", confirmation.compiler));
        }
        if !self.releases.is_empty() {
            lines.push("\nStale counts, by release".to_owned());
            lines.extend(self.releases.iter().map(|verdict| self.release_line(verdict)));
        }
        lines.extend(self.reproducer.iter().map(|found| reproducer(found, with_input)));
        lines.iter().map(|line| format!("{}\n", line.trim_end_matches(' '))).collect()
    }

    /// What carried state does to a function, in a few words.
    pub(crate) fn state(&self, effect: &FunctionEffect) -> &'static str {
        let is_own =
            |read: &StaleRead| read.function == effect.name && StaleReadKind::OF_ONE_COMPILE.contains(&read.kind);
        if self.affected.contains(&effect.name) {
            "affected"
        } else if effect.read_stale && self.findings.iter().chain(&self.notes).any(is_own) {
            "affected by its own regions"
        } else if effect.read_stale {
            "reads stale counts, but keeps its opcodes"
        } else if effect.carries_state {
            ""
        } else {
            "carries no state"
        }
    }

    fn release_line(&self, verdict: &ReleaseVerdict) -> String {
        let predicted = || format!("LLVM {}, predicted", verdict.release.unwrap_or_default());
        let answer = match verdict.stale_in.as_deref() {
            Some([]) if verdict.compiler.is_some() => "not shown by this input".to_owned(),
            Some([]) => "change nothing in this input".to_owned(),
            Some(names) => {
                let names: Vec<String> = names.iter().map(|name| self.short_name(name)).collect();
                format!("still there, in {}", names.join(", "))
            }
            None => format!(
                "no answer: {}",
                verdict.failure.iter().flat_map(|text| text.lines().next()).collect::<String>()
            ),
        };
        format!("  {}: {answer}", verdict.compiler.clone().unwrap_or_else(predicted))
    }

    fn short_names(&self) -> Vec<String> {
        short_names(self.functions.iter().map(|effect| effect.name.as_str()))
    }

    /// As in the table of functions, where overloads are told apart.
    fn short_name(&self, symbol: &str) -> String {
        match self.functions.iter().position(|effect| effect.name == symbol) {
            Some(position) => self.short_names().swap_remove(position),
            None => short_name(symbol),
        }
    }

    fn function_table(&self) -> Vec<String> {
        const HEADING: &str = "estimated cycles";
        let names = self.short_names();
        let width = names.iter().map(|name| name.chars().count()).fold(HEADING.len(), usize::max);
        let mut rows = vec![format!("  {HEADING:width$} {:>7} {:>11}", "alone", "in sequence")];
        for (effect, name) in self.functions.iter().zip(names) {
            let state = self.state(effect);
            rows.push(format!("  {name:width$} {:>7.0} {:>11.0}  {state}", effect.cycles_alone, effect.cycles));
        }
        rows
    }

    fn place(&self, function: &str, region: Option<&NamedRegion>) -> String {
        let function = self.short_name(function);
        match region {
            None => function,
            Some(NamedRegion { block_name, strategies_above: 0, .. }) => format!("{function} {block_name}"),
            Some(region) => format!("{function} {} region {}", region.block_name, region.strategies_above + 1),
        }
    }

    fn headline(&self, read: &StaleRead) -> String {
        format!("{}: {} {}", read.kind.name(), self.place(&read.function, Some(&read.region)), read.kind.meaning())
    }

    fn finding_lines(&self, finding: &StaleRead) -> Vec<String> {
        let mut lines = vec![format!("\n{}", self.headline(finding))];
        let mut row = |label: &str, text: &str| lines.push(format!("  {label:<11} {text}"));
        row("analysis", &format!("{}, read in {}", finding.analysis, phase_name(finding.phase)));
        for (position, (name, stale, right)) in finding.differing_counts().into_iter().enumerate() {
            row(if position == 0 { "counts" } else { "" }, &format!("{name} is {stale} instead of {right}"));
        }
        if let Some(writer) = &finding.writer {
            let place = self.place(&writer.function, writer.region.as_ref());
            row("written by", &format!("{place}, in {}", phase_name(writer.phase)));
        }
        let moved = &finding.moved;
        row("first moved", &format!("instruction {} of {}", moved.position, moved.block_name));
        row("  is", moved.stale.as_deref().unwrap_or("the end of the block"));
        row("  was", moved.right.as_deref().unwrap_or("the end of the block"));
        row("cycles", &format!("{}, estimated", cycles(finding)));
        match finding.verdict {
            Some(CompilerVerdict::Confirmed) => row("compiler", "confirms it"),
            Some(CompilerVerdict::NotShown) => row("compiler", "does not show it"),
            Some(CompilerVerdict::Inconclusive) => row("compiler", "differs, but would with the right counts too"),
            None => {}
        }
        lines
    }

    fn order_lines(&self, orders: &FunctionOrders) -> Vec<String> {
        let scope = if orders.exhaustive { "all" } else { "a sample of" };
        let failing = orders.tried.iter().filter(|order| !order.affected.is_empty()).count();
        let count = orders.tried.len();
        let mut lines =
            vec![format!("\n{failing} of {scope} {count} orders affect a function (*), with estimated cycles")];
        // The first order is the module's own, and has every function that the others have.
        let symbols = orders.tried.first().map_or(&[][..], |order| &order.functions);
        let names: rustc_hash::FxHashMap<_, _> =
            symbols.iter().map(|symbol| (symbol, self.short_name(symbol))).collect();
        for order in &orders.tried {
            let entry = |(symbol, cycles): (&String, &f64)| {
                format!("{}{} {cycles:.0}", names[symbol], if order.affected.contains(symbol) { "*" } else { "" })
            };
            let entries: Vec<String> = order.functions.iter().zip(&order.cycles).map(entry).collect();
            lines.push(format!("  {}", entries.join(", ")));
        }
        lines
    }
}

impl StaleReadKind {
    /// What a region does, as the rest of a sentence.
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::LeakedCounts => "reads counts that an earlier function left",
            Self::StaleAfterAllocation => "uses another region's result after allocation",
            Self::TwoRegions => "shares its counts with another region of its function",
            Self::Reentry => "is re-entered by a later pre-RA stage, with another region's counts",
            Self::LostOnResume => "changes if llc is stopped before `postmisched` and resumed",
            Self::Recomputed => "changes if its counts are taken again (`none`) and not kept (`cached`)",
        }
    }
}

fn cycles(read: &StaleRead) -> String {
    let StaleRead { right_cycles, stale_cycles, .. } = read;
    format!("{right_cycles:.0} to {stale_cycles:.0} ({:+.0})", stale_cycles.round() - right_cycles.round())
}

fn reproducer(found: &Reproducer, with_input: bool) -> String {
    let Reproducer { before, after, tries, finding, .. } = found;
    let sizes = format!(
        "functions {} to {}, instructions {} to {}",
        before.functions, after.functions, before.instructions, after.instructions
    );
    let shrinking = match found.stop {
        None => "not shrunk".to_owned(),
        Some(ShrinkStop::Minimal) => format!("{sizes} in {tries} tries; nothing more can go"),
        Some(ShrinkStop::Budget) => format!("{sizes}; the budget of {tries} tries ran out"),
        Some(ShrinkStop::Interrupted) => format!("{sizes}; interrupted after {tries} tries"),
    };
    let confirmed = match found.confirmed_on.as_slice() {
        [] => String::new(),
        compilers => format!(", confirmed on {}", compilers.join(" and ")),
    };
    let input = if with_input { format!("\n\n{}", found.text.trim_end()) } else { String::new() };
    let function = short_name(&finding.function);
    format!("\nReproducer of {} in {function}{confirmed}: {shrinking}{input}", finding.kind.name())
}
