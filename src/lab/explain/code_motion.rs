//! Instructions that left a directive's region before the scheduler saw it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{FunctionContext, RegionContext};
use super::finding::{Cause, DirectiveFinding};
use super::wording::{counted, spell_directive};
use crate::iglp::{FilledGroup, SchedGroupMask};
use crate::program::{BlockId, Directive, Function, InstId};
use crate::target::Class;

const WHY: &str =
    "directives bind the machine scheduler alone; sinking, hoisting and instruction selection ignore them";
const HELP: &str =
    "tie each value to its place: pass it through asm volatile(\"\" : \"+v\"(value)) where it is computed";

/// An instruction, and where it stands in the function's layout.
#[derive(Clone, Copy)]
pub struct LaidOut {
    pub id: InstId,
    pub block: BlockId,
    position: usize,
}

pub fn layout(function: &Function) -> Vec<LaidOut> {
    let code = function.blocks.keys().flat_map(|block| function.members(block).map(move |id| (block, id)));
    code.enumerate().map(|(position, (block, id))| LaidOut { id, block, position }).collect()
}

/// For a group that lacks `missing` instructions, if as many were written in its reach and have left.
///
/// Where the order is otherwise met, what has left a loop and integer arithmetic do not count: no author wants them back.
pub fn out_of_region(
    context: &RegionContext<'_>,
    group: &FilledGroup,
    missing: usize,
    has_spare_slots: bool,
) -> Option<DirectiveFinding> {
    let parent = context.parent;
    let map = parent.ir_map?;
    let in_reach = map.region_above(group.directive)?;
    // An IR instruction may become several. It has moved only if none of them has stayed.
    let stayed: FxHashSet<usize> = context.matching(group.mask).filter_map(|id| map.origin(id)).collect();
    let code = layout(context.function);
    let end = code.iter().find(|found| found.id == group.directive)?.position;
    let has_left = |found: &LaidOut| {
        let was_in_reach = map.origin(found.id).is_some_and(|at| in_reach.contains(&at) && !stayed.contains(&at));
        // What lies above and in the same loop has not moved: a boundary that the IR does not show has come between.
        let has_left_loop = parent.loops.depth(found.block) < parent.loops.depth(context.region.block);
        let is_away = found.position > end || has_left_loop;
        let is_harmless = has_spare_slots && (has_left_loop || !is_work(parent, found.id));
        was_in_reach && is_away && !is_harmless && parent.matches(group.mask, found.id)
    };
    let moved: Vec<LaidOut> = code.into_iter().filter(has_left).collect();
    let first = moved.first().filter(|_| moved.len() >= missing)?;

    let instructions = counted(moved.len(), &format!("{} instruction", group.mask));
    let title = format!("an earlier pass moved {instructions} out of the region");
    let role = format!("is written above it, but now lies {}", place(context.function, first, context.region.block));
    let cited = [context.cite(group.directive, "goes short"), context.cite(first.id, role)];
    Some(context.finding(Cause::MovedBeforeScheduler, moved.len(), title).cite(cited).note([WHY.to_owned()]).help(HELP))
}

/// As opposed to integer arithmetic and constants, which are moved in nearly every kernel.
fn is_work(context: &FunctionContext<'_>, id: InstId) -> bool {
    let work = SchedGroupMask::MFMA | SchedGroupMask::TRANS | SchedGroupMask::DS | SchedGroupMask::VMEM;
    match context.function[id].class() {
        Class::Valu => context.ir_map.is_some_and(|map| map.origin(id).is_some_and(|origin| map[origin].is_float)),
        _ => context.matches(work, id),
    }
}

/// Whether a group and a barrier miss the same instruction.
pub fn is_same_motion(one: &DirectiveFinding, other: &DirectiveFinding) -> bool {
    let moved = |finding: &DirectiveFinding| finding.instructions.last().map(|cited| cited.id);
    one.cause == other.cause && moved(one) == moved(other)
}

pub fn place(function: &Function, moved: &LaidOut, directive_block: BlockId) -> String {
    if moved.block == directive_block {
        "on the other side".to_owned()
    } else {
        format!("in {}", function.blocks[moved.block].name())
    }
}

/// Work that is written on one side of a `sched_barrier`, and reaches the scheduler on the other.
///
/// Integer arithmetic and what has left a loop do not count: no author wants them back.
pub fn past_barriers(context: &FunctionContext<'_>) -> Vec<DirectiveFinding> {
    let Some(map) = context.ir_map else { return Vec::new() };
    let function = context.function;
    let code = layout(function);
    let mut by_origin: FxHashMap<usize, Vec<LaidOut>> = FxHashMap::default();
    for found in &code {
        let Some(origin) = map.origin(found.id) else { continue };
        if is_work(context, found.id) {
            by_origin.entry(origin).or_default().push(*found);
        }
    }

    let mut findings = Vec::new();
    for barrier in &code {
        let Some(directive @ Directive::Barrier { mask }) = function[barrier.id].directive() else { continue };
        let Some(written_at) = map.origin(barrier.id) else { continue };
        let held = SchedGroupMask::from_bits_retain(mask).held(context.profile());
        let has_crossed = |origin: usize, found: &LaidOut| {
            map[origin].block_start == map[written_at].block_start
                && (origin < written_at) != (found.position < barrier.position)
                && context.loops.depth(found.block) >= context.loops.depth(barrier.block)
                && context.matches(held, found.id)
        };
        // What has crossed one barrier is taken out, so that it is not reported at each of the others.
        let crossed = by_origin.extract_if(|&origin, parts| parts.iter().all(|part| has_crossed(origin, part)));
        let moved: Vec<LaidOut> = crossed.flat_map(|(_, parts)| parts).collect();
        let Some(first) = moved.iter().min_by_key(|found| found.position) else { continue };

        let instructions = counted(moved.len(), "instruction");
        let title = format!("an earlier pass moved {instructions} across {}", spell_directive(directive));
        let side = if first.position > barrier.position { "above" } else { "below" };
        let role = format!("is written {side} it, but now lies {}", place(function, first, barrier.block));
        let cited = [context.cite(barrier.id, "never sees them"), context.cite(first.id, role)];
        let finding = context.finding(barrier.block, Cause::MovedBeforeScheduler, moved.len(), title);
        findings.push(finding.cite(cited).note([WHY.to_owned()]).help(HELP));
    }
    findings
}
