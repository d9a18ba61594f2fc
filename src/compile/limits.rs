//! How large a region and a whole input may be.

use super::Options;
use crate::dag::regions;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::IglpRecord;
use crate::program::{Directive, Function, short_name};
use crate::sched::Attempt;
use crate::target::Target;

/// Reachability takes memory, and the solver time, in the square of a region's size.
const MAX_INSTRUCTIONS: usize = 30_000;
const MAX_GROUPS: usize = Directive::MAX_GROUPS;
/// Over all the compiled versions that are kept at once. Each instruction takes about 1.5 kB in one.
const MAX_KEPT_INSTRUCTIONS: usize = 1_000_000;
/// How many versions a run's graphs, and its timeline with all else on a page, weigh as much as.
const COPIES_FOR_GRAPHS: usize = 3;
const COPIES_FOR_TIMELINE: usize = 10;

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

/// How many edges a pipeline needs is known only once its groups are filled.
pub fn check_edges(function: &Function, attempts: &[Attempt]) -> Result<()> {
    if !attempts.iter().flat_map(|attempt| &attempt.placement).any(|record| record.has_too_many_edges) {
        return Ok(());
    }
    let name = short_name(&function.name);
    let limit = IglpRecord::MAX_EDGES;
    Err(Diagnostic::limit(format!("the groups of a region in `{name}` need more edges than the limit of {limit}"))
        .help("use smaller groups, or split the region with `sched_barrier(0)`"))
}

/// A plain run needs no such check, since each reader has its own limit.
pub fn check_total<'a>(functions: impl Iterator<Item = &'a Function>, options: &Options) -> Result<()> {
    let for_graphs = if options.graphs { COPIES_FOR_GRAPHS } else { 1 };
    let for_timeline = if options.timeline { COPIES_FOR_TIMELINE } else { 1 };
    let copies = options.copies.max(for_graphs).max(for_timeline);
    let limit = MAX_KEPT_INSTRUCTIONS / copies;
    let count: usize = functions.map(|function| function.instructions.len()).sum();
    if copies == 1 || count <= limit {
        return Ok(());
    }
    let message = format!("the input has {count} instructions, and the limit for this kind of report is {limit}");
    Err(Diagnostic::limit(message).help("choose a kernel with --function"))
}
