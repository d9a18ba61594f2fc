//! What `compare` reports, as text and as CSV.

use std::fmt;

use indexmap::IndexSet;

use super::table::{Cell, Table, one_line};
use super::{suite, word};
use crate::compile::Allocator;
use crate::diagnostic::Result;
use crate::lab::{
    Comparison, ComparisonRow, Contender, ContenderSummary, LARGEST_SEARCHED, Optimum, RankFlip, Ranking, RowFigures,
    SearchStop,
};

/// A sweep's points share one table while they have no more contenders than this.
const MOST_COLUMNS: usize = 10;
const MOST_FLIPS: usize = 3;
const OTHER_WORK: &str = "  An iteration's work differs between points, so compare cycles only within a line.\n";

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}

impl Comparison {
    /// Unless shown `whole`, a sweep takes one line for each point.
    pub(crate) fn text(&self, whole: bool) -> String {
        let has_optima = self.rankings.iter().any(|ranking| !ranking.optima.is_empty());
        let is_brief = !whole && !self.axes.is_empty() && !has_optima && self.contenders.len() <= MOST_COLUMNS;
        let mut sections: Vec<String> = if is_brief {
            self.rankings
                .chunk_by(|a, b| (&a.input, &a.function) == (&b.input, &b.function))
                .map(|rankings| self.sweep(rankings))
                .collect()
        } else {
            self.rankings.iter().map(|ranking| self.ranking(ranking)).collect()
        };
        sections.extend(self.is_of_suite().then(|| self.summary_text()));
        sections.push(self.footnote());
        sections.join("\n")
    }

    /// What `--format csv` writes: a record for each row of each ranking.
    pub fn csv(&self) -> Result<String> {
        let rows =
            self.rankings.iter().flat_map(|ranking| ranking.rows.iter().map(move |row| self.record(ranking, row)));
        let mut rows: Vec<_> = rows.collect();
        if let Some(first) = rows.first().filter(|_| self.inputs.len() > 1) {
            let headings: Vec<String> = first.iter().map(|(heading, _)| heading.clone()).collect();
            rows.extend(self.ranked_summary().into_iter().map(|row| self.summary_record(row, &headings)));
        }
        rows.into_iter().collect::<Table>().csv()
    }

    /// A line in the table of the others, so that the file stays one table.
    fn summary_record(&self, row: &ContenderSummary, headings: &[String]) -> Vec<(String, Cell)> {
        let contender = &self.contenders[row.contender];
        let cell = |heading: &str| match heading {
            "function" => Cell::text("geometric mean"),
            "target" => Cell::text(&contender.target),
            "strategy" => Cell::text(&contender.strategy),
            "contender" => Cell::text(&contender.label),
            "against_reference" => Cell::maybe(row.geometric_mean),
            "remarks" => Cell::text(suite::regressions(row)),
            "error" => Cell::text(row.failures.iter().map(suite::failure).collect::<Vec<_>>().join("; ")),
            _ => Cell::text(""),
        };
        headings.iter().map(|heading| (heading.clone(), cell(heading))).collect()
    }

    fn all_figures(&self) -> impl Iterator<Item = &RowFigures> {
        self.rankings.iter().flat_map(|ranking| &ranking.rows).filter_map(|row| row.figures.as_ref())
    }

    /// The target, if all contenders have the same.
    fn only_target(&self) -> Option<&str> {
        let first = &self.contenders.first()?.target;
        self.contenders.iter().all(|contender| contender.target == *first).then_some(first.as_str())
    }

    fn heading(&self, ranking: &Ranking, point: &[String]) -> String {
        let mut heading = ranking.short_name.clone();
        if let Some(target) = ranking.target.as_deref().or(self.only_target()) {
            heading += &format!(" on {target}");
        }
        if let Some(block) = &ranking.hot_loop {
            heading += &format!(", loop {block}");
        }
        for (axis, value) in self.axes.iter().zip(point) {
            heading += &format!(", {}={value}", axis.key);
        }
        one_line(&heading)
    }

    fn ranking(&self, ranking: &Ranking) -> String {
        let has_waves = ranking.rows.iter().flat_map(|row| &row.figures).any(|figures| figures.waves > 1);
        let table: Table = ranking.rows.iter().map(|row| self.line(row, has_waves)).collect();
        let optima: String = ranking.optima.iter().map(|optimum| self.optimum(optimum)).collect();
        let remarks = self.flips(ranking) + &optima;
        let gap = if remarks.is_empty() { "" } else { "\n" };
        format!("{}\n{}{gap}{remarks}", self.heading(ranking, &ranking.point), table.text())
    }

