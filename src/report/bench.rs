//! What `bench` reports, as text, Markdown and CSV.

use indexmap::IndexSet;

use super::table::{Cell, Table};
use crate::diagnostic::Result;
use crate::lab::{BenchCase, BenchContender, Benchmark, PartTiming};

impl Benchmark {
    pub fn text(&self) -> String {
        self.sections(Table::text)
    }

    pub fn markdown(&self) -> String {
        self.sections(|table| format!("\n{}", table.markdown()))
    }

    /// One record for each part that was timed, with its contender's counts.
    pub fn csv(&self) -> Result<String> {
        let names = count_names(&self.cases);
        let mut records = Vec::new();
        for (case, measured) in contenders(&self.cases) {
            let mut timings: Vec<_> = measured.timings.iter().map(Some).collect();
            // The counts need a record even where nothing was timed.
            if timings.is_empty() {
                timings.push(None);
            }
            for timing in timings {
                let welch = timing.and_then(|timing| timing.welch);
                let mut record = vec![
                    ("workload", Cell::text(&case.workload)),
                    ("target", Cell::text(&case.target)),
                    ("contender", Cell::text(&measured.name)),
                    ("part", Cell::text(timing.map_or("", |timing| &timing.part))),
                    ("runs", Cell::maybe(self.method.map(|method| method.runs))),
                    ("repeats", Cell::maybe(measured.repeats)),
                    ("mean_us", Cell::maybe(timing.map(|timing| timing.microseconds.mean))),
                    ("deviation_us", Cell::maybe(timing.map(|timing| timing.microseconds.deviation))),
                    ("percent", Cell::maybe(timing.and_then(|timing| timing.percent))),
                    ("t", Cell::maybe(welch.map(|welch| welch.t))),
                    ("degrees_of_freedom", Cell::maybe(welch.map(|welch| welch.degrees_of_freedom))),
                    ("p", Cell::maybe(welch.map(|welch| format!("{:e}", welch.p)))),
                    ("same_orders", Cell::maybe(measured.same_orders)),
                ];
                record.extend(names.iter().map(|&name| (name, count(measured, name))));
                records.push(record);
            }
        }
        records.into_iter().collect::<Table>().csv()
    }

    /// Cases with the same contenders share their tables.
    fn sections(&self, show: impl Fn(&Table) -> String) -> String {
        let names = |case: &BenchCase| case.contenders.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
        let mut sections = Vec::new();
        for cases in self.cases.chunk_by(|a, b| names(a) == names(b)) {
            if let Some(method) = self.method {
                let reference = &cases[0].contenders[0].name;
                let heading = format!(
                    "Microseconds: mean and deviation of {} interleaved runs, with Welch's test against `{reference}`.",
                    method.runs
                );
                sections.push(format!("{heading}\n{}", show(&timing_table(cases))));
            }
            let is_idle = contenders(cases).flat_map(|(_, measured)| measured.counts.values()).all(|&count| count == 0);
            sections.push(if is_idle {
                "There was no work to count.\n".to_owned()
            } else {
                format!("Exact counts of one compile.\n{}", show(&count_table(cases)))
            });
        }
        if self.method.is_some() && !self.optimised_build {
            sections.push("This is a debug build, so its times say little.\n".to_owned());
        }
        sections.join("\n")
    }
}

fn contenders(cases: &[BenchCase]) -> impl Iterator<Item = (&BenchCase, &BenchContender)> {
    cases.iter().flat_map(|case| case.contenders.iter().map(move |measured| (case, measured)))
}

fn count_names(cases: &[BenchCase]) -> IndexSet<&str> {
    contenders(cases).flat_map(|(_, measured)| measured.counts.keys()).map(String::as_str).collect()
}

/// A contender that never ran an analysis has no count for it.
fn count(measured: &BenchContender, name: &str) -> Cell {
    Cell::figure(measured.counts.get(name).unwrap_or(&0))
}

/// A line for each workload and part, with the contenders side by side.
fn timing_table(cases: &[BenchCase]) -> Table {
    let line = |case: &BenchCase, part: usize, name: &str| {
        let workload = if part == 0 { case.workload.as_str() } else { "" };
        let mut line = vec![("workload".to_owned(), Cell::text(workload)), ("part".to_owned(), Cell::text(name))];
        for measured in &case.contenders {
            let PartTiming { microseconds: time, percent, welch, .. } = &measured.timings[part];
            let p = |p: f64| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") };
            line.extend([
                (measured.name.clone(), Cell::figure(format!("{:.1} ± {:.1}", time.mean, time.deviation))),
                ("change".to_owned(), Cell::maybe(percent.map(|percent| format!("{percent:+.1}%")))),
                ("t".to_owned(), Cell::maybe(welch.map(|welch| format!("{:.1}", welch.t)))),
                ("p".to_owned(), Cell::maybe(welch.map(|welch| p(welch.p)))),
            ]);
        }
        line
    };
    let mut lines = Vec::new();
    for case in cases {
        let parts = case.contenders[0].timings.iter();
        lines.extend(parts.enumerate().map(|(part, timing)| line(case, part, &timing.part)));
    }
    lines.into_iter().collect()
}

/// Likewise for each count that is above zero anywhere, and for the orders if they differ.
fn count_table(cases: &[BenchCase]) -> Table {
    let mut lines = Vec::new();
    for case in cases {
        let mut workload = case.workload.as_str();
        let mut add = |name: &str, cell: &dyn Fn(&BenchContender) -> Cell| {
            let names = [("workload", Cell::text(std::mem::take(&mut workload))), ("count", Cell::text(name))];
            let cells = case.contenders.iter().map(|measured| (measured.name.as_str(), cell(measured)));
            lines.push(names.into_iter().chain(cells).collect::<Vec<_>>());
        };
        let is_used = |name: &&str| case.contenders.iter().any(|it| it.counts.get(*name) > Some(&0));
        for name in count_names(std::slice::from_ref(case)).into_iter().filter(is_used) {
            add(name, &|measured| count(measured, name));
        }
        if case.contenders.iter().any(|measured| measured.same_orders == Some(false)) {
            add("orders", &|measured| {
                Cell::figure(if measured.same_orders == Some(false) { "differ" } else { "same" })
            });
        }
    }
    lines.into_iter().collect()
}
