//! Stalls on loads that could have been waited for later.

use super::change::Edit;
use super::draft::Draft;
use super::finding::{Culprit, FindingCause};
use super::hot_path::HotPath;
use super::serial_loads;
use super::stalled_waits::{Operation, StalledWait, StalledWaits, touches};
use crate::compiler::Scheduler;
use crate::lab::counted;
use crate::program::{InstId, Instruction, OperandFlags, RegisterOperand};
use crate::sim::Relaxation;
use crate::target::Traits;

/// Each search looks back over the whole loop, so only the longest stalls get one.
const MOST_WAITS: usize = 64;

/// The costliest of the three kinds, which names the others.
pub fn find(hot: &HotPath<'_>, stalled: &StalledWaits) -> Option<Draft> {
    let mut longest: Vec<&StalledWait> = stalled.waits.iter().collect();
    longest.sort_by(|first, second| second.stall.total_cmp(&first.stall));
    longest.truncate(MOST_WAITS);
    let kinds =
        [serial_loads::find(hot, stalled), repeated_wait(hot, stalled, &longest), drain(hot, stalled, &longest)];
    let mut drafts: Vec<Draft> = kinds.into_iter().flatten().collect();
    drafts.sort_by(|first, second| second.share().total_cmp(&first.share()));
    let mut drafts = drafts.into_iter();
    Some(drafts.next()?.note(drafts.map(|other| format!("besides, {}", other.finding.title))))
}

/// A wait for a load that has arrived long since, which now waits for younger operations instead.
fn repeated_wait(hot: &HotPath<'_>, stalled: &StalledWaits, waits: &[&StalledWait]) -> Option<Draft> {
    let with_load = |&wait: &&'_ StalledWait| Some((wait.position, arrived_load(hot, stalled, wait)?));
    let repeated: Vec<(usize, InstId)> = waits.iter().filter_map(with_load).collect();
    let &(position, load) = repeated.first()?;
    let omitted = repeated.iter().map(|&(position, _)| stalled.path[position]).collect();
    let cost = hot.saving(&Relaxation { omitted, ..Relaxation::default() })?;

    let wait = waits.iter().find(|wait| wait.position == position).expect("it is one of these");
    let awaited = stalled.path[wait.youngest().position];
    let victim = if hot.code[awaited].is(Traits::STORE) { "store" } else { "load" };
    let is_in_path = stalled.path.contains(&load);
    let (title, reason) = if is_in_path {
        (
            format!("{} for a load that has arrived, and so for a later {victim}", repeats(repeated.len())),
            "a branch may skip the first wait, so SIInsertWaitcnts repeats it",
        )
    } else {
        (
            format!("each iteration waits for a load from outside the loop, and so for its own {victim}"),
            "SIInsertWaitcnts puts a wait at the first use, even if that is in a loop",
        )
    };
    let early_use = hot.selected(load).map(Edit::UseAfter).and_then(|edit| {
        hot.dialect.in_source(
            edit,
            "use the value directly after its load, as `asm volatile(\"\" :: \"v\"(value))` does",
            "use the value directly after its load, as `call void asm sideeffect \"\", \"v\"(…)` does",
        )
    });
    Some(
        Draft::new(hot, FindingCause::ExposedLoad, title)
            .cite(hot, load, "the load")
            .cite(hot, awaited, format!("the {victim} that the wait really stalls on"))
            .cite(hot, stalled.path[position], "waits for that load again")
            .cite(hot, stalled.path[wait.user], "uses it")
            .cost(cost)
            .blame(Culprit::WaitInsertion, reason)
            .help("use the value once where every path passes, above the branches or the loop")
            .try_changes([early_use]),
    )
}

fn repeats(waits: usize) -> String {
    if waits == 1 { "a wait is repeated".to_owned() } else { format!("{waits} waits are repeated") }
}

/// The load for which the compiler put a wait, if the wait no longer covers it.
fn arrived_load(hot: &HotPath<'_>, stalled: &StalledWaits, wait: &StalledWait) -> Option<InstId> {
    let code = hot.code;
    let at = |position: usize| &code[stalled.path[position]];
    let awaited = at(wait.youngest().position);
    let is_otherwise_meant = at(wait.position).is_inline_asm() || awaited.is(Traits::LDS_DMA) || awaited.is_spill();
    if is_otherwise_meant || !stalled.needed(hot, wait).is_empty() {
        return None;
    }
    let is_counted_load = |load: &Instruction| {
        let mut counters = stalled.counters.incremented(load).into_iter();
        load.is(Traits::LOAD) && !load.is_spill() && counters.any(|(counter, _)| counter == wait.counter)
    };
    let user = at(wait.user);
    for operand in user.reads().filter(|operand| !operand.is(OperandFlags::IMPLICIT)) {
        let Some(register) = operand.as_physical() else { continue };
        let is_result = |result: &RegisterOperand| result.as_physical().is_some_and(|it| it.overlaps(register));
        let writes = |id: &InstId| code[*id].definitions().any(is_result);
        let writer = match stalled.before(wait.user).map(|position| stalled.path[position]).find(writes) {
            // Within one block, the compiler knows that the first wait has been passed.
            Some(writer) => Some(writer).filter(|&writer| has_skippable_wait(hot, stalled, writer, wait)),
            None => last_writer_above(hot, stalled.path[0], writes),
        };
        if let Some(load) = writer.filter(|&load| is_counted_load(&code[load]) && touches(user, &code[load])) {
            return Some(load);
        }
    }
    None
}

