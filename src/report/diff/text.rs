//! What `diff` reports, as text.

use std::fmt;

use indexmap::IndexSet;

use super::{AlignedRow, DiffReport, DiffedInput, FunctionDiff, FunctionVersion, RowChange};
use crate::report::compare::change;
use crate::report::table::{Cell, Table, one_line};
use crate::report::words::{estimates_note, plural};
use crate::sim::Stall;

/// The unchanged rows that stand above and below each change.
const CONTEXT: usize = 2;
/// `--full` lifts this.
const MAX_ROWS: usize = 60;
const INSTRUCTION_WIDTH: usize = 52;

impl fmt::Display for DiffReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}

impl DiffReport {
    pub(crate) fn text(&self, full: bool) -> String {
        let mut lines = vec![format!("old: {}", self.before.label()), format!("new: {}", self.after.label())];
        for function in &self.functions {
            let is_same = function.is_same();
            lines.extend([String::new(), one_line(&format!("{}: {}", function.short_name, function.verdict()))]);
            lines.extend(
                function.is_work_in_doubt.then(|| "  an iteration may not do the same work: give --work".to_owned()),
            );
            lines.extend(function.new_fault.iter().map(|fault| one_line(&format!("  newly unsafe: {fault}"))));
            if full || !is_same {
                lines.extend(function.figures().text().lines().map(str::to_owned));
                lines.extend(function.listing_lines(full));
            }
        }
        lines.push(String::new());
        for (side, input) in [("old", &self.before), ("new", &self.after)] {
            if !input.unpaired.is_empty() {
                lines.push(one_line(&format!("Only in the {side} version: {}", input.unpaired.join(", "))));
            }
        }
        lines.push(estimates_note(self.functions.iter().map(|function| &function.after.conditions)));
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

impl DiffedInput {
    fn label(&self) -> String {
        let facts: Vec<&str> =
            [&self.target].into_iter().chain(&self.compiler).chain(&self.flags).map(String::as_str).collect();
        one_line(&format!("{} ({})", self.input, facts.join(", ")))
    }
}

impl FunctionDiff {
    fn is_same(&self) -> bool {
        let resources = |version: &FunctionVersion| (version.registers, version.spills, version.occupancy);
        self.ratio == 1.0
            && resources(&self.before) == resources(&self.after)
            && self.rows.iter().all(|row| row.change == RowChange::Same)
    }

    fn verdict(&self) -> String {
        if self.is_same() {
            return format!("no change, {:.0} cycles", self.after.cycles);
        }
        let slower = if self.is_slower { "slower, " } else { "" };
        let work = if self.work == 1.0 {
            String::new()
        } else {
            format!(", as an iteration does {:.2} times the work", self.work)
        };
        format!("{slower}{:.0} cycles to {:.0} ({}{work})", self.before.cycles, self.after.cycles, change(self.ratio))
    }

    fn figures(&self) -> Table {
        let versions = [&self.before, &self.after];
        let mut rows = Vec::new();
        let mut add = |label: &str, figure: &dyn Fn(&FunctionVersion) -> f64| {
            let [old, new] = versions.map(|version| figure(version).round());
            if old != 0.0 || new != 0.0 {
                rows.push(vec![
                    ("", Cell::text(label)),
                    ("old", Cell::figure(old)),
                    ("new", Cell::figure(new)),
                    ("change", Cell::maybe((old != new).then(|| format!("{:+}", new - old)))),
                ]);
            }
        };
        add("cycles", &|version| version.cycles);
        add("lower bound", &|version| version.bound);
        add("waves simulated", &|version| version.waves.into());
        add("occupancy", &|version| version.occupancy.into());
        add("vector registers", &|version| version.registers.vector.into());
        add("accumulators", &|version| version.registers.accumulator.into());
        add("scalar registers", &|version| version.registers.scalar.into());
        add("spills and reloads", &|version| (version.spills.stores + version.spills.reloads).into());
        add("  in the loop", &|version| (version.spills.hot_stores + version.spills.hot_reloads).into());
        add("bytes of LDS", &|version| version.lds_bytes.into());
        let causes: IndexSet<String> =
            versions.iter().flat_map(|version| &version.stalls).map(Stall::describe).collect();
        for cause in causes {
            let lost =
                |version: &FunctionVersion| version.stalls.iter().find(|it| it.describe() == cause).map(|it| it.cycles);
            add(&format!("stall: {cause}"), &|version| lost(version).unwrap_or(0.0));
        }
        add("instructions", &|version| version.listing.len() as f64);
        for class in versions.iter().flat_map(|version| version.mix.keys()).collect::<IndexSet<_>>() {
            add(&format!("  {class}"), &|version| version.mix.get(class).map_or(0.0, |&count| count as f64));
        }
        rows.into_iter().collect()
    }

    /// Without `full`, only the changes and the rows round them.
    fn listing_lines(&self, full: bool) -> Vec<String> {
        let is_near_change = |&position: &usize| {
            let near = &self.rows[position.saturating_sub(CONTEXT)..self.rows.len().min(position + CONTEXT + 1)];
            full || near.iter().any(|row| row.change != RowChange::Same)
        };
        let wanted: Vec<usize> = (0..self.rows.len()).filter(is_near_change).collect();
        let shown = &wanted[..if full { wanted.len() } else { wanted.len().min(MAX_ROWS) }];
        let mut rows = Vec::new();
        for (index, &position) in shown.iter().enumerate() {
            if index > 0 && shown[index - 1] + 1 < position {
                rows.push(self.row(None, full));
            }
            rows.push(self.row(Some(self.rows[position]), full));
        }
        if rows.is_empty() {
            return Vec::new();
        }
        let mut lines = vec![String::new()];
        lines.extend(rows.into_iter().collect::<Table>().text().lines().map(str::to_owned));
        if shown.len() < wanted.len() {
            lines.push(format!("  and {}, which --full lists", plural(wanted.len() - shown.len(), "more row")));
        }
        lines
    }

    /// Without a row, the mark of those that are left out.
    fn row(&self, row: Option<AlignedRow>, full: bool) -> Vec<(&'static str, Cell)> {
        let mark = row.map_or("…", |row| match row.change {
            RowChange::Same => "",
            RowChange::Changed => "~",
            RowChange::Removed => "-",
            RowChange::Added => "+",
        });
        let mut cells = vec![("", Cell::text(mark))];
        let sides = [
            ("old", &self.before, row.and_then(|row| row.before)),
            ("new", &self.after, row.and_then(|row| row.after)),
        ];
        for (heading, version, position) in sides {
            let entry = position.map(|position| &version.listing[position]);
            let text = entry.map_or("", |entry| &entry.text);
            let end = text.char_indices().nth(INSTRUCTION_WIDTH).filter(|_| !full);
            cells.push(("clock", Cell::maybe(entry.map(|entry| entry.clock))));
            cells.push((
                heading,
                Cell::text(end.map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))),
            ));
        }
        cells
    }
}
