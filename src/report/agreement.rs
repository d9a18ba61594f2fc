//! What `check-llc` reports.

use super::run_text::phase_name;
use crate::lab::{Agreement, BlockAgreement};

pub fn agreement(agreement: &Agreement) -> String {
    let line = |block: &BlockAgreement| {
        let place = format!("{} {} bb.{}", block.function, phase_name(block.phase), block.block);
        let Some(difference) = &block.difference else {
            return format!("holds    {place}, {} instructions\n", block.instructions);
        };
        let [llc, predicted] =
            [&difference.llc, &difference.predicted].map(|text| text.as_deref().unwrap_or("nothing"));
        let (position, size) = (difference.position, block.instructions);
        format!(
            "differs  {place}, after {position} of {size} instructions\n    llc        {llc}\n    predicted  {predicted}\n"
        )
    };
    let held = agreement.blocks.iter().filter(|block| block.difference.is_none()).count();
    let total = format!(
        "The prediction holds for {held} of {} reordered blocks under llc {}.\n",
        agreement.blocks.len(),
        agreement.llc
    );
    agreement.blocks.iter().map(line).chain([total]).collect()
}