    /// Those that change the winner come first.
    fn flips(&self, ranking: &Ranking) -> String {
        let label = |contender: usize| one_line(&self.contenders[contender].label);
        let mut flips: Vec<&RankFlip> = ranking.flips.iter().collect();
        flips.sort_by_key(|flip| ranking.rows.iter().position(|row| row.contender == flip.overtakes));
        let mut text = String::new();
        for &RankFlip { contender, overtakes, memory_latency, against } in flips.iter().copied().take(MOST_FLIPS) {
            let (faster, slower, change) = (label(contender), label(overtakes), change(against));
            text +=
                &format!("  At a memory latency of {memory_latency} clocks, {faster} overtakes {slower} ({change}).\n");
        }
        if flips.len() > MOST_FLIPS {
            text += &format!("  The JSON has {} more such flips.\n", flips.len() - MOST_FLIPS);
        }
        text
    }

    fn line(&self, row: &ComparisonRow, has_waves: bool) -> Vec<(&'static str, Cell)> {
        let (contender, figures) = (&self.contenders[row.contender], row.figures.as_ref());
        let cell = |show: &dyn Fn(&RowFigures) -> Option<String>| Cell::maybe(figures.and_then(show));
        let against = |ratio| if contender.is_reference { "reference".to_owned() } else { change(ratio) };
        let registers = |figures: &RowFigures| match (figures.registers.vector, figures.registers.accumulator) {
            (vector, 0) => format!("{vector}v {}s", figures.registers.scalar),
            (vector, accumulator) => format!("{vector}v {accumulator}a {}s", figures.registers.scalar),
        };
        let distance = |figures: &RowFigures| {
            let distance = figures.distance?;
            Some(change(distance.length.max(1) as f64 / distance.best.max(1) as f64))
        };
        let mut notes = Vec::from_iter(row.error.as_ref().map(|error| format!("failed: {error}")));
        if let Some(figures) = figures {
            notes.extend(figures.why_unsafe.as_ref().map(|reason| format!("unsafe: {reason}")));
            notes.extend((figures.groups > 0).then(|| figures.group_tally.to_string()));
            notes.extend_from_slice(&figures.remarks);
        }
        vec![
            ("rank", Cell::maybe(row.rank)),
            ("strategy", Cell::text(&contender.label)),
            ("code by", Cell::text(figures.filter(|_| self.compiler.is_some()).map_or("", maker))),
            ("cycles", cell(&|it| Some(cycles(it.cycles)))),
            ("clocks/thread", cell(&|it| self.only_target().is_none().then(|| cycles(it.clocks_per_thread)))),
            ("change", Cell::maybe(row.against_reference.map(against))),
            ("of bound", cell(&|it| Some(share(it.share_of_bound)))),
            ("matrix", cell(&|it| it.matrix_use.map(share))),
            ("registers", cell(&|it| Some(registers(it)))),
            ("spills", cell(&|it| (it.spills.stores > 0).then(|| it.spills.stores.to_string()))),
            ("occupancy", cell(&|it| Some(it.occupancy.to_string()))),
            ("waves", cell(&|it| has_waves.then(|| it.waves.to_string()))),
            ("length", cell(&|it| Some(it.distance?.length.to_string()))),
            ("over best", cell(&distance)),
            ("groups and remarks", Cell::text(notes.join("; "))),
        ]
    }

    fn optimum(&self, optimum: &Optimum) -> String {
        let Optimum { target, block_name, instructions, steps, .. } = optimum;
        let length = || optimum.length.expect("a search finds an order");
        let verdict = match optimum.stop {
            SearchStop::Proven => format!("the best order has length {}, proven in {steps} steps", length()),
            SearchStop::Budget => {
                let floor = optimum.lower_bound.expect("a search has a bound");
                format!("out of budget after {steps} steps; found length {}, and none is below {floor}", length())
            }
            SearchStop::TooLarge => format!("not searched, since the limit is {LARGEST_SEARCHED}"),
        };
        let target = if self.only_target().is_some() { String::new() } else { format!(" on {}", one_line(target)) };
        format!("  {block_name}{target}, {instructions} instructions: {verdict}\n")
    }

