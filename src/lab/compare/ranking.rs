//! Orders one function's rows at one point of the grid.

use super::measure::PointResults;
use super::result::{ComparisonRow, RankFlip, Ranking};
use super::sweep::SweepPoint;
use crate::diagnostic::Result;

/// A contender overtakes another only with less than this share of its cycles.
const CLEAR_LEAD: f64 = 0.99;

/// `by_target` has the point's results on each target, with `per_target` contenders each.
pub fn rank(
    function: &str,
    short_name: &str,
    point: &SweepPoint,
    by_target: &[Result<PointResults>],
    per_target: usize,
) -> Ranking {
    let mut ranking = Ranking {
        input: String::new(),
        target: None,
        function: function.to_owned(),
        short_name: short_name.to_owned(),
        hot_loop: None,
        point: point.values.clone(),
        rows: Vec::new(),
        flips: Vec::new(),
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
    ranking.flips = ranking.rows.iter().filter_map(|row| flip(row, &ranking.rows, per_target)).collect();
    ranking
}

/// `rows` are in order of rank.
fn flip(row: &ComparisonRow, rows: &[ComparisonRow], per_target: usize) -> Option<RankFlip> {
    let (rank, figures) = (row.rank?, row.figures.as_ref()?);
    let better = rows.iter().take_while(|other| other.rank.is_some_and(|other| other < rank));
    better.filter(|other| other.contender / per_target == row.contender / per_target).find_map(|other| {
        let points = figures.latency_range.iter().zip(&other.figures.as_ref()?.latency_range);
        let ratios = points.map(|(own, other)| (own.memory_latency, own.cycles / other.cycles));
        let (memory_latency, against) = ratios.min_by(|one, other| one.1.total_cmp(&other.1))?;
        (against < CLEAR_LEAD).then_some(RankFlip {
            contender: row.contender,
            overtakes: other.contender,
            memory_latency,
            against,
        })
    })
}
