//! The text of `targets check --compiler`.

use super::agreement::block_lines;
use crate::lab::{OccupancyProbe, TargetCheck};

/// A line for each kernel, with its first difference, and a verdict on the target of this name.
pub fn target_check(name: &str, check: &TargetCheck) -> String {
    let mut text = String::new();
    for (kernel, blocks) in &check.kernels {
        text += &match blocks {
            Ok(blocks) => match blocks.iter().find(|block| block.difference.is_some()) {
                Some(first) => block_lines(first),
                None => format!("holds    {kernel}, {} reordered blocks\n", blocks.len()),
            },
            Err(error) => format!("fails    {kernel}: {error}\n"),
        };
    }
    text += &match &check.occupancies {
        Some(Ok(probes)) => occupancy_lines(probes),
        Some(Err(error)) => format!("fails    occupancy: {error}\n"),
        None => String::new(),
    };
    let verdict = if check.holds() { "agrees" } else { "does not agree" };
    text + &format!("{name} {verdict} with {}.\n", check.compiler)
}

fn occupancy_lines(probes: &[OccupancyProbe]) -> String {
    let Some(OccupancyProbe { vector, lds_bytes, compiler_waves, predicted_waves }) =
        probes.iter().find(|probe| !probe.holds())
    else {
        return format!("holds    occupancy, {} kernels\n", probes.len());
    };
    format!(
        "differs  occupancy, with {vector} vector registers and {lds_bytes} bytes of LDS\n    \
         compiler   {compiler_waves}\n    predicted  {predicted_waves}\n"
    )
}
