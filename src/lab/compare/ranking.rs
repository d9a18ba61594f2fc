//! Orders one function's rows at one point of the grid.

use super::measure::PointResults;
use super::result::{ComparisonRow, Ranking};
use super::sweep::SweepPoint;
use crate::diagnostic::Result;

/// `by_target` has the point's results on each target, with `per_target` contenders each.
pub fn rank(
    function: &str,
    short_name: &str,
    point: &SweepPoint,
    by_target: &[Result<PointResults>],
    per_target: usize,
) -> Ranking {
    let mut ranking = Ranking {
        function: function.to_owned(),
        short_name: short_name.to_owned(),
        hot_loop: None,
        point: point.values.clone(),
        rows: Vec::new(),
        optima: Vec::new(),
    };
    for results in by_target {
        let results = match results {
            Ok(results) => results.functions.get(function).ok_or_else(|| "this target has no such function".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        let figures_of = |position: usize| results.clone()?.figures[position].as_ref().map_err(ToString::to_string);
        let reference = figures_of(0).ok();
        for result in (0..per_target).map(figures_of) {
            let figures = result.as_ref().ok().copied();
            ranking.rows.push(ComparisonRow {
                contender: ranking.rows.len(),
                rank: None,
                against_reference: figures.zip(reference).map(|(own, reference)| own.cycles / reference.cycles),
                figures: figures.cloned(),
                error: result.err(),
            });
        }
        if let Ok(results) = results {
            ranking.hot_loop = ranking.hot_loop.or_else(|| results.hot_loop.clone());
            ranking.optima.extend_from_slice(&results.optima);
        }
    }

    // A row that failed or is unsafe comes last, and has no rank.
    let clocks = |row: &ComparisonRow| match &row.figures {
        Some(figures) if figures.why_unsafe.is_none() => figures.clocks_per_thread,
        _ => f64::INFINITY,
    };
    ranking.rows.sort_by(|one, other| clocks(one).total_cmp(&clocks(other)));
    let mut rank = 1;
    for equals in ranking.rows.chunk_by_mut(|one, other| clocks(one) == clocks(other)) {
        for row in equals.iter_mut().filter(|row| clocks(row).is_finite()) {
            row.rank = Some(rank);
        }
        rank += equals.len();
    }
    ranking
}
