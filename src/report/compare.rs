//! What `compare` reports, as text and as CSV.

use super::table::{Cell, Table, one_line};
use super::word;
use crate::compile::Allocator;
use crate::diagnostic::Result;
use crate::lab::{Comparison, Contender, Figures, LARGEST_SEARCHED, Optimum, Ranking, Row, SearchStop};

/// A sweep's points share one table while they have no more contenders than this.
const MOST_COLUMNS: usize = 10;

impl Comparison {
    /// Unless shown `whole`, a sweep takes one line for each point.
    pub fn text(&self, whole: bool) -> String {
        let has_optima = self.rankings.iter().any(|ranking| !ranking.optima.is_empty());
        let is_brief = !whole && !self.axes.is_empty() && !has_optima && self.contenders.len() <= MOST_COLUMNS;
        let mut sections: Vec<String> = if is_brief {
            self.rankings.chunk_by(|a, b| a.function == b.function).map(|rankings| self.sweep(rankings)).collect()
        } else {
            self.rankings.iter().map(|ranking| self.ranking(ranking)).collect()
        };
        sections.push(self.footnote());
        sections.join("\n")
    }

    pub fn csv(&self) -> Result<String> {
        let rows =
            self.rankings.iter().flat_map(|ranking| ranking.rows.iter().map(move |row| self.record(ranking, row)));
        rows.collect::<Table>().csv()
    }

    fn all_figures(&self) -> impl Iterator<Item = &Figures> {
        self.rankings.iter().flat_map(|ranking| &ranking.rows).filter_map(|row| row.figures.as_ref())
    }

    /// The target, if all contenders have the same.
    fn only_target(&self) -> Option<&str> {
        let first = &self.contenders.first()?.target;
        self.contenders.iter().all(|contender| contender.target == *first).then_some(first.as_str())
    }

    fn heading(&self, function: &str, point: &[String]) -> String {
        let target = self.only_target().map(|target| format!(" on {target}")).unwrap_or_default();
        one_line(&format!(
            "{function}{target}{}",
            self.settings(point).map(|text| format!(", {text}")).collect::<String>()
        ))
    }

    fn settings(&self, point: &[String]) -> impl Iterator<Item = String> {
        self.axes.iter().zip(point).map(|(axis, value)| format!("{}={value}", axis.key))
    }

    fn ranking(&self, ranking: &Ranking) -> String {
        let has_waves = ranking.rows.iter().flat_map(|row| &row.figures).any(|figures| figures.waves > 1);
        let table: Table = ranking.rows.iter().map(|row| self.line(row, has_waves)).collect();
        let optima: String = ranking.optima.iter().map(|optimum| self.optimum(optimum)).collect();
        let gap = if optima.is_empty() { "" } else { "\n" };
        format!("{}\n{}{gap}{optima}", self.heading(&ranking.function, &ranking.point), table.text())
    }

    fn line(&self, row: &Row, has_waves: bool) -> Vec<(&'static str, Cell)> {
        let (contender, figures) = (&self.contenders[row.contender], row.figures.as_ref());
        let cell = |show: &dyn Fn(&Figures) -> Option<String>| Cell::maybe(figures.and_then(show));
        let against = |ratio| if contender.is_reference { "reference".to_owned() } else { change(ratio) };
        let registers = |figures: &Figures| match (figures.registers.vector, figures.registers.accumulator) {
            (vector, 0) => format!("{vector}v {}s", figures.registers.scalar),
            (vector, accumulator) => format!("{vector}v {accumulator}a {}s", figures.registers.scalar),
        };
        let distance = |figures: &Figures| {
            let distance = figures.distance?;
            Some(change(distance.length.max(1) as f64 / distance.best.max(1) as f64))
        };
        let remarks = figures.map(|figures| figures.remarks.join("; "));
        vec![
            ("rank", Cell::maybe(row.rank)),
            ("strategy", Cell::text(&contender.label)),
            ("cycles", cell(&|it| Some(cycles(it.cycles)))),
            ("clocks/thread", cell(&|it| self.only_target().is_none().then(|| cycles(it.clocks_per_thread)))),
            ("change", Cell::maybe(row.against_reference.map(against))),
            ("of bound", cell(&|it| Some(share(it.share_of_bound)))),
            ("matrix", cell(&|it| it.matrix_use.map(share))),
            ("registers", cell(&|it| Some(registers(it)))),
            ("spills", cell(&|it| (it.spills.stores > 0).then(|| it.spills.stores.to_string()))),
            ("occupancy", cell(&|it| Some(it.occupancy.to_string()))),
            ("waves", cell(&|it| has_waves.then(|| it.waves.to_string()))),
            ("unmet", cell(&|it| (it.groups > 0).then(|| format!("{}/{}", it.unmet_groups, it.groups)))),
            ("length", cell(&|it| Some(it.distance?.length.to_string()))),
            ("over best", cell(&distance)),
            ("", Cell::text(remarks.or_else(|| Some(format!("failed: {}", row.error.as_ref()?))).unwrap_or_default())),
        ]
    }