    /// One function's cycles, with a line for each point and a column for each contender.
    fn sweep(&self, rankings: &[Ranking]) -> String {
        let line = |ranking: &Ranking| {
            let figure = |(position, contender): (usize, &Contender)| {
                let row = ranking.rows.iter().find(|row| row.contender == position);
                let mark = if row.is_some_and(|row| row.rank == Some(1)) { "*" } else { "" };
                let shown = ranking.figures(position).map(|figures| {
                    let by_model = if figures.why_model.is_some() { "~" } else { "" };
                    format!("{mark}{by_model}{}", cycles(figures.cycles))
                });
                (contender.label.clone(), Cell::figure(shown.as_deref().unwrap_or("failed")))
            };
            let error = ranking.rows.iter().find_map(|row| row.error.as_deref()).unwrap_or_default();
            let figures = self.contenders.iter().enumerate().map(figure);
            let flips = if ranking.flips.is_empty() { "" } else { "the ranking flips with the memory latency" };
            let remark = if error.is_empty() { flips } else { error };
            self.point(ranking).chain(figures).chain([(String::new(), Cell::text(remark))]).collect::<Vec<_>>()
        };
        let heading = rankings.first().map(|first| self.heading(first, &[])).unwrap_or_default();
        let has_model_rows = self.all_figures().any(|figures| figures.why_model.is_some());
        let marks = if has_model_rows { "* for the fastest and ~ for the model's code" } else { "* for the fastest" };
        let table = rankings.iter().map(line).collect::<Table>().text();
        let is_same_work = (0..self.contenders.len()).all(|contender| {
            let work = rankings.iter().filter_map(|ranking| Some(ranking.figures(contender)?.work));
            work.clone().zip(work.skip(1)).all(|(one, next)| one == next)
        });
        let caveat = if is_same_work { "" } else { OTHER_WORK };
        format!("{heading}: cycles, with {marks}\n{table}{caveat}")
    }

    fn point(&self, ranking: &Ranking) -> impl Iterator<Item = (String, Cell)> {
        let cell = |value: &String| match value.parse::<f64>() {
            Ok(number) if number.is_finite() => Cell::figure(value),
            _ => Cell::text(value),
        };
        self.axes.iter().zip(&ranking.point).map(move |(axis, value)| (axis.key.clone(), cell(value)))
    }

    fn record(&self, ranking: &Ranking, row: &ComparisonRow) -> Vec<(String, Cell)> {
        let (contender, figures) = (&self.contenders[row.contender], row.figures.as_ref());
        let cell = |get: &dyn Fn(&RowFigures) -> f64| Cell::maybe(figures.map(get));
        let distance = figures.and_then(|figures| figures.distance);
        let target = ranking.target.as_ref().unwrap_or(&contender.target);
        let flip = ranking.flips.iter().find(|flip| flip.contender == row.contender);
        let rest = [
            ("rank", Cell::maybe(row.rank)),
            ("target", Cell::text(target)),
            ("strategy", Cell::text(&contender.strategy)),
            ("solver", Cell::text(word(contender.solver))),
            ("post_ra", Cell::text(if contender.post_ra { "on" } else { "off" })),
            ("asked_occupancy", Cell::maybe(contender.occupancy)),
            ("cycles", cell(&|it| it.cycles)),
            ("clocks", cell(&|it| it.clocks)),
            ("clocks_per_thread", cell(&|it| it.clocks_per_thread)),
            ("against_reference", Cell::maybe(row.against_reference)),
            ("bound", cell(&|it| it.bound)),
            ("share_of_bound", cell(&|it| it.share_of_bound)),
            ("matrix_use", Cell::maybe(figures.and_then(|it| it.matrix_use))),
            ("vector_registers", cell(&|it| it.registers.vector.into())),
            ("accumulators", cell(&|it| it.registers.accumulator.into())),
            ("scalar_registers", cell(&|it| it.registers.scalar.into())),
            ("spills", Cell::maybe(figures.map(|it| it.spills.stores))),
            ("occupancy", cell(&|it| it.occupancy.into())),
            ("simulated_waves", cell(&|it| it.waves.into())),
            ("asked_groups", Cell::maybe(figures.map(|it| it.groups))),
            ("unmet_groups", Cell::maybe(figures.map(|it| it.unmet_groups))),
            ("length", Cell::maybe(distance.map(|it| it.length))),
            ("best_length", Cell::maybe(distance.map(|it| it.best))),
            ("search", Cell::text(search_stop(ranking, target).map(word).unwrap_or_default())),
            ("remarks", Cell::text(figures.map(|it| it.remarks.join("; ")).unwrap_or_default())),
            ("error", Cell::text(row.error.as_deref().unwrap_or_default())),
            ("code_by", Cell::text(figures.map_or("", maker))),
            ("why_model", Cell::text(figures.and_then(|it| it.why_model.as_deref()).unwrap_or_default())),
            ("why_unsafe", Cell::text(figures.and_then(|it| it.why_unsafe.as_deref()).unwrap_or_default())),
            ("unfilled_groups", Cell::maybe(figures.map(|it| it.group_tally.unfilled))),
            ("reverted_groups", Cell::maybe(figures.map(|it| it.group_tally.reverted))),
            ("out_of_order_groups", Cell::maybe(figures.map(|it| it.group_tally.out_of_order))),
            ("undone_post_ra_groups", Cell::maybe(figures.map(|it| it.group_tally.undone_post_ra))),
            ("memory_latency", Cell::maybe(figures.and_then(|it| it.conditions.memory_latency))),
            ("lds_conflicts", Cell::maybe(figures.and_then(|it| it.conditions.lds_conflicts))),
            ("overtakes_at_latency", Cell::maybe(flip.map(|it| it.memory_latency))),
            ("input", Cell::text(&ranking.input)),
            ("contender", Cell::text(&contender.label)),
        ];
        let function = ("function".to_owned(), Cell::text(&ranking.function));
        [function]
            .into_iter()
            .chain(self.point(ranking))
            .chain(rest.map(|(name, cell)| (name.to_owned(), cell)))
            .collect()
    }

