//! What `analyze` reports.

use schemars::JsonSchema;
use serde::Serialize;

use super::reuse::reuse_table;
use super::word;
use crate::analysis::{
    AnalysisResults, DependencePair, DisjointPairs, InlineRecord, KernelAnalysis, LoadRecord, StrengthRewrite,
};
use crate::reuse::{self, Policy, Store, Tally};

/// The rows of one table, unless it is shown whole.
const ROWS: usize = 20;

#[derive(Debug, Serialize, JsonSchema)]
pub struct AnalysisReport {
    input: String,
    target: String,
    policy: Policy,
    #[serde(flatten)]
    results: AnalysisResults,
    reuse: Vec<Tally>,
}

impl AnalysisReport {
    pub fn new(input: &str, target: &str, results: AnalysisResults, store: &Store) -> Self {
        let reuse = reuse::summary(&store.events);
        Self { input: input.to_owned(), target: target.to_owned(), policy: store.policy, results, reuse }
    }

    pub fn text(&self, whole: bool) -> String {
        let results = &self.results;
        let most = if whole { usize::MAX } else { ROWS };
        let mut lines = vec![format!("{} on {}", self.input, self.target)];
        for analysis in KernelAnalysis::ALL {
            let Some(variant) = results.variants.get(&analysis) else {
                lines.push(format!("\n{}: off", analysis.name()));
                continue;
            };
            let (rows, nothing) = match analysis {
                KernelAnalysis::Inlining => (table(results.calls.iter().map(call), most), "no calls"),
                KernelAnalysis::Interference => {
                    let loads = table(results.loads.iter().map(load), most);
                    ([loads, table(results.disjoint.iter().map(disjoint), most)].concat(), "nothing to prove")
                }
                KernelAnalysis::Dependence => (table(results.pairs.iter().map(pair), most), "no stores in loops"),
                KernelAnalysis::StrengthReduction => (table(results.rewrites.iter().map(rewrite), most), "no rewrites"),
            };
            let remark = if rows.is_empty() { nothing } else { "" };
            lines.push(format!("\n{} ({}): {remark}", analysis.name(), variant.name()));
            lines.extend(rows);
            if analysis == KernelAnalysis::Dependence {
                lines.extend(table(results.stale.iter().map(|stale| [stale.to_string()]), most));
            }
        }
        lines.extend(results.stopped.iter().map(|reason| format!("\n{reason}")));
        let counted = results.counters.iter().filter(|&(_, &count)| count > 0);
        let counters = table(counted.map(|(name, count)| [(*name).to_owned(), count.to_string()]), usize::MAX);
        for block in [with_heading("counters", counters), reuse_table(self.policy, &self.reuse)] {
            if !block.is_empty() {
                lines.push(String::new());
                lines.extend(block);
            }
        }
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

fn with_heading(heading: &str, rows: Vec<String>) -> Vec<String> {
    (!rows.is_empty()).then(|| heading.to_owned()).into_iter().chain(rows).collect()
}

/// Aligns rows, and folds the equal neighbours that a `repeat` makes.
fn table<const COLUMNS: usize>(rows: impl Iterator<Item = [String; COLUMNS]>, most: usize) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let runs: Vec<_> = rows.chunk_by(PartialEq::eq).take(most).collect();
    let width = |column: usize| runs.iter().map(|run| run[0][column].len()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |run: &&[[String; COLUMNS]]| {
        let cells = run[0].iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}"));
        cells.chain((run.len() > 1).then(|| format!("  ({} times)", run.len()))).collect()
    };
    let left = rows.len() - runs.iter().map(|run| run.len()).sum::<usize>();
    runs.iter().map(line).chain((left > 0).then(|| format!("  and {left} more; --full shows them"))).collect()
}

fn call(call: &InlineRecord) -> [String; 4] {
    let InlineRecord { function, line, callee, instructions, cost, threshold, bonus, decision } = call;
    [
        format!("{function}:{line}"),
        format!("calls {callee}"),
        word(decision),
        format!("{instructions} instructions, cost {cost}, threshold {threshold}, bonus {bonus}"),
    ]
}

fn load(load: &LoadRecord) -> [String; 4] {
    let mut lines: Vec<String> = load.write_lines.iter().map(u32::to_string).collect();
    lines.dedup();
    let more = if load.interfering_writes > load.write_lines.len() { ", ..." } else { "" };
    let writes = match load.interfering_writes {
        0 => "no write interferes".to_owned(),
        1 => format!("1 write interferes (line {})", lines.concat()),
        count => format!("{count} writes interfere (line {}{more})", lines.join(", ")),
    };
    let outcome = match load.constant {
        Some(constant) => format!("becomes {constant}"),
        None => format!("stays: {}", load.kept_because.expect("a load that is not folded has a reason")),
    };
    [format!("{}:{}", load.function, load.line), format!("load of {}", load.object), writes, outcome]
}

fn disjoint(DisjointPairs { function, object, pairs }: &DisjointPairs) -> [String; 2] {
    [function.clone(), format!("disjoint pairs in {object}, which need no memory edge: {pairs}")]
}

fn pair(pair: &DependencePair) -> [String; 4] {
    let DependencePair { function, lines: [first, second], accesses: [one, other], .. } = pair;
    let notes = [
        Some(pair.verdict.to_string()),
        pair.shape.as_ref().map(|shape| format!("split as {shape}")),
        pair.apart.then(|| "no memory edge".to_owned()),
        pair.carried.map(|distance| format!("recurrence of distance {distance}")),
        (pair.cached > 0).then(|| format!("{} cached", pair.cached)),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    [format!("{function}:{first},{second}"), one.to_string(), other.to_string(), notes.join("; ")]
}

fn rewrite(StrengthRewrite { function, line, value, basis, bump }: &StrengthRewrite) -> [String; 2] {
    let bump = bump.strip_prefix('-').map_or_else(|| format!("+ {bump}"), |magnitude| format!("- {magnitude}"));
    [format!("{function}:{line}"), format!("{value} = {basis} {bump}")]
}
