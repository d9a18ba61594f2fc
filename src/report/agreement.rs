//! What `check-llc` reports.

use super::table::{Cell, Table};
use super::words::phase_name;
use crate::lab::{Agreement, AllocationAgreement, BlockAgreement, LoopAllocation};
use crate::program::short_name;

pub fn agreement(agreement: &Agreement) -> String {
    let mut text: String = agreement.blocks.iter().map(block_lines).collect();
    let held = agreement.blocks.iter().filter(|block| block.difference.is_none()).count();
    let all = agreement.blocks.len();
    text += &format!("The prediction holds for {held} of {all} reordered blocks under {}.\n", agreement.compiler);
    text
}

pub(super) fn block_lines(block: &BlockAgreement) -> String {
    let place = format!("{} {} {}", short_name(&block.function), phase_name(block.phase), block.block_name);
    let size = block.instructions;
    let Some(difference) = &block.difference else {
        return format!("holds    {place}, {size} instructions\n");
    };
    let actual = difference.llc.as_deref().unwrap_or("nothing");
    let predicted = difference.predicted.as_deref().unwrap_or("nothing");
    let heading = format!("differs  {place}, after {} of {size} instructions", difference.position);
    format!("{heading}\n    compiler   {actual}\n    predicted  {predicted}\n")
}

/// What `check-llc --allocation` reports.
pub fn allocation(agreement: &AllocationAgreement) -> String {
    let line = |found: &LoopAllocation| {
        let LoopAllocation { llc, predicted, .. } = found;
        let share = |part: usize, all: usize| Cell::figure(format!("{part} of {all}"));
        let pair = |ours: usize, theirs: usize| Cell::figure(format!("{ours}, {theirs}"));
        vec![
            ("function", Cell::text(short_name(&found.function))),
            ("same registers", share(found.same_results, found.results)),
            ("false dependences", share(found.shared_false_dependences, llc.false_dependences)),
            ("others", Cell::figure(predicted.false_dependences - found.shared_false_dependences)),
            ("accumulator moves", pair(predicted.accumulator_moves, llc.accumulator_moves)),
            ("spills", pair(predicted.spills, llc.spills)),
        ]
    };
    let table: Table = agreement.functions.iter().map(line).collect();
    format!(
        "The model's allocation of each hot loop against that of {}; of two figures, the model's is first\n{}",
        agreement.compiler,
        table.text()
    )
}
