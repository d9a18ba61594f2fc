//! The summary with which a comparison of many functions ends.

use indexmap::IndexMap;

use super::compare::change;
use super::table::{Cell, Table, one_line};
use crate::lab::{Comparison, ContenderSummary, SuiteCase};

/// The JSON has all.
const MOST_FAILURES: usize = 20;

impl Comparison {
    /// Whether there is more than one function to sum up.
    pub(crate) fn is_of_suite(&self) -> bool {
        self.inputs.len() > 1 || self.rankings.iter().any(|ranking| ranking.function != self.rankings[0].function)
    }

    /// The best first. A mean that leaves out failures is of other functions, so it comes after those that do not.
    pub(super) fn ranked_summary(&self) -> Vec<&ContenderSummary> {
        let mut summary: Vec<&ContenderSummary> = self.summary.iter().collect();
        let mean = |row: &ContenderSummary| row.geometric_mean.unwrap_or(f64::INFINITY);
        summary.sort_by(|one, other| {
            one.failures.len().cmp(&other.failures.len()).then(mean(one).total_cmp(&mean(other)))
        });
        summary
    }

    pub(super) fn summary_text(&self) -> String {
        let some = |count: usize| Cell::maybe((count > 0).then_some(count));
        let line = |row: &ContenderSummary| {
            vec![
                ("strategy", Cell::text(&self.contenders[row.contender].label)),
                ("geometric mean", Cell::maybe(row.geometric_mean.map(|mean| format!("{mean:.3}")))),
                ("of", Cell::figure(row.counted)),
                ("not applied", some(row.not_applied)),
                ("failures", some(row.failures.len())),
                ("regressions", some(row.regressions)),
                ("the worst", Cell::text(regressions(row))),
            ]
        };
        let table: Table = self.ranked_summary().into_iter().map(line).collect();
        format!("Summary: cycles over those without directives\n{}{}", table.text(), self.failure_lines())
    }

    /// One line for each failure, however many contenders share it.
    fn failure_lines(&self) -> String {
        let mut failing = IndexMap::<String, Vec<&str>>::new();
        for row in &self.summary {
            for case in &row.failures {
                failing.entry(failure(case)).or_default().push(&self.contenders[row.contender].label);
            }
        }
        let mut text = String::from(if failing.is_empty() { "" } else { "\n" });
        for (failure, labels) in failing.iter().take(MOST_FAILURES) {
            let who =
                if labels.len() == self.contenders.len() { "every contender".to_owned() } else { labels.join("; ") };
            text += &format!("  {}\n", one_line(&format!("{who} fails on {failure}")));
        }
        if failing.len() > MOST_FAILURES {
            text += &format!("  The JSON has {} more failures.\n", failing.len() - MOST_FAILURES);
        }
        text
    }
}

pub fn regressions(row: &ContenderSummary) -> String {
    let text = |case: &SuiteCase| Some(format!("{} {}", case.name, change(case.against_reference?)));
    row.worst_regressions.iter().filter_map(text).collect::<Vec<_>>().join(", ")
}

pub fn failure(case: &SuiteCase) -> String {
    format!("{}: {}", case.name, case.error.as_deref().unwrap_or_default())
}