    fn footnote(&self) -> String {
        let mut text =
            "Cycles are a model's estimates, for one iteration of the hot loop or a function without one.\n".to_owned();
        let conditions: IndexSet<String> = self.all_figures().map(|figures| figures.conditions.to_string()).collect();
        match Vec::from_iter(conditions.iter().filter(|line| !line.is_empty())).as_slice() {
            [] => {}
            [only] => text += &format!("They are for {only}.\n"),
            _ => text += "Their memory latency or LDS bank conflicts differ from row to row, as JSON and CSV say.\n",
        }
        let range =
            self.all_figures().find_map(|figures| figures.latency_range.first().zip(figures.latency_range.last()));
        if let Some((lowest, highest)) = range {
            let (lowest, highest) = (lowest.memory_latency, highest.memory_latency);
            text += &if self.rankings.iter().all(|ranking| ranking.flips.is_empty()) {
                format!("No ranking flips at the latencies tried, from {lowest} to {highest} clocks.\n")
            } else {
                format!(
                    "A ranking flips between {lowest} and {highest} clocks: give --memory-latency or --calibrate-from.\n"
                )
            };
        }
        if self.only_target().is_none() {
            text += "Ranks go by one SIMD's or core's clocks per thread; a change is against the same target.\n";
        }
        let reasons: IndexSet<&str> = self.all_figures().filter_map(|figures| figures.why_model.as_deref()).collect();
        match &self.compiler {
            Some(compiler) => text += &format!("The compiler is {}.\n", one_line(compiler)),
            None if self.all_figures().any(|figures| figures.allocator == Allocator::Schedlab) => {
                text += "Every row's code is the model's, with its own register allocation.\n";
            }
            None => text += "Every row's order is the model's.\n",
        }
        if !reasons.is_empty() {
            let reasons = Vec::from_iter(reasons).join("; ");
            text += &format!("The model's rows are untried, and have its own register allocation: {reasons}.\n");
        }
        if self.all_figures().any(|figures| figures.distance.is_some()) {
            text += "A length is the cycles of one pass through the searched regions alone, without waits and nops.\n";
        }
        text
    }
}

/// Who made a row's code.
fn maker(figures: &RowFigures) -> &'static str {
    if figures.is_by_compiler { "compiler" } else { "model" }
}

/// `Proven` only if all of the target's regions are.
fn search_stop(ranking: &Ranking, target: &str) -> Option<SearchStop> {
    let stops = ranking.optima.iter().filter(|optimum| optimum.target == target).map(|optimum| optimum.stop);
    stops.max_by_key(|&stop| stop as u8)
}

/// With a decimal where the loop is short.
fn cycles(cycles: f64) -> String {
    if cycles < 100.0 { format!("{cycles:.1}") } else { format!("{cycles:.0}") }
}

fn share(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn change(ratio: f64) -> String {
    format!("{:+.1}%", 100.0 * (ratio - 1.0))
}
