//! How often each analysis was computed and reused, as text.

use super::words::{phase_name, word};
use crate::reuse::{Policy, Tally};

/// No lines if no analysis ran.
pub fn reuse_table(policy: Policy, tallies: &[Tally]) -> Vec<String> {
    if tallies.is_empty() {
        return Vec::new();
    }
    let title = format!("analyses ({})", word(policy));
    let width = tallies.iter().map(|tally| tally.analysis.len() + 2).fold(title.len(), usize::max);
    let mut lines = vec![format!("{title:width$}  phase      computed  reused  work saved")];
    for Tally { analysis, phase, computed, reused, work_saved, stale, .. } in tallies {
        let name = format!("  {analysis}");
        let phase = phase_name(*phase);
        let stale = if *stale > 0 { format!("  {stale} stale") } else { String::new() };
        lines.push(format!("{name:width$}  {phase:<10} {computed:>8} {reused:>7} {work_saved:>11}{stale}"));
    }
    lines
}
