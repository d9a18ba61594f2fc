//! How large a region and a page may be.

use crate::dag::regions;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Directive, Function, short_name};
use crate::target::Target;

/// Reachability takes memory, and the solver time, in the square of a region's size.
const MAX_INSTRUCTIONS: usize = 30_000;
const MAX_GROUPS: usize = Directive::MAX_GROUPS;
/// A page holds every instruction with its edges and its pick, in each phase.
const MAX_PAGE_INSTRUCTIONS: usize = 100_000;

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

pub fn check_page<'a>(functions: impl Iterator<Item = &'a Function>) -> Result<()> {
    let count: usize = functions.map(|function| function.instructions.len()).sum();
    if count <= MAX_PAGE_INSTRUCTIONS {
        return Ok(());
    }
    let message = format!("the input has {count} instructions, and the limit for a page is {MAX_PAGE_INSTRUCTIONS}");
    Err(Diagnostic::limit(message).help("choose a kernel with --function, or another --format"))
}