    fn optimum(&self, optimum: &Optimum) -> String {
        let Optimum { target, block, instructions, steps, .. } = optimum;
        let (length, floor) = (optimum.length.unwrap_or(0), optimum.lower_bound.unwrap_or(0));
        let verdict = match optimum.stop {
            SearchStop::Proven => format!("the best order has length {length}, proven in {steps} steps"),
            SearchStop::Budget => {
                format!("out of budget after {steps} steps; found length {length}, and none is below {floor}")
            }
            SearchStop::TooLarge => format!("not searched, since the limit is {LARGEST_SEARCHED}"),
        };
        let target = if self.only_target().is_some() { String::new() } else { format!(" on {}", one_line(target)) };
        format!("  bb.{block}{target}, {instructions} instructions: {verdict}\n")
    }

    /// One function's cycles, with a line for each point and a column for each contender.
    fn sweep(&self, rankings: &[Ranking]) -> String {
        let line = |ranking: &Ranking| {
            let figure = |(position, contender): (usize, &Contender)| {
                let row = ranking.rows.iter().find(|row| row.contender == position);
                let mark = if row.is_some_and(|row| row.rank == Some(1)) { "*" } else { "" };
                let shown = ranking.figures(position).map(|figures| format!("{mark}{}", cycles(figures.cycles)));
                (contender.label.clone(), Cell::figure(shown.as_deref().unwrap_or("failed")))
            };
            let error = ranking.rows.iter().find_map(|row| row.error.as_deref()).unwrap_or_default();
            let figures = self.contenders.iter().enumerate().map(figure);
            self.point(ranking).chain(figures).chain([(String::new(), Cell::text(error))]).collect::<Vec<_>>()
        };
        let heading = rankings.first().map(|first| self.heading(&first.function, &[])).unwrap_or_default();
        format!("{heading}: cycles, with * for the fastest\n{}", rankings.iter().map(line).collect::<Table>().text())
    }

    fn point(&self, ranking: &Ranking) -> impl Iterator<Item = (String, Cell)> {
        let cell = |value: &String| match value.parse::<f64>() {
            Ok(number) if number.is_finite() => Cell::figure(value),
            _ => Cell::text(value),
        };
        self.axes.iter().zip(&ranking.point).map(move |(axis, value)| (axis.key.clone(), cell(value)))
    }

    fn record(&self, ranking: &Ranking, row: &Row) -> Vec<(String, Cell)> {
        let (contender, figures) = (&self.contenders[row.contender], row.figures.as_ref());
        let cell = |get: &dyn Fn(&Figures) -> f64| Cell::maybe(figures.map(get));
        let distance = figures.and_then(|figures| figures.distance);
        let rest = [
            ("rank", Cell::maybe(row.rank)),
            ("target", Cell::text(&contender.target)),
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
            ("search", Cell::text(search_stop(ranking, &contender.target).map(word).unwrap_or_default())),
            ("remarks", Cell::text(figures.map(|it| it.remarks.join("; ")).unwrap_or_default())),
            ("error", Cell::text(row.error.as_deref().unwrap_or_default())),
        ];
        let function = ("function".to_owned(), Cell::text(&ranking.function));
        [function]
            .into_iter()
            .chain(self.point(ranking))
            .chain(rest.map(|(name, cell)| (name.to_owned(), cell)))
            .collect()
    }

    fn footnote(&self) -> String {
        let mut lines =
            vec!["Cycles are a model's estimates, for one iteration of the hot loop or a function without one."];
        if self.only_target().is_none() {
            lines.push("Ranks go by one SIMD's or core's clocks per thread; a change is against the same target.");
        }
        if self.all_figures().any(|figures| figures.allocator == Allocator::Schedlab) {
            lines.push("Every row has schedlab's register allocator.");
        }
        if self.all_figures().any(|figures| figures.distance.is_some()) {
            lines
                .push("A length is the cycles of one pass through the searched regions alone, without waits and nops.");
        }
        lines.iter().map(|line| format!("{line}\n")).collect()
    }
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
