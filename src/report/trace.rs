//! Each pick of one attempt, with its rivals and the rule that decided.

use rustc_hash::FxHashMap;

use super::word;
use crate::compile::Input;
use crate::program::{Function, InstId, short_name};
use crate::sched::{Attempt, Pick};

/// Rivals beyond these are only counted.
const NAMED_RIVALS: usize = 6;

/// Instructions are numbered by their place before the attempt, as LLVM numbers its `SUnit`s.
pub fn trace(input: &Input, function: &Function, attempt: &Attempt) -> String {
    let numbers: FxHashMap<InstId, usize> = attempt.before.iter().copied().zip(0..).collect();
    let number = |id: InstId| format!("#{}", numbers[&id]);

    let stage = word(attempt.stage);
    let block = function.blocks[attempt.block].name();
    let mut text = format!("{} {block}, {stage}: {} instructions", short_name(&function.name), attempt.before.len());
    if let Some(revert) = attempt.revert() {
        text += &format!(", reverted for {}", word(revert));
    }
    text += "\n";
    for pick in &attempt.picks {
        let instruction = input.describe(function, pick.instruction);
        text +=
            &format!("  {:<6} cycle {:<5} {:<6} {instruction}\n", word(pick.end), pick.cycle, number(pick.instruction));
        text += &format!("{:22}by {}\n", "", reason(pick, number));
    }
    text
}

fn reason(pick: &Pick, number: impl Fn(InstId) -> String) -> String {
    let mut reason = pick.rule.map_or_else(|| "only choice".to_owned(), word);
    if !pick.rivals.is_empty() {
        let named: Vec<String> = pick.rivals.iter().copied().take(NAMED_RIVALS).map(number).collect();
        reason += &format!(" over {}", named.join(" "));
    }
    if pick.rivals.len() > NAMED_RIVALS {
        reason += &format!(" and {} more", pick.rivals.len() - NAMED_RIVALS);
    }
    if pick.was_pending {
        reason += ", once its unit was free";
    }
    reason
}