/// Whether a branch lies between a load and the wait that first covers it.
fn has_skippable_wait(hot: &HotPath<'_>, stalled: &StalledWaits, load: InstId, wait: &StalledWait) -> bool {
    let position = stalled.path.iter().position(|&id| id == load).expect("the load is on the path");
    let first_wait = stalled.covered_at[position].unwrap_or(wait.position);
    let mut between = stalled.after(position).take_while(|&next| next != first_wait);
    between.any(|next| hot.code[stalled.path[next]].is(Traits::TERMINATOR))
}

/// In the order of the layout.
fn last_writer_above(hot: &HotPath<'_>, first: InstId, writes: impl Fn(&InstId) -> bool) -> Option<InstId> {
    let code = hot.code.blocks.keys().flat_map(|block| hot.code.emitted(block));
    code.take_while(|&id| id != first).filter(writes).last()
}

/// A small load whose wait also completes larger ones that are not needed yet, as a counter falls in order.
fn drain(hot: &HotPath<'_>, stalled: &StalledWaits, waits: &[&StalledWait]) -> Option<Draft> {
    let at = |operation: &Operation| &hot.code[stalled.path[operation.position]];
    let mut relaxation = Relaxation::default();
    let mut worst = None;
    for &wait in waits {
        let needed = stalled.needed(hot, wait);
        let Some(small) = needed.last().copied().filter(|load| load.is_of_this_iteration) else { continue };
        let is_prefetch = |load: &&Operation| {
            load.is_of_this_iteration && at(load).is(Traits::LOAD) && is_used_late(hot, stalled, wait, load.position)
        };
        let prefetches: Vec<&Operation> = wait.awaited.iter().filter(is_prefetch).collect();
        let prefetched: u32 = prefetches.iter().map(|load| halves(at(load))).sum();
        let is_hand_written = hot.code[stalled.path[wait.position]].is_inline_asm();
        if at(&small).is_spill() || is_hand_written || prefetched <= halves(at(&small)) {
            continue;
        }
        relaxation.omitted.insert(stalled.path[wait.position]);
        relaxation.hidden.insert(stalled.path[small.position]);
        worst.get_or_insert((wait, small, prefetches));
    }
    let (wait, small, prefetches) = worst?;
    let cost = hot.saving(&relaxation)?;
    let title = format!("the wait for one small load drains a prefetch of {}", counted(prefetches.len(), "load"));
    let (dialect, target) = (hot.dialect, hot.target);
    Some(
        Draft::new(hot, FindingCause::ExposedLoad, title)
            .cite(hot, stalled.path[prefetches[0].position], "the prefetch, whose first use is much later")
            .cite(hot, stalled.path[small.position], "the small load")
            .cite(hot, stalled.path[wait.position], "waits for both")
            .cite(hot, stalled.path[wait.user], "needs only the small one")
            .cost(cost)
            .blame(Culprit::Source, "the small load is needed in the iteration that issues it, and shares the counter")
            .help("load the small value an iteration ahead too, with the prefetch")
            .try_changes([dialect.scheduler_off(Scheduler::PostRa), dialect.scheduler(target, "max-ilp")]),
    )
}

/// Whether a load's first use is in the next iteration, or behind a barrier or most of this iteration's work.
fn is_used_late(hot: &HotPath<'_>, stalled: &StalledWaits, wait: &StalledWait, load: usize) -> bool {
    let at = |position: usize| &hot.code[stalled.path[position]];
    let distance = stalled.after(wait.position).position(|next| touches(at(next), at(load)));
    let is_past_the_end = |distance: usize| wait.position + 1 + distance >= stalled.path.len();
    distance.is_none_or(|distance| is_past_the_end(distance) || 4 * distance >= stalled.path.len())
}

/// The size of what a load brings. A transfer to LDS names no register, and is taken to be of four.
fn halves(load: &Instruction) -> u32 {
    const TRANSFER: u32 = 8;
    let results = load.definitions().filter(|result| !result.is(OperandFlags::IMPLICIT));
    if load.is(Traits::LDS_DMA) { TRANSFER } else { results.map(|result| u32::from(result.halves())).sum() }
}
