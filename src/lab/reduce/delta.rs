//! Delta debugging: cuts a test case down for as long as it stays interesting.

use schemars::JsonSchema;
use serde::Serialize;

use super::reducible::Reducible;
use crate::diagnostic::Result;
use crate::progress::{self, Progress};

/// Why shrinking ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ShrinkStop {
    /// The finding goes with any one more function or instruction.
    Minimal,
    /// The tries ran out.
    Budget,
    /// A cancellation or an error ended it.
    Interrupted,
}

/// A test case, with what it must keep.
pub trait Shrinkable {
    fn reducible(&self) -> Result<Box<dyn Reducible + '_>>;
    /// Becomes the smaller text if that is still interesting, and says whether it did.
    fn adopt(&mut self, text: String) -> Result<bool>;
    /// Whether its tries have been so slow that the budget counts as spent.
    fn is_too_slow(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
enum CutUnit {
    Functions,
    Pieces,
    Updates,
}

/// Tries to cut halves, then quarters and so on, and then single pieces until none can go. Gives the tries too.
pub fn shrink(case: &mut impl Shrinkable, budget: usize, progress: &dyn Progress) -> Result<(ShrinkStop, usize)> {
    progress.begin("shrinking", None);
    let mut tries = 0;
    let mut is_first_round = true;
    loop {
        let mut has_shrunk = false;
        for unit in [CutUnit::Functions, CutUnit::Pieces, CutUnit::Updates] {
            let widest = if is_first_round { count(case, unit)?.div_ceil(2).max(1) } else { 1 };
            for width in std::iter::successors(Some(widest), |&width| (width > 1).then(|| width.div_ceil(2))) {
                // From the end, so that a cut leaves the positions that are still to try as they were.
                let mut end = count(case, unit)?;
                while end > 0 {
                    if tries == budget || case.is_too_slow() {
                        return Ok((ShrinkStop::Budget, tries));
                    }
                    progress::check(progress)?;
                    let start = end.saturating_sub(width);
                    let smaller = match unit {
                        CutUnit::Functions => case.reducible()?.without_functions(start..end)?,
                        CutUnit::Pieces => case.reducible()?.without_pieces(start..end)?,
                        CutUnit::Updates => case.reducible()?.without_updates(start..end)?,
                    };
                    has_shrunk |= case.adopt(smaller)?;
                    tries += 1;
                    progress.advance(1);
                    end = start.min(count(case, unit)?);
                }
            }
        }
        if !has_shrunk {
            return Ok((ShrinkStop::Minimal, tries));
        }
        is_first_round = false;
    }
}

fn count(case: &impl Shrinkable, unit: CutUnit) -> Result<usize> {
    let text = case.reducible()?;
    Ok(match unit {
        CutUnit::Functions => text.function_count(),
        CutUnit::Pieces => text.piece_count(),
        CutUnit::Updates => text.update_count(),
    })
}
