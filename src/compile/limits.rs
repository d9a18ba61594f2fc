//! How large a region may be. Reachability takes memory, and the solver time, in the square of its size.

use crate::dag::regions;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Directive, Function, short_name};
use crate::target::Target;

const MAX_INSTRUCTIONS: usize = 30_000;
const MAX_GROUPS: usize = Directive::MAX_GROUPS;

pub fn check(target: &Target, function: &Function) -> Result<()> {
    let long = function.blocks.iter().filter(|(_, block)| block.order.len() > MAX_GROUPS);
    for region in long.flat_map(|(block, _)| regions(target, function, block)) {
        let code = || region.instructions(function).iter().map(|&id| &function[id]).filter(|found| !found.is_debug());
        let groups = code().filter(|found| matches!(found.directive(), Some(Directive::Group { .. })));
        let sizes = [(code().count(), MAX_INSTRUCTIONS, "instructions"), (groups.count(), MAX_GROUPS, "groups")];
        if let Some((count, limit, what)) = sizes.into_iter().find(|&(count, limit, _)| count > limit) {
            let block = function.blocks[region.block].name();
            let name = short_name(&function.name);
            return Err(Diagnostic::limit(format!(
                "a region in {block} of `{name}` has {count} {what}, and the limit is {limit}"
            ))
            .help("unroll less, or split the region with `sched_barrier(0)`"));
        }
    }
    Ok(())
}
