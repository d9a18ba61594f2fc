//! What `check-llc --search` reports.

use super::table::{Cell, Table};
use super::words::{phase_name, word};
use crate::lab::ShrinkStop;
use crate::lab::differential::{DifferentialSearch, SeedFinding};

/// The JSON has all.
const MOST_FINDINGS: usize = 20;

/// Without the reproducer's own text.
pub fn differential(search: &DifferentialSearch) -> String {
    let line = |SeedFinding { seed, fault, .. }: &SeedFinding| {
        vec![
            ("seed", Cell::figure(seed)),
            ("finding", Cell::text(word(fault.kind))),
            ("phase", Cell::text(fault.phase.map_or("", phase_name))),
            ("", Cell::text(fault.message.lines().next().unwrap_or_default())),
        ]
    };
    let DifferentialSearch { compiler, target, seeds, blocks, findings, errors, .. } = search;
    // An error in shrinking is of a seed that has a finding too.
    let unchecked = errors.iter().filter(|error| findings.first().is_none_or(|first| first.seed != error.seed));
    let held = *seeds as usize - findings.len() - unchecked.count();
    let mut text = format!(
        "The prediction holds for {held} of {seeds} seeds on {target} under {compiler}, with {blocks} reordered blocks.\n"
    );
    if !findings.is_empty() {
        text += &findings.iter().take(MOST_FINDINGS).map(line).collect::<Table>().text();
    }
    if findings.len() > MOST_FINDINGS {
        text += &format!("  The JSON has {} more.\n", findings.len() - MOST_FINDINGS);
    }
    if let Some(shrunk) = &search.reproducer {
        let ending = match shrunk.stop {
            ShrinkStop::Minimal => "no more can go",
            ShrinkStop::Budget => "the budget allows no more",
            ShrinkStop::Interrupted => "more might go",
        };
        text += &format!(
            "Seed {} shrinks from {} instructions to {} in {} tries; {ending}.\n",
            shrunk.seed, shrunk.instructions_before, shrunk.instructions_after, shrunk.tries
        );
    }
    if search.was_interrupted {
        text += "The search was interrupted.\n";
    }
    text
}
