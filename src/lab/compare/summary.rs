//! What each contender comes to over all rankings.

use schemars::JsonSchema;
use serde::Serialize;

use super::figures::DOES_NOT_APPLY;
use super::result::Ranking;

/// The most regressions that are listed for one contender.
const LISTED_REGRESSIONS: usize = 3;

/// One contender over all functions and points. Its cycles are held against those of its reference.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ContenderSummary {
    /// A position in the comparison's `contenders`.
    pub contender: usize,
    /// Of its `against_reference` in the rankings that count. Absent if none does.
    pub geometric_mean: Option<f64>,
    /// The rankings that count: it has a rank there, and its reference compiled.
    pub counted: usize,
    /// Those of them in which its strategy does not apply. A file then has no effect; an `iglp_opt` still has one.
    pub not_applied: usize,
    /// Those of them in which it is slower than the reference.
    pub regressions: usize,
    /// Up to three, the worst first.
    pub worst_regressions: Vec<SuiteCase>,
    /// Where it does not compile or is unsafe, and the inputs that failed as a whole.
    pub failures: Vec<SuiteCase>,
}

/// Where a contender has a regression or a failure.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteCase {
    /// The function's short name, with the point of a sweep; or the name of an input that failed as a whole.
    pub name: String,
    /// A position in the comparison's `rankings`. Absent for such an input.
    pub ranking: Option<usize>,
    /// Of a regression.
    pub against_reference: Option<f64>,
    /// Of a failure.
    pub error: Option<String>,
}

/// `failed_inputs` count against every contender.
pub fn summarise(contenders: usize, rankings: &[Ranking], failed_inputs: &[SuiteCase]) -> Vec<ContenderSummary> {
    let empty = |contender| ContenderSummary {
        contender,
        geometric_mean: None,
        counted: 0,
        not_applied: 0,
        regressions: 0,
        worst_regressions: Vec::new(),
        failures: failed_inputs.to_vec(),
    };
    let mut summaries: Vec<ContenderSummary> = (0..contenders).map(empty).collect();
    let mut logarithms = vec![0.0; contenders];
    for (position, ranking) in rankings.iter().enumerate() {
        let point = if ranking.point.is_empty() { String::new() } else { format!(" at {}", ranking.point.join(", ")) };
        let name = format!("{}{point}", ranking.short_name);
        let case = SuiteCase { name, ranking: Some(position), against_reference: None, error: None };
        for row in &ranking.rows {
            let summary = &mut summaries[row.contender];
            let Some(figures) = row.figures.as_ref().filter(|_| row.rank.is_some()) else {
                let why_unsafe = row.figures.as_ref().and_then(|figures| figures.why_unsafe.as_ref());
                let error = row.error.clone().or(why_unsafe.map(|reason| format!("unsafe: {reason}")));
                summary.failures.push(SuiteCase { error, ..case.clone() });
                continue;
            };
            // A function without code has no cycles to compare.
            let Some(ratio) = row.against_reference.filter(|ratio| ratio.is_normal()) else { continue };
            logarithms[row.contender] += ratio.ln();
            summary.counted += 1;
            summary.not_applied += usize::from(figures.remarks.iter().any(|remark| remark == DOES_NOT_APPLY));
            if ratio > 1.0 {
                summary.worst_regressions.push(SuiteCase { against_reference: Some(ratio), ..case.clone() });
            }
        }
    }
    for (summary, sum) in summaries.iter_mut().zip(logarithms) {
        summary.geometric_mean = (summary.counted > 0).then(|| (sum / summary.counted as f64).exp());
        summary.regressions = summary.worst_regressions.len();
        let ratio = |case: &SuiteCase| case.against_reference.expect("a regression has a ratio");
        summary.worst_regressions.sort_by(|one, other| ratio(other).total_cmp(&ratio(one)));
        summary.worst_regressions.truncate(LISTED_REGRESSIONS);
    }
    summaries
}
