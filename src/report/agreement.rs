//! What `check-llc` reports.

use super::words::phase_name;
use crate::lab::{Agreement, BlockAgreement};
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
