//! Each pick of one attempt, with its rivals and the rule that decided.

use rustc_hash::FxHashMap;

use super::word;
use crate::compile::Input;
use crate::program::{Function, InstId};
use crate::sched::{Attempt, Pick};

/// Rivals beyond these are only counted.
const NAMED_RIVALS: usize = 6;

/// Instructions are numbered by their place before the attempt, as LLVM numbers its nodes.
pub fn trace(input: &Input, function: &Function, attempt: &Attempt) -> String {
    let numbers: FxHashMap<InstId, usize> = attempt.before.iter().copied().zip(0..).collect();
    let number = |id: &InstId| numbers.get(id).map(|number| format!("#{number}")).unwrap_or_default();
    let line = |pick: &Pick| {
        let mut reason = pick.rule.map_or_else(|| "only choice".to_owned(), word);
        if !pick.rivals.is_empty() {
            let named: Vec<String> = pick.rivals.iter().take(NAMED_RIVALS).map(number).collect();
            reason += &format!(" over {}", named.join(" "));
        }
        if pick.rivals.len() > NAMED_RIVALS {
            reason += &format!(" and {} more", pick.rivals.len() - NAMED_RIVALS);
        }
        if pick.was_pending {
            reason += ", once its unit was free";
        }
        let (end, text) = (word(pick.end), input.describe(function, pick.instruction));
        format!("  {end:<6} cycle {:<5} {:<6} {text}\n{:22}by {reason}\n", pick.cycle, number(&pick.instruction), "")
    };
    let (name, block, stage, size) = (&function.name, attempt.region.block, word(attempt.stage), attempt.before.len());
    let revert = attempt.revert().map(|revert| format!(", reverted for {}", word(revert))).unwrap_or_default();
    format!("{name} bb.{block}, {stage}: {size} instructions{revert}\n")
        + &attempt.picks.iter().map(line).collect::<String>()
}
